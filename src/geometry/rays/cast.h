/* One batch of rays on its way through a kernel. */
#ifndef GEOMETRY_RAYS_CAST_H
#define GEOMETRY_RAYS_CAST_H

#include "base/parallel.h"
#include "geometry/rays/triangle_watertight.h"
#include "geometry/scene/view.h"
#include "octray/rays.h"
#include "simd/dispatch.h"

enum {
    CAST_MAX_RAYS = 4096
};

typedef enum cast_mode {
    CAST_CLOSEST,
    CAST_ANY,
    CAST_COUNT,
    CAST_WINDING, /* counts 1 for each crossing from behind, and -1 for each from the front */
    CAST_ALL,
} cast_mode;

struct collector;

typedef struct cast {
    const octray_view *view;
    const octray_batch *batch;
    cast_mode mode;
    /* Where the goal's answers go. */
    octray_spot *spots;
    double *distances;
    bool *hits;
    int32_t *counts;
    /* For CAST_WINDING. A doubt is set, and never cleared, for a ray that begins on a triangle or
     * grazes an edge. `signs` may be NULL, or has each model's as in a `solid_table`, or NULL. */
    bool *doubts;
    const int8_t *const *signs;
    /* For CAST_ALL, in any order. `place` grows along the ray, and tells apart crossings that are
     * too far from the origin for their distances to differ. */
    void (*add_crossing)(struct collector *into, octray_crossing crossing, double place);
    struct collector *collector;
    /* Set by `cast_run`. Under `skip_self`, a plane this far from a ray's ends is not its own. */
    double clearance;
} cast;

/* Answers the listed rays, whatever they are. */
typedef void stream_kernel(const cast *job, const view_tree *root, const uint16_t *indices,
                           size_t count);
stream_kernel KERNEL_COPIES(cast_stream);

/* `order` lists all the batch's rays. Answers those that run side by side in it, leaves the rest at
 * its start, and counts them. Only for the closest or any hit. */
typedef size_t packet_kernel(const cast *job, const view_tree *root, uint16_t *order);
packet_kernel KERNEL_COPIES(cast_packets);

/* Answers a batch of at most CAST_MAX_RAYS. */
void cast_run(cast *job);

/* The rays from `first` on, at most `limit` of them. */
octray_batch batch_slice(const octray_batch *batch, size_t first, size_t limit);

ALWAYS_INLINE void cast_record_miss(const cast *job, size_t index) {
    if (job->mode == CAST_CLOSEST) {
        job->spots[index] = (octray_spot){-1, -1, NAN, NAN};
        job->distances[index] = INFINITY;
    } else if (job->mode == CAST_ANY) {
        job->hits[index] = false;
    } else if (job->mode != CAST_ALL) {
        job->counts[index] = 0;
    }
}

#endif
