/* Moving a sensor's rays into the world. */
#include "math/vec3.h"
#include "octray/rays.h"

/* Passes a rotation that was printed with four decimals. */
static const double most_strain = 1e-3;

bool octray_pose_check(const octray_transform *pose, octray_error *error) {
    if (pose->mirrored)
        return octray_fail(error, OCTRAY_INVALID, "the transform must be rigid, but it mirrors");
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j <= i; j++) {
            double product = vec3_dot(vec3_load(pose->linear[i]), vec3_load(pose->linear[j]));
            if (!(fabs(product - (i == j)) <= most_strain))
                return octray_fail(error, OCTRAY_INVALID,
                                   "the transform must be rigid, but it scales or shears");
        }
    return true;
}

void octray_pose_rays(const octray_transform *pose, octray_ray *rays, size_t count) {
    const octray_transform own = *pose;
    for (octray_ray *ray = rays; !own.identity && ray < rays + count; ray++) {
        vec3 origin = vec3_load(ray->origin), direction = vec3_load(ray->direction);
        vec3_store(ray->origin, point_to_world(&own, origin));
        vec3_store(ray->direction, matrix_apply(own.linear, direction));
    }
}
