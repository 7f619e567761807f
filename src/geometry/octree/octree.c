/* Chooses a tree's frame, and turns triangles or boxes into the items that it is built from. */
#include "geometry/octree/octree.h"

#include <stdlib.h>

#include "geometry/box.h"
#include "geometry/octree/pack.h"
#include "geometry/triangle.h"

enum {
    ITEMS_PER_TASK = 32768,
    ORIGIN_SAMPLES = 63,
    TRIANGLE_LEAF_BITS = 3,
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

static quad_box *allocate_items(size_t count, const octray_host *host, octray_error *error) {
    if (count < MAX_ITEMS)
        return octray_allocate(host, 2 * count, sizeof(quad_box), error);
    octray_error_set(error, OCTRAY_TOO_LARGE, "one octree cannot hold %zu things", count);
    return NULL;
}

static bool build(octree *tree, quad_box *items, size_t count, leaf_source source,
                  const octray_host *host, octray_error *error) {
    span all = {.items = items, .spare = items + count, .count = count};
    span_measure(&all);
    hierarchy cuts;
    bool ok = hierarchy_init(&cuts, all, source.mesh ? TRIANGLE_LEAF_BITS : 0, host, error) &&
              octree_pack(tree, &cuts.root, source, host, error);
    hierarchy_finish(&cuts, host);
    if (!ok)
        octree_finish(tree, host);
    return ok;
}

typedef struct mesh_items {
    const octree *tree;
    const octray_mesh *mesh;
    quad *vertices;
    quad_box *items;
} mesh_items;

static void move_vertices(void *argument, size_t first, size_t end) {
    const mesh_items *job = argument;
    for (size_t i = first; i < end; i++)
        job->vertices[i] = quad_in_frame(job->tree, job->mesh->positions[i]);
}

static void box_triangles(void *argument, size_t first, size_t end) {
    const mesh_items *job = argument;
    for (size_t i = first; i < end; i++) {
        const uint32_t *corners = job->mesh->triangles[i];
        quad a = job->vertices[corners[0]], b = job->vertices[corners[1]];
        quad c = job->vertices[corners[2]];
        quad_box box = {quad_min(quad_min(a, b), c), quad_max(quad_max(a, b), c)};
        job->items[i] = item_of(box, i);
    }
}

static size_t keep_those_with_area(quad_box *items, const double *areas, size_t count) {
    size_t kept = 0;
    while (kept < count && areas[kept] > 0)
        kept++;
    for (size_t i = kept; i < count; i++)
        if (areas[i] > 0)
            items[kept++] = items[i];
    return kept;
}

bool octree_init_triangles(octree *tree, const octray_mesh *mesh, const double *areas,
                           const octray_box *bounds, const octray_host *host, octray_error *error) {
    size_t count = mesh->triangle_count;
    samples taken = {0};
    for (size_t i = 0; i < sample_count(count); i++)
        add_sample(&taken, mesh_triangle(mesh, count * i / sample_count(count)).a);
    *tree = with_frame(&taken, bounds);

    mesh_items job = {tree, mesh, octray_allocate(host, mesh->vertex_count, sizeof(quad), error),
                      NULL};
    job.items = job.vertices ? allocate_items(count, host, error) : NULL;
    bool ok =
        job.items &&
        octray_run_ranges(host, mesh->vertex_count, ITEMS_PER_TASK, move_vertices, &job, error) &&
        octray_run_ranges(host, count, ITEMS_PER_TASK, box_triangles, &job, error) &&
        build(tree, job.items, keep_those_with_area(job.items, areas, count),
              (leaf_source){mesh, job.vertices}, host, error);
    octray_free(host, job.items);
    octray_free(host, job.vertices);
    return ok;
}

bool octree_init_boxes(octree *tree, const octray_box *boxes, size_t count,
                       const octray_box *bounds, const octray_host *host, octray_error *error) {
    samples taken = {0};
    for (size_t i = 0; i < sample_count(count); i++)
        add_sample(&taken, box_centre(boxes[count * i / sample_count(count)]));
    *tree = with_frame(&taken, bounds);

    quad_box *items = allocate_items(count, host, error);
    if (!items)
        return false;
    for (size_t i = 0; i < count; i++) {
        quad_box box = {quad_in_frame(tree, boxes[i].min), quad_in_frame(tree, boxes[i].max)};
        items[i] = item_of(box, i);
    }
    bool ok = build(tree, items, count, (leaf_source){0}, host, error);
    octray_free(host, items);
    return ok;
}

void octree_finish(octree *tree, const octray_host *host) {
    octray_free(host, tree->data);
    tree->data = NULL;
}
