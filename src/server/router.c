#include "server/router.h"

#include <stdio.h>
#include <string.h>

#include "server/routes/handlers.h"
#include "text/names.h"

const server_route server_routes[] = {
    {"POST", "/raycast", route_raycast, ACCESS_READ, .quick = true},
    {"POST", "/scatter", route_scatter, ACCESS_READ, .quick = true},
    {"POST", "/interpolate", route_interpolate, ACCESS_READ, .quick = true},
    {"POST", "/occlusion", route_occlusion, ACCESS_READ, .quick = true},
    {"POST", "/nearest", route_nearest, ACCESS_READ, .quick = true},
    {"GET", "/meshes", route_mesh_list, .access = ACCESS_READ},
    {"POST", "/meshes", route_mesh_upload, ACCESS_WRITE, .hashes = true},
    {"GET", "/meshes/{id}", route_mesh_get, .access = ACCESS_READ},
    {"DELETE", "/meshes/{id}", route_mesh_delete, .access = ACCESS_WRITE},
    {"GET", "/meshes/{id}/file", route_mesh_file, .access = ACCESS_READ},
    {"GET", "/meshes/{id}/octree", route_mesh_octree, .access = ACCESS_READ},
    {"GET", "/meshes/{id}/preview.png", route_mesh_preview, .access = ACCESS_READ},
    {"GET", "/scenes", route_scene_list, .access = ACCESS_READ},
    {"POST", "/scenes", route_scene_create, .access = ACCESS_WRITE},
    {"GET", "/scenes/{id}", route_scene_get, .access = ACCESS_READ},
    {"DELETE", "/scenes/{id}", route_scene_delete, .access = ACCESS_WRITE},
    {"GET", "/scenes/{id}/preview.png", route_scene_preview, .access = ACCESS_READ},
    {"GET", "/healthz", route_health, ACCESS_PUBLIC, .quick = true},
    {"GET", "/metrics", route_metrics, ACCESS_READ, .quick = true},
    {"GET", "/openapi.json", route_openapi, ACCESS_READ, .quick = true},
    {"GET", "/", route_viewer, ACCESS_PUBLIC, .quick = true},
    {"GET", "/viewer/{id}", route_viewer_file, ACCESS_PUBLIC, .quick = true},
};

static bool path_matches(const char *pattern, const char *path, char *id) {
    *id = '\0';
    while (*pattern)
        if (*pattern == '{') {
            size_t length = strcspn(path, "/");
            if (length == 0 || length > ROUTE_MAX_ID)
                return false;
            *(char *)mempcpy(id, path, length) = '\0';
            path += length;
            pattern += strlen("{id}");
        } else if (*pattern++ != *path++) {
            return false;
        }
    return !*path || strcmp(path, "/") == 0;
}

static void allow(route_match *match, const char *methods) {
    size_t length = strlen(match->allow);
    snprintf(match->allow + length, sizeof match->allow - length, "%s%s", length ? ", " : "",
             methods);
}

void router_match(const char *method, const char *path, route_match *match) {
    if (strcmp(method, "HEAD") == 0)
        method = "GET";
    match->route = NULL;
    match->allow[0] = '\0';
    for (const server_route *route = server_routes; route < server_routes + ROUTE_COUNT; route++) {
        if (!path_matches(route->path, path, match->id))
            continue;
        if (strcmp(route->method, method) == 0) {
            match->route = route;
            return;
        }
        allow(match, strcmp(route->method, "GET") == 0 ? "GET, HEAD" : route->method);
    }
    if (match->allow[0])
        allow(match, "OPTIONS");
}

const char *router_nearest_path(const char *path) {
    const char *paths[ROUTE_COUNT + 1] = {NULL};
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        paths[i] = server_routes[i].path;
    return names_nearest(paths, path);
}
