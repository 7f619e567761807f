#include "geometry/scatter/scatter.h"
#include "math/trig.h"

typedef struct quaternion {
    vec3 v;
    double w;
} quaternion;

static quaternion turn_about(vec3 axis, double turns) {
    trig_pair half = trig_of_turns(turns / 2);
    return (quaternion){vec3_scale(axis, half.sine), half.cosine};
}

static quaternion turn_after(quaternion second, quaternion first) {
    vec3 v = vec3_mul_add(vec3_mul_add(vec3_cross(second.v, first.v), first.v, second.w), second.v,
                          first.w);
    return (quaternion){v, second.w * first.w - vec3_dot(second.v, first.v)};
}

static quaternion tilt_toward(vec3 up, vec3 normal, double share) {
    vec3 axis = vec3_cross(up, normal);
    double sine = vec3_length(axis), angle = trig_angle(sine, vec3_dot(up, normal));
    /* Straight up or down, the cross product is all rounding, and any level axis will do. */
    if (sine < 0x1p-30)
        axis = vec3_cross(up, fabs(up.x) < 0.5 ? (vec3){1, 0, 0} : (vec3){0, 0, 1});
    return turn_about(vec3_normalize(axis), share * angle / (2 * PI));
}

static double draw_within(octray_range range, uint64_t key, uint64_t counter) {
    return min_double(range.min + (range.max - range.min) * random_unit(key, counter), range.max);
}

static quaternion rotation_of(const octray_scatter *scatter, const octray_spot *spot,
                              uint64_t key) {
    quaternion yaw = turn_about(scatter->up, draw_within(scatter->yaw, key, 0) / 360);
    if (scatter->align == 0)
        return yaw;
    world_triangle f;
    world_triangle_init(&f, scatter->view, (size_t)spot->instance, (size_t)spot->triangle);
    return turn_after(tilt_toward(scatter->up, world_triangle_normal(&f), scatter->align), yaw);
}

void octray_scatter_orient(const octray_scatter *scatter, const octray_spot *spots, size_t count,
                           double (*rotations)[4], double *scales) {
    uint64_t stream = stream_key(scatter->seed, STREAM_ORIENT);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = spot_key(stream, &spots[i]);
        if (scales)
            scales[i] = draw_within(scatter->scale, key, 1);
        if (!rotations)
            continue;
        quaternion rotation = rotation_of(scatter, &spots[i], key);
        /* Adding zero turns -0 into 0, which reads better in a reply. */
        vec3_store(rotations[i], vec3_add(rotation.v, (vec3){0, 0, 0}));
        rotations[i][3] = rotation.w + 0.0;
    }
}
