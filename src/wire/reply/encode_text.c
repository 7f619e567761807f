/* JSON and CSV. Each number of a row is a cell: the text that leads up to it, and where it lies. A
 * row is then one loop over its cells, with no field looked up and no key measured. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "text/number.h"
#include "wire/reply/encode.h"

enum {
    MAX_NUMBERS = 4 * WIRE_MAX_FIELDS,
    LEAD_CAPACITY = 32,
    LONGEST_NUMBER = 24, /* -2.2250738585072014e-308 */
};

typedef struct text_number {
    char lead[LEAD_CAPACITY];
    size_t lead_size;
    wire_type type;
    const char *numbers;
    size_t stride, bit_count;
} text_number;

typedef struct row_plan {
    text_number steps[MAX_NUMBERS + 1]; /* the one after the last holds the text that ends a row */
    size_t count;
} row_plan;

static void plan_begin(row_plan *plan) {
    plan->count = plan->steps[0].lead_size = 0;
}

static void plan_text(row_plan *plan, const char *text) {
    text_number *next = &plan->steps[plan->count];
    while (*text)
        next->lead[next->lead_size++] = *text++;
}

static void plan_number(row_plan *plan, const reply_format *layout, const wire_table *table,
                        const wire_field *field, size_t index) {
    text_number *next = &plan->steps[plan->count++];
    next->type = reply_format_type(layout, field);
    next->stride = wire_cell_size(field);
    next->bit_count = layout->bit_count;
    next->numbers =
        (const char *)wire_table_column(table, field) + index * (next->stride / field->width);
    next[1].lead_size = 0;
}

/* A copy of fixed size is much quicker than an exact one. */
static char *put_lead(char *out, const text_number *next) {
    memcpy(out, next->lead, LEAD_CAPACITY);
    return out + next->lead_size;
}

static char *put_word(char *out, const char *word) {
    while (*word)
        *out++ = *word++;
    return out;
}

