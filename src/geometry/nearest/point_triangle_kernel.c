/* The usual method (Ericson 2005) divides by a determinant that cancels to noise on a sliver. This
 * one splits the point along one edge and then along the height over that edge, as Gram and Schmidt
 * would, so each rounding only moves a corner or the point by its own last bit. */
#include "geometry/nearest/point_triangle.h"

#include "simd/doubles.h"

/* A corner, and what its weight adds to a spot's u and v. */
typedef struct corner {
    doubles3 at;
    doubles u, v;
} corner;

typedef struct closest_point {
    doubles square;        /* of the distance */
    doubles second, third; /* the weights of those corners */
} closest_point;

ALWAYS_INLINE closest_point either_point(doubles_mask first, closest_point a, closest_point b) {
    return (closest_point){doubles_either(first, a.square, b.square),
                           doubles_either(first, a.second, b.second),
                           doubles_either(first, a.third, b.third)};
}

/* NaN for an edge that a transform has rounded to nothing. */
ALWAYS_INLINE doubles share_along(doubles3 v, doubles3 edge) {
    return doubles3_dot(v, edge) / doubles3_dot(edge, edge);
}

/* Gives the squared distance. */
ALWAYS_INLINE doubles closest_on_edge(doubles3 start, doubles3 end, doubles3 point,
                                      doubles *along) {
    doubles3 edge = doubles3_sub(end, start), offset = doubles3_sub(point, start);
    *along =
        doubles_min(doubles_max(share_along(offset, edge), doubles_splat(0)), doubles_splat(1));
    doubles3 gap = doubles3_either(*along < 1, doubles3_mul_add(offset, edge, -*along),
                                   doubles3_sub(point, end));
    return doubles3_dot(gap, gap);
}

ALWAYS_INLINE closest_point closest_on_border(doubles3 a, doubles3 b, doubles3 c, doubles3 point) {
    closest_point ab = {0}, ac = {0}, bc;
    ab.square = closest_on_edge(a, b, point, &ab.second);
    ac.square = closest_on_edge(a, c, point, &ac.third);
    bc.square = closest_on_edge(b, c, point, &bc.third);
    bc.second = 1 - bc.third;
    closest_point best = either_point(ac.square < ab.square, ac, ab);
    return either_point(bc.square < best.square, bc, best);
}

ALWAYS_INLINE closest_point closest_on_triangle(doubles3 a, doubles3 b, doubles3 c,
                                                doubles3 point) {
    doubles3 base = doubles3_sub(b, a), side = doubles3_sub(c, a), offset = doubles3_sub(point, a);
    doubles side_along = share_along(side, base), along = share_along(offset, base);
    doubles3 height = doubles3_mul_add(side, base, -side_along);
    doubles3 rest = doubles3_mul_add(offset, base, -along);
    doubles v = share_along(rest, height), u = along - v * side_along;

    /* Dividing first keeps a normal that lies along an axis exact. */
    doubles3 normal = doubles3_cross(base, height);
    doubles largest = doubles_max(doubles_max(doubles_abs(normal.x), doubles_abs(normal.y)),
                                  doubles_abs(normal.z));
    normal = (doubles3){normal.x / largest, normal.y / largest, normal.z / largest};
    doubles rise = doubles3_dot(offset, normal);
    closest_point within = {rise * rise / doubles3_dot(normal, normal), u, v};
    return either_point((u > 0) & (v > 0) & (u + v < 1) & (largest > 0), within,
                        closest_on_border(a, b, c, point));
}

ALWAYS_INLINE corner either_corner(doubles_mask first, corner a, corner b) {
    return (corner){doubles3_either(first, a.at, b.at), doubles_either(first, a.u, b.u),
                    doubles_either(first, a.v, b.v)};
}

ALWAYS_INLINE void put_in_order(corner *first, corner *second) {
    corner a = *first, b = *second;
    doubles_mask by_y_and_z = (b.at.y < a.at.y) | ((b.at.y == a.at.y) & (b.at.z < a.at.z));
    doubles_mask swap = (b.at.x < a.at.x) | ((b.at.x == a.at.x) & by_y_and_z);
    *first = either_corner(swap, b, a);
    *second = either_corner(swap, a, b);
}

ALWAYS_INLINE doubles3 input_of(const point_triangle_batch *batch, size_t which, size_t row) {
    const double(*axes)[POINT_TRIANGLE_BATCH] = batch->inputs[which];
    return (doubles3){doubles_load(axes[0] + row), doubles_load(axes[1] + row),
                      doubles_load(axes[2] + row)};
}

void KERNEL(closest_points_on_triangles)(point_triangle_batch *batch, size_t count) {
    for (size_t row = count; row % DOUBLES_LANES != 0; row++)
        point_triangle_set(batch, row, (triangle3){0}, (vec3){0});
    doubles zero = doubles_splat(0), one = doubles_splat(1);
    for (size_t row = 0; row < count; row += DOUBLES_LANES) {
        /* With the corners in a fixed order, what is shared is computed the same way each time. */
        corner a = {input_of(batch, 0, row), zero, zero}, b = {input_of(batch, 1, row), one, zero};
        corner c = {input_of(batch, 2, row), zero, one};
        put_in_order(&a, &b);
        put_in_order(&b, &c);
        put_in_order(&a, &b);
        closest_point found = closest_on_triangle(a.at, b.at, c.at, input_of(batch, 3, row));
        doubles first = doubles_max(1 - found.second - found.third, zero);
        doubles_store(batch->distance + row, doubles_sqrt(found.square));
        doubles_store(batch->u + row, first * a.u + found.second * b.u + found.third * c.u);
        doubles_store(batch->v + row, first * a.v + found.second * b.v + found.third * c.v);
    }
}
