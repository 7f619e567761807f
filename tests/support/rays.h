/* Rays for tests, and what they should hit: brute force in double precision, in world space, by
 * a method that shares nothing with the kernels. */
#ifndef SUPPORT_RAYS_H
#define SUPPORT_RAYS_H

#include "math/vec3.h"
#include "octray/rays.h"

/* Runs the statement that follows with the view on each kernel that this CPU has. */
#define FOR_EACH_KERNEL(view)                                                                      \
    for ((view).isa = OCTRAY_PORTABLE; (view).isa <= octray_isa_best(); (view).isa++)

/* A size and a place for a mesh, and how exact its points should then be. */
typedef struct placing {
    double scale;
    vec3 offset;
    double tolerance;
} placing;

enum {
    PLACING_COUNT = 4
};

/* Ordinary, tiny, huge, and at map coordinates. */
extern const placing placings[PLACING_COUNT];

#define FOR_EACH_PLACING(at)                                                                       \
    for (const placing *(at) = placings; (at) < placings + PLACING_COUNT; (at)++)

typedef struct ray_hit {
    octray_spot spot;
    double distance;
} ray_hit;

typedef struct ray_truth {
    ray_hit closest;
    int32_t count;
    /* The ray passes so near an edge, a limit or a tie that other answers are right too. */
    bool doubtful;
} ray_truth;

/* `rotation` is a quaternion, or NULL for none. */
octray_transform transform_of(vec3 scale, const double rotation[4], vec3 position);

octray_view view_of(const octray_model *model);

/* From 0 to infinity. */
octray_ray ray_from(vec3 origin, vec3 direction);

/* From in and around the view's bounds, toward a place within them. The caller frees them. */
octray_ray *random_rays(const octray_view *view, size_t count, uint64_t seed);

vec3 point_of(const octray_view *view, octray_spot spot);

/* From `from` toward each triangle's first vertex and two of its edges, and along each axis. Sets
 * `*count`. The caller frees them. */
octray_ray *awkward_rays(const octray_view *view, vec3 from, size_t *count);

/* Casts `ray` with the batch's options. Every kernel, and `any`, must agree. */
ray_hit cast_one(octray_view view, octray_batch options, octray_ray ray);
int32_t count_one(octray_view view, octray_ray ray);

/* How far a spot is from being a hole: negative if rays pass there, and near 0 if it is in doubt.
 */
typedef double spot_solidity(const octray_view *view, octray_spot spot);

/* `solidity` may be NULL. */
ray_truth brute_force_through(const octray_view *view, const octray_ray *ray, octray_cull cull,
                              spot_solidity *solidity);
ray_truth brute_force(const octray_view *view, const octray_ray *ray, octray_cull cull);

/* Checks every mode on every kernel against brute force, and the kernels against each other bit
 * for bit. Points must be within `tolerance`. Gives the number of hits that it checked. */
size_t check_rays(octray_view view, octray_batch batch, double tolerance);
size_t check_rays_through(octray_view view, octray_batch batch, double tolerance,
                          spot_solidity *solidity);

#endif
