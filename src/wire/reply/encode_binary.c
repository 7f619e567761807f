/* NPY, raw and PLY: packed little-endian records, filled a column at a time. */
#include <string.h>

#include "wire/reply/encode.h"

enum {
    ROWS_PER_PASS = 128, /* their records stay in the first cache from column to column */
    NPY_ALIGNMENT = 64,
};

typedef void packer(const void *column, size_t width, size_t count, char *out, size_t stride);

/* A width that the compiler knows unrolls the inner loop. */
#define DEFINE_PACKER(name, from, to, expression)                                                  \
    static inline void name##_of(const void *column, size_t width, size_t count, char *out,        \
                                 size_t stride) {                                                  \
        for (size_t row = 0; row < count; row++)                                                   \
            for (size_t i = 0; i < width; i++) {                                                   \
                from number = ((const from *)column)[row * width + i];                             \
                to packed = (to)(expression);                                                      \
                memcpy(out + row * stride + i * sizeof packed, &packed, sizeof packed);            \
            }                                                                                      \
    }                                                                                              \
    static void name(const void *column, size_t width, size_t count, char *out, size_t stride) {   \
        if (width == 1)                                                                            \
            name##_of(column, 1, count, out, stride);                                              \
        else if (width == 3)                                                                       \
            name##_of(column, 3, count, out, stride);                                              \
        else                                                                                       \
            name##_of(column, width, count, out, stride);                                          \
    }

DEFINE_PACKER(pack_flags, bool, uint8_t, number)
DEFINE_PACKER(pack_bytes, uint8_t, uint8_t, number)
DEFINE_PACKER(pack_int32, int32_t, int32_t, number)
DEFINE_PACKER(pack_int64, int64_t, int64_t, number)
DEFINE_PACKER(pack_float32, double, float, number)
DEFINE_PACKER(pack_float64, double, double, number)
DEFINE_PACKER(pack_int64_as_real, int64_t, double, number)
DEFINE_PACKER(pack_color_bytes, double, uint8_t,
              number >= 1  ? 255
              : number > 0 ? number * 255 + 0.5
                           : 0)

typedef struct storage {
    size_t size;
    const char *npy_name, *ply_name;
    packer *pack;
} storage;

/* The albedo is a PLY's colour if there is no other. */
static bool is_ply_color(const reply_format *layout, const wire_field *field) {
    return field->member == offsetof(wire_table, surface.color) ||
           (field->member == offsetof(wire_table, surface.albedo) &&
            !reply_format_has(layout, "color"));
}

/* PLY has no integers of 64 bits, and its readers expect colours as bytes. */
static const storage *storage_of(const reply_format *layout, const wire_field *field) {
    static const storage by_type[] = {
        [WIRE_FLAG] = {1, "|b1", "uchar", pack_flags},
        [WIRE_BITS] = {1, "|u1", "uchar", pack_bytes},
        [WIRE_INT32] = {4, "<i4", "int", pack_int32},
        [WIRE_INT64] = {8, "<i8", NULL, pack_int64},
        [WIRE_FLOAT32] = {4, "<f4", "float", pack_float32},
        [WIRE_FLOAT64] = {8, "<f8", "double", pack_float64},
    };
    static const storage ply_int64 = {8, NULL, "double", pack_int64_as_real};
    static const storage ply_color = {1, NULL, "uchar", pack_color_bytes};
    if (layout->format == WIRE_PLY && field->type == WIRE_INT64)
        return &ply_int64;
    if (layout->format == WIRE_PLY && is_ply_color(layout, field))
        return &ply_color;
    return &by_type[reply_format_type(layout, field)];
}

static size_t record_size(const reply_format *layout) {
    size_t size = 0;
    for (size_t i = 0; i < layout->field_count; i++)
        size += layout->fields[i]->width * storage_of(layout, layout->fields[i])->size;
    return size;
}

static char *write_records(const reply_format *layout, const wire_table *table, char *out) {
    size_t stride = record_size(layout);
    for (size_t first = 0; first < table->row_count; first += ROWS_PER_PASS) {
        size_t left = table->row_count - first;
        char *at = out + first * stride;
        for (size_t i = 0; i < layout->field_count; i++) {
            const wire_field *field = layout->fields[i];
            const storage *stored = storage_of(layout, field);
            const char *column = wire_table_column(table, field);
            stored->pack(column + first * wire_cell_size(field), field->width,
                         left < ROWS_PER_PASS ? left : ROWS_PER_PASS, at, stride);
            at += field->width * stored->size;
        }
    }
    return out + table->row_count * stride;
}

