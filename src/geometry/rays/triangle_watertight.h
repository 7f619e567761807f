/* The exact ray-triangle intersection test, in double precision. Every query's close cases end
 * here.
 *
 * Space is sheared so that the ray runs along an axis, and a triangle is tested in two dimensions
 * by its edge functions (Woop, Benthin and Wald, "Watertight ray/triangle intersection", 2013). A
 * vertex lands in the same place whichever triangle it belongs to, so no gap can open between two.
 */
#ifndef GEOMETRY_RAYS_TRIANGLE_WATERTIGHT_H
#define GEOMETRY_RAYS_TRIANGLE_WATERTIGHT_H

#include "math/vec3.h"
#include "octray/mesh.h"

/* Here z is the axis that the ray follows most, and x and y are the two after it. */
typedef struct sheared_ray {
    vec3 origin;      /* near the tree, however far the ray began */
    double slopes[2]; /* of x and y against z */
    double start;     /* the world distance at `origin` */
    double rate;      /* world distance per unit of z; its sign is the way that the ray goes */
    double slack;     /* the rounding error of world distances along this ray */
    uint8_t axes[3];  /* which of the mesh's axes are x, y and z */
} sheared_ray;

/* A triangle's corners, with the ray through x = y = 0. */
typedef struct sheared_triangle {
    vec3 corners[3];
} sheared_triangle;

typedef struct triangle_hit {
    double u, v;
    double offset; /* in world units from the line's origin; add its `start` for the distance */
} triangle_hit;

/* `point` is on the line's axes. */
static inline vec3 shear_point(const sheared_ray *line, vec3 point) {
    point = vec3_sub(point, line->origin);
    return (vec3){point.x - line->slopes[0] * point.z, point.y - line->slopes[1] * point.z,
                  point.z};
}

static inline vec3 vertex_on_axes(const octray_mesh *mesh, uint32_t vertex, const uint8_t axes[3]) {
    const double *position = mesh->positions[vertex];
    return (vec3){position[axes[0]], position[axes[1]], position[axes[2]]};
}

static inline sheared_triangle shear_triangle(const sheared_ray *line, const octray_mesh *mesh,
                                              size_t triangle) {
    const uint32_t *corners = mesh->triangles[triangle];
    return (sheared_triangle){{shear_point(line, vertex_on_axes(mesh, corners[0], line->axes)),
                               shear_point(line, vertex_on_axes(mesh, corners[1], line->axes)),
                               shear_point(line, vertex_on_axes(mesh, corners[2], line->axes))}};
}

/* For each corner, twice the signed area between the ray and the opposite edge. */
static inline vec3 edge_weights(const sheared_triangle *sheared) {
    vec3 a = sheared->corners[0], b = sheared->corners[1], c = sheared->corners[2];
    return (vec3){b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x};
}

/* The place with these weights, which share one sign and are not all zero. */
static inline triangle_hit hit_from_weights(const sheared_ray *line,
                                            const sheared_triangle *sheared, vec3 weights) {
    double sum = weights.x + weights.y + weights.z, z = sheared->corners[0].z;
    double u = fabs(weights.y / sum), v = fabs(weights.z / sum);
    z += u * (sheared->corners[1].z - z) + v * (sheared->corners[2].z - z);
    return (triangle_hit){u, min_double(v, 1 - u), z * line->rate};
}

typedef struct bounded_hit {
    triangle_hit at;
    double slack; /* offsets that differ by less are equal as far as rounding can tell */
    bool front;
} bounded_hit;

/* Whether the whole line passes through the triangle, its edges included and widened by rounding
 * error. A triangle that is seen edge-on is never touched. Most of the mesh's coordinates are below
 * `usual_reach`. */
bool intersect_inclusive(const sheared_ray *line, const octray_mesh *mesh, size_t triangle,
                         double usual_reach, bounded_hit *found);

/* As `intersect_inclusive`, but of the triangles around an edge or a vertex, only as many are
 * crossed as by a line just beside it. */
bool intersect_top_left(const sheared_ray *line, const octray_mesh *mesh, size_t triangle,
                        double usual_reach, bounded_hit *found);

#endif