/* A value that float32 cannot hold keeps its double digits: text has room for them. */
static char *put_real(char *out, double value, wire_type type, bool json) {
    if (!isfinite(value))
        return put_word(out, json ? "null" : isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    if (value == 0)
        return put_word(out, "0");
    if (type == WIRE_FLOAT32 && fabs(value) >= FLT_MIN && fabs(value) <= FLT_MAX)
        return number_print_float(out, (float)value);
    return number_print_double(out, value);
}

static char *put_bits(char *out, const uint8_t *bytes, size_t count, bool json) {
    for (size_t i = 0; i < count; i++) {
        bool is_set = bytes[i / 8] << i % 8 & 0x80;
        out = put_word(out, i > 0 ? "," : "");
        out = put_word(out, json ? is_set ? "true" : "false" : is_set ? "1" : "0");
    }
    return out;
}

/* All of a field's bits are one step. */
static size_t steps_of(const wire_field *field) {
    return field->type == WIRE_BITS ? 1 : field->width;
}

static inline char *put_row(char *out, const row_plan *plan, size_t row, bool json) {
    for (const text_number *next = plan->steps; next < plan->steps + plan->count; next++) {
        const void *number = next->numbers + row * next->stride;
        out = put_lead(out, next);
        if (next->type >= WIRE_FLOAT32)
            out = put_real(out, *(const double *)number, next->type, json);
        else if (next->type == WIRE_INT32)
            out = number_print_integer(out, *(const int32_t *)number);
        else if (next->type == WIRE_INT64)
            out = number_print_integer(out, *(const int64_t *)number);
        else if (next->type == WIRE_BITS)
            out = put_bits(out, number, next->bit_count, json);
        else if (*(const bool *)number)
            out = put_word(out, json ? "true" : "1");
        else
            out = put_word(out, json ? "false" : "0");
    }
    return put_lead(out, &plan->steps[plan->count]);
}

static size_t text_row_size(const reply_format *layout) {
    size_t size = LEAD_CAPACITY + layout->bit_count * sizeof "false";
    for (size_t i = 0; i < layout->field_count; i++)
        size += LEAD_CAPACITY + steps_of(layout->fields[i]) * (sizeof ",\"x\":" + LONGEST_NUMBER);
    return size;
}

void wire_write_warnings(const wire_summary *summary, const char *key, text_writer *out) {
    json_open(out, key, '[');
    for (size_t i = 0; i < summary->warning_count; i++)
        json_put_string(out, NULL, summary->warnings[i]);
    json_close(out, ']');
}

void wire_write_layers(const wire_summary *summary, const char *key, text_writer *out) {
    json_open(out, key, '[');
    for (size_t i = 0; i < summary->layer_count; i++) {
        json_open(out, NULL, '{');
        json_put_string(out, "name", summary->layers[i].name);
        json_put_string(out, "place", summary->layers[i].place);
        json_put_integer(out, "count", (int64_t)summary->layers[i].count);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_json_head(const reply_format *layout, const wire_heading *heading,
                            size_t row_count, text_writer *out) {
    (void)layout;
    json_open(out, NULL, '{');
    if (heading->summary) {
        json_put_integer(out, "count", (int64_t)row_count);
        if (!isnan(heading->summary->area))
            json_put_number(out, "area", heading->summary->area);
        wire_write_warnings(heading->summary, "warnings", out);
        if (heading->summary->layer_count > 0)
            wire_write_layers(heading->summary, "layers", out);
    }
    json_open(out, heading->key, '[');
}

static void plan_json_field(row_plan *plan, const reply_format *layout, const wire_table *table,
                            const wire_field *field) {
    static const char *const members[] = {"{\"x\":", ",\"y\":", ",\"z\":", ",\"w\":"};
    bool object = layout->vector_objects && field->axes[0] == 'x';
    bool list = field->width > 1 || field->type == WIRE_BITS;
    plan_text(plan, "\"");
    plan_text(plan, field->name);
    plan_text(plan, "\":");
    for (size_t i = 0; i < steps_of(field); i++) {
        plan_text(plan, object ? members[i] : i > 0 ? "," : list ? "[" : "");
        plan_number(plan, layout, table, field, i);
    }
    plan_text(plan, object ? "}" : list ? "]" : "");
}

static char *write_json_rows(const reply_format *layout, const wire_table *table, char *out) {
    static const char miss[] = ",{\"hit\":false}";
    row_plan plan;
    plan_begin(&plan);
    plan_text(&plan, ",{");
    bool adds_hit = layout->can_miss && !layout->hides_hits && !reply_format_has(layout, "hit");
    if (adds_hit)
        plan_json_field(&plan, layout, table, wire_field_named("hit"));
    for (size_t i = 0; i < layout->field_count; i++) {
        plan_text(&plan, i > 0 || adds_hit ? "," : "");
        plan_json_field(&plan, layout, table, layout->fields[i]);
    }
    plan_text(&plan, "}");

    for (size_t row = 0; row < table->row_count; row++)
        out = layout->can_miss && !table->hit[row] ? mempcpy(out, miss, sizeof miss - 1)
                                                   : put_row(out, &plan, row, true);
    return out;
}

const wire_encoding wire_json = {.content_type = "application/json",
                                 .head = write_json_head,
                                 .row_size = text_row_size,
                                 .rows = write_json_rows,
                                 .separator = 1,
                                 .tail = "]}\n"};

void wire_write_column_name(const wire_field *field, size_t index, text_writer *out) {
    if (field->type == WIRE_BITS)
        writer_print(out, "%s_%zu", field->name, index);
    else
        writer_print(out, field->width > 1 ? "%s_%c" : "%s", field->name, field->axes[index]);
}

static void write_csv_head(const reply_format *layout, const wire_heading *heading,
                           size_t row_count, text_writer *out) {
    (void)heading;
    (void)row_count;
    for (size_t i = 0; i < layout->field_count; i++) {
        const wire_field *field = layout->fields[i];
        for (size_t j = 0; j < (field->type == WIRE_BITS ? layout->bit_count : field->width); j++) {
            writer_append(out, ",", i + j > 0);
            wire_write_column_name(field, j, out);
        }
    }
    writer_append(out, "\n", 1);
}

static char *write_csv_rows(const reply_format *layout, const wire_table *table, char *out) {
    row_plan plan;
    plan_begin(&plan);
    for (size_t i = 0; i < layout->field_count; i++)
        for (size_t j = 0; j < steps_of(layout->fields[i]); j++) {
            plan_text(&plan, i + j > 0 ? "," : "");
            plan_number(&plan, layout, table, layout->fields[i], j);
        }
    plan_text(&plan, "\n");
    for (size_t row = 0; row < table->row_count; row++)
        out = put_row(out, &plan, row, false);
    return out;
}

const wire_encoding wire_csv = {.content_type = "text/csv",
                                .head = write_csv_head,
                                .row_size = text_row_size,
                                .rows = write_csv_rows};
