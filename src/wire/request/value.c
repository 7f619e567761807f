#include "wire/request/value.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text/names.h"

const wire_range wire_finite = {-DBL_MAX, DBL_MAX, .whole = false};
const wire_range wire_positive = {DBL_TRUE_MIN, DBL_MAX, .whole = false};
const wire_range wire_not_negative = {0, DBL_MAX, .whole = false};
const wire_range wire_distance = {0, INFINITY, .whole = false};
const wire_range wire_index = {0, INT32_MAX, .whole = true};

wire_value wire_here(const wire_document *document, json_scanner *scanner) {
    json_next_byte(scanner);
    return (wire_value){.document = document, .at = scanner->at, .end = scanner->at};
}

bool wire_scan_value(const wire_document *document, json_scanner *scanner, wire_value *value) {
    *value = wire_here(document, scanner);
    json_kind kind = json_peek(scanner);
    if (kind == JSON_ARRAY || kind == JSON_OBJECT) {
        json_position past = json_index_advance(
            &document->index, (json_position){.at = scanner->at + 1}, SIZE_MAX, scanner->end);
        scanner->at = past.at;
        if (past.depth >= 0)
            return json_expected(scanner, "a closing bracket");
    } else if (!json_skip(scanner)) {
        return false;
    }
    value->end = scanner->at;
    return true;
}

static const wire_value *find_member(const wire_object *object, const char *key) {
    for (size_t i = 0; i < object->count; i++)
        if (object->members[i].key[0] == key[0] && strcmp(object->members[i].key, key) == 0)
            return &object->members[i];
    return NULL;
}

bool wire_read_object(wire_value value, const char *const *keys, wire_object *object,
                      octray_error *error) {
    object->whole = value;
    object->count = 0;
    if (!wire_given(value))
        return true;
    if (wire_kind(value) != JSON_OBJECT)
        return wire_fail_kind(value, "an object", error);
    json_scanner scanner = wire_scanner(value, error);
    for (json_cursor cursor = json_enter(&scanner); json_next(&scanner, &cursor);) {
        int known = names_find(keys, cursor.key);
        if (known < 0 || find_member(object, cursor.key) || object->count == WIRE_MAX_KEYS)
            return wire_fail_key(wire_here(value.document, &scanner), cursor.key, keys, error);
        wire_value *member = &object->members[object->count++];
        wire_scan_value(value.document, &scanner, member);
        member->key = keys[known];
    }
    return !scanner.failed;
}

wire_value wire_get(const wire_object *object, const char *key) {
    const wire_value *member = find_member(object, key);
    if (member && *member->at != 'n')
        return *member;
    return (wire_value){.document = object->whole.document, .at = object->whole.at, .key = key};
}

bool wire_read_flag(wire_value value, bool *flag, octray_error *error) {
    static const char *const shorthands[] = {"0", "1", "", NULL};
    if (!wire_given(value))
        return true;
    int shorthand = value.typed ? names_find(shorthands, value.typed) : -1;
    if (shorthand < 0 && wire_kind(value) != JSON_BOOLEAN)
        return wire_fail_kind(value, "true or false", error);
    *flag = shorthand > 0 || *value.at == 't';
    return true;
}

static bool scan_number(const wire_document *document, json_scanner *scanner,
                        const wire_range *range, double *number) {
    wire_value here = wire_here(document, scanner);
    json_kind kind = json_peek(scanner);
    if (kind != JSON_NUMBER && !(kind == JSON_NULL && range->takes_void))
        return wire_fail_kind(here, "a number", scanner->error);
    if (!(kind == JSON_NULL ? json_skip(scanner) : json_read_number(scanner, number)))
        return false;
    if (range->takes_void && (kind == JSON_NULL || isnan(*number))) {
        *number = WIRE_VOID;
        return true;
    }
    char complaint[160];
    return wire_in_range(range, *number) ||
           wire_fail(here, scanner->error, "%s",
                     wire_range_message(range, *number, complaint, sizeof complaint));
}

static bool scan_list(wire_value list, json_scanner *scanner, size_t width, const wire_range *range,
                      double *numbers) {
    json_cursor item = json_enter(scanner);
    while (json_next(scanner, &item))
        if (!(item.index < width ? scan_number(list.document, scanner, range, &numbers[item.index])
                                 : json_skip(scanner)))
            return false;
    return !scanner->failed && (item.index == width ||
                                wire_fail(list, scanner->error, "must have %zu number%s, not %zu",
                                          width, width == 1 ? "" : "s", item.index));
}

static bool scan_axes(wire_value object, json_scanner *scanner, size_t width,
                      const wire_range *range, double *numbers) {
    const char *axes[] = {"x", "y", "z", "w", NULL};
    axes[width] = NULL;
    unsigned seen = 0;
    for (json_cursor member = json_enter(scanner); json_next(scanner, &member);) {
        int axis = names_find(axes, member.key);
        if (axis < 0 || seen >> axis & 1)
            return wire_fail_key(wire_here(object.document, scanner), member.key, axes,
                                 scanner->error);
        seen |= 1U << axis;
        if (!scan_number(object.document, scanner, range, &numbers[axis]))
            return false;
    }
    const char *missing = axes[__builtin_ctz(~seen)];
    return !scanner->failed &&
           (!missing || wire_fail(object, scanner->error, "lacks \"%s\"", missing));
}

