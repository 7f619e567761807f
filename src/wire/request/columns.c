#include "wire/request/columns.h"

#include <stdio.h>

#include "text/names.h"
#include "text/number.h"
#include "wire/reply/table.h"

enum {
    SHOWN_NAME = 40, /* bytes, in a message */
    SHOWN_NAMES = 5,
};

typedef struct column_name {
    char text[JSON_MAX_KEY];
} column_name;

static column_name name_as_given(span name) {
    column_name copy = {0};
    memcpy(copy.text, name.start, span_size(span_head(name, sizeof copy.text - 1)));
    return copy;
}

/* "Origin X (m)" becomes "originx". */
static column_name name_reduced(span name) {
    column_name reduced = {0};
    char *out = reduced.text;
    name = span_head(name, sizeof reduced.text - 1);
    for (const char *at = name.start; at < name.end; at++) {
        char letter = *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at;
        if ((letter == '(' || letter == '[') && out > reduced.text)
            break;
        if ((letter >= 'a' && letter <= 'z') || is_digit(letter) || (unsigned char)letter > 127)
            *out++ = letter;
    }
    return reduced;
}

/* What follows `key` in a reduced name, or NULL if that does not begin with it. */
static const char *after_key(const char *reduced, const char *key) {
    for (; *key; key++)
        if (*key != '_' && *key != *reduced++)
            return NULL;
    return reduced;
}

static const char *axes_of(const wire_part *part) {
    const wire_field *field = wire_field_named(part->key);
    return field ? field->axes : part->width > 1 ? "xyzw" : "";
}

static column_name name_of_slot(const wire_rows *rows, size_t slot) {
    const wire_part *part = rows_part_at(rows, slot);
    column_name name;
    snprintf(name.text, sizeof name.text, part->width > 1 ? "%s_%c" : "%s", part->key,
             axes_of(part)[slot - rows->starts[rows->slot_parts[slot]]]);
    return name;
}

/* `axis` is a letter for one of the part's numbers, empty for all of them, or NULL. */
static bool find_in_part(const wire_rows *rows, int p, const char *axis, column_meaning *found) {
    if (p < 0 || !axis || strlen(axis) > 1)
        return false;
    const wire_part *part = &rows->shape->parts[p];
    size_t index = *axis ? strcspn(axes_of(part), axis) : 0;
    if (*axis && (part->width == 1 || index >= part->width))
        return false;
    found->slot = (int)(rows->starts[p] + index);
    found->width = *axis ? 1 : part->width;
    return true;
}

static int first_plain_part(const rows_source *source) {
    return source->plain_parts ? __builtin_ctz(source->plain_parts) : -1;
}

static bool is_bare_axis(const char *reduced) {
    return reduced[0] >= 'x' && reduced[0] <= 'z' && !reduced[1];
}

column_meaning column_find(const wire_rows *rows, const rows_source *source, span name) {
    column_name reduced = name_reduced(name);
    column_meaning found = {.slot = -1};
    for (size_t p = 0; p < rows->part_count; p++)
        if (find_in_part(rows, (int)p, after_key(reduced.text, rows->keys[p]), &found))
            return found;
    const char *point = rows->shape->point_as;
    found.is_alias = true;
    if (is_bare_axis(reduced.text))
        find_in_part(rows, first_plain_part(source), reduced.text, &found);
    else if (reduced.text[0] == 'n' && is_bare_axis(reduced.text + 1))
        find_in_part(rows, names_find(rows->keys, "normal"), reduced.text + 1, &found);
    else if (point)
        find_in_part(rows, names_find(rows->keys, point), after_key(reduced.text, "point"), &found);
    return found;
}

