/* Ear clipping (Meisters 1975). Only a corner that is not convex can spoil an ear, so those are
 * kept in a tree of boxes. Clipping an ear changes only its two neighbours, so those alone are
 * tried again, and last, which keeps triangles small and the searches short. */
#include "formats/common/triangulate.h"

#include "formats/common/corner_tree.h"
#include "math/vec3.h"

/* The tree's nodes that a polygon may visit for each of its corners. Outlines that keep clear of
 * themselves need far fewer; this bounds the time that the others take. */
enum {
    EFFORT_PER_CORNER = 2000,
    EFFORT_PER_CORNER_ONCE_TANGLED = 50,
    EFFORT_BETWEEN_POLLS = 1 << 16,
};

static const uint32_t none = UINT32_MAX;

typedef struct polygon_corner {
    plane_point at;
    uint32_t before, after;  /* around what is left of the outline */
    uint32_t earlier, later; /* in the queue; `none` for a corner that is not waiting */
    uint32_t node;           /* `none` once the corner is convex or clipped */
} polygon_corner;

typedef struct outline {
    polygon_corner *corners; /* one more than `count`: the head of the queue, which is a ring */
    corner_tree tree;
    uint32_t count;
    uint32_t left_count, any_left;
    double noise; /* how far rounding may have moved a corner */
    uint64_t effort;
    uint32_t (*triangles)[3];
} outline;

static void ear_points(const outline *shape, uint32_t tip, plane_point ear[3]) {
    const polygon_corner *corner = &shape->corners[tip];
    ear[0] = shape->corners[corner->before].at;
    ear[1] = corner->at;
    ear[2] = shape->corners[corner->after].at;
}

static int turn_at(const outline *shape, uint32_t corner) {
    plane_point ear[3];
    ear_points(shape, corner, ear);
    return plane_turn(shape->noise, ear[0], ear[1], ear[2]);
}

/* Whether the outline stands still or doubles back here. */
static bool is_spike(const outline *shape, uint32_t corner) {
    plane_point p[3];
    ear_points(shape, corner, p);
    return plane_turn(shape->noise, p[0], p[1], p[2]) == 0 &&
           (p[1].x - p[0].x) * (p[2].x - p[1].x) + (p[1].y - p[0].y) * (p[2].y - p[1].y) <= 0;
}

/* Lays the polygon in the plane across its normal, so that it runs counter-clockwise. */
static void flatten(outline *shape, const octray_mesh *mesh, const uint32_t *vertices) {
    vec3 first = vec3_load(mesh->positions[vertices[0]]), normal = {0}, previous = {0};
    double magnitude = vec3_max_abs(first);
    for (uint32_t i = 1; i < shape->count; i++) {
        vec3 position = vec3_load(mesh->positions[vertices[i]]), next = vec3_sub(position, first);
        normal = vec3_add(normal, vec3_cross(previous, next));
        magnitude = max_double(magnitude, vec3_max_abs(position));
        previous = next;
    }
    normal = vec3_normalize(normal);
    vec3 across = vec3_cross(normal, fabs(normal.x) < 0.5 ? (vec3){1, 0, 0} : (vec3){0, 1, 0});
    vec3 along = vec3_cross(normal, across);
    shape->noise = 0x1p-49 * magnitude;
    for (uint32_t i = 0; i < shape->count; i++) {
        vec3 offset = vec3_sub(vec3_load(mesh->positions[vertices[i]]), first);
        shape->corners[i] = (polygon_corner){{vec3_dot(offset, across), vec3_dot(offset, along)},
                                             .before = (i > 0 ? i : shape->count) - 1,
                                             .after = i + 1 < shape->count ? i + 1 : 0,
                                             .earlier = none,
                                             .later = none,
                                             .node = none};
    }
}

/* A fan whose triangles all face forward covers the polygon exactly. One with flat triangles does
 * too, but may put a concave corner in the middle of an edge. */
static bool suits_a_fan(const outline *shape) {
    const polygon_corner *corners = shape->corners;
    int worst = 1;
    for (uint32_t i = 2; i < shape->count; i++) {
        int facing = plane_turn(shape->noise, corners[0].at, corners[i - 1].at, corners[i].at);
        worst = facing < worst ? facing : worst;
    }
    for (uint32_t i = 0; worst == 0 && i < shape->count; i++)
        if (turn_at(shape, i) < 0)
            return false;
    return worst >= 0;
}

static void leave_tree(outline *shape, uint32_t corner) {
    if (shape->corners[corner].node != none)
        corner_tree_remove(&shape->tree, shape->corners[corner].node);
    shape->corners[corner].node = none;
}

static bool is_ear(outline *shape, uint32_t tip) {
    plane_point ear[3];
    ear_points(shape, tip, ear);
    return plane_turn(shape->noise, ear[0], ear[1], ear[2]) > 0 &&
           !corner_tree_spoils(&shape->tree, ear, &shape->effort);
}

static void leave_queue(polygon_corner *corners, uint32_t index) {
    polygon_corner *corner = &corners[index];
    if (corner->later == none)
        return;
    corners[corner->earlier].later = corner->later;
    corners[corner->later].earlier = corner->earlier;
    corner->earlier = corner->later = none;
}

