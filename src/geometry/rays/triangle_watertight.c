#include "geometry/rays/triangle_watertight.h"

/* Each is relative to the coordinates in play, and well below OCTREE_EXACT_ERROR. A triangle
 * dropped as edge-on is thinner than its neighbours' edges are wide, so it leaves no gap. */
#define EDGE_ON 0x1p-49
#define EDGE_WIDTH 0x1p-46
#define DEPTH_SLACK 0x1p-45
#define NUDGE 0x1p-43

#define NEGLIGIBLE_WEIGHT 0x1p-24

/* The golden ratio keeps the nudge from running along any edge that people draw. */
#define NUDGE_SLOPE 0.6180339887498949

/* The size of the numbers that go into a corner's place in the sheared triangle. How far a stray
 * vertex lies along the line does not move it there, so that is not counted beyond the usual. */
static double vertex_reach(const sheared_ray *line, vec3 vertex, double usual_reach) {
    vec3 size = vec3_abs(vertex);
    double across = size.x + size.y + (fabs(line->slopes[0]) + fabs(line->slopes[1])) * size.z;
    return vec3_max_abs(line->origin) + min_double(vec3_max_abs(size), across + usual_reach);
}

static vec3 corner_reaches(const sheared_ray *line, const octray_mesh *mesh, size_t triangle,
                           double usual_reach) {
    double reaches[3];
    for (size_t k = 0; k < 3; k++)
        reaches[k] = vertex_reach(
            line, vertex_on_axes(mesh, mesh->triangles[triangle][k], line->axes), usual_reach);
    return vec3_load(reaches);
}

static double taxicab_length(vec3 v) {
    return fabs(v.x) + fabs(v.y);
}

static double sum_of(vec3 v) {
    return v.x + v.y + v.z;
}

/* With the sheared triangle's own turn, `side`, made positive, and whatever lies outside it cut
 * off. */
static vec3 weights_within(const sheared_triangle *sheared, double side) {
    return vec3_max(vec3_scale(edge_weights(sheared), side), (vec3){0, 0, 0});
}

/* Each corner's error counts by its weight, so a far one leaves the near end of its triangle exact.
 */
static bounded_hit bounded_hit_at(const sheared_ray *line, const sheared_triangle *sheared,
                                  vec3 weights, double side, vec3 reaches) {
    vec3 depths = {sheared->corners[0].z, sheared->corners[1].z, sheared->corners[2].z};
    triangle_hit at = hit_from_weights(line, sheared, weights);
    double sum = sum_of(weights), base = depths.x;
    /* `hit_from_weights` measures from the first corner. Float32 is never sure of a hit where that
     * weighs so little, so all kernels come this way. */
    if (weights.x < NEGLIGIBLE_WEIGHT * sum) {
        base = weights.y > weights.z ? depths.y : depths.z;
        vec3 rises = vec3_sub(depths, (vec3){base, base, base});
        at.offset = (base + vec3_dot(weights, rises) / sum) * line->rate;
    }
    double reach = vec3_dot(weights, vec3_max(reaches, vec3_abs(depths))) / sum;
    return (bounded_hit){at, (DEPTH_SLACK * reach + 0x1p-50 * fabs(base)) * fabs(line->rate),
                         side * line->rate < 0};
}

static vec3 moved_by(vec3 corner, double step) {
    return (vec3){corner.x + step, corner.y + step, 0};
}

bool intersect_inclusive(const sheared_ray *line, const octray_mesh *mesh, size_t triangle,
                         double usual_reach, bounded_hit *found) {
    sheared_triangle sheared = shear_triangle(line, mesh, triangle);
    vec3 a = sheared.corners[0], b = sheared.corners[1], c = sheared.corners[2];
    vec3 reaches = corner_reaches(line, mesh, triangle, usual_reach);
    vec3 widths = vec3_scale(reaches, EDGE_WIDTH);

    /* Widened edges alone would reach far beyond a sharp corner. */
    vec3 low =
        vec3_min(vec3_min(moved_by(a, -widths.x), moved_by(b, -widths.y)), moved_by(c, -widths.z));
    vec3 high =
        vec3_max(vec3_max(moved_by(a, widths.x), moved_by(b, widths.y)), moved_by(c, widths.z));
    if (!(max_double(low.x, low.y) <= 0 && min_double(high.x, high.y) >= 0))
        return false;

    vec3 weights = edge_weights(&sheared);
    vec3 lengths = {taxicab_length(vec3_sub(b, c)), taxicab_length(vec3_sub(c, a)),
                    taxicab_length(vec3_sub(a, b))};
    double area = sum_of(weights), side = area < 0 ? -1 : 1;
    if (!(fabs(area) > EDGE_ON * vec3_dot(reaches, lengths)))
        return false;
    /* Along an edge, its width passes from that of one end to that of the other. */
    vec3 margins = {widths.y * taxicab_length(c) + widths.z * taxicab_length(b),
                    widths.z * taxicab_length(a) + widths.x * taxicab_length(c),
                    widths.x * taxicab_length(b) + widths.y * taxicab_length(a)};
    margins = vec3_mul_add(margins, weights, side);
    if (margins.x < 0 || margins.y < 0 || margins.z < 0)
        return false;
    *found = bounded_hit_at(line, &sheared, weights_within(&sheared, side), side, reaches);
    return true;
}

/* Which side of the edge the ray is on, exactly. On the edge itself, the top-left rule decides:
 * the answer is the opposite for the same edge run backward, and 0 only if it has no length. */
static int side_of_edge(vec3 from, vec3 to) {
    double first = from.x * to.y, second = from.y * to.x;
    if (first == second) {
        first = fma(from.x, to.y, -first);
        second = fma(from.y, to.x, -second);
    }
    if (first == second) {
        first = from.y != to.y ? from.y : to.x;
        second = from.y != to.y ? to.y : from.x;
    }
    return (first > second) - (first < second);
}

static vec3 nudge(vec3 corner, double reach) {
    return vec3_mul_add(corner, (vec3){NUDGE, NUDGE * NUDGE_SLOPE, 0}, reach);
}

/* People aim at vertices and along faces, where rounding folds the sheared triangles at random. So
 * the sheared triangle first moves aside by more than that rounding, each vertex by an amount of
 * its own. */
bool intersect_top_left(const sheared_ray *line, const octray_mesh *mesh, size_t triangle,
                        double usual_reach, bounded_hit *found) {
    sheared_triangle sheared = shear_triangle(line, mesh, triangle);
    vec3 reaches = corner_reaches(line, mesh, triangle, usual_reach);
    sheared_triangle moved = {{nudge(sheared.corners[0], reaches.x),
                               nudge(sheared.corners[1], reaches.y),
                               nudge(sheared.corners[2], reaches.z)}};
    int side = side_of_edge(moved.corners[0], moved.corners[1]);
    if (side == 0 || side != side_of_edge(moved.corners[1], moved.corners[2]) ||
        side != side_of_edge(moved.corners[2], moved.corners[0]))
        return false;
    vec3 weights = weights_within(&sheared, side);
    if (!(sum_of(weights) > 0))
        weights = (vec3){1, 1, 1};
    *found = bounded_hit_at(line, &sheared, weights, side, reaches);
    return true;
}