column_meaning column_of_member(const wire_rows *rows, const rows_source *source, const char *key) {
    int p = names_find(rows->keys, key);
    if (p >= 0 && !source->skipped)
        return (column_meaning){(int)rows->starts[p], rows->shape->parts[p].width, false};
    /* The fields of a reply are the usual other keys, and are quicker to rule out. */
    bool is_field = p < 0 && wire_field_named(key) && strcmp(key, "point") != 0;
    if (is_field || (source->skipped && names_find(source->skipped, key) >= 0))
        return (column_meaning){.slot = -1};
    return column_find(rows, source, span_of(key));
}

static bool is_of_a_reply(span name) {
    column_name stem = name_as_given(name);
    char *mark = strrchr(stem.text, '_');
    if (mark && (strlen(mark) == 2 || strspn(mark + 1, "0123456789") == strlen(mark + 1)))
        *mark = '\0';
    return wire_field_named(stem.text) != NULL;
}

/* Only absent columns are offered, and only those of its axis, or "point_id" would be a slip. */
static bool check_spelling(const wire_rows *rows, const rows_source *source,
                           const named_column *column, octray_error *error) {
    column_name reduced = name_reduced(column->name), names[ROWS_MAX_WIDTH];
    const char *absent[ROWS_MAX_WIDTH + 1] = {0};
    size_t count = 0, length = strlen(reduced.text);
    for (size_t slot = 0; length > 0 && slot < rows->width; slot++) {
        const wire_part *part = rows_part_at(rows, slot);
        if (source->filled >> slot & 1 || !(source->parts >> rows->slot_parts[slot] & 1))
            continue;
        names[slot] = name_of_slot(rows, slot);
        if (column->width > 1 || part->width == 1)
            absent[count++] = part->key;
        else if (names[slot].text[strlen(part->key) + 1] == reduced.text[length - 1])
            absent[count++] = names[slot].text;
    }
    const char *meant = names_nearest(absent, reduced.text);
    return !meant || wire_fail(source->value, error, "has no column \"%.*s\"; did you mean \"%s\"?",
                               SHOWN_NAME, name_as_given(column->name).text, meant);
}

static bool assign(const wire_rows *rows, rows_source *source, named_column *column,
                   column_meaning meaning, octray_error *error) {
    size_t p = rows->slot_parts[meaning.slot];
    if (source->filled & column_slots(meaning) || !(source->parts >> p & 1))
        return wire_fail(source->value, error, "is given \"%s\" twice",
                         meaning.width > 1 ? rows->keys[p] : name_of_slot(rows, meaning.slot).text);
    if (column->width != meaning.width)
        return wire_fail(source->value, error, "must have %zu real number%s as its field \"%s\"",
                         meaning.width, meaning.width == 1 ? "" : "s",
                         name_as_given(column->name).text);
    source->filled |= column_slots(meaning);
    column->slot = meaning.slot;
    return true;
}

/* An alias yields to a column that has the name itself, so a table may hold rays and their hits. */
static bool assign_all(const wire_rows *rows, rows_source *source, named_column *columns,
                       size_t count, octray_error *error) {
    source->filled = 0;
    for (int aliases = 0; aliases < 2; aliases++) {
        unsigned named = source->filled;
        for (named_column *column = columns; column < columns + count; column++) {
            column_meaning meaning = column_find(rows, source, column->name);
            column->slot = aliases ? column->slot : -1;
            /* A survey's "Point" is a label. */
            if (meaning.slot >= 0 && meaning.is_alias == aliases &&
                !(named & column_slots(meaning)) && (column->width != 1 || meaning.width == 1) &&
                !assign(rows, source, column, meaning, error))
                return false;
        }
    }
    return true;
}

