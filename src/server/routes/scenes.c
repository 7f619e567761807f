#include "server/routes/handlers.h"
#include "server/routes/stored.h"

bool route_scene_create(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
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
