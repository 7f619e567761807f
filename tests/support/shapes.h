/* Seeded random numbers and generated meshes. A mesh is the caller's, and running out of memory
 * aborts. */
#ifndef SUPPORT_SHAPES_H
#define SUPPORT_SHAPES_H

#include "math/vec3.h"
#include "octray/model.h"

/* Each advances `*seed`. */
double random_between(uint64_t *seed, double low, double high);
vec3 random_in_cube(uint64_t *seed, double half_side);
vec3 random_direction(uint64_t *seed);

/* Room for that many vertices and triangles, all zero. */
octray_mesh shape_blank(size_t vertex_count, size_t triangle_count);

/* From 0 to 1 in x and y, facing +z. */
octray_mesh shape_square(void);

/* From 0 to 1; vertex i is (i & 1, i >> 1 & 1, i >> 2). */
octray_mesh shape_cube(void);

/* The triangle through the three unit points. */
octray_mesh shape_slant(void);

/* A closed sphere of radius 1 about zero, its vertices moved in or out by up to `roughness`. */
octray_mesh shape_ball(size_t rings, double roughness, uint64_t seed);

/* Hills over `cells` by `cells` unit squares in x and z, facing +y, up to about `height` high. */
octray_mesh shape_terrain(size_t cells, double height);

/* Unconnected triangles up to about `size` across, within 1 of zero on each axis. */
octray_mesh shape_soup(size_t count, double size, uint64_t seed);

/* A small ball among long, thin, closed rods that run off the axes, so that an octree splits them.
 */
octray_mesh shape_ball_and_rods(void);

/* Scales about zero, then moves. */
octray_mesh shape_moved(octray_mesh mesh, double scale, vec3 offset);

/* Takes over both. */
octray_mesh shape_joined(octray_mesh first, octray_mesh second);

/* Takes over `mesh`. */
octray_model *model_of(octray_mesh mesh);

#endif
