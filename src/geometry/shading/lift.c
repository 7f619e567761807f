/* A step along the normal is not enough: at the foot of a wall it stays in the wall, and ignoring
 * that wall would let light through it. So each triangle that the point touches, and that could
 * shade it, becomes a plane to get in front of, and the step goes the way that clears them all. */
#include "geometry/shading/lift.h"

#include "geometry/nearest/search.h"
#include "geometry/surface/normals.h"
#include "geometry/tolerance.h"
#include "math/vec3.h"

enum {
    MAX_CONTACTS = 16,
    MAX_STEERING_STEPS = 64,
};

/* A share of the coordinates. A lower lift would be as right but slower: float32 could not rule out
 * the triangles below. */
static const double easy_lift = 0x1p-18;
/* Shares of the local scale. The most is a small part of the touched triangle, and the least keeps
 * even a sliver from being seen edge-on. */
static const double most_lift = 0x1p-13, least_lift = 0x1p-36;
/* A lift is this many times shorter than the way to any triangle that the point does not touch. */
static const double clearance = 8;

/* Cosines to the normal: above `facing` a triangle is the point's own surface, and above `level`
 * it is more a floor than a wall. */
static const double facing = 0.1, level = 0.5;
/* Of a cosine: what rounding to float32 leaves of two equal normals' difference. */
static const double same_normal = 0x1p-19;
/* A normal is meant for the smooth one if it is this many times nearer to it than the facet's is.
 */
static const double smooth_nearness = 4;
/* The sine of half the narrowest wedge that a step will go into. */
static const double least_opening = 1.0 / 256;

