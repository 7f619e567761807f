#include "server/routes/handlers.h"

bool route_openapi(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_viewer(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}

bool route_viewer_file(server_call *call, octray_error *error) {
    (void)call;
    return octray_fail(error, OCTRAY_NOT_FOUND, "this route is not built yet");
}
