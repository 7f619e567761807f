#include "server/routes/router.h"

#include <stdio.h>
#include <string.h>

#include "server/routes/handlers.h"
#include "text/names.h"

const server_route server_routes[] = {
    {"POST", "/raycast", route_raycast, ACCESS_READ, IN_PLACE_IF_TINY},
    {"POST", "/scatter", route_scatter, ACCESS_READ, ON_OWN_THREAD},
    {"POST", "/interpolate", route_interpolate, ACCESS_READ, IN_PLACE_IF_TINY},
    {"POST", "/occlusion", route_occlusion, ACCESS_READ, ON_OWN_THREAD},
    {"POST", "/nearest", route_nearest, ACCESS_READ, ON_OWN_THREAD},
    {"POST", "/bake", route_bake, ACCESS_READ, ON_OWN_THREAD},
    {"GET", "/bake/{id}", route_bake_progress, ACCESS_READ, IN_PLACE_ALWAYS},
    {"GET", "/meshes", route_mesh_list, ACCESS_READ, ON_OWN_THREAD},
    {"POST", "/meshes", route_mesh_upload, ACCESS_WRITE, ON_OWN_THREAD},
    {"GET", "/meshes/{id}", route_mesh_get, ACCESS_READ, ON_OWN_THREAD},
    {"DELETE", "/meshes/{id}", route_mesh_delete, ACCESS_WRITE, ON_OWN_THREAD},
    {"GET", "/meshes/{id}/file", route_mesh_file, ACCESS_READ, ON_OWN_THREAD},
    {"GET", "/meshes/{id}/octree", route_mesh_octree, ACCESS_READ, ON_OWN_THREAD},
    {"GET", "/meshes/{id}/preview.png", route_mesh_preview, ACCESS_READ, ON_OWN_THREAD},
    {"GET", "/meshes/{id}/model.glb", route_mesh_model, ACCESS_READ, ON_OWN_THREAD},
    {"GET", "/scenes", route_scene_list, ACCESS_READ, ON_OWN_THREAD},
    {"POST", "/scenes", route_scene_create, ACCESS_WRITE, ON_OWN_THREAD},
    {"GET", "/scenes/{id}", route_scene_get, ACCESS_READ, ON_OWN_THREAD},
    {"DELETE", "/scenes/{id}", route_scene_delete, ACCESS_WRITE, ON_OWN_THREAD},
    {"GET", "/scenes/{id}/preview.png", route_scene_preview, ACCESS_READ, ON_OWN_THREAD},
    {"GET", "/scenes/{id}/model.glb", route_scene_model, ACCESS_READ, ON_OWN_THREAD},
    {"GET", "/images", route_image_list, ACCESS_READ, ON_OWN_THREAD},
    {"POST", "/images", route_image_upload, ACCESS_WRITE, ON_OWN_THREAD},
    {"GET", "/images/{id}", route_image_get, ACCESS_READ, ON_OWN_THREAD},
    {"DELETE", "/images/{id}", route_image_delete, ACCESS_WRITE, ON_OWN_THREAD},
    {"GET", "/images/{id}/file", route_image_file, ACCESS_READ, ON_OWN_THREAD},
    {"GET", "/healthz", route_health, ACCESS_PUBLIC, IN_PLACE_ALWAYS},
    {"GET", "/metrics", route_metrics, ACCESS_READ, IN_PLACE_ALWAYS},
    {"GET", "/openapi.json", route_openapi, ACCESS_READ, IN_PLACE_ALWAYS},
    {"GET", "/", route_viewer, ACCESS_PUBLIC, IN_PLACE_ALWAYS},
    {"GET", "/viewer/{id}", route_viewer_file, ACCESS_PUBLIC, IN_PLACE_ALWAYS},
};

enum {
    ROUTE_COUNT = sizeof server_routes / sizeof *server_routes
};

const size_t server_route_count = ROUTE_COUNT;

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
