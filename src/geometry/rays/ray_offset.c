/* A step along the normal is not enough: at the foot of a wall it stays in the wall, and ignoring
 * that wall would let light through it. So each triangle that the point touches, and that could
 * shade it, becomes a plane to get in front of, and the step goes the way that clears them all. */
#include "geometry/rays/ray_offset.h"

#include "geometry/nearest/closest_point.h"
#include "geometry/scene/normals.h"
#include "geometry/scene/tolerance.h"
#include "math/vec3.h"

enum {
    MAX_CONTACTS = 16,
    MAX_GILBERT_STEPS = 64,
};

/* A share of the coordinates. A lower offset would be as right but slower: float32 could not rule
 * out the triangles below. */
static const double easy_offset = 0x1p-18;
/* Shares of the local scale. The most is a small part of the touched triangle, and the least keeps
 * even a sliver from being seen edge-on. */
static const double most_offset = 0x1p-13, least_offset = 0x1p-36;
/* An offset is this many times shorter than the way to any triangle that the point does not touch.
 */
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
typedef struct half_space {
    vec3 normal;
    double depth;
} half_space;

typedef struct offset_solver {
    vec3 point, normal;
    double height; /* to keep from each plane */
    contact contacts[MAX_CONTACTS];
    size_t contact_count;
    half_space half_spaces[1 + MAX_CONTACTS];
    size_t half_space_count;
} offset_solver;

