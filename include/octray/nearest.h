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
 * not finite misses. Runs on the calling thread, uses up to 256 kB of its stack, and allocates
 * nothing. `host` may be NULL; once it stops, the call returns early and its answers mean nothing.
 */
void octray_find_nearest(const octray_view *view, const double (*points)[3], size_t count,
                         double max_distance, octray_spot *spots, double *distances,
                         const octray_host *host);

/* The same answers, sooner where each point lies close to the next, as a grid's do. */
void octray_find_nearest_along(const octray_view *view, const double (*points)[3], size_t count,
                               double max_distance, octray_spot *spots, double *distances,
                               const octray_host *host);

/* Points that include both ends on each axis, with z varying fastest. An axis of one has `min`. */
typedef struct octray_grid {
    double min[3], max[3];
    size_t shape[3];
} octray_grid;

/* Writes `count` of them from point `first`, with the bits that `numpy.linspace` gives. */
void octray_grid_points(const octray_grid *grid, size_t first, size_t count, double (*points)[3]);

/* What `octray_find_inside` needs to know about a view, which must outlive it unchanged. The costly
 * part stays with each model, unless the view hides some of that model's groups. */
typedef struct octray_winding octray_winding;

octray_winding *octray_winding_create(const octray_view *view, const octray_host *host,
                                      octray_error *error);

/* The same, but every triangle counts as its file winds it, in place of as the solid needs. */
octray_winding *octray_winding_create_as_wound(const octray_view *view, const octray_host *host,
                                               octray_error *error);

/* `winding` may be NULL. */
void octray_winding_destroy(octray_winding *winding, const octray_host *host);

/* Whether each point's winding number is above a half. That number is 1 inside the solid that a
 * mesh encloses and 0 outside it, and passes smoothly between the two across a hole. A point
 * exactly on a triangle is outside. Runs and stops as `octray_find_nearest` does. */
void octray_find_inside(const octray_winding *winding, const double (*points)[3], size_t count,
                        bool *inside, const octray_host *host);

/* The same answers, sooner where points lie close together, as a grid's do. No surface may be
 * nearer to a point than its `clearance`, which is what `octray_find_nearest` tells. */
void octray_find_inside_clear(const octray_winding *winding, const double (*points)[3],
                              const double *clearances, size_t count, bool *inside,
                              const octray_host *host);

/* The numbers themselves, within 0.01; NaN for a point that is not finite. A triangle that the
 * point lies on adds nothing. */
void octray_find_winding(const octray_winding *winding, const double (*points)[3], size_t count,
                         double *numbers, const octray_host *host);

#ifdef __cplusplus
}
#endif
#endif
