#include "geometry/scene/mesh_stats.h"

#include "math/box.h"
#include "math/triangle.h"

enum {
    BATCH = 32,
    LEAD = 32, /* triangles; in many files their vertices lie anywhere */
};

/* A column for each triangle, which lets the compiler work on several at once. */
typedef struct columns {
    double x[BATCH], y[BATCH], z[BATCH];
} columns;

ALWAYS_INLINE vec3 column_at(const columns *from, size_t i) {
    return (vec3){from->x[i], from->y[i], from->z[i]};
}

ALWAYS_INLINE void column_set(columns *into, size_t i, vec3 v) {
    into->x[i] = v.x;
    into->y[i] = v.y;
    into->z[i] = v.z;
}

static void add_degenerate(triangle_stats *part, const columns corners[3], size_t i) {
    part->degenerate_count++;
    for (size_t k = 0; k < 3; k++)
        if (!isnan(corners[k].x[i]))
            part->degenerate_bounds = box_with(part->degenerate_bounds, column_at(&corners[k], i));
}

ALWAYS_INLINE vec3 vec3_if(bool condition, vec3 then, vec3 otherwise) {
    return (vec3){condition ? then.x : otherwise.x, condition ? then.y : otherwise.y,
                  condition ? then.z : otherwise.z};
}

triangle_stats KERNEL(measure_triangles)(const octray_mesh *mesh, size_t first, size_t end,
                                         vec3 apex, double *restrict areas) {
    triangle_stats part = {box_empty(), box_empty(), .first_fault = SIZE_MAX};
    double volumes[BATCH] = {0};
    columns corners[3], low, high;
    for (size_t i = 0; i < BATCH; i++) {
        column_set(&low, i, vec3_load(part.bounds.min));
        column_set(&high, i, vec3_load(part.bounds.max));
    }
    for (; first < end; first += BATCH) {
        size_t count = end - first < BATCH ? end - first : BATCH;
        for (size_t i = 0; i < count; i++) {
            const uint32_t *vertices = mesh->triangles[first + i];
            if (highest_corner(vertices) >= mesh->vertex_count)
                return (triangle_stats){.first_fault = first + i};
            const uint32_t *later = first + i + LEAD < end ? vertices + 3 * LEAD : vertices;
            for (size_t k = 0; k < 3; k++) {
                __builtin_prefetch(mesh->positions + later[k]);
                column_set(&corners[k], i, vec3_load(mesh->positions[vertices[k]]));
            }
        }
        size_t degenerate_count = 0;
        for (size_t i = 0; i < count; i++) {
            triangle3 t = {column_at(&corners[0], i), column_at(&corners[1], i),
                           column_at(&corners[2], i)};
            double area = areas[first + i] = triangle_area(t);
            vec3 min = column_at(&low, i), max = column_at(&high, i);
            column_set(&low, i,
                       vec3_if(area > 0, vec3_min(vec3_min(t.a, t.b), vec3_min(t.c, min)), min));
            column_set(&high, i,
                       vec3_if(area > 0, vec3_max(vec3_max(t.a, t.b), vec3_max(t.c, max)), max));
            degenerate_count += area == 0;
            volumes[i] += vec3_dot(vec3_sub(t.a, apex), triangle_cross(t));
        }
        for (size_t i = 0; degenerate_count > 0 && i < count; i++)
            if (areas[first + i] == 0)
                add_degenerate(&part, corners, i);
    }
    for (size_t i = 0; i < BATCH; i++) {
        part.bounds = box_union(part.bounds, box_between(column_at(&low, i), column_at(&high, i)));
        part.cone_volume += volumes[i] / 6;
    }
    return part;
}
