/* The usual method (Ericson 2005) divides by a determinant that cancels to noise on a sliver. This
 * one splits the point along one edge and then along the height over that edge, as Gram and Schmidt
 * would, so each rounding only moves a corner or the point by its own last bit. It has no branches,
 * so the compiler turns the loop into vector code. */
#include "geometry/nearest/foot.h"

/* A corner, and what its weight adds to a spot's u and v. */
typedef struct corner {
    vec3 at;
    double u, v;
} corner;

typedef struct foot {
    double square; /* of the distance */
    double second, third; /* the weights of those corners */
} foot;

ALWAYS_INLINE vec3 either(bool first, vec3 a, vec3 b) {
    return (vec3){first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z};
}

ALWAYS_INLINE foot either_foot(bool first, foot a, foot b) {
    return (foot){first ? a.square : b.square, first ? a.second : b.second,
                  first ? a.third : b.third};
}

/* NaN for an edge that a transform has rounded to nothing. */
ALWAYS_INLINE double share_along(vec3 v, vec3 edge) {
    return vec3_dot(v, edge) / vec3_dot(edge, edge);
}

/* Gives the squared distance. */
ALWAYS_INLINE double foot_on_edge(vec3 start, vec3 end, vec3 point, double *along) {
    vec3 edge = vec3_sub(end, start), offset = vec3_sub(point, start);
    *along = clamp(share_along(offset, edge), 0, 1);
    vec3 gap = either(*along < 1, vec3_step(offset, edge, -*along), vec3_sub(point, end));
    return vec3_dot(gap, gap);
}

ALWAYS_INLINE foot foot_on_border(vec3 a, vec3 b, vec3 c, vec3 point) {
    foot ab = {0}, ac = {0}, bc;
    ab.square = foot_on_edge(a, b, point, &ab.second);
    ac.square = foot_on_edge(a, c, point, &ac.third);
    bc.square = foot_on_edge(b, c, point, &bc.third);
    bc.second = 1 - bc.third;
    foot best = either_foot(ac.square < ab.square, ac, ab);
    return either_foot(bc.square < best.square, bc, best);
}

ALWAYS_INLINE foot foot_on_triangle(vec3 a, vec3 b, vec3 c, vec3 point) {
    vec3 base = vec3_sub(b, a), side = vec3_sub(c, a), offset = vec3_sub(point, a);
    double side_along = share_along(side, base), along = share_along(offset, base);
    vec3 height = vec3_step(side, base, -side_along), rest = vec3_step(offset, base, -along);
    double v = share_along(rest, height), u = along - v * side_along;

    /* Dividing first keeps a normal that lies along an axis exact. */
    vec3 normal = vec3_cross(base, height);
    double largest = vec3_magnitude(normal);
    normal = (vec3){normal.x / largest, normal.y / largest, normal.z / largest};
    double rise = vec3_dot(offset, normal);
    foot within = {rise * rise / vec3_dot(normal, normal), u, v};
    return either_foot((u > 0) & (v > 0) & (u + v < 1) & (largest > 0), within,
                       foot_on_border(a, b, c, point));
}

ALWAYS_INLINE void put_in_order(corner *first, corner *second) {
    corner a = *first, b = *second;
    bool swap = (b.at.x < a.at.x) |
                ((b.at.x == a.at.x) & ((b.at.y < a.at.y) | ((b.at.y == a.at.y) & (b.at.z < a.at.z))));
    *first = (corner){either(swap, b.at, a.at), swap ? b.u : a.u, swap ? b.v : a.v};
    *second = (corner){either(swap, a.at, b.at), swap ? a.u : b.u, swap ? a.v : b.v};
}

ALWAYS_INLINE vec3 input_of(const foot_batch *batch, size_t which, size_t row) {
    return (vec3){batch->inputs[which][0][row], batch->inputs[which][1][row],
                  batch->inputs[which][2][row]};
}

void KERNEL(find_feet)(foot_batch *batch, size_t count) {
    for (size_t row = 0; row < count; row++) {
        /* With the corners in a fixed order, what is shared is computed the same way each time. */
        corner a = {input_of(batch, 0, row), 0, 0}, b = {input_of(batch, 1, row), 1, 0};
        corner c = {input_of(batch, 2, row), 0, 1};
        put_in_order(&a, &b);
        put_in_order(&b, &c);
        put_in_order(&a, &b);
        foot found = foot_on_triangle(a.at, b.at, c.at, input_of(batch, 3, row));
        double first = greater(1 - found.second - found.third, 0);
        batch->distance[row] = sqrt(found.square);
        batch->u[row] = first * a.u + found.second * b.u + found.third * c.u;
        batch->v[row] = first * a.v + found.second * b.v + found.third * c.v;
    }
}
