/* The textbook octree, as a baseline: cells are cut at their centre, and a triangle is copied into
 * every cell that it overlaps. Rays visit cells front to back and test one triangle at a time. */
#include <stdlib.h>

#include "engine.h"
#include "math/box.h"
#include "math/triangle.h"

enum {
    LEAF_TRIANGLES = 16,
    MAX_DEPTH = 14,
    /* Long triangles and fans would fill memory with copies, so a cell may make only so many. */
    MAX_COPIES = 64,
};

typedef struct cell {
    struct cell *children; /* eight, or NULL in a leaf */
    uint32_t *members;
    size_t count;
} cell;

typedef struct textbook {
    cell root;
    octray_box bounds;
    triangle3 *triangles;
} textbook;

typedef struct search {
    const triangle3 *triangles;
    vec3 origin, direction, inverse;
    unsigned octant;
    bool any;
    engine_hit hit;
} search;

static void *allocate(size_t count, size_t size) {
    void *block = calloc(count + 1, size);
    if (!block)
        abort();
    return block;
}

static bool separates(vec3 axis, triangle3 t, vec3 half) {
    double a = vec3_dot(axis, t.a), b = vec3_dot(axis, t.b), c = vec3_dot(axis, t.c);
    double radius = vec3_dot(vec3_abs(axis), half) * (1 + 1e-9);
    return min_double(min_double(a, b), c) > radius || max_double(max_double(a, b), c) < -radius;
}

/* Akenine-Moller, "Fast 3D triangle-box overlap testing" (2001). */
static bool overlaps(triangle3 t, vec3 centre, vec3 half) {
    t = (triangle3){vec3_sub(t.a, centre), vec3_sub(t.b, centre), vec3_sub(t.c, centre)};
    const vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const vec3 edges[] = {vec3_sub(t.b, t.a), vec3_sub(t.c, t.b), vec3_sub(t.a, t.c)};
    for (int i = 0; i < 3; i++)
        if (separates(axes[i], t, half))
            return false;
    for (int i = 0; i < 9; i++)
        if (separates(vec3_cross(axes[i / 3], edges[i % 3]), t, half))
            return false;
    return !separates(triangle_cross(t), t, half);
}

static vec3 child_centre(vec3 centre, vec3 half, unsigned child) {
    return (vec3){centre.x + (child & 1 ? half.x : -half.x),
                  centre.y + (child & 2 ? half.y : -half.y),
                  centre.z + (child & 4 ? half.z : -half.z)};
}

static void split(const textbook *tree, cell *whole, vec3 centre, vec3 half, int depth,
                  double copies) {
    if (whole->count <= LEAF_TRIANGLES || depth == MAX_DEPTH || copies > MAX_COPIES)
        return;
    whole->children = allocate(8, sizeof(cell));
    half = vec3_scale(half, 0.5);
    size_t total = 0;
    for (unsigned c = 0; c < 8; c++) {
        cell *child = &whole->children[c];
        child->members = allocate(whole->count, sizeof(uint32_t));
        for (size_t i = 0; i < whole->count; i++)
            if (overlaps(tree->triangles[whole->members[i]], child_centre(centre, half, c), half))
                child->members[child->count++] = whole->members[i];
        total += child->count;
    }
    for (unsigned c = 0; c < 8; c++)
        split(tree, &whole->children[c], child_centre(centre, half, c), half, depth + 1,
              copies * total / whole->count);
}

static vec3 vertex_at(const engine_input *input, size_t triangle, size_t corner) {
    const float *v = input->vertices[input->triangles[triangle][corner]];
    return (vec3){v[0], v[1], v[2]};
}

void *textbook_build(const engine_input *input) {
    size_t count = input->triangle_count;
    textbook *tree = allocate(1, sizeof *tree);
    *tree = (textbook){{NULL, allocate(count, sizeof(uint32_t)), count},
                       box_empty(),
                       allocate(count, sizeof(triangle3))};
    for (size_t i = 0; i < count; i++) {
        triangle3 t = {vertex_at(input, i, 0), vertex_at(input, i, 1), vertex_at(input, i, 2)};
        tree->bounds = box_with(box_with(box_with(tree->bounds, t.a), t.b), t.c);
        tree->triangles[i] = t;
        tree->root.members[i] = (uint32_t)i;
    }
    split(tree, &tree->root, box_centre(tree->bounds), vec3_scale(box_size(tree->bounds), 0.5), 0,
          1);
    return tree;
}

/* Moller and Trumbore, "Fast, minimum storage ray/triangle intersection" (1997). */
static void try_triangle(search *ray, uint32_t index) {
    const triangle3 *t = &ray->triangles[index];
    vec3 first = vec3_sub(t->b, t->a), second = vec3_sub(t->c, t->a);
    vec3 across = vec3_cross(ray->direction, second), from = vec3_sub(ray->origin, t->a);
    double share = 1 / vec3_dot(first, across), u = vec3_dot(from, across) * share;
    if (!(u >= 0 && u <= 1))
        return;
    across = vec3_cross(from, first);
    double v = vec3_dot(ray->direction, across) * share;
    double distance = vec3_dot(second, across) * share;
    if (v >= 0 && u + v <= 1 && distance >= 0 && distance < ray->hit.distance)
        ray->hit = (engine_hit){ray->any ? 0 : (float)distance, (float)u, (float)v, (int32_t)index};
}

static void visit(search *ray, const cell *whole, vec3 centre, vec3 half) {
    vec3 to = vec3_sub(centre, ray->origin), by = ray->inverse;
    vec3 middle = {to.x * by.x, to.y * by.y, to.z * by.z};
    vec3 spread = vec3_abs((vec3){half.x * by.x, half.y * by.y, half.z * by.z});
    vec3 enter = vec3_sub(middle, spread), leave = vec3_add(middle, spread);
    double near = max_double(max_double(enter.x, enter.y), max_double(enter.z, 0));
    if (near >= ray->hit.distance || near > min_double(min_double(leave.x, leave.y), leave.z))
        return;
    for (size_t i = 0; !whole->children && i < whole->count; i++)
        try_triangle(ray, whole->members[i]);
    half = vec3_scale(half, 0.5);
    for (unsigned i = 0; whole->children && i < 8; i++) {
        unsigned c = i ^ ray->octant;
        if (whole->children[c].count > 0)
            visit(ray, &whole->children[c], child_centre(centre, half, c), half);
    }
}

void textbook_cast(void *built, const engine_job *job) {
    const textbook *tree = built;
    for (size_t i = 0; i < job->count; i++) {
        const float *row = job->rays[i];
        search ray = {.triangles = tree->triangles,
                      .origin = {row[0], row[1], row[2]},
                      .direction = {row[3], row[4], row[5]},
                      .inverse = {1.0 / row[3], 1.0 / row[4], 1.0 / row[5]},
                      .octant = (row[3] < 0) | (row[4] < 0) << 1 | (row[5] < 0) << 2,
                      .any = job->any,
                      .hit = {INFINITY, 0, 0, -1}};
        visit(&ray, &tree->root, box_centre(tree->bounds), vec3_scale(box_size(tree->bounds), 0.5));
        job->hits[i] = ray.hit;
    }
}

static void free_cell(cell *whole) {
    for (unsigned c = 0; whole->children && c < 8; c++)
        free_cell(&whole->children[c]);
    free(whole->children);
    free(whole->members);
}

void textbook_destroy(void *built) {
    textbook *tree = built;
    free_cell(&tree->root);
    free(tree->triangles);
    free(tree);
}
