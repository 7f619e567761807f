/* Fuzzes the request decoder, through the real routes and against a real mesh. An input is
 * "ROUTE?KEY=VALUE&... BODY", in which MESH_ID_HERE stands for the mesh. */
#include <stdlib.h>
#include <string.h>

#include "catalog/catalog.h"
#include "fuzz/host.h"
#include "server/routes/handlers.h"
#include "wire/request/upload.h"

enum {
    MAX_PARAMETERS = 16,
    CACHE_BYTES = 16 << 20,
};

static const char placeholder[] = "MESH_ID_HERE";
static const char tetrahedron[] =
    "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nv 0 0 1 1 1 1\n"
    "vt 0 1\ng base\nf 1/1 3/1 2/1\ng sides\nf 1 2 4\nf 2 3 4\nf 3 1 4";
static const server_limits limits = {
    .body = 1 << 20, .triangles = 100, .instances = 20, .rows = 500, .work = 5000};

static mesh_catalog *catalog;
static catalog_summary mesh;

static bool find_upload(server_call *call, octray_error *error) {
    wire_upload upload;
    if (!wire_read_upload(&call->request, &upload, call->host, error))
        return false;
    if (upload.bundle) {
        octray_free(call->host, upload.bundle);
        return true;
    }
    size_t offset = upload.bytes - call->request.body;
    fuzz_report(offset + upload.size > call->request.body_size ? "the file is not in the body"
                                                               : NULL);
    return true;
}

static const struct {
    const char *name;
    route_handler *handle;
} routes[] = {
    {"raycast", route_raycast},         {"scatter", route_scatter}, {"nearest", route_nearest},
    {"interpolate", route_interpolate}, {"meshes", find_upload},    {"occlusion", route_occlusion},
};

static void open_catalog(void) {
    octray_error error;
    catalog = catalog_create(
        &(catalog_options){"store", CACHE_BYTES, .max_triangles = limits.triangles}, &error);
    catalog_upload upload = {tetrahedron, strlen(tetrahedron), .max_size = limits.body};
    bool ok = catalog && catalog_add_mesh(catalog, &upload, &mesh, NULL, &error);
    fuzz_report(ok ? NULL : error.message);
}

/* With the ID filled in, and a NUL after it. */
static char *copy_of(const uint8_t *bytes, size_t size) {
    octray_error error;
    char *copy = octray_allocate_zeroed(NULL, size + 1, 1, &error);
    if (!copy)
        abort();
    memcpy(copy, bytes, size);
    size_t length = strlen(placeholder);
    for (char *at = copy; (at = memmem(at, copy + size - at, placeholder, length));)
        memcpy(at, mesh.id.text, length);
    return copy;
}

static size_t split_query(char *query, wire_parameter parameters[MAX_PARAMETERS]) {
    size_t count = 0;
    while (query && count < MAX_PARAMETERS) {
        char *value = strsep(&query, "&"), *key = strsep(&value, "=");
        parameters[count++] = (wire_parameter){key, value ? value : ""};
    }
    return count;
}

static void serve(route_handler *handle, wire_request request) {
    fuzz_host host;
    fuzz_host_init(&host);
    server_call call = {request, .host = &host.host, .catalog = catalog, .limits = &limits};
    octray_error error = {0};
    if (!handle(&call, &error) && (!error.kind || !*error.message))
        fuzz_report("a route failed with no error");
    wire_reply_finish(&call.reply, &host.host);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *space = memchr(data, ' ', size);
    if (!space)
        return 0;
    if (!catalog)
        open_catalog();
    size_t body_size = data + size - space - 1;
    char *target = copy_of(data, space - data), *body = copy_of(space + 1, body_size);
    char *query = target, *route = strsep(&query, "?");
    wire_parameter parameters[MAX_PARAMETERS];
    wire_request request = {body, body_size, parameters,
                            .parameter_count = split_query(query, parameters)};
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (strcmp(route, routes[i].name) == 0)
            serve(routes[i].handle, request);
    octray_free(NULL, target);
    octray_free(NULL, body);
    return 0;
}
