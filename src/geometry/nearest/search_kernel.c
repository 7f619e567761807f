/* Walks a tree depth first, nearest child first, eight boxes or eight triangles at a time. */
#include <float.h>

#include "geometry/nearest/search.h"
#include "geometry/wide/wide.h"

typedef struct wide3 {
    wide x, y, z;
} wide3;

typedef struct walker {
    wide3 point;
    wide xx, xy, xz, yy, yz, zz; /* the metric */
    float radius;
} walker;

ALWAYS_INLINE wide3 wide3_sub(wide3 a, wide3 b) {
    return (wide3){wide_sub(a.x, b.x), wide_sub(a.y, b.y), wide_sub(a.z, b.z)};
}

ALWAYS_INLINE wide wide3_dot(wide3 a, wide3 b) {
    return wide_mul_add(a.x, b.x, wide_mul_add(a.y, b.y, wide_mul(a.z, b.z)));
}

/* a * factor - b */
ALWAYS_INLINE wide3 wide3_mul_sub(wide3 a, wide factor, wide3 b) {
    return (wide3){wide_mul_sub(a.x, factor, b.x), wide_mul_sub(a.y, factor, b.y),
                   wide_mul_sub(a.z, factor, b.z)};
}

ALWAYS_INLINE wide wide_clamp(wide value, wide low, wide high) {
    return wide_min(wide_max(value, low), high);
}

/* Never zero, so that it can divide. */
ALWAYS_INLINE wide square_of(wide3 v) {
    return wide_mul_add(v.x, v.x,
                        wide_mul_add(v.y, v.y, wide_mul_add(v.z, v.z, wide_splat(FLT_MIN))));
}

ALWAYS_INLINE wide3 apply_metric(const walker *w, wide3 v) {
    return (wide3){wide3_dot((wide3){w->xx, w->xy, w->xz}, v),
                   wide_mul_add(w->yy, v.y, wide_mul(w->yz, v.z)), wide_mul(w->zz, v.z)};
}

/* The squared distance to each child's box; under a shear, to a box around it. */
ALWAYS_INLINE wide box_squares(const walker *w, const octree_node *node, bool round) {
    const float(*planes)[2][OCTREE_WIDTH] = node->planes;
    wide3 low = {wide_load(planes[0][0]), wide_load(planes[1][0]), wide_load(planes[2][0])};
    wide3 high = {wide_load(planes[0][1]), wide_load(planes[1][1]), wide_load(planes[2][1])};
    wide3 gap;
    if (round) {
        gap = wide3_sub(w->point, (wide3){wide_clamp(w->point.x, low.x, high.x),
                                          wide_clamp(w->point.y, low.y, high.y),
                                          wide_clamp(w->point.z, low.z, high.z)});
        return wide3_dot(gap, gap);
    }
    wide half = wide_splat(0.5F), zero = wide_splat(0);
    wide3 size = wide3_sub(high, low);
    wide3 centre = apply_metric(w, wide3_mul_sub(size, half, wide3_sub(w->point, low)));
    size = (wide3){wide3_dot((wide3){w->xx, wide_abs(w->xy), wide_abs(w->xz)}, size),
                   wide_mul_add(w->yy, size.y, wide_mul(wide_abs(w->yz), size.z)),
                   wide_mul(w->zz, size.z)};
    gap = wide3_mul_sub(size, half,
                        (wide3){wide_abs(centre.x), wide_abs(centre.y), wide_abs(centre.z)});
    gap = (wide3){wide_min(gap.x, zero), wide_min(gap.y, zero), wide_min(gap.z, zero)};
    return wide3_dot(gap, gap);
}

ALWAYS_INLINE wide edge_square(wide3 edge, wide edge_squared, wide3 offset) {
    wide along = wide_div(wide3_dot(offset, edge), edge_squared);
    wide3 gap = wide3_mul_sub(edge, wide_clamp(along, wide_splat(0), wide_splat(1)), offset);
    return wide3_dot(gap, gap);
}

ALWAYS_INLINE wide3 load_corner(const char *data, octree_ref leaf, size_t corner) {
    return (wide3){wide_load(octree_leaf_row(data, leaf, 0, corner)),
                   wide_load(octree_leaf_row(data, leaf, 1, corner)),
                   wide_load(octree_leaf_row(data, leaf, 2, corner))};
}

/* No triangle is nearer than this. The method is that of foot.c, without its branches: the foot on
 * the plane is clamped into the triangle, which also takes care of the base edge. */
