/* Errors about a value. A value knows only where it lies in its text: the way there from the root
 * is worked out when something is wrong, so that reading pays nothing for it. */
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "text/names.h"
#include "wire/request/value.h"
#include "json/writer.h"

/* The same way twice: "/rays/17/origin" and "rays[17].origin". */
typedef struct path {
    text_writer pointer, name;
} path;

static void add_key(path *way, const char *key) {
    writer_print(&way->name, "%s%s", way->name.size > 0 ? "." : "", *key ? key : "\"\"");
    json_pointer_add_key(&way->pointer, key);
}

static void trace(path *way, wire_value value) {
    const json_index *index = &value.document->index;
    octray_error ignored;
    json_scanner scanner = json_scan(index->text, index->end - index->text, &ignored);
    for (int depth = 0; depth < JSON_MAX_DEPTH; depth++) {
        json_kind kind = json_peek(&scanner);
        if (scanner.at >= value.at || (kind != JSON_ARRAY && kind != JSON_OBJECT))
            break;
        json_position inside = {.at = scanner.at + 1};
        size_t item = json_index_advance(index, inside, SIZE_MAX, value.at).commas;
        scanner.at = json_index_advance(index, inside, item, value.at).at;
        char key[JSON_MAX_KEY];
        if (kind == JSON_ARRAY) {
            writer_print(&way->pointer, "/%zu", item);
            writer_print(&way->name, "[%zu]", item);
        } else if (json_read_string(&scanner, key, sizeof key, NULL) && json_take(&scanner, ':')) {
            add_key(way, key);
        } else {
            break;
        }
    }
    if (!wire_given(value) && value.key)
        add_key(way, value.key);
}

void wire_error_set(wire_value value, octray_error *error, const char *format, ...) {
    char rest[sizeof error->message], pointer[sizeof error->pointer], name[sizeof pointer];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rest, sizeof rest, format, arguments);
    va_end(arguments);
    path way = {writer_over(pointer, sizeof pointer), writer_over(name, sizeof name)};
    trace(&way, value);
    octray_error_set(error, OCTRAY_INVALID, "%s %s", *name ? name : "the request", rest);
    octray_error_point_at(error, "%s", pointer);
}

void wire_error_place(wire_value value, octray_error *error) {
    if (error->kind != OCTRAY_INVALID)
        return;
    octray_error cause = *error;
    wire_error_set(value, error, "cannot be used: %s", cause.message);
    octray_error_point_at(error, "%s%s", error->pointer, cause.pointer);
}

bool wire_fail_kind(wire_value value, const char *wanted, octray_error *error) {
    /* A parameter that starts like JSON was taken for a string only because it does not parse. */
    if (value.typed && strspn(value.typed, "[{") > 0) {
        json_scanner scanner = json_scan(value.typed, strlen(value.typed), error);
        if (!json_skip(&scanner) || !json_end(&scanner)) {
            octray_error_set(error, OCTRAY_MALFORMED, "in ?%s=, %s", value.key, error->message);
            octray_error_point_at(error, "/%s", value.key);
            return false;
        }
    }
    return wire_fail(value, error, "must be %s, not %s", wanted, json_kind_name(wire_kind(value)));
}

bool wire_fail_key(wire_value value, const char *key, const char *const *keys,
                   octray_error *error) {
    if (names_find(keys, key) >= 0)
        return wire_fail(value, error, "is given twice");
    if (!*keys)
        return wire_fail(value, error, "is not a known key");
    return wire_fail(value, error, "is not a known key; %s", names_advise(keys, key).text);
}

const char *wire_range_message(const wire_range *range, double number, char *out, size_t capacity) {
    text_writer text = writer_over(out, capacity);
    bool finite = range->max == DBL_MAX && !isfinite(number);
    writer_print(&text, "must be a %snumber", range->whole ? "whole " : finite ? "finite " : "");
    if (range->min > 0 && range->min <= DBL_MIN)
        writer_print(&text, " above 0");
    else if (range->min > -DBL_MAX && range->max < DBL_MAX)
        writer_print(&text, " from %.15g to %.15g", range->min, range->max);
    else if (range->min > -DBL_MAX)
        writer_print(&text, " of at least %.15g", range->min);
    else if (range->max < DBL_MAX)
        writer_print(&text, " of at most %.15g", range->max);
    writer_print(&text, ", not %.15g", isnan(number) ? NAN : number);
    return out;
}

bool wire_require(wire_value value, octray_error *error) {
    return wire_given(value) || wire_fail(value, error, "is missing");
}

bool wire_not_both(wire_value first, wire_value second, octray_error *error) {
    return !wire_given(first) || !wire_given(second) ||
           wire_fail(second, error, "cannot be given together with %s", first.key);
}
