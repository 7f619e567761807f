/* The usual method (Ericson 2005) divides by a determinant that cancels to noise on a sliver. This
 * one splits the point along one edge and then along the height over that edge, as Gram and Schmidt
 * would, so each rounding only moves a corner or the point by its own last bit. */
#include "geometry/nearest/foot.h"

#include "geometry/direction.h"

typedef struct edge_foot {
    double distance, along;
} edge_foot;

/* NaN for an edge that a transform has rounded to nothing. */
static double share_along(vec3 v, vec3 edge) {
    return vec3_dot(v, edge) / vec3_dot(edge, edge);
}

static inline edge_foot foot_on_edge(vec3 start, vec3 end, vec3 point) {
    vec3 edge = vec3_sub(end, start), offset = vec3_sub(point, start);
    double along = clamp(share_along(offset, edge), 0, 1);
    vec3 gap = along < 1 ? vec3_step(offset, edge, -along) : vec3_sub(point, end);
    return (edge_foot){vec3_length(gap), along};
}

static triangle_foot foot_on_border(vec3 a, vec3 b, vec3 c, vec3 point) {
    edge_foot ab = foot_on_edge(a, b, point), ac = foot_on_edge(a, c, point);
    edge_foot bc = foot_on_edge(b, c, point);
    triangle_foot feet[3] = {
        {ab.distance, ab.along, 0},
        {ac.distance, 0, ac.along},
        {bc.distance, 1 - bc.along, bc.along},
    };
    size_t best = ac.distance < ab.distance;
    return feet[bc.distance < feet[best].distance ? 2 : best];
}

static triangle_foot foot_on_ordered(vec3 a, vec3 b, vec3 c, vec3 point) {
    vec3 base = vec3_sub(b, a), side = vec3_sub(c, a), offset = vec3_sub(point, a);
    double side_along = share_along(side, base), along = share_along(offset, base);
    vec3 height = vec3_step(side, base, -side_along), rest = vec3_step(offset, base, -along);
    double v = share_along(rest, height), u = along - v * side_along;
    if (!((u > 0) & (v > 0) & (u + v < 1)))
        return foot_on_border(a, b, c, point);
    return (triangle_foot){fabs(vec3_dot(rest, vec3_direction(vec3_cross(base, height)))), u, v};
}

static bool precedes(vec3 a, vec3 b) {
    return (a.x < b.x) | ((a.x == b.x) & ((a.y < b.y) | ((a.y == b.y) & (a.z < b.z))));
}

triangle_foot foot_on_triangle(const triangle3 *triangle, vec3 point) {
    /* With the corners in a fixed order, what is shared is computed the same way each time. */
    size_t ba = precedes(triangle->b, triangle->a), ca = precedes(triangle->c, triangle->a);
    size_t cb = precedes(triangle->c, triangle->b);
    size_t places[3] = {ba + ca, !ba + cb, !ca + !cb};
    vec3 ordered[3];
    ordered[places[0]] = triangle->a;
    ordered[places[1]] = triangle->b;
    ordered[places[2]] = triangle->c;

    triangle_foot foot = foot_on_ordered(ordered[0], ordered[1], ordered[2], point);
    double weights[3] = {greater(1 - foot.u - foot.v, 0), foot.u, foot.v};
    return (triangle_foot){foot.distance, weights[places[1]], weights[places[2]]};
}
