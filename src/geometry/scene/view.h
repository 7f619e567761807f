/* How queries see a scene: its instances in the world, and the way into each one's tree. */
#ifndef GEOMETRY_SCENE_VIEW_H
#define GEOMETRY_SCENE_VIEW_H

#include "geometry/scene/hit_filter.h"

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

static inline hit_filter view_filter(const octray_view *view, size_t instance) {
    return __builtin_expect(view->hidden_parts || view->alpha, 0)
               ? hit_filter_of(view, view->scene->model_indices[instance])
               : (hit_filter){0};
}

static inline bool view_hides_triangle(const octray_view *view, size_t instance, size_t index) {
    hit_filter filter = view_filter(view, instance);
    return hit_filter_skips(&filter, index);
}

/* The tree that a traversal is in: an instance's, or the scene's top level. */
typedef struct view_tree {
    const octree *tree;
    const octray_mesh *mesh; /* NULL at the top level, whose leaves are instances */
    uint32_t instance;
    hit_filter filter;
} view_tree;

/* False if the traversal must pass the instance by. `into` is filled either way. */
static inline bool view_enter_instance(const octray_view *view, size_t instance, view_tree *into) {
    const octray_model *model = view_model(view, instance);
    *into =
        (view_tree){&model->tree, &model->mesh, (uint32_t)instance, view_filter(view, instance)};
    return !view_hides_instance(view, instance);
}

/* Where every traversal starts. A model's own scene has no top level, so it starts in the model.
 * False if there is nothing to find. */
static inline bool view_enter_root(const octray_view *view, view_tree *into) {
    if (!view->scene->tree.data)
        return view_enter_instance(view, 0, into);
    *into = (view_tree){.tree = &view->scene->tree};
    return view->scene->facts.instance_count > 0;
}

static inline octray_transform view_tree_to_world(const octray_view *view, const view_tree *in) {
    return in->mesh ? view_transform(view, in->instance) : view->transform;
}

#endif
