/* What turns a bake of vertices back into a mesh: their own colours, and for a PLY, its faces and
 * the corners that its rows stand for. A scene becomes one mesh, with each instance in turn. */
#ifndef SERVER_ROUTES_OCCLUSION_MESH_H
#define SERVER_ROUTES_OCCLUSION_MESH_H

#include "server/query/query.h"
#include "wire/export/vertex_split.h"

/* Writes a colour for each of `count` vertices from `first`: white if it has none, and that of its
 * first corner if its corners differ. `linear` takes them out of sRGB. */
void occlusion_mesh_colors(const octray_scene *scene, size_t first, size_t count, bool linear,
                           float (*colors)[4]);

typedef vertex_split baked_mesh;

/* Fails if there are too many triangles for one mesh. Mirrored ones are wound the other way, so
 * that they still face outward. `mesh` starts as zeros; finish it on failure too. */
bool baked_mesh_init(baked_mesh *mesh, const query_state *query, octray_error *error);

static inline void baked_mesh_finish(baked_mesh *mesh, const octray_host *host) {
    vertex_split_finish(mesh, host);
}

static inline octray_spot baked_row_spot(const split_row *row) {
    return row->instance < 0 ? (octray_spot){-1, -1, 0, 0}
                             : (octray_spot){row->instance, (int32_t)(row->corner / 3),
                                             row->corner % 3 == 1, row->corner % 3 == 2};
}

/* Hands the faces over to the reply. */
static inline bool baked_mesh_append_faces(baked_mesh *mesh, query_state *query,
                                           octray_error *error) {
    return vertex_split_append_faces(mesh, &query->call->reply, query->call->host, error);
}

#endif
