/* What models and scenes hold, for the queries. */
#ifndef GEOMETRY_SCENE_SCENE_H
#define GEOMETRY_SCENE_SCENE_H

#include <stdatomic.h>

#include "geometry/materials/materials.h"
#include "geometry/octree/octree.h"
#include "math/triangle.h"
#include "octray/scene.h"

/* Keeps every product of four coordinates finite. */
#define MAX_COORDINATE 1e60

/* What a scene keeps for one extension of itself at a time, which also has the use of the ends of
 * its lists. */
typedef struct scene_room {
    atomic_bool is_lent;
    size_t instance_count, node_count;
    octree_node *nodes; /* for a joined tree */
    double scale;       /* at which they hold the scene's own nodes; 0 if they do not */
} scene_room;

struct octray_scene {
    octray_scene_facts facts;
    const uint32_t *model_indices; /* each instance's place in `facts.models` */
    octree tree;                   /* over the instances; has no data in a model's own scene */
    /* As `facts.bounds`, but without the triangles that have no area. */
    octray_box surface_bounds;
    /* The most that any instance's median triangle measures, in the scene's space. */
    double largest_triangle_scale;
    bool has_mask;     /* as some model's materials have */
    octray_box around; /* holds the boxes in `tree` */
    scene_room room;
    scene_room *borrowed; /* NULL, or the base's, and then the lists are the base's too */
};

/* Tables that few queries need, so the first to need one builds it. */
typedef enum model_table {
    MODEL_SMOOTH_NORMALS,
    MODEL_SOLID,
    MODEL_WINDING, /* of the solid */
    MODEL_CAPS,    /* a `caps_table` */
    MODEL_SAMPLING,
    MODEL_CUTOUTS, /* a `cutout_table` */
    MODEL_TABLE_COUNT,
} model_table;

/* What spans the holes of a model's solid. */
typedef struct caps_table {
    bool is_complete;    /* false if that would take more than CAPS_BYTES_PER_TRIANGLE */
    octray_model *model; /* the table's own, with its winding table; NULL if there are none */
} caps_table;

enum {
    CAPS_BYTES_PER_TRIANGLE = 20
};

/* A bit for each triangle that may have holes. */
typedef struct cutout_table {
    const model_materials *materials; /* NULL if no bit is set */
    uint64_t words[];
} cutout_table;

enum {
    CUTOUTS_PER_WORD = 64
};

static inline size_t cutout_table_bytes(size_t triangle_count) {
    return sizeof(cutout_table) + (triangle_count / CUTOUTS_PER_WORD + 1) * sizeof(uint64_t);
}

struct octray_model {
    octray_mesh mesh;
    octray_model_facts facts;
    octree tree;
    double *area_sums;  /* per triangle: the object-space area up to and including it */
    double cone_volume; /* signed, between its first corner and its triangles as they are wound */
    _Atomic(void *) tables[MODEL_TABLE_COUNT];
    octray_scene scene;
    octray_instance instance;
    model_materials materials;
    /* NULL, or the model that it was deformed from, which owns all of the mesh but its positions,
     * and the materials. */
    const octray_model *source;
};

/* Returns one block from `octray_allocate`, or NULL with an error. */
typedef void *model_table_builder(const octray_model *model, const octray_host *host,
                                  octray_error *error);

/* The table, built now if it is missing. Threads that race each build it, and one copy stays. */
const void *model_need_table(const octray_model *model, model_table table,
                             model_table_builder *build_table, const octray_host *host,
                             octray_error *error);

/* As `octray_model_destroy`, but gives its memory back to the host. */
void model_destroy(octray_model *model, const octray_host *host);

/* The table, or NULL if nothing has needed it yet. */
static inline const void *model_peek_table(const octray_model *model, model_table table) {
    return atomic_load_explicit((_Atomic(void *) *)&model->tables[table], memory_order_acquire);
}

/* NULL if the model has none, or if nothing has needed them yet. */
static inline const cutout_table *model_cutouts(const octray_model *model) {
    const cutout_table *table = model_peek_table(model, MODEL_CUTOUTS);
    return table && table->materials ? table : NULL;
}

#endif
