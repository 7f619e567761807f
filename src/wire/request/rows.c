/* Finds where each part of a table comes from, and decodes runs of its rows. */
#include "wire/request/rows.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/parallel.h"
#include "text/names.h"
#include "wire/reply/table.h"
#include "wire/request/row_file.h"
#include "wire/request/row_pattern.h"
#include "json/writer.h"

enum {
    MOST_KEYS = 64, /* of a list's first object */
    ROWS_PER_TASK = 2048,
    ROWS_PER_PASS = 128, /* a binary table is read by columns, so keep it in the first cache */
};

static void init_rows(wire_rows *rows, wire_input *input, const wire_shape *shape) {
    /* The sources are large and mostly unused, so they are not cleared. */
    rows->given = false;
    rows->count = rows->width = rows->part_count = rows->source_count = 0;
    rows->void_count = 0;
    rows->input = input;
    rows->shape = shape;
    for (size_t p = 0; p < ROWS_MAX_PARTS && shape->parts[p].key; p++) {
        rows->keys[rows->part_count++] = shape->parts[p].key;
        rows->starts[p] = rows->width;
        for (size_t i = 0; i < shape->parts[p].width; i++, rows->width++) {
            rows->slot_parts[rows->width] = (unsigned char)p;
            rows->blank[rows->width] = NAN;
            rows->columns[rows->width].array = NULL;
        }
    }
    rows->keys[rows->part_count] = NULL;
}

static rows_source *add_source(wire_rows *rows, wire_value value, unsigned parts,
                               unsigned plain_parts) {
    rows_source *source = &rows->sources[rows->source_count++];
    source->value = value;
    source->array = NULL;
    source->file = NULL;
    source->skipped = NULL;
    source->parts = parts;
    source->plain_parts = plain_parts;
    source->plain_width = 0;
    for (size_t slot = 0; slot < rows->width; slot++)
        if (plain_parts >> rows->slot_parts[slot] & 1)
            source->slots[source->plain_width++] = (unsigned char)slot;
    return source;
}

/* Whether it is a list that starts with a number. */
static bool is_flat(wire_value value) {
    json_scanner scanner = wire_scanner(value, NULL);
    return json_take(&scanner, '[') && json_peek(&scanner) == JSON_NUMBER;
}

static bool open_list(rows_source *source, octray_error *error) {
    wire_value value = source->value;
    if (wire_kind(value) != JSON_ARRAY)
        return wire_fail_kind(value, "a list", error);
    json_array_index_init(&source->list, &value.document->index, value.at, value.end);
    size_t items = source->list.count;
    source->flat = source->plain_width > 1 && is_flat(value);
    source->count = source->flat ? items / source->plain_width : items;
    return !source->flat || items % source->plain_width == 0 ||
           wire_fail(value, error, "must have %zu numbers to a row, but has %zu in all",
                     source->plain_width, items);
}