ALWAYS_INLINE wide triangle_bounds(const walker *w, const char *data, octree_ref leaf, bool round) {
    wide3 a = load_corner(data, leaf, 0), offset = wide3_sub(w->point, a);
    wide3 base = wide3_sub(load_corner(data, leaf, 1), a);
    wide3 side = wide3_sub(load_corner(data, leaf, 2), a);
    if (!round) {
        offset = apply_metric(w, offset);
        base = apply_metric(w, base);
        side = apply_metric(w, side);
    }
    wide one = wide_splat(1), base_squared = square_of(base), side_squared = square_of(side);
    wide per_base = wide_div(one, base_squared);
    wide side_along = wide_mul(wide3_dot(side, base), per_base);
    wide along = wide_mul(wide3_dot(offset, base), per_base);
    wide3 height = wide3_mul_sub(base, side_along, side), rest = wide3_mul_sub(base, along, offset);
    wide v = wide_clamp(wide_div(wide3_dot(rest, height), square_of(height)), wide_splat(0), one);
    wide u = wide_sub(along, wide_mul(v, side_along));
    wide excess = wide_sub(wide_clamp(u, wide_splat(0), wide_sub(one, v)), u);
    wide3 gap = wide3_mul_sub(base, excess, wide3_mul_sub(height, v, rest));

    wide3 far_side = wide3_sub(side, base);
    wide square = wide_min3(wide3_dot(gap, gap), edge_square(side, side_squared, offset),
                            edge_square(far_side, square_of(far_side), wide3_sub(offset, base)));
    wide size = wide_sqrt(wide_add(base_squared, side_squared));
    return wide_mul_add(size, wide_splat((float)-SEARCH_ROUNDING), wide_sqrt(square));
}

ALWAYS_INLINE float radius_of(const nearest_search *search, const search_probe *probe) {
    return (float)clamp(search->reach * probe->gain + probe->slack, 0, FLT_MAX);
}

ALWAYS_INLINE size_t least_lane(const float *values, unsigned lanes) {
    size_t least = (size_t)__builtin_ctz(lanes);
    while (lanes &= lanes - 1) {
        size_t lane = (size_t)__builtin_ctz(lanes);
        least = values[lane] < values[least] ? lane : least;
    }
    return least;
}

ALWAYS_INLINE void walk(nearest_search *search, const tree_space *space, const search_probe *probe,
                        bool round) {
    const char *data = space->tree->data;
    const double(*m)[3] = space->metric;
    walker w = {
        {wide_splat(probe->point[0]), wide_splat(probe->point[1]), wide_splat(probe->point[2])},
        wide_splat((float)m[0][0]),
        wide_splat((float)m[0][1]),
        wide_splat((float)m[0][2]),
        wide_splat((float)m[1][1]),
        wide_splat((float)m[1][2]),
        wide_splat((float)m[2][2]),
        radius_of(search, probe)};
    octree_ref refs[OCTREE_STACK_SIZE];
    float squares[OCTREE_STACK_SIZE], values[WIDE_LANES];
    refs[0] = 0;
    squares[0] = 0;
    for (size_t top = 1; top > 0;) {
        octree_ref ref = refs[--top];
        if (squares[top] > w.radius * w.radius)
            continue;
        unsigned kind = octree_kind(ref);
        if (kind == OCTREE_NODE) {
            const octree_node *node = octree_child(data, ref);
            wide found = box_squares(&w, node, round);
            wide_store(values, found);
            unsigned lanes =
                wide_less_equal(found, wide_splat(w.radius * w.radius)) &
                wide_less_equal(wide_load(node->planes[0][0]), wide_load(node->planes[0][1]));
            for (size_t first = top; lanes; lanes &= lanes - 1) {
                size_t lane = (size_t)__builtin_ctz(lanes), place = top++;
                __builtin_prefetch(octree_child(data, node->children[lane]));
                for (; place > first && squares[place - 1] < values[lane]; place--) {
                    squares[place] = squares[place - 1];
                    refs[place] = refs[place - 1];
                }
                squares[place] = values[lane];
                refs[place] = node->children[lane];
            }
        } else if (kind == OCTREE_INSTANCE) {
            search_instance(search, octree_instance(ref));
            w.radius = radius_of(search, probe);
        } else {
            wide bounds = triangle_bounds(&w, data, ref, round);
            wide_store(values, bounds);
            unsigned lanes = wide_first(kind);
            while (lanes &= ~wide_less(wide_splat(w.radius), bounds)) {
                size_t lane = least_lane(values, lanes);
                lanes &= ~(1U << lane);
                search_consider(search, space, octree_leaf_triangles(data, ref)[lane]);
                w.radius = radius_of(search, probe);
            }
        }
    }
}

void KERNEL(search_walk)(nearest_search *search, const tree_space *space,
                         const search_probe *probe) {
    if (space->round)
        walk(search, space, probe, true);
    else
        walk(search, space, probe, false);
}
