/* One batch of rays on its way through a kernel. */
#ifndef GEOMETRY_RAYS_CAST_H
#define GEOMETRY_RAYS_CAST_H

#include "geometry/kernel.h"
#include "geometry/rays/line.h"
#include "octray/rays.h"

typedef enum cast_goal {
    CAST_CLOSEST,
    CAST_ANY,
    CAST_COUNT,
    CAST_ALL,
} cast_goal;

typedef struct cast {
    const octray_view *view;
    const octray_batch *batch;
    cast_goal goal;
    /* Where the goal's answers go. */
    octray_spot *spots;
    double *distances;
    bool *hits;
    int32_t *counts;
    struct collector *collector;
} cast;

typedef void cast_kernel(const cast *job);
cast_kernel KERNEL_COPIES(cast_rays);

/* Takes a crossing for CAST_ALL, in any order. */
void collector_add(struct collector *into, octray_crossing crossing);

/* Whether the batch or the view rules out some triangles that rays do meet. */
static inline bool cast_has_rules(const cast *job) {
    return job->batch->cull != OCTRAY_CULL_NONE || job->batch->skip_self || job->view->hidden_parts;
}

/* Whether those rules let the ray hit this triangle, on this side. */
bool cast_allows(const cast *job, size_t ray, size_t instance, size_t triangle, bool front);

#endif
