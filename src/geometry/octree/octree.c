/* Chooses a tree's frame, moves triangles or boxes into it, and builds the tree over them. */
#include "geometry/octree/octree.h"

#include <stdlib.h>

#include "geometry/box.h"
#include "geometry/octree/pack.h"
#include "geometry/triangle.h"

enum {
    VERTICES_PER_TASK = 32768,
    ORIGIN_SAMPLES = 63,
    MAX_ITEMS = 1 << (32 - OCTREE_KIND_BITS),
};

typedef struct samples {
    double coordinates[3][ORIGIN_SAMPLES];
    size_t count;
} samples;

static size_t sample_count(size_t item_count) {
    return item_count < ORIGIN_SAMPLES ? item_count : ORIGIN_SAMPLES;
}

static void add_sample(samples *taken, vec3 point) {
    taken->coordinates[0][taken->count] = point.x;
    taken->coordinates[1][taken->count] = point.y;
    taken->coordinates[2][taken->count++] = point.z;
}

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Floats are finest near zero, so the origin goes where most items are: at their median. */
static octree with_frame(samples *taken, const octray_box *bounds) {
    double median[3];
    for (int axis = 0; axis < 3; axis++) {
        qsort(taken->coordinates[axis], taken->count, sizeof(double), compare_doubles);
        median[axis] = taken->coordinates[axis][taken->count / 2];
    }
    octree tree = {.origin = vec3_load(median)};
    double radius = greater(vec3_magnitude(vec3_sub(vec3_load(bounds->min), tree.origin)),
                            vec3_magnitude(vec3_sub(vec3_load(bounds->max), tree.origin)));
    int exponent;
    frexp(greater(radius, 0x1p-300), &exponent);
    tree.scale = ldexp(1, -exponent);
    double reach = vec3_magnitude(tree.origin) * tree.scale + OCTREE_NEAR;
    tree.blur = (float)lesser(OCTREE_BLUR * reach, 1);
    return tree;
}

static quad quad_in_frame(const octree *tree, const double point[3]) {
    vec3 moved = octree_to_frame(tree, vec3_load(point));
    return (quad){(float)moved.x, (float)moved.y, (float)moved.z, 0};
}

static bool build(octree *tree, item_source source, const octray_host *host, octray_error *error) {
    if (source.count >= MAX_ITEMS)
        return octray_fail(error, OCTRAY_TOO_LARGE, "one octree cannot hold %zu things",
                           source.count);
    hierarchy cuts;
    bool ok = hierarchy_init(&cuts, &source, host, error) &&
              octree_pack(tree, &cuts, &source, host, error);
    hierarchy_finish(&cuts, host);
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
                           const octray_box *bounds, const octray_host *host, octray_error *error) {
    size_t count = mesh->triangle_count;
    samples taken = {0};
    for (size_t i = 0; i < sample_count(count); i++)
        add_sample(&taken, mesh_triangle(mesh, count * i / sample_count(count)).a);
    *tree = with_frame(&taken, bounds);

    vertex_move job = {tree, mesh, octray_allocate(host, mesh->vertex_count, sizeof(quad), error)};
    bool ok = job.points &&
              octray_run_ranges(host, mesh->vertex_count, VERTICES_PER_TASK, move_vertices, &job,
                                error) &&
              build(tree, (item_source){count, mesh, job.points, areas}, host, error);
    octray_free(host, job.points);
    return ok;
}

bool octree_init_boxes(octree *tree, const octray_box *boxes, size_t count,
                       const octray_box *bounds, const octray_host *host, octray_error *error) {
    samples taken = {0};
    for (size_t i = 0; i < sample_count(count); i++)
        add_sample(&taken, box_centre(boxes[count * i / sample_count(count)]));
    *tree = with_frame(&taken, bounds);

    quad *corners = octray_allocate(host, count, 2 * sizeof(quad), error);
    if (!corners)
        return false;
    for (size_t i = 0; i < count; i++) {
        corners[2 * i] = quad_in_frame(tree, boxes[i].min);
        corners[2 * i + 1] = quad_in_frame(tree, boxes[i].max);
    }
    bool ok = build(tree, (item_source){.count = count, .points = corners}, host, error);
    octray_free(host, corners);
    return ok;
}

void octree_finish(octree *tree, const octray_host *host) {
    octray_free(host, tree->data);
    tree->data = NULL;
}
