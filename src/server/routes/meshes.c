#include "server/routes/handlers.h"
#include "server/routes/stored.h"
#include "wire/request/multipart.h"

static bool add_upload(server_call *call, const char *name, octray_error *error) {
    wire_upload sent;
    if (!wire_read_upload(&call->request, &sent, error))
        return false;
    catalog_upload upload = {sent.bytes, sent.size, call->limits->body,
                             .name = *name ? name : sent.name};
    catalog_summary summary;
    return catalog_add_mesh(call->catalog, &upload, &summary, call->host, error) &&
           stored_reply_added(call, CATALOG_MESH, &summary, error);
}

bool route_mesh_upload(server_call *call, octray_error *error) {
    static const char *const keys[] = {"name", NULL};
    wire_input input;
    const char *name = "";
    bool ok = stored_open_query(call, keys, &input, error) &&
              wire_read_text(wire_get(&input.options, "name"), &name, error) &&
              add_upload(call, name, error);
    wire_input_close(&input, NULL);
    return ok;
}

bool route_mesh_list(server_call *call, octray_error *error) {
    return stored_list(call, CATALOG_MESH, error);
}

bool route_mesh_get(server_call *call, octray_error *error) {
    return stored_get(call, CATALOG_MESH, error);
}

bool route_mesh_file(server_call *call, octray_error *error) {
    if (!stored_check_no_query(call, error))
        return false;
    size_t size;
    char *bytes =
        catalog_read_file(call->catalog, CATALOG_MESH, call->id, &size, call->host, error);
    call->reply.content_type = "application/octet-stream";
    return bytes &&
           wire_reply_append(&call->reply, (wire_piece){bytes, size, bytes}, call->host, error);
}

bool route_mesh_delete(server_call *call, octray_error *error) {
    return stored_delete(call, CATALOG_MESH, error);
}
