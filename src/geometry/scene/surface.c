/* Columns are filled one at a time over short runs of spots. Each is then a tight loop, and one
 * that is not asked for costs a single test a run. */
#include "octray/surface.h"

#include <string.h>

#include "geometry/scene/attribute.h"
#include "geometry/scene/normals.h"
#include "math/triangle.h"
#include "math/vec3.h"
#include "simd/dispatch.h"

/* Enough for the cache misses of a run to overlap, and few enough to stay in the first cache. */
enum {
    RUN_LENGTH = 64
};

/* A spot that is no miss. */
typedef struct surface_hit {
    size_t row;
    const octray_spot *spot;
    const octray_model *model;
    const uint32_t *vertices;
} surface_hit;

typedef struct surface_run {
    const octray_view *view;
    surface_hit hits[RUN_LENGTH];
    size_t misses[RUN_LENGTH]; /* their rows */
    size_t count, miss_count;
} surface_run;

static void fill_nan(double *values, size_t width) {
    for (size_t i = 0; i < width; i++)
        values[i] = NAN;
}

static void blank_reals(const surface_run *run, void *column, size_t width) {
    for (size_t i = 0; column && i < run->miss_count; i++)
        fill_nan((double *)column + run->misses[i] * width, width);
}

static void blank_indices(const surface_run *run, void *column, size_t width) {
    for (size_t i = 0; column && i < run->miss_count; i++)
        memset((int32_t *)column + run->misses[i] * width, -1, width * sizeof(int32_t));
}

static void write_misses(const surface_run *run, const octray_surface_columns *columns) {
    blank_reals(run, columns->point, 3);
    blank_reals(run, columns->normal, 3);
    blank_reals(run, columns->smooth_normal, 3);
    blank_reals(run, columns->barycentric, 3);
    blank_reals(run, columns->uv, 2);
    blank_reals(run, columns->color, 4);
    blank_reals(run, columns->uv1, 2);
    blank_reals(run, columns->albedo, 4);
    blank_indices(run, columns->material, 1);
    blank_indices(run, columns->vertices, 3);
    blank_indices(run, columns->face, 1);
    blank_indices(run, columns->group, 1);
}

/* Rounding may leave the first weight just below zero, which is on no triangle. */
static vec3 weights_of(const octray_spot *spot) {
    double first = 1 - spot->u - spot->v;
    return (vec3){first < 0 && first > -0x1p-50 ? 0 : first, spot->u, spot->v};
}

static const octray_transform *placement_of(const surface_run *run, const surface_hit *hit) {
    return &run->view->scene->facts.instances[hit->spot->instance].transform;
}

static triangle3 triangle_of(const surface_hit *hit) {
    return mesh_triangle(&hit->model->mesh, (size_t)hit->spot->triangle);
}

/* Adding zero turns -0 into 0, which reads better in a reply. */
ALWAYS_INLINE void store_normal(const surface_run *run, const surface_hit *hit, vec3 normal,
                                double (*column)[3]) {
    if (!placement_of(run, hit)->identity)
        normal = normal_to_world(placement_of(run, hit), normal);
    if (!run->view->transform.identity)
        normal = normal_to_world(&run->view->transform, normal);
    vec3_store(column[hit->row], vec3_add(vec3_direction(normal), (vec3){0, 0, 0}));
}

static void write_points(const surface_run *run, double (*column)[3]) {
    for (const surface_hit *hit = run->hits; hit < run->hits + run->count; hit++) {
        vec3 point = triangle_point(triangle_of(hit), hit->spot->u, hit->spot->v);
        if (!placement_of(run, hit)->identity)
            point = point_to_world(placement_of(run, hit), point);
        if (!run->view->transform.identity)
            point = point_to_world(&run->view->transform, point);
        vec3_store(column[hit->row], point);
    }
}

static void write_weights(const surface_run *run, double (*column)[3]) {
    for (const surface_hit *hit = run->hits; hit < run->hits + run->count; hit++)
        vec3_store(column[hit->row], weights_of(hit->spot));
}

/* Neighbouring rays often meet the same triangle. */
static void write_normals(const surface_run *run, double (*column)[3]) {
    for (const surface_hit *hit = run->hits; hit < run->hits + run->count; hit++)
        if (hit > run->hits && hit[-1].spot->triangle == hit->spot->triangle &&
            hit[-1].spot->instance == hit->spot->instance)
            vec3_store(column[hit->row], vec3_load(column[hit[-1].row]));
        else
            store_normal(run, hit, triangle_cross(triangle_of(hit)), column);
}