typedef struct contact {
    triangle3 corners; /* from the point */
    vec3 normal;       /* unit, toward its front */
    vec3 gap;          /* from the point to its nearest spot */
    double distance;
    octray_spot spot;
    surface_tolerance tolerance;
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

static contact contact_at(const lift_terms *terms, vec3 point, const nearby_spot *nearby) {
    size_t instance = (size_t)nearby->spot.instance, index = (size_t)nearby->spot.triangle;
    triangle3 t = view_triangle(terms->view, instance, index);
    contact made = {
        .corners = {vec3_sub(t.a, point), vec3_sub(t.b, point), vec3_sub(t.c, point)},
        .distance = nearby->distance,
        .spot = nearby->spot,
        .tolerance = tolerance_at(terms->view, instance, index, point, terms->tolerance),
    };
    made.normal = vec3_scale(made.tolerance.normal, view_mirrors(terms->view, instance) ? -1 : 1);
    made.gap = triangle_point(made.corners, nearby->spot.u, nearby->spot.v);
    return made;
}

/* How far its plane lies along `axis`, which is its normal or the opposite. */
static double depth_of(const contact *touch, vec3 axis) {
    return vec3_dot(axis, touch->tolerance.to_corner);
}

/* How far the farthest corner lies along `axis`. */
static double rise_of(const contact *touch, vec3 axis) {
    const triangle3 *t = &touch->corners;
    return max_double(vec3_dot(t->a, axis), max_double(vec3_dot(t->b, axis), vec3_dot(t->c, axis)));
}

/* Keeps the contacts that only rounding parts from the point, and sets a height that suits the
 * smallest of them and stays well short of the others. */
static void keep_touching(lifter *lift) {
    double height = INFINITY, least = 0;
    size_t kept = 0;
    for (size_t i = 0; i < lift->contact_count; i++) {
        const contact *touch = &lift->contacts[i];
        const surface_tolerance *allowed = &touch->tolerance;
        if (touch->distance <= allowed->radius ||
            touch->distance <= tolerance_along(allowed, vec3_normalize(touch->gap))) {
            double reach = vec3_max_abs(lift->point) + vec3_max_abs(allowed->to_corner);
            height = min_double(min_double(height, most_lift * allowed->scale),
                                easy_lift * min_double(reach, 2 * allowed->extent));
            least = max_double(least, 4 * allowed->exact + least_lift * allowed->scale);
            lift->contacts[kept++] = *touch;
        } else if (rise_of(touch, lift->normal) > allowed->exact) {
            height = min_double(height, touch->distance / clearance);
        }
    }
    lift->contact_count = kept;
    lift->height = max_double(height, least);
}

/* -1 if the normal looks out of the back of the surface, as on the inside of a closed mesh. Then
 * the backs of the walls are what the point sees too. */
static double outward_sign(const lifter *lift) {
    double most = 0, least = 0;
    for (size_t i = 0; i < lift->contact_count; i++) {
        double cosine = vec3_dot(lift->contacts[i].normal, lift->normal);
        most = max_double(most, cosine);
        least = min_double(least, cosine);
    }
    /* A wall that leans far over can rival the point's own triangle, unless that matches exactly.
     */
    double margin = least < same_normal - 1 ? same_normal : facing;
    return most + least < -margin ? -1 : 1;
}

/* 1 or -1 for the side of a wall to be on. Where the surface ends at the wall, that is its side,
 * whichever way the wall is wound. */
static double side_of(const lifter *lift, const contact *wall, double outward) {
    double plane = depth_of(wall, wall->normal);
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
static void raise_barriers(lifter *lift, double outward) {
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
                (barrier){front, depth_of(touch, front) + lift->height};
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
        *way = vec3_mul_add(*way, toward, -vec3_dot(*way, toward) / vec3_dot(toward, toward));
    }
    return false;
}

static bool has_smooth_normal(const lift_terms *terms, const contact *touch, vec3 normal) {
    const octray_spot *spot = &touch->spot;
    octray_transform to_world = view_transform(terms->view, (size_t)spot->instance);
    vec3 smooth =
        smooth_normal_at(view_model(terms->view, (size_t)spot->instance), (size_t)spot->triangle,
                         (vec3){1 - spot->u - spot->v, spot->u, spot->v});
    smooth = vec3_direction(normal_to_world(&to_world, smooth));
    smooth = vec3_scale(smooth, copysign(1, vec3_dot(smooth, normal)));
    vec3 flat = vec3_scale(touch->normal, copysign(1, vec3_dot(touch->normal, normal)));
    return smooth_nearness * vec3_length(vec3_sub(normal, smooth)) <
           vec3_length(vec3_sub(flat, smooth));
}

/* Of the touched triangles that rise into the point's sky, the one that faces most as it does. NULL
 * unless the normal is that one's smooth normal and the others fall away behind it: the sides of a
 * crease do shade each other. */
static const contact *leaning_facet(const lift_terms *terms, const lifter *lift, double outward) {
    const contact *own = NULL;
    double best = facing;
    for (const contact *touch = lift->contacts; touch < lift->contacts + lift->contact_count;
         touch++) {
        double cosine = outward * vec3_dot(touch->normal, lift->normal);
        if (cosine > best && rise_of(touch, lift->normal) >= lift->height / 2) {
            own = touch;
            best = cosine;
        }
    }
    if (!own)
        return NULL;
    vec3 front = vec3_scale(own->normal, outward);
    for (size_t i = 0; i < lift->contact_count; i++)
        if (rise_of(&lift->contacts[i], front) - depth_of(own, front) > lift->height)
            return NULL;
    return has_smooth_normal(terms, own, lift->normal) ? own : NULL;
}

static void lift_one(const lift_terms *terms, const point_search *search, lifted_point *point) {
    lifter lift;
    lift.point = point->point;
    lift.normal = point->normal;
    lift.contact_count = search->count;
    for (size_t i = 0; i < search->count; i++)
        lift.contacts[i] = contact_at(terms, lift.point, &search->found[i]);
    keep_touching(&lift);
    point->facet = (vec3){0, 0, 0};
    if (lift.contact_count == 0)
        return;

    double outward = outward_sign(&lift);
    const contact *own = terms->smooth ? leaning_facet(terms, &lift, outward) : NULL;
    if (own)
        point->facet = vec3_scale(own->normal, outward);
    raise_barriers(&lift, outward);
    vec3 way;
    while (!steer(lift.barriers, lift.barrier_count, &way) && lift.barrier_count > 1)
        lift.barrier_count--;
    double length = 0;
    for (size_t i = 0; i < lift.barrier_count; i++)
        length =
            max_double(length, lift.barriers[i].depth / vec3_dot(lift.barriers[i].normal, way));
    point->point = vec3_mul_add(lift.point, way, length);
}

void lift_off_surface(const lift_terms *terms, lifted_point *points, size_t count) {
    point_search searches[LIFT_BATCH];
    nearby_spot found[LIFT_BATCH][MAX_CONTACTS];
    double highest = easy_lift * vec3_max_abs(box_size(view_bounds(terms->view)));
    for (size_t i = 0; i < count; i++) {
        double touching = tolerance_bound(terms->view, points[i].point, terms->tolerance);
        double reach = max_double(clearance * highest, 2 * touching);
        searches[i] = (point_search){points[i].point, reach, found[i], 0};
    }
    search_all(&(search_batch){terms->view, searches, count, MAX_CONTACTS, terms->host});
    for (size_t i = 0; i < count; i++)
        lift_one(terms, &searches[i], &points[i]);
}
