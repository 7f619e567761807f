/* What turns a bake of vertices back into a mesh: their own colours, and the faces of a PLY. A
 * scene becomes one mesh, with each instance in turn. */
#ifndef SERVER_ROUTES_OCCLUSION_MESH_H
#define SERVER_ROUTES_OCCLUSION_MESH_H

#include "server/query.h"

enum {
    OCCLUSION_MESH_HEADER_SIZE = 96
};

/* Writes a colour for each vertex: white if it has none, and that of its first corner if its
 * corners differ. */
void occlusion_mesh_colors(const octray_scene *scene, float (*colors)[4]);

/* Writes the header lines of the faces, or fails if there are too many for one mesh. */
bool occlusion_mesh_header(const query_state *query, char header[OCCLUSION_MESH_HEADER_SIZE],
                           octray_error *error);

/* Mirrored triangles are wound the other way, so that they still face outward. */
bool occlusion_mesh_append_faces(query_state *query, octray_error *error);

#endif
