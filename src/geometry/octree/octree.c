/* Chooses a tree's frame, moves triangles or boxes into it, and builds the tree over them. */
#include "geometry/octree/octree.h"

#include <stdlib.h>

#include "geometry/box.h"
#include "geometry/octree/source.h"
#include "geometry/triangle.h"

enum {
    VERTICES_PER_TASK = 32768,
    ORIGIN_SAMPLES = 63,
    MAX_ITEMS = 1 << (32 - OCTREE_KIND_BITS),
};

#define NEAR_TO_MOST 0x1p14
#define LEAST_BLUR 0x1p-55 /* its square is still an ordinary float */

/* The boxes of a few evenly spaced items. */
typedef struct samples {
    octray_box boxes[ORIGIN_SAMPLES];
    size_t count;
} samples;

static size_t sample_count(size_t item_count) {
    return item_count < ORIGIN_SAMPLES ? item_count : ORIGIN_SAMPLES;
}

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double median(double values[ORIGIN_SAMPLES], size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return count > 0 ? values[count / 2] : 0;
}

static double radius_about(vec3 centre, const octray_box *box) {
    return greater(vec3_magnitude(vec3_sub(vec3_load(box->min), centre)),
                   vec3_magnitude(vec3_sub(vec3_load(box->max), centre)));
}

/* Floats are finest near zero, so the origin goes where most items are: at their median. The blur
 * follows most items too, so that one stray vertex far away does not slow every query. */
static octree with_frame(const samples *taken, const octray_box *bounds) {
    double origin[3], values[ORIGIN_SAMPLES];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < taken->count; i++)
            values[i] = (taken->boxes[i].min[axis] + taken->boxes[i].max[axis]) / 2;
        origin[axis] = median(values, taken->count);
    }
    octree tree = {.origin = vec3_load(origin)};
    double radius = radius_about(tree.origin, bounds);
    int exponent;
    frexp(greater(radius, 0x1p-300), &exponent);
    tree.scale = ldexp(1, -exponent);

    for (size_t i = 0; i < taken->count; i++)
        values[i] = radius_about(tree.origin, &taken->boxes[i]);
    tree.near = lesser(OCTREE_NEAR / tree.scale, NEAR_TO_MOST * median(values, taken->count));
    double reach = (vec3_magnitude(tree.origin) + tree.near) * tree.scale;
    tree.blur = (float)clamp(OCTREE_BLUR * reach, LEAST_BLUR, 1);
    return tree;
}

static quad quad_in_frame(const octree *tree, const double point[3]) {
    vec3 moved = octree_to_frame(tree, vec3_load(point));
    return (quad){(float)moved.x, (float)moved.y, (float)moved.z, 0};
}

static bool build(octree *tree, item_source source, octray_isa isa, const octray_host *host,
                  octray_error *error) {
    if (source.count >= MAX_ITEMS)
        return octray_fail(error, OCTRAY_TOO_LARGE, "one octree cannot hold %zu things",
                           source.count);
    bool ok = KERNEL_FOR(isa, octree_build)(tree, &source, host, error);
    if (!ok)
        octree_finish(tree, host);
    return ok;
}

typedef struct vertex_move {
    const octree *tree;
    const octray_mesh *mesh;
    quad *points;
} vertex_move;

static void move_vertices(void *argument, size_t first, size_t end) {
    const vertex_move *job = argument;
    for (size_t i = first; i < end; i++)
        job->points[i] = quad_in_frame(job->tree, job->mesh->positions[i]);
}

bool octree_init_triangles(octree *tree, const octray_mesh *mesh, const double *areas,
                           const octray_box *bounds, octray_isa isa, const octray_host *host,
                           octray_error *error) {
    size_t count = mesh->triangle_count;
    samples taken = {.count = sample_count(count)};
    for (size_t i = 0; i < taken.count; i++) {
        triangle3 t = mesh_triangle(mesh, count * i / taken.count);
        taken.boxes[i] = box_with(box_with(box_between(t.a, t.a), t.b), t.c);
    }
    *tree = with_frame(&taken, bounds);

    vertex_move job = {tree, mesh, octray_allocate(host, mesh->vertex_count, sizeof(quad), error)};
    bool ok =
        job.points &&
        octray_run_ranges(host, mesh->vertex_count, VERTICES_PER_TASK, move_vertices, &job,
                          error) &&
        build(tree, (item_source){count, mesh->triangles, job.points, areas}, isa, host, error);
    octray_free(host, job.points);
    return ok;
}

bool octree_init_boxes(octree *tree, const octray_box *boxes, size_t count,
                       const octray_box *bounds, const octray_host *host, octray_error *error) {
    samples taken = {.count = sample_count(count)};
    for (size_t i = 0; i < taken.count; i++)
        taken.boxes[i] = boxes[count * i / taken.count];
    *tree = with_frame(&taken, bounds);

    quad *corners = octray_allocate(host, count, 2 * sizeof(quad), error);
    if (!corners)
        return false;
    for (size_t i = 0; i < count; i++) {
        corners[2 * i] = quad_in_frame(tree, boxes[i].min);
        corners[2 * i + 1] = quad_in_frame(tree, boxes[i].max);
    }
    bool ok = build(tree, (item_source){.count = count, .points = corners}, octray_isa_best(), host,
                    error);
    octray_free(host, corners);
    return ok;
}

void octree_finish(octree *tree, const octray_host *host) {
    octray_free(host, tree->block);
    tree->block = tree->data = NULL;
}
