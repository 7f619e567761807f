/* What models and scenes hold, for the queries. */
#ifndef GEOMETRY_SCENE_H
#define GEOMETRY_SCENE_H

#include <stdatomic.h>

#include "geometry/octree/octree.h"
#include "math/triangle.h"
#include "octray/scene.h"

/* Keeps every product of four coordinates finite. */
#define MAX_COORDINATE 1e60

struct octray_scene {
    octray_scene_facts facts;
    const uint32_t *model_indices; /* each instance's place in `facts.models` */
    octree tree;                   /* over the instances; has no data in a model's own scene */
    /* As `facts.bounds`, but without the triangles that have no area. */
    octray_box surface_bounds;
    /* The most that any instance's median triangle measures, in the scene's space. */
    double largest_triangle_scale;
};

/* Tables that few queries need, so the first to need one builds it. */
typedef enum model_table {
    MODEL_SMOOTH_NORMALS,
    MODEL_SOLID,
    MODEL_WINDING, /* of the solid */
    MODEL_SAMPLING,
    MODEL_TABLE_COUNT,
} model_table;

struct octray_model {
    octray_mesh mesh;
    octray_model_facts facts;
    octree tree;
    double *area_sums;  /* per triangle: the object-space area up to and including it */
    double cone_volume; /* signed, between its first corner and its triangles as they are wound */
    _Atomic(void *) tables[MODEL_TABLE_COUNT];
    octray_scene scene;
    octray_instance instance;
};

/* Returns one block from `octray_allocate`, or NULL with an error. */
typedef void *model_table_builder(const octray_model *model, const octray_host *host,
                                  octray_error *error);

/* The table, built now if it is missing. Threads that race each build it, and one copy stays. */
const void *model_need_table(const octray_model *model, model_table table,
                             model_table_builder *build_table, const octray_host *host,
                             octray_error *error);

/* The table, or NULL if nothing has needed it yet. */
static inline const void *model_peek_table(const octray_model *model, model_table table) {
    return atomic_load_explicit((_Atomic(void *) *)&model->tables[table], memory_order_acquire);
}

static inline const octray_model *view_model(const octray_view *view, size_t instance) {
    return view->scene->facts.instances[instance].model;
}

/* From an instance's object space to the world. */
static inline octray_transform view_transform(const octray_view *view, size_t instance) {
    return octray_transform_compose(&view->transform,
                                    &view->scene->facts.instances[instance].transform);
}

/* In the world, and wound as in its mesh. */
static inline triangle3 view_triangle(const octray_view *view, size_t instance, size_t index) {
    const octray_instance *placed = &view->scene->facts.instances[instance];
    triangle3 t = mesh_triangle(&placed->model->mesh, index);
    if (!placed->transform.identity)
        t = triangle_to_world(&placed->transform, t);
    return view->transform.identity ? t : triangle_to_world(&view->transform, t);
}

/* Whether the instance's triangles turn the other way in the world. */
static inline bool view_mirrors(const octray_view *view, size_t instance) {
    return view->scene->facts.instances[instance].transform.mirrored != view->transform.mirrored;
}

/* Around all that a query can find, in the world. */
static inline octray_box view_bounds(const octray_view *view) {
    return box_to_world(&view->transform, view->scene->surface_bounds);
}

/* A singular instance is hidden in every view. */
static inline bool view_hides_instance(const octray_view *view, size_t instance) {
    return (view->hidden_instances && view->hidden_instances[instance]) ||
           view->scene->facts.instances[instance].transform.singular;
}

/* Whether the triangle is in a hidden group. */
static inline bool view_hides_triangle(const octray_view *view, size_t instance, size_t index) {
    if (!view->hidden_parts)
        return false;
    const bool *parts = view->hidden_parts[view->scene->model_indices[instance]];
    return parts && parts[view_model(view, instance)->mesh.groups.triangle_parts[index]];
}

#endif
