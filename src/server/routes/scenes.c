#include "server/routes/handlers.h"

bool route_scene_create(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_scene_list(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_scene_get(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_scene_delete(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}
