/* A model is a mesh made ready for queries: it has an octree and a table of areas. Any number of
 * threads may query one at once. */
#ifndef OCTRAY_MODEL_H
#define OCTRAY_MODEL_H

#include "octray/mesh.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct octray_model octray_model;

typedef struct octray_box {
    double min[3], max[3];
} octray_box;

typedef struct octray_octree_facts {
    size_t nodes, leaves, depth, bytes;
} octray_octree_facts;

typedef struct octray_model_facts {
    octray_box bounds; /* of the vertices that triangles use */
    double area;
    octray_octree_facts octree;
    /* All that the model holds, with the tables that it builds on first use, but no pixels. */
    size_t bytes;
} octray_model_facts;

/* Takes over `mesh` and leaves it empty, on failure too. A mesh with no triangle, or with the index
 * of a vertex, a material or a picture out of range, is invalid. A vertex with a coordinate that is
 * not finite or is past 1e60 becomes NaN, and its triangles have no area. Both add a warning. The
 * model is the same on any host, and does not keep `host`. */
octray_model *octray_model_create(octray_mesh *mesh, const octray_host *host, octray_error *error);

/* The same mesh with copies of other `positions`, one for each vertex. It shares all else with
 * `source`, which must outlive it, but for the file's normals: they no longer fit, and are left
 * out. */
octray_model *octray_model_deform(const octray_model *source, const double (*positions)[3],
                                  const octray_host *host, octray_error *error);

/* `model` may be NULL. No scene, view or query may still use it. */
void octray_model_destroy(octray_model *model);

/* Both live as long as the model. */
const octray_mesh *octray_model_mesh(const octray_model *model);
const octray_model_facts *octray_model_describe(const octray_model *model);

/* Counts the octree's boxes at `depth` (0 is the whole mesh; a shallower leaf counts too), and
 * writes the first `capacity` of them. */
size_t octray_model_boxes(const octray_model *model, size_t depth, octray_box *boxes,
                          size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
