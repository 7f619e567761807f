/* What turns a bake of vertices back into a mesh: their own colours, and for a PLY, its faces and
 * the corners that its rows stand for. A scene becomes one mesh, with each instance in turn. */
#ifndef SERVER_ROUTES_OCCLUSION_MESH_H
#define SERVER_ROUTES_OCCLUSION_MESH_H

#include "server/query/query.h"

/* Writes a colour for each of `count` vertices from `first`: white if it has none, and that of its
 * first corner if its corners differ. `linear` takes them out of sRGB. */
void occlusion_mesh_colors(const octray_scene *scene, size_t first, size_t count, bool linear,
                           float (*colors)[4]);

/* A PLY has one normal, UV and colour to a vertex. So a vertex whose corners differ has further
 * rows, which follow those of all the vertices. */
typedef struct baked_row {
    uint32_t vertex;  /* among the scene's */
    int32_t instance; /* -1 if no triangle uses it */
    uint32_t corner;  /* three times a triangle, plus 0, 1 or 2 */
    uint32_t next;    /* of the same vertex, or 0 */
} baked_row;

typedef struct baked_mesh {
    baked_row *rows;
    size_t row_count, capacity;
    char *faces;
    char header[96]; /* the lines of the faces */
} baked_mesh;

/* Fails if there are too many triangles for one mesh. Mirrored ones are wound the other way, so
 * that they still face outward. `mesh` starts as zeros; finish it on failure too. */
bool baked_mesh_init(baked_mesh *mesh, const query_state *query, octray_error *error);
void baked_mesh_finish(baked_mesh *mesh, const octray_host *host);

static inline octray_spot baked_row_spot(const baked_row *row) {
    return row->instance < 0 ? (octray_spot){-1, -1, 0, 0}
                             : (octray_spot){row->instance, (int32_t)(row->corner / 3),
                                             row->corner % 3 == 1, row->corner % 3 == 2};
}

/* Hands the faces over to the reply. */
bool baked_mesh_append_faces(baked_mesh *mesh, query_state *query, octray_error *error);

#endif