/* Spikes go first, since the test for ears holds only once they are gone. */
static void enqueue(outline *shape, uint32_t index) {
    polygon_corner *corners = shape->corners;
    leave_queue(corners, index);
    uint32_t earlier = is_spike(shape, index) ? shape->count : corners[shape->count].earlier;
    corners[index].earlier = earlier;
    corners[index].later = corners[earlier].later;
    corners[corners[earlier].later].earlier = index;
    corners[earlier].later = index;
}

static void enqueue_all(outline *shape) {
    for (uint32_t i = 0, at = shape->any_left; i < shape->left_count; i++) {
        at = shape->corners[at].after;
        enqueue(shape, at);
    }
    shape->effort += shape->left_count;
}

static void add_triangle(outline *shape, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t *triangle = *shape->triangles++;
    triangle[0] = a;
    triangle[1] = b;
    triangle[2] = c;
}

static void clip(outline *shape, uint32_t tip) {
    uint32_t sides[2] = {shape->corners[tip].before, shape->corners[tip].after};
    add_triangle(shape, sides[0], tip, sides[1]);
    shape->corners[sides[0]].after = sides[1];
    shape->corners[sides[1]].before = sides[0];
    shape->any_left = sides[0];
    shape->left_count--;
    leave_tree(shape, tip);
    for (int i = 0; i < 2; i++) {
        if (turn_at(shape, sides[i]) > 0)
            leave_tree(shape, sides[i]);
        enqueue(shape, sides[i]);
    }
}

/* With no ear left the outline crosses itself, and the smallest triangle does the least harm. */
static uint32_t smallest_corner(const outline *shape) {
    uint32_t best = shape->any_left;
    double least = INFINITY;
    for (uint32_t i = 0, at = best; i < shape->left_count; i++, at = shape->corners[at].after) {
        plane_point ear[3];
        ear_points(shape, at, ear);
        double size = fabs(plane_cross(ear[0], ear[1], ear[2]));
        best = size < least ? at : best;
        least = min_double(size, least);
    }
    return best;
}

static bool prepare(outline *shape, const octray_host *host, octray_error *error) {
    corner_tree *tree = &shape->tree;
    for (uint32_t i = 0; i < shape->count; i++)
        if (turn_at(shape, i) <= 0 || is_spike(shape, shape->corners[i].before) ||
            is_spike(shape, shape->corners[i].after))
            tree->nodes[tree->count++] = (corner_node){shape->corners[i].at, .corner = i};
    if (!corner_tree_build(tree, host, error))
        return false;
    for (uint32_t i = 0; i < tree->count; i++)
        shape->corners[tree->nodes[i].corner].node = i;
    shape->corners[shape->count].earlier = shape->corners[shape->count].later = shape->count;
    return true;
}

/* Clips until one triangle is left, or the effort is spent. */
static bool clip_ears(outline *shape, bool *tangled, const octray_host *host, octray_error *error) {
    uint64_t allowance = (uint64_t)shape->count * EFFORT_PER_CORNER, next_poll = 0;
    uint32_t left_at_last_round = 0;
    while (shape->left_count > 3 && shape->effort < allowance) {
        if (shape->effort >= next_poll) {
            next_poll = shape->effort + EFFORT_BETWEEN_POLLS;
            if (!octray_keep_going(host, error))
                return false;
        }
        uint32_t tip = shape->corners[shape->count].later;
        if (tip != shape->count) {
            leave_queue(shape->corners, tip);
            if (is_spike(shape, tip) || is_ear(shape, tip))
                clip(shape, tip);
        } else if (shape->left_count != left_at_last_round) {
            left_at_last_round = shape->left_count;
            enqueue_all(shape);
        } else {
            if (!*tangled)
                allowance = shape->effort + (uint64_t)shape->count * EFFORT_PER_CORNER_ONCE_TANGLED;
            *tangled = true;
            clip(shape, smallest_corner(shape));
        }
    }
    *tangled |= shape->left_count > 3 || turn_at(shape, shape->any_left) < 0;
    return true;
}

static void fan_what_is_left(outline *shape) {
    const polygon_corner *corners = shape->corners;
    uint32_t hub = shape->any_left;
    for (uint32_t at = corners[hub].after; corners[at].after != hub; at = corners[at].after)
        add_triangle(shape, hub, at, corners[at].after);
}

bool triangulate_polygon(triangulator *splitter, const uint32_t *vertices, uint32_t count,
                         uint32_t (*triangles)[3], octray_error *error) {
    outline shape = {.count = count, .left_count = count, .triangles = triangles};
    if (count == 3) {
        add_triangle(&shape, 0, 1, 2);
        return true;
    }
    if (!octray_grow(splitter->host, &splitter->corners, &splitter->corner_capacity, count + 1,
                     sizeof *shape.corners, error))
        return false;
    shape.corners = splitter->corners;
    flatten(&shape, splitter->mesh, vertices);
    if (!suits_a_fan(&shape)) {
        if (!octray_grow(splitter->host, &splitter->nodes, &splitter->node_capacity, count,
                         sizeof *splitter->nodes, error))
            return false;
        shape.tree = (corner_tree){splitter->nodes, .noise = shape.noise};
        bool tangled = false;
        if (!prepare(&shape, splitter->host, error) ||
            !clip_ears(&shape, &tangled, splitter->host, error))
            return false;
        splitter->tangled_count += tangled;
    }
    fan_what_is_left(&shape);
    return true;
}

void outline_splitter_finish(triangulator *splitter) {
    octray_free(splitter->host, splitter->corners);
    octray_free(splitter->host, splitter->nodes);
}