void wire_write_dtype(const reply_format *layout, text_writer *out) {
    for (size_t i = 0; i < layout->field_count; i++) {
        const wire_field *field = layout->fields[i];
        bool is_list = field->width > 1 || field->type == WIRE_BITS;
        writer_print(out, is_list ? "%s('%s', '%s', (%zu,))" : "%s('%s', '%s')",
                     i == 0 ? "[" : ", ", field->name, storage_of(layout, field)->npy_name,
                     field->width);
    }
    writer_append(out, "]", 1);
}

static const char npy_start[] = "\x93NUMPY\1\0..";

static void open_npy_head(text_writer *out) {
    writer_append(out, npy_start, sizeof npy_start - 1);
    writer_print(out, "{'descr': ");
}

static void close_npy_head(const size_t *shape, size_t rank, text_writer *out) {
    const size_t start_size = sizeof npy_start - 1;
    writer_print(out, ", 'fortran_order': False, 'shape': (");
    for (size_t i = 0; i < rank; i++)
        writer_print(out, "%zu,", shape[i]);
    writer_print(out, "), }");
    writer_print(out, "%*s", (int)(NPY_ALIGNMENT - out->size % NPY_ALIGNMENT), "\n");
    uint16_t length = (uint16_t)(out->size - start_size);
    if (!out->failed)
        memcpy(out->text + start_size - sizeof length, &length, sizeof length);
}

static void write_npy_head(const reply_format *layout, const wire_heading *heading,
                           size_t row_count, text_writer *out) {
    (void)heading;
    open_npy_head(out);
    wire_write_dtype(layout, out);
    close_npy_head(&row_count, 1, out);
}

bool wire_reply_with_floats(wire_reply *reply, float *values, const size_t *shape, size_t rank,
                            const octray_host *host, octray_error *error) {
    text_writer head = writer_growing(host, error);
    open_npy_head(&head);
    writer_print(&head, "'<f4'");
    close_npy_head(shape, rank, &head);
    reply->content_type = "application/x-npy";
    if (head.failed)
        octray_free(host, head.text);
    else if (wire_reply_append(reply, (wire_piece){head.text, head.size, head.text}, host, error))
        return wire_reply_append(
            reply, (wire_piece){(char *)values, octray_block_size(values), values}, host, error);
    octray_free(host, values);
    return false;
}

/* The names that PLY readers know, or NULL. A smooth normal is the normal if there is no other. */
static const char *const *customary_names(const reply_format *layout, const wire_field *field) {
    static const struct {
        const char *field, *properties[4];
    } customs[] = {
        {"point", {"x", "y", "z"}},
        {"normal", {"nx", "ny", "nz"}},
        {"uv", {"s", "t"}},
        {"color", {"red", "green", "blue", "alpha"}},
    };
    const char *role = is_ply_color(layout, field) ? "color" : field->name;
    if (strcmp(role, "smooth_normal") == 0 && !reply_format_has(layout, "normal"))
        role = "normal";
    for (size_t i = 0; i < sizeof customs / sizeof *customs; i++)
        if (strcmp(customs[i].field, role) == 0)
            return customs[i].properties;
    return NULL;
}

static void write_ply_head(const reply_format *layout, const wire_heading *heading,
                           size_t row_count, text_writer *out) {
    writer_print(out, "ply\nformat binary_little_endian 1.0\nelement vertex %zu\n", row_count);
    for (size_t i = 0; i < layout->field_count; i++) {
        const wire_field *field = layout->fields[i];
        const char *const *names = customary_names(layout, field);
        for (size_t j = 0; j < field->width; j++) {
            writer_print(out, "property %s %s", storage_of(layout, field)->ply_name,
                         names ? names[j] : "");
            if (!names)
                wire_write_column_name(field, j, out);
            writer_append(out, "\n", 1);
        }
    }
    writer_print(out, "%send_header\n", heading->ply_elements ? heading->ply_elements : "");
}

const wire_encoding wire_npy = {.content_type = "application/x-npy",
                                .binary = true,
                                .head = write_npy_head,
                                .row_size = record_size,
                                .rows = write_records};

const wire_encoding wire_raw = {.content_type = "application/octet-stream",
                                .binary = true,
                                .row_size = record_size,
                                .rows = write_records};

const wire_encoding wire_ply = {.content_type = "application/x-ply",
                                .binary = true,
                                .head = write_ply_head,
                                .row_size = record_size,
                                .rows = write_records};