bool wire_scan_numbers(const wire_document *document, json_scanner *scanner, size_t width,
                       const wire_range *range, double *numbers) {
    wire_value here = wire_here(document, scanner);
    json_kind kind = json_peek(scanner);
    if (kind == JSON_ARRAY)
        return scan_list(here, scanner, width, range, numbers);
    if (width == 1)
        return scan_number(document, scanner, range, numbers);
    if (kind == JSON_OBJECT && width <= 4)
        return scan_axes(here, scanner, width, range, numbers);
    return wire_fail(here, scanner->error, "must be a list of %zu numbers, not %s", width,
                     json_kind_name(kind));
}

bool wire_read_number(wire_value value, const wire_range *range, double *number,
                      octray_error *error) {
    json_scanner scanner = wire_scanner(value, error);
    return !wire_given(value) || scan_number(value.document, &scanner, range, number);
}

bool wire_read_vector(wire_value value, size_t width, double *vector, octray_error *error) {
    json_scanner scanner = wire_scanner(value, error);
    if (wire_kind(value) == JSON_STRING)
        return wire_fail_kind(value, "a list of numbers", error);
    return !wire_given(value) ||
           wire_scan_numbers(value.document, &scanner, width, &wire_finite, vector);
}

bool wire_read_size(wire_value value, size_t min, size_t *size, octray_error *error) {
    double number = NAN;
    if (!wire_read_number(value, &(wire_range){(double)min, DBL_MAX, .whole = true}, &number,
                          error))
        return false;
    if (wire_given(value))
        *size = number < (double)SIZE_MAX ? (size_t)number : SIZE_MAX;
    return true;
}

bool wire_read_seed(wire_value value, uint64_t *seed, octray_error *error) {
    if (!wire_given(value))
        return true;
    double number = 0;
    if (!wire_read_number(value, &(wire_range){-DBL_MAX, DBL_MAX, .whole = true}, &number, error))
        return false;
    /* A double would lose the last digits of a long seed. */
    char *stop;
    errno = 0;
    *seed = number < 0 ? (uint64_t)strtoll(value.at, &stop, 10) : strtoull(value.at, &stop, 10);
    if (stop == value.end && errno == 0)
        return true;
    if (stop == value.end || number < -0x1p63 || number >= 0x1p64)
        return wire_fail(value, error, "must fit in 64 bits");
    *seed = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    return true;
}

/* Writes what fits of the text. The query string has no quotes to tell "12" from 12. */
static bool read_string(wire_value value, char *out, size_t capacity, size_t *length,
                        octray_error *error) {
    json_scanner scanner = wire_scanner(value, error);
    if (wire_kind(value) == JSON_STRING)
        return json_read_string(&scanner, out, capacity, length);
    if (!value.typed && !(value.document->from_query && wire_kind(value) == JSON_NUMBER))
        return wire_fail_kind(value, "a string", error);
    *length = value.typed ? strlen(value.typed) : (size_t)(value.end - value.at);
    size_t fitting = *length < capacity ? *length : capacity - 1;
    memcpy(out, value.typed ? value.typed : value.at, fitting);
    out[fitting] = '\0';
    return true;
}

bool wire_read_word(wire_value value, char *out, size_t capacity, octray_error *error) {
    size_t length = 0;
    if (wire_given(value) && !read_string(value, out, capacity, &length, error))
        return false;
    return length < capacity ||
           wire_fail(value, error, "must be at most %zu bytes long, not %zu", capacity - 1, length);
}

bool wire_read_text(wire_value value, const char **text, octray_error *error) {
    if (!wire_given(value))
        return true;
    size_t length = 0;
    char none, *copy;
    if (!read_string(value, &none, 1, &length, error))
        return false;
    *text = copy = arena_allocate(value.document->arena, length + 1, 1, error);
    return copy && read_string(value, copy, length + 1, &length, error);
}

bool wire_read_choice(wire_value value, const char *const *names, int *choice,
                      octray_error *error) {
    if (!wire_given(value))
        return true;
    size_t length;
    char name[JSON_MAX_KEY], choices[256];
    if (!read_string(value, name, sizeof name, &length, error))
        return false;
    int found = names_find(names, name);
    if (found < 0)
        return wire_fail(value, error, "must be %s, not \"%s\"",
                         names_list(names, choices, sizeof choices), name);
    *choice = found;
    return true;
}

size_t wire_count(wire_value value) {
    if (wire_kind(value) != JSON_ARRAY)
        return wire_given(value);
    json_array_index list;
    json_array_index_init(&list, &value.document->index, value.at, value.end);
    return list.count;
}

bool wire_read_items(wire_value value, wire_value **items, size_t *count, octray_error *error) {
    *items = NULL;
    *count = wire_count(value);
    if (*count == 0)
        return true;
    *items = arena_allocate(value.document->arena, *count, sizeof **items, error);
    if (!*items)
        return false;
    **items = value;
    if (wire_kind(value) != JSON_ARRAY)
        return true;
    json_scanner scanner = wire_scanner(value, error);
    json_cursor item = json_enter(&scanner);
    while (json_next(&scanner, &item) && item.index < *count)
        wire_scan_value(value.document, &scanner, &(*items)[item.index]);
    return !scanner.failed && (item.index == *count || json_expected(&scanner, "more items"));
}