/* Writes the names of the skipped columns that someone may have wanted read. */
static bool list_unknown(const wire_rows *rows, const rows_source *source,
                         const named_column *columns, size_t count, text_writer *out,
                         octray_error *error) {
    /* No reply has a column "x", so beside one, "id" and "color" are the user's own. */
    bool may_be_reply = rows->shape->takes_replies;
    for (size_t i = 0; i < count; i++)
        may_be_reply &= !is_bare_axis(name_reduced(columns[i].name).text);
    size_t unknown = 0;
    for (const named_column *column = columns; column < columns + count; column++) {
        if (column->slot >= 0 || span_size(column->name) == 0)
            continue;
        bool is_field = is_of_a_reply(column->name);
        if (is_field && may_be_reply && column_find(rows, source, column->name).slot < 0)
            continue;
        if (!is_field && !check_spelling(rows, source, column, error))
            return false;
        if (unknown++ < SHOWN_NAMES)
            writer_print(out, "%s\"%.*s\"", unknown > 1 ? ", " : "", SHOWN_NAME,
                         name_as_given(column->name).text);
    }
    if (unknown > SHOWN_NAMES)
        writer_print(out, " and %zu more", unknown - SHOWN_NAMES);
    return true;
}

/* Where a plain row starts with a vector that is no position, "x" may have meant one. */
static bool warn_of_bare_axes(wire_rows *rows, const named_column *columns, size_t count,
                              octray_error *error) {
    const char *point = rows->shape->point_as;
    for (const named_column *column = columns; point && column < columns + count; column++) {
        if (column->slot < 0 || !is_bare_axis(name_reduced(column->name).text))
            continue;
        const char *key = rows_part_at(rows, column->slot)->key;
        return strcmp(key, point) == 0 ||
               wire_input_warn(rows->input, error,
                               "x, y and z were read as each row's %s; for its %s, name them "
                               "%s_x, %s_y and %s_z",
                               key, point, point, point, point);
    }
    return true;
}

static bool check_complete(const wire_rows *rows, const rows_source *source, const char *unknown,
                           octray_error *error) {
    for (size_t slot = 0; slot < rows->width; slot++) {
        size_t p = rows->slot_parts[slot];
        bool is_needed = source->filled & rows_slots_of(rows, p) ||
                         (source->parts >> p & 1 && !rows->shape->parts[p].optional);
        if (!is_needed || source->filled >> slot & 1)
            continue;
        char buffer[256];
        text_writer header = writer_over(buffer, sizeof buffer);
        columns_write_plain(rows, source, &header);
        return wire_fail(source->value, error, "lacks the column \"%s\"%s%s; use the names %s",
                         name_of_slot(rows, slot).text, *unknown ? ", and has the unknown " : "",
                         unknown, buffer);
    }
    return true;
}

static bool match(wire_rows *rows, rows_source *source, named_column *columns, size_t count,
                  bool needs_all, octray_error *error) {
    char buffer[SHOWN_NAMES * (SHOWN_NAME + sizeof ", \"\"") + 40];
    text_writer unknown = writer_over(buffer, sizeof buffer);
    return assign_all(rows, source, columns, count, error) &&
           list_unknown(rows, source, columns, count, &unknown, error) &&
           (!needs_all || check_complete(rows, source, buffer, error)) &&
           warn_of_bare_axes(rows, columns, count, error) &&
           (unknown.size == 0 ||
            wire_input_warn(rows->input, error, "unknown columns were skipped: %s", buffer));
}

bool columns_match(wire_rows *rows, rows_source *source, named_column *columns, size_t count,
                   octray_error *error) {
    return match(rows, source, columns, count, false, error);
}

bool columns_match_all(wire_rows *rows, rows_source *source, named_column *columns, size_t count,
                       octray_error *error) {
    return match(rows, source, columns, count, true, error);
}

void columns_write_plain(const wire_rows *rows, const rows_source *source, text_writer *out) {
    for (size_t i = 0; i < source->plain_width; i++)
        writer_print(out, "%s%s", i > 0 ? "," : "", name_of_slot(rows, source->slots[i]).text);
    if (source->plain_width > 0 && strcmp(rows_part_at(rows, source->slots[0])->key, "point") == 0)
        writer_print(out, " (x,y,z will do for the point)");
}
