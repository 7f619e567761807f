#include "server/routes/stored.h"

#include <stdio.h>

enum {
    DEFAULT_PAGE = 100,
    LARGEST_PAGE = 1000,
};

bool stored_open_query(const server_call *call, const char *const *keys, wire_input *input,
                       octray_error *error) {
    wire_request request = call->request;
    request.body = "";
    request.body_size = 0;
    return wire_input_open(input, &request, keys, call->host, error);
}

bool stored_check_no_query(const server_call *call, octray_error *error) {
    return call->request.parameter_count == 0 ||
           octray_fail(error, OCTRAY_INVALID, "the key \"%.80s\" is unknown: this route takes none",
                       call->request.parameters[0].key);
}

static bool reply_text(server_call *call, char *text, size_t size, octray_error *error) {
    call->reply.content_type = "application/json";
    return wire_reply_append(&call->reply, (wire_piece){text, size, text}, call->host, error) &&
           wire_reply_append(&call->reply, (wire_piece){"\n", 1, NULL}, call->host, error);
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

static bool read_page(const server_call *call, size_t *limit, catalog_id *after,
                      octray_error *error) {
    static const char *const keys[] = {"limit", "after", NULL};
    wire_input input;
    const char *cursor = "";
    bool ok =
        stored_open_query(call, keys, &input, error) &&
        wire_read_size(wire_get(&input.options, "limit"), 1, limit, error) &&
        wire_read_text(wire_get(&input.options, "after"), &cursor, error) &&
        (catalog_id_parse(cursor, after) || wire_fail(wire_get(&input.options, "after"), error,
                                                      "must be the \"next\" of an earlier page"));
    wire_input_close(&input, NULL);
    return ok;
}

bool stored_list(server_call *call, catalog_kind kind, octray_error *error) {
    size_t limit = DEFAULT_PAGE;
    catalog_id after;
    if (!read_page(call, &limit, &after, error))
        return false;
    text_writer writer = writer_growing(call->host, error);
    if (!catalog_list(call->catalog, kind, &after, limit < LARGEST_PAGE ? limit : LARGEST_PAGE,
                      &writer))
        writer.failed = true;
    return stored_reply_json(call, &writer);
}

bool stored_get(server_call *call, catalog_kind kind, octray_error *error) {
    catalog_summary summary;
    return stored_check_no_query(call, error) &&
           catalog_describe(call->catalog, kind, call->id, &summary, call->host, error) &&
           reply_text(call, summary.json, summary.json_size, error);
}

bool stored_delete(server_call *call, catalog_kind kind, octray_error *error) {
    return stored_check_no_query(call, error) &&
           catalog_delete(call->catalog, kind, call->id, call->host, error);
}
