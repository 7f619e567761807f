/* The options that say how a reply is written. */
#include <string.h>
#include <strings.h>

#include "text/names.h"
#include "text/number.h"
#include "wire/reply/encode.h"

static const struct {
    const char *name;
    wire_format format;
} media_types[] = {
    {"*/*", WIRE_JSON},
    {"application/json", WIRE_JSON},
    {"application/x-npy", WIRE_NPY},
    {"application/npy", WIRE_NPY},
    {"application/x-numpy", WIRE_NPY},
    {"application/octet-stream", WIRE_RAW},
    {"text/csv", WIRE_CSV},
    {"application/x-ply", WIRE_PLY},
    {"application/ply", WIRE_PLY},
    {"model/ply", WIRE_PLY},
};

/* The "q=" among a media range's parameters, or 1. */
static double quality_of(const char *range, const char *end) {
    double quality = 1;
    while ((range = memchr(range, ';', end - range))) {
        range += 1 + strspn(range + 1, " \t");
        if (strncasecmp(range, "q=", 2) == 0)
            number_parse(range + 2, end, &quality);
    }
    return quality;
}

/* The best liked of the formats that are named, or else JSON. A name beats the wildcard. */
static wire_format accepted_format(const char *accept) {
    wire_format format = WIRE_JSON;
    double best = 0;
    bool by_wildcard = false;
    while (*(accept += strspn(accept, ", \t"))) {
        const char *end = accept + strcspn(accept, ",");
        size_t length = strcspn(accept, ",; \t");
        double quality = quality_of(accept, end);
        for (size_t i = 0; i < sizeof media_types / sizeof *media_types; i++)
            if ((quality > best || (quality == best && by_wildcard)) &&
                strlen(media_types[i].name) == length &&
                strncasecmp(media_types[i].name, accept, length) == 0) {
                format = media_types[i].format;
                best = quality;
                by_wildcard = *accept == '*';
            }
        accept = end;
    }
    return format;
}

bool wire_read_reply_format(const wire_object *options, const char *accept, reply_format *layout,
                            octray_error *error) {
    static const char *const formats[] = {"json", "npy", "raw", "csv", "ply", NULL};
    static const char *const precisions[] = {"float32", "float64", NULL};
    static const char *const vector_forms[] = {"arrays", "objects", NULL};
    int format = accept ? (int)accepted_format(accept) : WIRE_JSON, precision = -1, objects = 0;
    if (!wire_read_choice(wire_get(options, "format"), formats, &format, error) ||
        !wire_read_choice(wire_get(options, "precision"), precisions, &precision, error) ||
        !wire_read_choice(wire_get(options, "vectors"), vector_forms, &objects, error))
        return false;
    *layout = (reply_format){.format = (wire_format)format,
                             .precision = (wire_precision)(WIRE_ALL_FLOAT32 + precision),
                             .vector_objects = objects};
    return true;
}

static bool add_field(wire_value value, const char *name, const char *const *offered,
                      reply_format *layout, octray_error *error) {
    char names[256];
    if (reply_format_has(layout, name))
        return wire_fail(value, error, "names \"%s\" twice", name);
    if (names_find(offered, name) >= 0) {
        reply_format_add(layout, name);
        return true;
    }
    if (wire_field_named(name))
        return wire_fail(value, error, "names \"%s\", which this query does not give; it gives %s",
                         name, names_list(offered, names, sizeof names));
    return wire_fail(value, error, "names the unknown field \"%.64s\"; %s", name,
                     names_advise(offered, name).text);
}

static bool add_fields(wire_value value, const char *const *offered, reply_format *layout,
                       octray_error *error) {
    char text[512], *rest;
    if (!wire_read_word(value, text, sizeof text, error))
        return false;
    for (char *name = strtok_r(text, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        if (!add_field(value, name, offered, layout, error))
            return false;
    return true;
}

bool wire_read_fields(wire_value value, const char *const *offered, reply_format *layout,
                      octray_error *error) {
    if (!wire_given(value))
        return true;
    if (wire_count(value) > WIRE_MAX_FIELDS)
        return wire_fail(value, error, "names more fields than there are");
    wire_value *items;
    size_t count;
    if (!wire_read_items(value, &items, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!add_fields(items[i], offered, layout, error))
            return false;
    return layout->field_count > 0 || wire_fail(value, error, "must name at least one field");
}
