/* GET /, /viewer/{id} and /openapi.json: files that are part of the program. */
#include "server/routes/handlers.h"
#include "viewer/embedded_files.h"

#include <string.h>

static const struct {
    const char *name, *value;
} headers[] = {
    /* The page shows names that strangers chose and holds a token, so it may run only its own
     * scripts, parse no string as markup, and talk only to this daemon. */
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    /* After an upgrade, a browser must not mix old modules with new. */
    {"Cache-Control", "no-cache"},
};

static bool send_file(server_call *call, const char *name, octray_error *error) {
    const embedded_file *file = embedded_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name)
        return octray_fail(error, OCTRAY_NOT_FOUND, "the viewer has no file \"%s\"", name);

    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        if (!wire_reply_add_header(&call->reply, headers[i].name, headers[i].value, call->host,
                                   error))
            return false;
    call->reply.content_type = file->content_type;
    wire_piece content = {.bytes = (const char *)file->bytes, .size = file->size};
    return wire_reply_append(&call->reply, content, call->host, error);
}

bool route_openapi(server_call *call, octray_error *error) {
    return send_file(call, "openapi.json", error);
}

bool route_viewer(server_call *call, octray_error *error) {
    return send_file(call, "index.html", error);
}

bool route_viewer_file(server_call *call, octray_error *error) {
    return send_file(call, call->id, error);
}