static contact contact_at(const offset_options *options, vec3 point, const nearby_spot *nearby) {
    size_t instance = (size_t)nearby->spot.instance, index = (size_t)nearby->spot.triangle;
    triangle3 t = view_triangle(options->view, instance, index);
    contact made = {
        .corners = {vec3_sub(t.a, point), vec3_sub(t.b, point), vec3_sub(t.c, point)},
        .distance = nearby->distance,
        .spot = nearby->spot,
        .tolerance = tolerance_at(options->view, instance, index, point, options->tolerance),
    };
    made.normal = vec3_scale(made.tolerance.normal, view_mirrors(options->view, instance) ? -1 : 1);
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
static void keep_touching(offset_solver *solver) {
    double height = INFINITY, least = 0;
    size_t kept = 0;
    for (size_t i = 0; i < solver->contact_count; i++) {
        const contact *touch = &solver->contacts[i];
        const surface_tolerance *allowed = &touch->tolerance;
        if (touch->distance <= allowed->radius ||
            touch->distance <= tolerance_along(allowed, vec3_normalize(touch->gap))) {
            double reach = vec3_max_abs(solver->point) + vec3_max_abs(allowed->to_corner);
            height = min_double(min_double(height, most_offset * allowed->scale),
                                easy_offset * min_double(reach, 2 * allowed->extent));
            least = max_double(least, 4 * allowed->exact + least_offset * allowed->scale);
            solver->contacts[kept++] = *touch;
        } else if (rise_of(touch, solver->normal) > allowed->exact) {
            height = min_double(height, touch->distance / clearance);
        }
    }
    solver->contact_count = kept;
    solver->height = max_double(height, least);
}

/* -1 if the normal looks out of the back of the surface, as on the inside of a closed mesh. Then
 * the backs of the walls are what the point sees too. */
static double outward_sign(const offset_solver *solver) {
    double most = 0, least = 0;
    for (size_t i = 0; i < solver->contact_count; i++) {
        double cosine = vec3_dot(solver->contacts[i].normal, solver->normal);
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
static double side_of(const offset_solver *solver, const contact *wall, double outward) {
    double plane = depth_of(wall, wall->normal);
    bool before = false, behind = false;
    for (size_t i = 0; i < solver->contact_count; i++) {
        const contact *other = &solver->contacts[i];
        before |= rise_of(other, wall->normal) - plane > solver->height;
        behind |= rise_of(other, vec3_scale(wall->normal, -1)) + plane > solver->height;
    }
    if (before != behind)
        return before ? 1 : -1;
    double cosine = vec3_dot(wall->normal, solver->normal);
    return fabs(cosine) > level ? copysign(1, cosine) : outward;
}

/* The surest come first: the tangent plane, the point's own surface, and then walls. A triangle
 * that stays below the offset tangent plane can block no ray. */
static void collect_half_spaces(offset_solver *solver, double outward) {
    solver->half_spaces[0] = (half_space){solver->normal, solver->height};
    solver->half_space_count = 1;
    for (int own = 1; own >= 0; own--)
        for (size_t i = 0; i < solver->contact_count; i++) {
            const contact *touch = &solver->contacts[i];
            if ((outward * vec3_dot(touch->normal, solver->normal) > facing) != own ||
                rise_of(touch, solver->normal) < solver->height / 2)
                continue;
            vec3 front = vec3_scale(touch->normal, own ? outward : side_of(solver, touch, outward));
            solver->half_spaces[solver->half_space_count++] =
                (half_space){front, depth_of(touch, front) + solver->height};
        }
}

/* The way that leads farthest from all the planes is toward the point of their normals' convex hull
 * that is nearest to zero; Gilbert's method (1966) closes in on it. False if there is no way. */
static bool find_way_out(const half_space *half_spaces, size_t count, vec3 *way) {
    *way = half_spaces[0].normal;
    for (int step = 0; step < MAX_GILBERT_STEPS; step++) {
        vec3 worst = *way;
        for (size_t i = 0; i < count; i++)
            if (vec3_dot(half_spaces[i].normal, *way) < vec3_dot(worst, *way))
                worst = half_spaces[i].normal;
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

static bool has_smooth_normal(const offset_options *options, const contact *touch, vec3 normal) {
    const octray_spot *spot = &touch->spot;
    octray_transform to_world = view_transform(options->view, (size_t)spot->instance);
    vec3 smooth =
        smooth_normal_at(view_model(options->view, (size_t)spot->instance), (size_t)spot->triangle,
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
static const contact *leaning_facet(const offset_options *options, const offset_solver *solver,
                                    double outward) {
    const contact *own = NULL;
    double best = facing;
    for (const contact *touch = solver->contacts; touch < solver->contacts + solver->contact_count;
         touch++) {
        double cosine = outward * vec3_dot(touch->normal, solver->normal);
        if (cosine > best && rise_of(touch, solver->normal) >= solver->height / 2) {
            own = touch;
            best = cosine;
        }
    }
    if (!own)
        return NULL;
    vec3 front = vec3_scale(own->normal, outward);
    for (size_t i = 0; i < solver->contact_count; i++)
        if (rise_of(&solver->contacts[i], front) - depth_of(own, front) > solver->height)
            return NULL;
    return has_smooth_normal(options, own, solver->normal) ? own : NULL;
}

static void offset_origin(const offset_options *options, const point_search *search,
                          ray_origin *point) {
    offset_solver solver;
    solver.point = point->point;
    solver.normal = point->normal;
    solver.contact_count = search->count;
    for (size_t i = 0; i < search->count; i++)
        solver.contacts[i] = contact_at(options, solver.point, &search->found[i]);
    keep_touching(&solver);
    point->facet = (vec3){0, 0, 0};
    if (solver.contact_count == 0)
        return;

    double outward = outward_sign(&solver);
    const contact *own = options->smooth ? leaning_facet(options, &solver, outward) : NULL;
    if (own)
        point->facet = vec3_scale(own->normal, outward);
    collect_half_spaces(&solver, outward);
    vec3 way;
    while (!find_way_out(solver.half_spaces, solver.half_space_count, &way) &&
           solver.half_space_count > 1)
        solver.half_space_count--;
    double length = 0;
    for (size_t i = 0; i < solver.half_space_count; i++)
        length = max_double(length, solver.half_spaces[i].depth /
                                        vec3_dot(solver.half_spaces[i].normal, way));
    point->point = vec3_mul_add(solver.point, way, length);
}

void offset_ray_origins(const offset_options *options, ray_origin *points, size_t count) {
    point_search searches[OFFSET_BATCH];
    nearby_spot found[OFFSET_BATCH][MAX_CONTACTS];
    double highest = easy_offset * vec3_max_abs(box_size(view_bounds(options->view)));
    for (size_t i = 0; i < count; i++) {
        double touching = tolerance_bound(options->view, points[i].point, options->tolerance);
        double reach = max_double(clearance * highest, 2 * touching);
        searches[i] = (point_search){points[i].point, reach, found[i], 0};
    }
    find_closest_points(
        &(search_batch){options->view, searches, count, MAX_CONTACTS, options->host});
    for (size_t i = 0; i < count; i++)
        offset_origin(options, &searches[i], &points[i]);
}
