/* The one place that says whether a hit on a model counts. Every query asks it. */
#ifndef GEOMETRY_SCENE_HIT_FILTER_H
#define GEOMETRY_SCENE_HIT_FILTER_H

#include "geometry/scene/scene.h"

/* One model's, in one view. All zeros lets everything count. */
typedef struct hit_filter {
    const bool *hidden_parts;
    const uint32_t *triangle_parts;
} hit_filter;

/* `model` is a place among the scene's distinct models. */
static inline hit_filter hit_filter_of(const octray_view *view, size_t model) {
    if (!view->hidden_parts)
        return (hit_filter){0};
    return (hit_filter){view->hidden_parts[model],
                        view->scene->facts.models[model]->mesh.groups.triangle_parts};
}

/* If not, a kernel need not ask about any hit. */
static inline bool hit_filter_is_active(const hit_filter *filter) {
    return filter->hidden_parts != NULL;
}

/* Whether no point of the triangle counts. */
static inline bool hit_filter_skips(const hit_filter *filter, size_t triangle) {
    return filter->hidden_parts && filter->hidden_parts[filter->triangle_parts[triangle]];
}

/* Those of `lanes`, a bit for each of a leaf's triangles, that it does not skip. */
static inline unsigned hit_filter_keeps_in_leaf(const hit_filter *filter, const char *data,
                                                octree_ref leaf, unsigned lanes) {
    for (unsigned left = lanes; left; left &= left - 1) {
        unsigned lane = (unsigned)__builtin_ctz(left);
        lanes ^= (unsigned)hit_filter_skips(filter, octree_leaf_triangle(data, leaf, lane)) << lane;
    }
    return lanes;
}

/* For a ray's hit, once the exact test has placed it. */
static inline bool hit_filter_accepts(const hit_filter *filter, octray_spot hit) {
    return !hit_filter_skips(filter, (size_t)hit.triangle);
}

#endif
