#include "server/routes/handlers.h"
#include "server/routes/stored.h"
#include "wire/form.h"

bool route_mesh_upload(server_call *call, octray_error *error) {
    const char *name;
    wire_upload upload;
    if (!stored_read_query(call, (const char *const[]){"name", NULL}, &name, error) ||
        !wire_read_upload(&call->request, &upload, error))
        return false;
    if (!name || !*name)
        name = *upload.name ? upload.name : NULL;
    catalog_summary summary;
    return catalog_add_mesh(call->catalog, upload.bytes, upload.size, call->limits->body, name,
                            &summary, call->host, error) &&
           stored_reply_added(call, CATALOG_MESH, &summary, error);
}

bool route_mesh_list(server_call *call, octray_error *error) {
    return stored_list(call, CATALOG_MESH, error);
}

bool route_mesh_get(server_call *call, octray_error *error) {
    return stored_get(call, CATALOG_MESH, error);
}

bool route_mesh_file(server_call *call, octray_error *error) {
    if (!stored_read_query(call, (const char *const[]){NULL}, NULL, error))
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
