#include "server/routes/handlers.h"

bool route_mesh_upload(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_mesh_list(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_mesh_get(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_mesh_file(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_mesh_delete(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}