static void write_smooth_normals(const surface_run *run, double (*column)[3]) {
    for (const surface_hit *hit = run->hits; hit < run->hits + run->count; hit++) {
        vec3 sum = smooth_normal_at(hit->model, (size_t)hit->spot->triangle, weights_of(hit->spot));
        store_normal(run, hit, vec3_max_abs(sum) > 0 ? sum : triangle_cross(triangle_of(hit)),
                     column);
    }
}

static void interpolate(const surface_hit *hit, const octray_attribute *attribute, size_t width,
                        double *out) {
    if (!attribute_at(&hit->model->mesh, attribute, width, hit->spot, out))
        fill_nan(out, width);
}

static int32_t group_of(const octray_groups *groups, int32_t triangle) {
    if (!groups->triangle_parts)
        return -1;
    const uint32_t *start = &groups->part_starts[groups->triangle_parts[triangle]];
    return start[0] < start[1] ? (int32_t)groups->members[start[0]] : -1;
}

static void write_lookups(const surface_run *run, const octray_surface_columns *columns) {
    if (!columns->uv && !columns->color && !columns->vertices && !columns->face && !columns->group)
        return;
    for (const surface_hit *hit = run->hits; hit < run->hits + run->count; hit++) {
        const octray_mesh *mesh = &hit->model->mesh;
        int32_t triangle = hit->spot->triangle;
        if (columns->uv)
            interpolate(hit, &mesh->uvs, 2, columns->uv[hit->row]);
        if (columns->color)
            interpolate(hit, &mesh->colors, 4, columns->color[hit->row]);
        for (size_t corner = 0; columns->vertices && corner < 3; corner++)
            columns->vertices[hit->row][corner] = (int32_t)hit->vertices[corner];
        if (columns->face)
            columns->face[hit->row] = mesh->faces ? (int32_t)mesh->faces[triangle] : triangle;
        if (columns->group)
            columns->group[hit->row] = group_of(&mesh->groups, triangle);
    }
}

static void write_materials(const surface_run *run, const octray_surface_columns *columns) {
    if (!columns->material && !columns->uv1 && !columns->albedo)
        return;
    for (const surface_hit *hit = run->hits; hit < run->hits + run->count; hit++) {
        const octray_mesh *mesh = &hit->model->mesh;
        if (columns->material)
            columns->material[hit->row] = material_index_of(mesh, (size_t)hit->spot->triangle);
        if (columns->uv1)
            interpolate(hit, &mesh->uvs1, 2, columns->uv1[hit->row]);
        if (columns->albedo)
            albedo_at(&hit->model->materials, hit->spot, columns->albedo[hit->row]);
    }
}

static void prefetch_positions(const surface_run *run) {
    for (const surface_hit *hit = run->hits; hit < run->hits + run->count; hit++)
        for (size_t corner = 0; corner < 3; corner++) {
            const double *position = hit->model->mesh.positions[hit->vertices[corner]];
            __builtin_prefetch(position);
            __builtin_prefetch(position + 2);
        }
}

static void describe_run(const octray_view *view, const octray_spot *spots, size_t first,
                         size_t end, const octray_surface_columns *columns) {
    surface_run run;
    run.view = view;
    size_t rows[RUN_LENGTH], count = 0, miss_count = 0;
    /* Hits and misses come in any order, so they are parted without a branch. */
    for (size_t row = first; row < end; row++) {
        rows[count] = run.misses[miss_count] = row;
        count += spots[row].triangle >= 0;
        miss_count += spots[row].triangle < 0;
    }
    run.count = count;
    run.miss_count = miss_count;
    for (size_t i = 0; i < count; i++) {
        const octray_spot *spot = &spots[rows[i]];
        const octray_model *model = view_model(view, (size_t)spot->instance);
        const uint32_t *vertices = model->mesh.triangles[spot->triangle];
        __builtin_prefetch(vertices);
        run.hits[i] = (surface_hit){rows[i], spot, model, vertices};
    }
    write_misses(&run, columns);
    if (columns->point || columns->normal)
        prefetch_positions(&run);
    if (columns->barycentric)
        write_weights(&run, columns->barycentric);
    write_lookups(&run, columns);
    write_materials(&run, columns);
    if (columns->point)
        write_points(&run, columns->point);
    if (columns->normal)
        write_normals(&run, columns->normal);
    if (columns->smooth_normal)
        write_smooth_normals(&run, columns->smooth_normal);
}

void octray_surface_describe(const octray_view *view, const octray_spot *spots, size_t count,
                             const octray_surface_columns *columns) {
    for (size_t row = 0; columns->triangle && row < count; row++)
        columns->triangle[row] = spots[row].triangle;
    for (size_t row = 0; columns->instance && row < count; row++)
        columns->instance[row] = spots[row].instance;
    for (size_t first = 0; first < count; first += RUN_LENGTH)
        describe_run(view, spots, first, first + RUN_LENGTH < count ? first + RUN_LENGTH : count,
                     columns);
}
