#include "server/routes/stored.h"

#include <stdio.h>
#include <string.h>

#include "text/names.h"
#include "text/number.h"

enum {
    DEFAULT_PAGE = 100,
    LARGEST_PAGE = 1000,
};

static const char *const no_names[] = {NULL};

bool stored_read_query(const server_call *call, const char *const *names, const char **values,
                       octray_error *error) {
    for (size_t i = 0; names[i]; i++)
        values[i] = NULL;
    for (size_t i = 0; i < call->request.parameter_count; i++) {
        const wire_parameter *given = &call->request.parameters[i];
        int place = names_find(names, given->key);
        if (place < 0 && !names[0])
            return octray_fail(error, OCTRAY_INVALID,
                               "unknown key \"%.80s\": this route takes none", given->key);
        if (place < 0)
            return octray_fail(error, OCTRAY_INVALID, "unknown key \"%.80s\"; did you mean \"%s\"?",
                               given->key, names_nearest(names, given->key));
        if (values[place])
            return octray_fail(error, OCTRAY_INVALID, "the key \"%s\" is repeated", given->key);
        values[place] = given->value;
    }
    return true;
}

bool stored_read_number(const char *name, const char *text, size_t least, size_t most,
                        size_t *number, octray_error *error) {
    if (!text)
        return true;
    const char *end = text + strlen(text);
    double value;
    if (number_parse(text, end, &value) != end || !(value >= (double)least) ||
        value > (double)most || value != (double)(size_t)value)
        return octray_fail(error, OCTRAY_INVALID,
                           "\"%s\" must be a whole number from %zu to %zu, not \"%.40s\"", name,
                           least, most, text);
    *number = (size_t)value;
    return true;
}

static bool reply_text(server_call *call, char *text, size_t size, octray_error *error) {
    call->reply.content_type = "application/json";
    return wire_reply_append(&call->reply, (wire_piece){text, size, text}, call->host, error);
}

bool stored_reply_json(server_call *call, text_writer *writer) {
    if (!writer->failed)
        return reply_text(call, writer->text, writer->size, writer->error);
    octray_free(call->host, writer->text);
    return false;
}

bool stored_reply_added(server_call *call, catalog_kind kind, const catalog_summary *summary,
                        octray_error *error) {
    char location[sizeof "/meshes/" + CATALOG_ID_LENGTH];
    snprintf(location, sizeof location, "/%s/%s", catalog_plural(kind), summary->id.text);
    call->created = summary->created;
    return reply_text(call, summary->json, summary->json_size, error) &&
           wire_reply_add_header(&call->reply, "Location", location, call->host, error);
}

bool stored_list(server_call *call, catalog_kind kind, octray_error *error) {
    const char *values[2];
    size_t limit = DEFAULT_PAGE;
    catalog_id after;
    if (!stored_read_query(call, (const char *const[]){"limit", "after", NULL}, values, error) ||
        !stored_read_number("limit", values[0], 1, INT32_MAX, &limit, error))
        return false;
    if (!catalog_id_parse(values[1] ? values[1] : "", &after))
        return octray_fail(error, OCTRAY_INVALID,
                           "\"after\" must be the \"next\" of an earlier page, not \"%.80s\"",
                           values[1]);
    text_writer writer = writer_growing(call->host, error);
    if (!catalog_list(call->catalog, kind, &after, limit < LARGEST_PAGE ? limit : LARGEST_PAGE,
                      &writer))
        writer.failed = true;
    return stored_reply_json(call, &writer);
}

bool stored_get(server_call *call, catalog_kind kind, octray_error *error) {
    catalog_summary summary;
    return stored_read_query(call, no_names, NULL, error) &&
           catalog_describe(call->catalog, kind, call->id, &summary, call->host, error) &&
           reply_text(call, summary.json, summary.json_size, error);
}

bool stored_delete(server_call *call, catalog_kind kind, octray_error *error) {
    return stored_read_query(call, no_names, NULL, error) &&
           catalog_delete(call->catalog, kind, call->id, call->host, error);
}
