#include <string.h>

#include "wire/reply/table.h"

#define OWN(name) #name, offsetof(wire_table, name)
#define SURFACE(name) #name, offsetof(wire_table, surface.name)

static const wire_field fields[] = {
    {OWN(hit), WIRE_FLAG, 1, ""},
    {OWN(distance), WIRE_FLOAT32, 1, ""},
    {SURFACE(point), WIRE_FLOAT64, 3, "xyz"},
    {SURFACE(normal), WIRE_FLOAT32, 3, "xyz"},
    {SURFACE(triangle), WIRE_INT32, 1, ""},
    {SURFACE(barycentric), WIRE_FLOAT32, 3, "012"},
    {SURFACE(instance), WIRE_INT32, 1, ""},
    {SURFACE(smooth_normal), WIRE_FLOAT32, 3, "xyz"},
    {SURFACE(face), WIRE_INT32, 1, ""},
    {SURFACE(group), WIRE_INT32, 1, ""},
    {SURFACE(vertices), WIRE_INT32, 3, "012"},
    {SURFACE(uv), WIRE_FLOAT32, 2, "uv"},
    {SURFACE(color), WIRE_FLOAT32, 4, "rgba"},
    {SURFACE(material), WIRE_INT32, 1, ""},
    {SURFACE(uv1), WIRE_FLOAT32, 2, "uv"},
    {SURFACE(albedo), WIRE_FLOAT32, 4, "rgba"},
    {OWN(front), WIRE_FLAG, 1, ""},
    {OWN(depth), WIRE_FLOAT32, 1, ""},
    {OWN(ray), WIRE_INT32, 1, ""},
    {OWN(count), WIRE_INT32, 1, ""},
    {OWN(id), WIRE_INT64, 1, ""},
    {OWN(layer), WIRE_INT32, 1, ""},
    {OWN(rotation), WIRE_FLOAT32, 4, "xyzw"},
    {OWN(scale), WIRE_FLOAT32, 1, ""},
    {OWN(occlusion), WIRE_FLOAT32, 1, ""},
    {OWN(bent_normal), WIRE_FLOAT32, 3, "xyz"},
    {OWN(sky_view), WIRE_FLOAT32, 1, ""},
    {OWN(visible), WIRE_BITS, 1, ""},
    {OWN(inside), WIRE_FLAG, 1, ""},
    {OWN(signed_distance), WIRE_FLOAT32, 1, ""},
    {OWN(winding), WIRE_FLOAT32, 1, ""},
};

_Static_assert(sizeof fields / sizeof *fields <= WIRE_MAX_FIELDS, "a layout can hold every field");

const wire_field *wire_field_named(const char *name) {
    for (const wire_field *field = fields; field < fields + sizeof fields / sizeof *fields; field++)
        if (field->name[0] == name[0] && strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

bool reply_format_has(const reply_format *layout, const char *name) {
    for (size_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i]->name[0] == name[0] && strcmp(layout->fields[i]->name, name) == 0)
            return true;
    return false;
}

void reply_format_add(reply_format *layout, const char *name) {
    if (!reply_format_has(layout, name))
        layout->fields[layout->field_count++] = wire_field_named(name);
}

void reply_format_size_bits(reply_format *layout, size_t bit_count, wire_field *sized) {
    for (size_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i]->type == WIRE_BITS) {
            *sized = *layout->fields[i];
            sized->width = (bit_count + 7) / 8;
            layout->bit_count = bit_count;
            layout->fields[i] = sized;
        }
}

wire_type reply_format_type(const reply_format *layout, const wire_field *field) {
    if (field->type < WIRE_FLOAT32 || layout->precision == WIRE_BY_FIELD)
        return field->type;
    return layout->precision == WIRE_ALL_FLOAT32 ? WIRE_FLOAT32 : WIRE_FLOAT64;
}

size_t wire_cell_size(const wire_field *field) {
    return field->width * (field->type <= WIRE_BITS ? 1 : field->type == WIRE_INT32 ? 4 : 8);
}

/* A whole number of doubles, so that the next column is aligned. */
static size_t column_size(const wire_field *field, size_t row_count) {
    return (row_count * wire_cell_size(field) + sizeof(double) - 1) & ~(sizeof(double) - 1);
}

size_t wire_table_size(const reply_format *layout, size_t row_count) {
    size_t size = layout->can_miss ? row_count * sizeof(bool) : 0;
    for (size_t i = 0; i < layout->field_count; i++)
        size += column_size(layout->fields[i], row_count);
    return size;
}

void wire_table_init(wire_table *table, const reply_format *layout, size_t row_count,
                     void *memory) {
    *table = (wire_table){.row_count = row_count};
    char *column = memory;
    for (size_t i = 0; i < layout->field_count; i++) {
        memcpy((char *)table + layout->fields[i]->member, &column, sizeof column);
        column += column_size(layout->fields[i], row_count);
    }
    if (layout->can_miss && !table->hit)
        table->hit = (bool *)column;
}

const void *wire_table_column(const wire_table *table, const wire_field *field) {
    const void *column;
    memcpy(&column, (const char *)table + field->member, sizeof column);
    return column;
}
