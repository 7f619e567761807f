/* The one place that says whether a hit on a model counts. Every query asks it. */
#ifndef GEOMETRY_SCENE_HIT_FILTER_H
#define GEOMETRY_SCENE_HIT_FILTER_H

#include "geometry/scene/scene.h"

/* One model's, in one view. All zeros lets everything count. */
typedef struct hit_filter {
    const octray_mesh *mesh; /* NULL unless one of the others is set */
    const bool *hidden_parts;
    const cutout_table *cutouts; /* only rays heed them */
} hit_filter;

/* `model` is a place among the scene's distinct models. */
static inline hit_filter hit_filter_of(const octray_view *view, size_t model) {
    const octray_model *own = view->scene->facts.models[model];
    const bool *hidden_parts = view->hidden_parts ? view->hidden_parts[model] : NULL;
    const cutout_table *cutouts = view->alpha ? model_cutouts(own) : NULL;
    return (hit_filter){hidden_parts || cutouts ? &own->mesh : NULL, hidden_parts, cutouts};
}

/* If not, a kernel need not ask about any hit. */
static inline bool hit_filter_is_active(const hit_filter *filter) {
    return filter->mesh != NULL;
}

/* The same for a query that casts no ray. */
static inline bool hit_filter_skips_any(const hit_filter *filter) {
    return filter->hidden_parts != NULL;
}

/* Whether no point of the triangle counts. */
static inline bool hit_filter_skips(const hit_filter *filter, size_t triangle) {
    return filter->hidden_parts &&
           filter->hidden_parts[filter->mesh->groups.triangle_parts[triangle]];
}

/* Whether it takes a hit's exact place to tell if it counts. */
static inline bool hit_filter_needs_place(const hit_filter *filter, size_t triangle) {
    return filter->cutouts &&
           filter->cutouts->words[triangle / CUTOUTS_PER_WORD] >> triangle % CUTOUTS_PER_WORD & 1;
}

/* Each has a bit for each of a leaf's triangles. */
typedef struct filtered_leaf {
    unsigned kept, needs_place;
} filtered_leaf;

/* Asks about those in `lanes`. */
static inline filtered_leaf hit_filter_leaf(const hit_filter *filter, const char *data,
                                            octree_ref leaf, unsigned lanes) {
    filtered_leaf found = {0, 0};
    for (; lanes; lanes &= lanes - 1) {
        unsigned lane = (unsigned)__builtin_ctz(lanes);
        size_t triangle = octree_leaf_triangle(data, leaf, lane);
        found.kept |= (unsigned)!hit_filter_skips(filter, triangle) << lane;
        found.needs_place |= (unsigned)hit_filter_needs_place(filter, triangle) << lane;
    }
    return found;
}

/* For a ray's hit, once the exact test has placed it. */
static inline bool hit_filter_accepts(const hit_filter *filter, octray_spot hit) {
    return !hit_filter_skips(filter, (size_t)hit.triangle) &&
           !(hit_filter_needs_place(filter, (size_t)hit.triangle) &&
             spot_is_hole(filter->cutouts->materials, hit));
}

#endif
