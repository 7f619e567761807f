/* The nearest point of a surface, and which side of it a point is on. Points and distances are in
 * world space, and the caller owns every array. All are safe to call from many threads on one
 * view, and a point's answer does not depend on the others in its batch. */
#ifndef OCTRAY_NEAREST_H
#define OCTRAY_NEAREST_H

#include "octray/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Finds each point's nearest spot within `max_distance`, which is inclusive and may be infinite.
 * Ties go to the lower instance, then triangle. A miss has an infinite distance; a point that is
 * not finite misses. Runs on the calling thread and allocates nothing. `host` may be NULL; once it
 * stops, the call returns early and its answers mean nothing. */
void octray_find_nearest(const octray_view *view, const double (*points)[3], size_t count,
                         double max_distance, octray_spot *spots, double *distances,
                         const octray_host *host);

/* Builds what `octray_find_inside` needs for each model that lacks it. It stays with the model. */
bool octray_inside_prepare(const octray_view *view, const octray_host *host, octray_error *error);

/* Whether the surface winds more than half a turn around each point: 1 turn inside a closed
 * surface that faces outward, 0 outside it, and in between near a hole. Runs and stops as
 * `octray_find_nearest` does. */
void octray_find_inside(const octray_view *view, const double (*points)[3], size_t count,
                        bool *inside, const octray_host *host);

#ifdef __cplusplus
}
#endif
#endif