/* In a body that is only a list, the first object's keys serve as a header. */
static bool read_first_keys(wire_rows *rows, rows_source *source, octray_error *error) {
    json_scanner scanner = wire_scanner(source->value, error);
    json_cursor item = json_enter(&scanner);
    while (json_next(&scanner, &item) && json_peek(&scanner) == JSON_NULL)
        if (!keep_going_at(item.index, rows->input->host, error) || !json_skip(&scanner))
            return false;
    if (scanner.failed || json_peek(&scanner) != JSON_OBJECT)
        return !scanner.failed;
    struct {
        char keys[MOST_KEYS][JSON_MAX_KEY];
        const char *skipped[MOST_KEYS + 1];
    } *kept = arena_allocate(&rows->input->arena, 1, sizeof *kept, error);
    if (!kept)
        return false;
    named_column columns[MOST_KEYS];
    size_t count = 0, skipped_count = 0;
    for (json_cursor member = json_enter(&scanner);
         count < MOST_KEYS && json_next(&scanner, &member); json_skip(&scanner)) {
        span name = span_of(memcpy(kept->keys[count], member.key, sizeof member.key));
        json_kind kind = json_peek(&scanner);
        size_t width = column_find(rows, source, name).width;
        if (width == 0 || kind == JSON_NUMBER || kind == JSON_STRING)
            width = kind == JSON_ARRAY || kind == JSON_OBJECT ? 3 : 1;
        columns[count++] = (named_column){name, .width = width};
    }
    if (scanner.failed || !columns_match(rows, source, columns, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (columns[i].slot < 0)
            kept->skipped[skipped_count++] = kept->keys[i];
    kept->skipped[skipped_count] = NULL;
    source->skipped = kept->skipped;
    return true;
}

static bool open_plain_array(wire_rows *rows, rows_source *source, octray_error *error) {
    const wire_array *array = source->array;
    array_column columns[ROWS_MAX_WIDTH];
    if (array_split(array, source->plain_width, columns, &source->count)) {
        for (size_t i = 0; i < source->plain_width; i++)
            rows->columns[source->slots[i]] = columns[i];
        return true;
    }
    char buffer[256];
    text_writer found = writer_over(buffer, sizeof buffer);
    for (size_t axis = 0; axis < array->axis_count; axis++)
        writer_print(&found, "%s%zu", axis > 0 ? ", " : "", array->shape[axis]);
    return wire_fail(source->value, error,
                     array->raw ? "must have %zu numbers to a row, but the body has %s in all"
                                : "must have %zu columns, but the array's shape is (%s)",
                     source->plain_width, buffer);
}

static bool open_records(wire_rows *rows, rows_source *source, octray_error *error) {
    const wire_array *array = source->array;
    source->count = array->item_count;
    named_column columns[ARRAY_MAX_FIELDS];
    for (size_t i = 0; i < array->field_count; i++) {
        const array_field *field = &array->fields[i];
        columns[i] = (named_column){span_of(field->name), .width = field->type ? field->width : 0};
    }
    if (!columns_match_all(rows, source, columns, array->field_count, error))
        return false;
    source->plain_parts = 0;
    for (size_t i = 0; i < array->field_count; i++)
        for (size_t k = 0; columns[i].slot >= 0 && k < columns[i].width; k++)
            rows->columns[columns[i].slot + k] = array_field_column(array, &array->fields[i], k);
    return true;
}

static bool open_array(wire_rows *rows, rows_source *source, const wire_array *array,
                       octray_error *error) {
    source->array = array;
    if (array->structured && !source->parts)
        return wire_fail(source->value, error, "must be a plain array, not one of records");
    return (array->structured ? open_records : open_plain_array)(rows, source, error);
}

bool wire_names_form_part(wire_value value) {
    octray_error ignored;
    json_scanner scanner = wire_scanner(value, &ignored);
    if (wire_kind(value) != JSON_OBJECT)
        return false;
    json_cursor member = json_enter(&scanner);
    return json_next(&scanner, &member) && strcmp(member.key, "part") == 0;
}

static bool open_form_part(wire_rows *rows, rows_source *source, octray_error *error) {
    static const char *const keys[] = {"part", NULL};
    const wire_document *document = source->value.document;
    wire_object object;
    char name[WIRE_MAX_PART_NAME] = "";
    if (!wire_read_object(source->value, keys, &object, error) ||
        !wire_read_word(wire_get(&object, "part"), name, sizeof name, error))
        return false;
    const span *part = document->form ? wire_form_find(document->form, name) : NULL;
    if (!part || !array_is_npy(part->start, span_size(*part)))
        return wire_fail(source->value, error,
                         "names the part \"%s\", but the body is no form with such an NPY array",
                         name);
    wire_array *array = arena_allocate(document->arena, 1, sizeof *array, error);
    if (!array || !array_from_npy(array, part->start, span_size(*part), error))
        return wire_fail_at(source->value, error);
    return open_array(rows, source, array, error);
}

/* Opens a part's own list, or reads the one value that all rows share. */
static bool open_part(wire_rows *rows, size_t p, wire_value value, octray_error *error) {
    const wire_part *part = &rows->shape->parts[p];
    if (wire_names_form_part(value))
        return open_form_part(rows, add_source(rows, value, 0, 1U << p), error);
    if (wire_kind(value) == JSON_STRING)
        return wire_fail_kind(value, part->width == 1 ? "a number" : "a list", error);
    if (wire_kind(value) == JSON_ARRAY &&
        (part->width == 1 || !is_flat(value) || wire_count(value) > part->width))
        return open_list(add_source(rows, value, 0, 1U << p), error);
    json_scanner scanner = wire_scanner(value, error);
    return wire_scan_numbers(value.document, &scanner, part->width, part->range,
                             &rows->blank[rows->starts[p]]);
}

static wire_value option_for(const wire_rows *rows, const char *option) {
    return wire_get(&rows->input->options, option ? option : "");
}

/* `taken` has a bit for each plain part that an option gives. */
static bool open_table(wire_rows *rows, wire_value table, unsigned taken, octray_error *error) {
    wire_input *input = rows->input;
    unsigned plain = 0;
    for (size_t p = 0; p < ROWS_MAX_PARTS; p++)
        plain |= (unsigned)rows->shape->parts[p].plain << p;
    if (input->kind != WIRE_BODY_OPTIONS && wire_given(table))
        return wire_fail(table, error, "cannot be given together with a body of rows");
    if (taken == plain)
        return wire_fail(option_for(rows, rows->shape->parts[__builtin_ctz(taken)].option), error,
                         "cannot be given together with %s",
                         wire_given(table) ? table.key : "a body of rows");
    rows_source *source = add_source(rows, table, ~taken, plain & ~taken);
    switch (input->kind) {
    case WIRE_BODY_ARRAY:
        return open_array(rows, source, &input->array, error);
    case WIRE_BODY_TEXT:
        return text_rows_open(rows, source, error);
    case WIRE_BODY_PLY:
        return ply_rows_open(rows, source, error);
    case WIRE_BODY_LIST:
        source->value = input->list;
        source->value.key = table.key;
        return open_list(source, error) && read_first_keys(rows, source, error);
    default:
        return wire_names_form_part(table) ? open_form_part(rows, source, error)
                                           : open_list(source, error);
    }
}

static bool count_rows(wire_rows *rows, const rows_source *leader, octray_error *error) {
    rows->count = rows->source_count > 0 ? leader->count : rows->given;
    for (const rows_source *source = rows->sources; source < rows->sources + rows->source_count;
         source++)
        if (source->count != rows->count)
            return wire_fail(source->value, error,
                             "has %zu row%s, but %s has %zu; give one for each, or one for all "
                             "that is not in a list",
                             source->count, source->count == 1 ? "" : "s", leader->value.key,
                             rows->count);
    return true;
}

bool wire_rows_open(wire_rows *rows, wire_input *input, const wire_shape *shape,
                    octray_error *error) {
    init_rows(rows, input, shape);
    unsigned taken = 0;
    for (size_t p = 0; p < rows->part_count; p++) {
        wire_value option = option_for(rows, shape->parts[p].option);
        if (wire_given(option) && !open_part(rows, p, option, error))
            return false;
        taken |= (unsigned)(wire_given(option) && shape->parts[p].plain) << p;
    }
    /* The table is read last, so that a row's own value replaces the one for all. */
    wire_value table = option_for(rows, shape->option);
    bool has_table = wire_given(table) || input->kind != WIRE_BODY_OPTIONS;
    rows->given = has_table || taken != 0;
    if (has_table)
        return open_table(rows, table, taken, error) &&
               count_rows(rows, &rows->sources[rows->source_count - 1], error);
    for (const wire_part *part = shape->parts; taken && part < shape->parts + rows->part_count;
         part++)
        if (!part->optional &&
            !wire_require(option_for(rows, part->option ? part->option : shape->option), error))
            return false;
    return count_rows(rows, rows->sources, error);
}

static bool has_one_part(const rows_source *source) {
    return (source->plain_parts & (source->plain_parts - 1)) == 0;
}

/* Whether the row that is next is an object of parts, and not a plain row or {"x", "y", "z"}. */
static bool rows_is_object(const rows_source *source, json_scanner *scanner) {
    if (!source->parts || json_next_byte(scanner) != '{')
        return false;
    if (source->skipped)
        return true;
    json_scanner ahead = *scanner;
    json_cursor member = json_enter(&ahead);
    return !has_one_part(source) || !json_next(&ahead, &member) || strlen(member.key) != 1 ||
           !strchr("xyzw", member.key[0]);
}

/* Points at a part of a listed row: at its member, if the row is an object that can have one. */
static void fail_in_list(const rows_source *source, size_t row, const char *key, const char *rest,
                         octray_error *error) {
    wire_value found = {.document = source->value.document};
    found.at = json_array_index_seek(&source->list, source->flat ? row * source->plain_width : row);
    json_scanner scanner = wire_scanner(found, error);
    found = wire_here(found.document, &scanner);
    if (!source->parts)
        wire_error_set(found, error, "%s", rest);
    else if (!rows_is_object(source, &scanner))
        wire_error_set(found, error, "is a row whose %s %s", key, rest);
    else
        wire_error_set((wire_value){.document = found.document, .at = found.at, .key = key}, error,
                       "%s", rest);
}

static void fail_in_file_row(const wire_rows *rows, const row_file *file, size_t row,
                             const char *key, const char *rest, octray_error *error) {
    row_cursor cursor = {.error = error};
    if (!file->seek(file, row, &cursor))
        return;
    octray_error_set(error, OCTRAY_INVALID, "the %s %s", key, rest);
    octray_error_point_at(error, "/%s/%zu/%s", rows->shape->option, row, key);
    row_file_blame(file, cursor.at, error);
}

void wire_rows_error_set(const wire_rows *rows, size_t row, const char *key, octray_error *error,
                         const char *format, ...) {
    char rest[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rest, sizeof rest, format, arguments);
    va_end(arguments);

    int p = names_find(rows->keys, key);
    const rows_source *source = NULL;
    for (size_t i = 0; i < rows->source_count; i++)
        if ((rows->sources[i].parts | rows->sources[i].plain_parts) >> p & 1)
            source = &rows->sources[i];
    if (!source) {
        wire_error_set(option_for(rows, rows->shape->parts[p].option), error, "%s", rest);
    } else if (source->file) {
        fail_in_file_row(rows, source->file, row, key, rest, error);
    } else if (!source->array) {
        fail_in_list(source, row, key, rest, error);
    } else if (wire_given(source->value)) {
        wire_error_set(source->value, error, "has, in row %zu, %s%s that %s", row,
                       *key ? "a " : "an item", key, rest);
    } else {
        const array_column *column = &rows->columns[rows->starts[p]];
        octray_error_set(error, OCTRAY_INVALID, "the %s in row %zu of the body %s", key, row, rest);
        octray_error_point_at(error, "/%s/%zu/%s", rows->shape->option, row, key);
        if (column->array)
            error->offset = (int64_t)column->array->header_size +
                            (array_column_at(column, row) - column->array->data);
    }
}

static bool fail_range(const wire_rows *rows, size_t row, size_t slot, double number,
                       octray_error *error) {
    char complaint[160];
    const wire_part *part = rows_part_at(rows, slot);
    return wire_rows_fail(rows, row, part->key, error, "%s%s",
                          part->width > 1 ? "has a value that " : "",
                          wire_range_message(part->range, number, complaint, sizeof complaint));
}

static wire_range range_in_row(const wire_rows *rows, const wire_range *range) {
    wire_range own = *range;
    own.takes_void = rows->shape->takes_void;
    return own;
}

static bool is_void(const wire_rows *rows, const double *row) {
    bool found = false;
    for (size_t slot = 0; slot < rows->width; slot++)
        found |= row[slot] == WIRE_VOID;
    return found;
}

static bool scan_part(const wire_rows *rows, const rows_source *source, size_t p,
                      json_scanner *scanner, double *out) {
    const wire_part *part = &rows->shape->parts[p];
    if (json_next_byte(scanner) == 'n' && (part->optional || rows->shape->takes_void)) {
        if (!part->optional)
            out[rows->starts[p]] = WIRE_VOID;
        return json_skip(scanner);
    }
    wire_range range = range_in_row(rows, part->range);
    return wire_scan_numbers(source->value.document, scanner, part->width, &range,
                             out + rows->starts[p]);
}

/* One number of a vector, under a key such as "x". */
static bool scan_column(const wire_rows *rows, const rows_source *source, size_t slot,
                        json_scanner *scanner, double *out) {
    wire_range range = range_in_row(rows, rows_part_at(rows, slot)->range);
    return wire_scan_numbers(source->value.document, scanner, 1, &range, &out[slot]);
}

static bool skip_member(const wire_rows *rows, const rows_source *source, const char *key,
                        json_scanner *scanner, double *out) {
    bool is_field = rows->shape->takes_replies && wire_field_named(key);
    if (!is_field && !(source->skipped && names_find(source->skipped, key) >= 0))
        return wire_fail_key(wire_here(source->value.document, scanner), key, rows->keys,
                             scanner->error);
    if (rows->shape->takes_void && json_next_byte(scanner) == 'f' && strcmp(key, "hit") == 0)
        out[source->slots[0]] = WIRE_VOID;
    return json_skip(scanner);
}

static bool scan_object(const wire_rows *rows, const rows_source *source, json_scanner *scanner,
                        double *out) {
    wire_value object = wire_here(source->value.document, scanner);
    unsigned read = 0, begun = 0; /* slots, and those of the parts that they belong to */
    for (json_cursor member = json_enter(scanner); json_next(scanner, &member);) {
        column_meaning column = column_of_member(rows, source, member.key);
        if (column.slot < 0) {
            if (!skip_member(rows, source, member.key, scanner, out))
                return false;
            continue;
        }
        size_t p = rows->slot_parts[column.slot];
        if (read & column_slots(column) || !(source->parts >> p & 1))
            return wire_fail(wire_here(object.document, scanner), scanner->error, "is given twice");
        read |= column_slots(column);
        begun |= rows_slots_of(rows, p);
        if (!(column.width == rows->shape->parts[p].width
                  ? scan_part(rows, source, p, scanner, out)
                  : scan_column(rows, source, column.slot, scanner, out)))
            return false;
    }
    return !scanner->failed &&
           (read == begun || wire_fail(object, scanner->error, "lacks one of the numbers of its %s",
                                       rows_part_at(rows, __builtin_ctz(begun & ~read))->key));
}

static bool scan_flat(const wire_rows *rows, const rows_source *source, json_scanner *scanner,
                      double *out) {
    for (size_t i = 0; i < source->plain_width; i++) {
        if (i > 0 && !json_take(scanner, ','))
            return json_expected(scanner, "','");
        if (!scan_column(rows, source, source->slots[i], scanner, out))
            return false;
    }
    return true;
}

static bool take_token(json_scanner *scanner, const char *token) {
    size_t size = strlen(token);
    bool found = json_next_byte(scanner) && (size_t)(scanner->end - scanner->at) >= size &&
                 memcmp(scanner->at, token, size) == 0;
    scanner->at += found ? size : 0;
    return found;
}

/* A reply may be mostly misses, and no pattern is learnt from those. */
static bool take_miss(json_scanner *scanner) {
    json_scanner ahead = *scanner;
    bool found = json_take(&ahead, '{') && take_token(&ahead, "\"hit\"") &&
                 json_take(&ahead, ':') && take_token(&ahead, "false") && json_take(&ahead, '}');
    scanner->at = found ? ahead.at : scanner->at;
    return found;
}

static bool scan_row(const wire_rows *rows, const rows_source *source, size_t row,
                     json_scanner *scanner, double *out) {
    if (source->flat)
        return scan_flat(rows, source, scanner, out);
    /* In a list of limits, null means the default. */
    if (rows->shape->takes_void && json_next_byte(scanner) == 'n' &&
        rows_part_at(rows, source->slots[0])->plain) {
        out[source->slots[0]] = WIRE_VOID;
        return json_skip(scanner);
    }
    if (source->parts && rows->shape->takes_replies && rows->shape->takes_void &&
        take_miss(scanner)) {
        out[source->slots[0]] = WIRE_VOID;
        return true;
    }
    if (rows_is_object(source, scanner))
        return scan_object(rows, source, scanner, out);
    if (has_one_part(source))
        return scan_part(rows, source, __builtin_ctz(source->plain_parts), scanner, out);

    double numbers[ROWS_MAX_WIDTH];
    wire_range finite = range_in_row(rows, &wire_finite);
    if (!wire_scan_numbers(source->value.document, scanner, source->plain_width, &finite, numbers))
        return false;
    for (size_t i = 0; i < source->plain_width; i++) {
        size_t slot = source->slots[i];
        out[slot] = numbers[i];
    }
    for (size_t i = 0; i < source->plain_width; i++) {
        size_t slot = source->slots[i];
        if (!wire_in_range(rows_part_at(rows, slot)->range, numbers[i]))
            return is_void(rows, out) || fail_range(rows, row, slot, numbers[i], scanner->error);
    }
    return true;
}

static bool read_list(const wire_rows *rows, const rows_source *source, size_t first, size_t count,
                      double *out, bool *has_voids, octray_error *error) {
    json_scanner scanner = wire_scanner(source->value, error);
    scanner.at =
        json_array_index_seek(&source->list, source->flat ? first * source->plain_width : first);
    row_pattern pattern;
    bool learnt = false;
    for (size_t row = first, misfits = 0; row < first + count; row++, out += rows->width) {
        json_next_byte(&scanner);
        bool last = row + 1 == source->count;
        if (learnt && !last && pattern_read(&pattern, &scanner, out))
            continue;
        json_scanner start = scanner;
        if (!scan_row(rows, source, row, &scanner, out))
            return false;
        if (!json_take(&scanner, last ? ']' : ','))
            return json_expected(&scanner, "',' or ']'");
        if (is_void(rows, out)) {
            *has_voids = true;
            continue;
        }
        /* Ever more rarely, so that rows with nothing in common pay little for it. */
        misfits++;
        if (!last && (misfits & (misfits - 1)) == 0)
            learnt = pattern_learn(&pattern, rows, source, rows_is_object(source, &start), start);
    }
    return true;
}

/* For a row that has a number out of its range. */
static bool void_or_fail(const wire_rows *rows, size_t row, double *out, size_t wrong_slot,
                         octray_error *error) {
    for (size_t slot = 0; rows->shape->takes_void && slot < rows->width; slot++)
        if (rows->columns[slot].array && isnan(out[slot])) {
            out[slot] = WIRE_VOID;
            return true;
        }
    return fail_range(rows, row, wrong_slot, out[wrong_slot], error);
}

static bool check_rows(const wire_rows *rows, size_t first, size_t count, double *out,
                       octray_error *error) {
    for (size_t row = first; row < first + count; row++, out += rows->width) {
        size_t slot = 0;
        while (slot < rows->width && (!rows->columns[slot].array ||
                                      wire_in_range(rows_part_at(rows, slot)->range, out[slot])))
            slot++;
        if (slot < rows->width && !void_or_fail(rows, row, out, slot, error))
            return false;
    }
    return true;
}

static bool read_columns(const wire_rows *rows, size_t first, size_t count, double *out,
                         bool *has_voids, octray_error *error) {
    bool in_range = true;
    for (size_t slot = 0, width; slot < rows->width; slot += width) {
        const array_column *column = &rows->columns[slot];
        const wire_part *part = rows_part_at(rows, slot);
        bool begins_vector = part->width == 3 && slot == rows->starts[rows->slot_parts[slot]];
        width = column->array && begins_vector && array_columns_are_vector(column) ? 3 : 1;
        if (!column->array)
            continue;
        bool finite = array_column_read(column, width, first, count, out + slot, rows->width);
        for (size_t i = 0; (!finite || part->range != &wire_finite) && i < count; i++)
            for (size_t k = 0; k < width; k++)
                in_range &= wire_in_range(part->range, out[i * rows->width + slot + k]);
    }
    *has_voids |= !in_range;
    return in_range || check_rows(rows, first, count, out, error);
}

static bool read_array(const wire_rows *rows, size_t first, size_t count, double *out,
                       bool *has_voids, octray_error *error) {
    for (size_t done = 0; done < count; done += ROWS_PER_PASS)
        if (!read_columns(rows, first + done,
                          count - done < ROWS_PER_PASS ? count - done : ROWS_PER_PASS,
                          out + done * rows->width, has_voids, error))
            return false;
    return true;
}

/* The slots of the parts that a row of a file may leave empty: an optional number, and an optional
 * vector if the file has another to stand in for it. */
static unsigned slots_left_out(const wire_rows *rows, const rows_source *source, unsigned empty) {
    unsigned numbers = 0, vectors = 0, given_vectors = 0;
    for (size_t p = 0; p < rows->part_count; p++) {
        const wire_part *part = &rows->shape->parts[p];
        unsigned slots = part->optional ? rows_slots_of(rows, p) & source->filled : 0;
        if ((empty & slots) == slots)
            *(part->width == 1 ? &numbers : &vectors) |= slots;
        else if (part->width > 1)
            given_vectors |= slots;
    }
    return numbers | (given_vectors ? vectors : 0);
}

static bool read_file(const wire_rows *rows, const rows_source *source, size_t first, size_t count,
                      double *out, bool *has_voids, octray_error *error) {
    const row_file *file = source->file;
    row_cursor cursor = {.error = error};
    if (!file->seek(file, first, &cursor))
        return false;
    row_values values = {0};
    for (size_t row = first; row < first + count; row++, out += rows->width) {
        values.empty = 0;
        if (!file->next(file, &cursor, &values))
            return false;
        unsigned slots = source->filled, wrong = 0, unknown = 0;
        if (values.empty)
            slots &= ~slots_left_out(rows, source, values.empty);
        for (; slots; slots &= slots - 1) {
            size_t slot = __builtin_ctz(slots);
            out[slot] = values.numbers[slot];
            wrong |= (unsigned)!wire_in_range(rows_part_at(rows, slot)->range, out[slot]) << slot;
            unknown |= (unsigned)(isnan(out[slot]) != 0) << slot;
        }
        if (unknown && rows->shape->takes_void) {
            out[__builtin_ctz(unknown)] = WIRE_VOID;
            *has_voids = true;
        } else if (wrong) {
            return fail_range(rows, row, __builtin_ctz(wrong), out[__builtin_ctz(wrong)], error);
        }
    }
    return true;
}

static bool check_present(const wire_rows *rows, size_t first, size_t count, const double *out,
                          octray_error *error) {
    for (size_t p = 0; p < rows->part_count; p++) {
        if (rows->shape->parts[p].optional || rows->columns[rows->starts[p]].array)
            continue;
        for (size_t i = 0; i < count; i++)
            if (isnan(out[i * rows->width + rows->starts[p]]) &&
                !is_void(rows, out + i * rows->width))
                return wire_rows_fail(rows, first + i, rows->keys[p], error, "is missing");
    }
    return true;
}

static void blank_voids(wire_rows *rows, size_t count, double *out) {
    size_t void_count = 0;
    for (double *row = out; row < out + count * rows->width; row += rows->width)
        if (is_void(rows, row)) {
            for (size_t slot = 0; slot < rows->width; slot++)
                row[slot] = NAN;
            void_count++;
        }
    rows->void_count += void_count;
}

bool wire_rows_read(wire_rows *rows, size_t first, size_t count, double *out, octray_error *error) {
    if (count == 0)
        return true;
    memcpy(out, rows->blank, rows->width * sizeof *out);
    for (size_t filled = 1; filled < count; filled *= 2)
        memcpy(out + filled * rows->width, out,
               (filled < count - filled ? filled : count - filled) * rows->width * sizeof *out);

    bool has_voids = false, has_read_arrays = false;
    for (const rows_source *source = rows->sources; source < rows->sources + rows->source_count;
         source++) {
        if (!(source->array
                  ? has_read_arrays || read_array(rows, first, count, out, &has_voids, error)
                  : (source->file ? read_file : read_list)(rows, source, first, count, out,
                                                           &has_voids, error)))
            return false;
        has_read_arrays |= source->array != NULL;
    }
    if (!check_present(rows, first, count, out, error))
        return false;
    if (has_voids)
        blank_voids(rows, count, out);
    return true;
}

typedef struct loading {
    wire_rows *rows;
    double *numbers;
} loading;

static bool load_range(void *argument, size_t first, size_t end, octray_error *error) {
    const loading *all = argument;
    return wire_rows_read(all->rows, first, end - first, all->numbers + first * all->rows->width,
                          error);
}

static double *load_rows(wire_rows *rows, memory_arena *arena, octray_error *error) {
    loading all = {rows, arena_allocate(arena, rows->count, rows->width * sizeof(double), error)};
    return all.numbers && parallel_try_ranges(arena->host, rows->count, ROWS_PER_TASK, load_range,
                                              &all, error)
               ? all.numbers
               : NULL;
}

double *wire_rows_load(wire_rows *rows, octray_error *error) {
    return load_rows(rows, &rows->input->arena, error);
}

bool wire_read_numbers(wire_value value, size_t width, const wire_range *range, double **numbers,
                       size_t *count, octray_error *error) {
    *numbers = NULL;
    *count = 0;
    if (!wire_given(value))
        return true;
    const wire_shape shape = {.parts = {{.key = "", .width = width, .range = range}}};
    wire_rows rows;
    wire_input none = {0};
    init_rows(&rows, &none, &shape);
    rows.given = true;
    if (!open_part(&rows, 0, value, error) || !count_rows(&rows, rows.sources, error))
        return false;
    *count = rows.count;
    *numbers = load_rows(&rows, value.document->arena, error);
    return *numbers != NULL;
}
