#include "geometry/scatter/orient.h"

#include "math/trig.h"

/* A point's draws. Their numbers are part of what a seed means. */
enum {
    DRAW_YAW,
    DRAW_SCALE,
    DRAW_TILT,
    DRAW_TILT_DIRECTION,
    DRAW_SINK,
};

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

static vec3 level_axis(vec3 up) {
    return vec3_cross(up, fabs(up.x) < 0.5 ? (vec3){1, 0, 0} : (vec3){0, 0, 1});
}

static quaternion tilt_toward(vec3 up, vec3 normal, double share) {
    vec3 axis = vec3_cross(up, normal);
    double sine = vec3_length(axis), angle = trig_angle(sine, vec3_dot(up, normal));
    /* Straight up or down, the cross product is all rounding, and any level axis will do. */
    if (sine < 0x1p-30)
        axis = level_axis(up);
    return turn_about(vec3_normalize(axis), share * angle / (2 * PI));
}

static double draw_within(octray_range range, uint64_t key, uint64_t counter) {
    return min_double(range.min + (range.max - range.min) * random_unit(key, counter), range.max);
}

static uint64_t key_of(const orient_rules *rules, const octray_spot *spot) {
    return spot_key(rules->stream, rules->view, rules->anchor, spot);
}

static quaternion lean_of(const orient_rules *rules, uint64_t key) {
    trig_pair direction = trig_of_turns(random_unit(key, DRAW_TILT_DIRECTION));
    vec3 first = vec3_normalize(level_axis(rules->up)), second = vec3_cross(rules->up, first);
    return turn_about(vec3_mul_add(vec3_scale(first, direction.cosine), second, direction.sine),
                      draw_within(rules->tilt, key, DRAW_TILT) / 360);
}

static quaternion rotation_of(const orient_rules *rules, const octray_spot *spot, uint64_t key) {
    quaternion turn = turn_about(rules->up, draw_within(rules->yaw, key, DRAW_YAW) / 360);
    if (rules->tilt.max > 0)
        turn = turn_after(lean_of(rules, key), turn);
    if (rules->align == 0)
        return turn;
    world_triangle f;
    world_triangle_init(&f, rules->view, (size_t)spot->instance, (size_t)spot->triangle);
    return turn_after(tilt_toward(rules->up, world_triangle_normal(&f), rules->align), turn);
}

double orient_scale(const orient_rules *rules, const octray_spot *spot) {
    return rules->scale.min == rules->scale.max
               ? rules->scale.min
               : draw_within(rules->scale, key_of(rules, spot), DRAW_SCALE);
}

void orient_sink(const orient_rules *rules, const octray_spot *spot, double point[3]) {
    double depth = draw_within(rules->sink, key_of(rules, spot), DRAW_SINK);
    vec3_store(point, vec3_mul_add(vec3_load(point), rules->up, -depth));
}

void orient_spots(const orient_rules *rules, const octray_spot *spots, size_t count,
                  double (*rotations)[4], double *scales) {
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_of(rules, &spots[i]);
        if (scales)
            scales[i] = draw_within(rules->scale, key, DRAW_SCALE);
        if (!rotations)
            continue;
        quaternion rotation = rotation_of(rules, &spots[i], key);
        /* Adding zero turns -0 into 0, which reads better in a reply. */
        vec3_store(rotations[i], vec3_add(rotation.v, (vec3){0, 0, 0}));
        rotations[i][3] = rotation.w + 0.0;
    }
}
