#include "server/query/instances.h"
#include "server/routes/handlers.h"
#include "server/routes/stored.h"

static bool add_scene(server_call *call, wire_input *input, octray_error *error) {
    const char *name = NULL;
    if (!wire_read_text(wire_get(&input->options, "name"), &name, error))
        return false;
    size_t count;
    const catalog_instance *instances =
        query_read_scene(input, call->limits->instances, &count, error);
    if (!instances)
        return false;
    catalog_summary summary;
    if (catalog_add_scene(call->catalog, instances, count, name, &summary, call->host, error))
        return stored_reply_added(call, CATALOG_SCENE, &summary, error) &&
               wire_input_report(input, &call->reply, error);
    if (error->pointer[0] && wire_given(wire_get(&input->options, "layers")))
        octray_error_point_at(error, "/layers");
    else if (error->pointer[0] && !wire_given(wire_get(&input->options, "instances")))
        octray_error_point_at(error, "/mesh");
    return false;
}

bool route_scene_create(server_call *call, octray_error *error) {
    static const char *const keys[] = {SCENE_KEYS, "name", NULL};
    wire_input input;
    bool ok = wire_input_open(&input, &call->request, keys, call->host, error) &&
              add_scene(call, &input, error);
    wire_input_close(&input, ok ? NULL : error);
    return ok;
}

bool route_scene_list(server_call *call, octray_error *error) {
    return stored_list(call, CATALOG_SCENE, error);
}

bool route_scene_get(server_call *call, octray_error *error) {
    return stored_get(call, CATALOG_SCENE, error);
}

bool route_scene_delete(server_call *call, octray_error *error) {
    return stored_delete(call, CATALOG_SCENE, error);
}
