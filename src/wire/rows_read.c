/* Decoding a run of rows. */
#include <math.h>
#include <string.h>

#include "text/names.h"
#include "wire/rows_pattern.h"
#include "wire/table.h"

enum {
    ROWS_PER_PASS = 128 /* a binary table is read column by column, so keep it in the first cache */
};

static bool has_one_part(const rows_source *source) {
    return (source->plain_parts & (source->plain_parts - 1)) == 0;
}

bool rows_is_object(const rows_source *source, json_scanner *scanner) {
    if (!source->parts || json_next_byte(scanner) != '{')
        return false;
    json_scanner ahead = *scanner;
    json_cursor member = json_enter(&ahead);
    return !has_one_part(source) || !json_next(&ahead, &member) || strlen(member.key) != 1 ||
           !strchr("xyzw", member.key[0]);
}

static bool fail_range(const wire_rows *rows, size_t row, size_t slot, double number,
                       octray_error *error) {
    char complaint[160];
    const wire_part *part = rows_part_at(rows, slot);
    return wire_rows_fail(rows, row, part->key, error, "%s%s",
                          part->width > 1 ? "has a value that " : "",
                          wire_range_complaint(part->range, number, complaint, sizeof complaint));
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

static bool scan_object(const wire_rows *rows, const rows_source *source, json_scanner *scanner,
                        double *out) {
    unsigned unread = source->parts;
    for (json_cursor member = json_enter(scanner); json_next(scanner, &member);) {
        int p = names_find(rows->keys, member.key);
        if (p >= 0 && unread >> p & 1) {
            unread &= ~(1U << p);
            if (!scan_part(rows, source, p, scanner, out))
                return false;
        } else if (p < 0 && rows->shape->takes_replies && wire_field_named(member.key)) {
            if (rows->shape->takes_void && json_next_byte(scanner) == 'f' &&
                strcmp(member.key, "hit") == 0)
                out[source->slots[0]] = WIRE_VOID;
            json_skip(scanner);
        } else {
            return wire_fail_key(wire_here(source->value.document, scanner), member.key, rows->keys,
                                 scanner->error);
        }
    }
    return !scanner->failed;
}

static bool scan_flat(const wire_rows *rows, const rows_source *source, json_scanner *scanner,
                      double *out) {
    for (size_t i = 0; i < source->plain_width; i++) {
        size_t slot = source->slots[i];
        if (i > 0 && !json_take(scanner, ','))
            return json_expected(scanner, "','");
        wire_range range = range_in_row(rows, rows_part_at(rows, slot)->range);
        if (!wire_scan_numbers(source->value.document, scanner, 1, &range, &out[slot]))
            return false;
    }
    return true;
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
            learnt = pattern_learn(&pattern, rows, source, start);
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
    for (size_t slot = 0; slot < rows->width; slot++) {
        if (!rows->columns[slot].array)
            continue;
        const wire_range *range = rows_part_at(rows, slot)->range;
        bool finite =
            array_column_read(&rows->columns[slot], first, count, out + slot, rows->width);
        for (size_t i = 0; (!finite || range != &wire_finite) && i < count; i++)
            in_range &= wire_in_range(range, out[i * rows->width + slot]);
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

    bool has_voids = false;
    for (const rows_source *source = rows->sources; source < rows->sources + rows->source_count;
         source++)
        if (!(wire_given(source->value)
                  ? read_list(rows, source, first, count, out, &has_voids, error)
                  : read_array(rows, first, count, out, &has_voids, error)))
            return false;
    if (!check_present(rows, first, count, out, error))
        return false;
    if (has_voids)
        blank_voids(rows, count, out);
    return true;
}
