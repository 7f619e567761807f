/* A step along the normal is not enough: at the foot of a wall it stays in the wall, and ignoring
 * that wall would let light through it. So each triangle that the point touches, and that could
 * shade it, becomes a plane to get in front of, and the step goes the way that clears them all. */
#include "geometry/shading/lift.h"

#include "geometry/box.h"
#include "geometry/nearest/search.h"
#include "geometry/triangle.h"

enum {
    MAX_CONTACTS = 16,
    MAX_STEERING_STEPS = 64,
};

/* As shares of a coordinate or of a mesh's size. */
static const double double_noise = 0x1p-46; /* of a few steps in double precision */
static const double float_noise = 0x1p-22;  /* of values that were stored as float32 */
static const double float_drift = 0x1p-19;  /* of points that were computed in float32 */
/* A lower lift would be as right but slower: float32 could not rule out the triangles below. */
static const double easy_lift = 0x1p-18;
static const double least_lift = 0x1p-36;    /* keeps even a sliver from being seen edge-on */
static const double neighbourhood = 0x1p-15; /* holds several times each of those */
static const double useless_rounding = 0x1p-6;

/* Cosines to the normal: above `facing` a triangle is the point's own surface, and above `level`
 * it is more a floor than a wall. */
static const double facing = 0.1, level = 0.5;
/* The sine of half the narrowest wedge that a step will go into. */
static const double least_opening = 1.0 / 256;

typedef struct contact {
    triangle3 corners; /* from the point */
    vec3 normal;       /* unit, toward its front */
    vec3 gap;          /* from the point to its nearest spot */
    double distance;
    double mesh_size;
    vec3 noise; /* how far rounding to float32 may have moved its corners */
} contact;

/* A step must reach `depth` along `normal` to be in front. */
typedef struct barrier {
    vec3 normal;
    double depth;
} barrier;

typedef struct lifter {
    vec3 point, normal;
    double height; /* to keep from each plane */
    contact contacts[MAX_CONTACTS];
    size_t contact_count;
    barrier barriers[1 + MAX_CONTACTS];
    size_t barrier_count;
} lifter;

/* Whether a float32 has this value, or prints as it. */
static bool may_be_float32(double value) {
    if (fabs(value) > 0x1p127)
        return false;
    if ((float)value == value || fabs(value) < 1)
        return true;
    double digits = fabs(value);
    while (digits < 1e8)
        digits *= 10;
    return fabs(digits - rint(digits)) < 1e-5;
}

static vec3 vec3_all(double value) {
    return (vec3){value, value, value};
}

/* Far from zero, this dwarfs the other errors. So a point that shows more digits is trusted, and so
 * is one where float32 would be of no use: its digits are few because its numbers are round. */
static vec3 input_rounding(const tree_space *root, vec3 point) {
    bool rounded = may_be_float32(point.x) && may_be_float32(point.y) && may_be_float32(point.z);
    vec3 rounding = vec3_scale(vec3_abs(point), rounded ? 0x1p-23 : 0);
    return vec3_magnitude(rounding) < useless_rounding * root->unit ? rounding : vec3_all(0);
}

static contact contact_at(const octray_view *view, vec3 point, const nearby_spot *nearby) {
    const octray_model *model = view_model(view, (size_t)nearby->spot.instance);
    triangle3 t = mesh_triangle(&model->mesh, (size_t)nearby->spot.triangle);
    vec3 normal = triangle_cross(t);
    octray_box bounds = model->facts.bounds;
    octray_transform to_world = view_transform(view, (size_t)nearby->spot.instance);
    if (!to_world.identity) {
        t = triangle_to_world(&to_world, t);
        normal = normal_to_world(&to_world, normal);
        bounds = box_to_world(&to_world, bounds);
    }
    contact made = {
        .corners = {vec3_sub(t.a, point), vec3_sub(t.b, point), vec3_sub(t.c, point)},
        .normal = vec3_unit(normal),
        .distance = nearby->distance,
        .mesh_size = vec3_magnitude(box_size(bounds)),
    };
    made.gap = triangle_point(made.corners, nearby->spot.u, nearby->spot.v);
    /* A mesh that lies farther from zero than its own size was not stored as float32. */
    vec3 reach = vec3_max(vec3_abs(t.a), vec3_max(vec3_abs(t.b), vec3_abs(t.c)));
    made.noise = vec3_scale(vec3_min(reach, vec3_all(made.mesh_size)), float_noise);
    return made;
}

/* How far the farthest corner lies along `axis`. */
static double rise_of(const contact *touch, vec3 axis) {
    const triangle3 *t = &touch->corners;
    return greater(vec3_dot(t->a, axis), greater(vec3_dot(t->b, axis), vec3_dot(t->c, axis)));
}

/* Keeps the contacts that only rounding parts from the point, and sets a height that stays well
 * short of the others. */
static void keep_touching(lifter *lift, vec3 rounding) {
    const contact *nearest = &lift->contacts[0];
    double magnitude = vec3_magnitude(lift->point);
    double exact = double_noise * (magnitude + nearest->mesh_size);
    bool is_exact = nearest->distance <= exact;
    double height = easy_lift * lesser(magnitude, nearest->mesh_size) +
                    vec3_dot(vec3_abs(nearest->normal), nearest->noise);
    size_t kept = 0;
    for (size_t i = 0; i < lift->contact_count; i++) {
        const contact *touch = &lift->contacts[i];
        vec3 slack =
            is_exact ? touch->noise : vec3_add(rounding, vec3_all(float_drift * touch->mesh_size));
        double excess = touch->distance - exact;
        if (excess <= 0 || excess * touch->distance <= vec3_dot(vec3_abs(touch->gap), slack))
            lift->contacts[kept++] = *touch;
        else if (rise_of(touch, lift->normal) > exact)
            height = lesser(height, touch->distance / 8);
    }
    lift->contact_count = kept;
    lift->height = greater(height, 4 * exact + least_lift * nearest->mesh_size);
}

