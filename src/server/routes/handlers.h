/* The routes' handlers. */
#ifndef SERVER_ROUTES_HANDLERS_H
#define SERVER_ROUTES_HANDLERS_H

#include "server/routes/call.h"

route_handler route_mesh_upload, route_mesh_list, route_mesh_get, route_mesh_file;
route_handler route_mesh_delete, route_mesh_octree, route_mesh_preview, route_mesh_model;
route_handler route_image_upload, route_image_list, route_image_get, route_image_file;
route_handler route_image_delete;
route_handler route_scene_create, route_scene_list, route_scene_get, route_scene_delete;
route_handler route_scene_preview, route_scene_model;
route_handler route_raycast, route_scatter, route_interpolate, route_occlusion, route_nearest;
route_handler route_bake, route_bake_progress;
route_handler route_health, route_metrics, route_openapi, route_viewer, route_viewer_file;

#endif
