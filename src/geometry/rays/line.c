#include "geometry/rays/line.h"

/* Each is relative to the coordinates in play, and well below OCTREE_BLUR. A triangle dropped as
 * edge-on is thinner than its neighbours' edges are wide, so it leaves no gap. */
#define EDGE_ON 0x1p-48
#define EDGE_WIDTH 0x1p-46
#define DEPTH_SLACK 0x1p-45
#define NUDGE 0x1p-43

/* The golden ratio keeps the nudge from running along any edge that people draw. */
#define NUDGE_SLOPE 0.6180339887498949

static double vertex_reach(const ray_line *line, const octray_mesh *mesh, uint32_t vertex) {
    return vec3_magnitude(line->origin) + vec3_magnitude(vec3_load(mesh->positions[vertex]));
}

static vec3 corner_reaches(const ray_line *line, const octray_mesh *mesh, size_t triangle) {
    const uint32_t *corners = mesh->triangles[triangle];
    return (vec3){vertex_reach(line, mesh, corners[0]), vertex_reach(line, mesh, corners[1]),
                  vertex_reach(line, mesh, corners[2])};
}

static double edge_length(vec3 from, vec3 to) {
    return fabs(to.x - from.x) + fabs(to.y - from.y);
}

static double sum_of(vec3 v) {
    return v.x + v.y + v.z;
}

/* With the outline's own turn, `side`, made positive, and whatever lies outside it cut off. */
static vec3 weights_within(const outline *seen, double side) {
    return vec3_max(vec3_scale(outline_weights(seen), side), (vec3){0, 0, 0});
}

static contact contact_at(const ray_line *line, const outline *seen, vec3 weights, double side,
                          double reach) {
    return (contact){line_meet(line, seen, weights),
                     line->slack + DEPTH_SLACK * reach * fabs(line->rate), side * line->rate < 0};
}

bool line_touches(const ray_line *line, const octray_mesh *mesh, size_t triangle, contact *found) {
    outline seen = line_outline(line, mesh, triangle);
    vec3 a = seen.corners[0], b = seen.corners[1], c = seen.corners[2];
    double reach = vec3_magnitude(corner_reaches(line, mesh, triangle));
    double width = EDGE_WIDTH * reach;

    /* Widened edges alone would reach far beyond a sharp corner. */
    vec3 low = vec3_min(vec3_min(a, b), c), high = vec3_max(vec3_max(a, b), c);
    if (!(greater(low.x, low.y) <= width && lesser(high.x, high.y) >= -width))
        return false;

    vec3 weights = outline_weights(&seen);
    vec3 lengths = {edge_length(b, c), edge_length(c, a), edge_length(a, b)};
    double area = sum_of(weights), side = area < 0 ? -1 : 1;
    if (!(fabs(area) > EDGE_ON * reach * vec3_magnitude(lengths)))
        return false;
    vec3 margins = vec3_step(vec3_scale(weights, side), lengths, width);
    if (margins.x < 0 || margins.y < 0 || margins.z < 0)
        return false;
    *found = contact_at(line, &seen, weights_within(&seen, side), side, reach);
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
    return vec3_step(corner, (vec3){NUDGE, NUDGE * NUDGE_SLOPE, 0}, reach);
}

/* People aim at vertices and along faces, where rounding folds the outlines at random. So the
 * outline first moves aside by more than that rounding, each vertex by an amount of its own. */
bool line_crosses(const ray_line *line, const octray_mesh *mesh, size_t triangle, contact *found) {
    outline seen = line_outline(line, mesh, triangle);
    vec3 reaches = corner_reaches(line, mesh, triangle);
    outline moved = {{nudge(seen.corners[0], reaches.x), nudge(seen.corners[1], reaches.y),
                      nudge(seen.corners[2], reaches.z)}};
    int side = side_of_edge(moved.corners[0], moved.corners[1]);
    if (side == 0 || side != side_of_edge(moved.corners[1], moved.corners[2]) ||
        side != side_of_edge(moved.corners[2], moved.corners[0]))
        return false;
    vec3 weights = weights_within(&seen, side);
    if (!(sum_of(weights) > 0))
        weights = (vec3){1, 1, 1};
    *found = contact_at(line, &seen, weights, side, vec3_magnitude(reaches));
    return true;
}