/* -1 if the normal looks out of the back of the surface, as on the inside of a closed mesh. Then
 * the backs of the walls are what the point sees too. */
static double outward_sign(const lifter *lift) {
    double most = 0, least = 0;
    for (size_t i = 0; i < lift->contact_count; i++) {
        double cosine = vec3_dot(lift->contacts[i].normal, lift->normal);
        most = greater(most, cosine);
        least = lesser(least, cosine);
    }
    /* A wall that leans far over can rival the point's own triangle, unless that matches exactly.
     */
    double margin = least < float_drift - 1 ? float_drift : facing;
    return most + least < -margin ? -1 : 1;
}

/* 1 or -1 for the side of a wall to be on. Where the surface ends at the wall, that is its side,
 * whichever way the wall is wound. */
static double side_of(const lifter *lift, const contact *wall, double outward) {
    double plane = vec3_dot(wall->normal, wall->corners.a);
    bool before = false, behind = false;
    for (size_t i = 0; i < lift->contact_count; i++) {
        const contact *other = &lift->contacts[i];
        before |= rise_of(other, wall->normal) - plane > lift->height;
        behind |= rise_of(other, vec3_scale(wall->normal, -1)) + plane > lift->height;
    }
    if (before != behind)
        return before ? 1 : -1;
    double cosine = vec3_dot(wall->normal, lift->normal);
    return fabs(cosine) > level ? copysign(1, cosine) : outward;
}

/* The surest come first: the tangent plane, the point's own surface, and then walls. A triangle
 * that stays below the lifted tangent plane can block no ray. */
static void raise_barriers(lifter *lift) {
    double outward = outward_sign(lift);
    lift->barriers[0] = (barrier){lift->normal, lift->height};
    lift->barrier_count = 1;
    for (int own = 1; own >= 0; own--)
        for (size_t i = 0; i < lift->contact_count; i++) {
            const contact *touch = &lift->contacts[i];
            if ((outward * vec3_dot(touch->normal, lift->normal) > facing) != own ||
                rise_of(touch, lift->normal) < lift->height / 2)
                continue;
            vec3 front = vec3_scale(touch->normal, own ? outward : side_of(lift, touch, outward));
            lift->barriers[lift->barrier_count++] =
                (barrier){front, vec3_dot(front, touch->corners.a) + lift->height};
        }
}

/* The way that leads farthest from all the planes is toward the point of their normals' convex hull
 * that is nearest to zero; Gilbert's method (1966) closes in on it. False if there is no way. */
static bool steer(const barrier *barriers, size_t count, vec3 *way) {
    *way = barriers[0].normal;
    for (int step = 0; step < MAX_STEERING_STEPS; step++) {
        vec3 worst = *way;
        for (size_t i = 0; i < count; i++)
            if (vec3_dot(barriers[i].normal, *way) < vec3_dot(worst, *way))
                worst = barriers[i].normal;
        double square = vec3_dot(*way, *way);
        if (square < least_opening * least_opening)
            return false;
        if (vec3_dot(worst, *way) >= square / 2)
            return true;
        vec3 toward = vec3_sub(worst, *way);
        *way = vec3_step(*way, toward, -vec3_dot(*way, toward) / vec3_dot(toward, toward));
    }
    return false;
}

static vec3 lift_one(const octray_view *view, const point_search *search, vec3 normal,
                     vec3 rounding) {
    lifter lift;
    lift.point = search->point;
    lift.normal = normal;
    lift.contact_count = search->count;
    for (size_t i = 0; i < search->count; i++)
        lift.contacts[i] = contact_at(view, lift.point, &search->found[i]);
    if (lift.contact_count > 0)
        keep_touching(&lift, rounding);
    if (lift.contact_count == 0)
        return lift.point;

    raise_barriers(&lift);
    vec3 way;
    while (!steer(lift.barriers, lift.barrier_count, &way) && lift.barrier_count > 1)
        lift.barrier_count--;
    double length = 0;
    for (size_t i = 0; i < lift.barrier_count; i++)
        length = greater(length, lift.barriers[i].depth / vec3_dot(lift.barriers[i].normal, way));
    return vec3_step(lift.point, way, length);
}

void lift_off_surface(const octray_view *view, const tree_space *root, vec3 *points,
                      const vec3 *normals, size_t count, const octray_host *host) {
    point_search searches[LIFT_BATCH];
    nearby_spot found[LIFT_BATCH][MAX_CONTACTS];
    vec3 roundings[LIFT_BATCH];
    for (size_t i = 0; i < count; i++) {
        roundings[i] = input_rounding(root, points[i]);
        double reach = neighbourhood * root->unit + vec3_length(roundings[i]) +
                       16 * double_noise * vec3_magnitude(points[i]);
        searches[i] = (point_search){points[i], reach, found[i], 0};
    }
    search_all(&(search_batch){view, root, searches, count, MAX_CONTACTS, host});
    for (size_t i = 0; i < count; i++)
        points[i] = lift_one(view, &searches[i], normals[i], roundings[i]);
}
