#include "server/routes/handlers.h"

bool route_mesh_preview(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_scene_preview(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}
