/* A packet against a leaf's triangles: the test of triangle_filter.h, with a ray in each lane. */
#ifndef GEOMETRY_RAYS_PACKET_LEAF_H
#define GEOMETRY_RAYS_PACKET_LEAF_H

#include "geometry/rays/packet_state.h"

/* What is the same for all rays, a triangle in each lane. */
typedef struct leaf_rows {
    _Alignas(32) float across[2][3][WIDE_LANES]; /* [side][corner] */
    float depths[3][WIDE_LANES];
    float rises[2][WIDE_LANES];     /* in depth, to the second corner and the third */
    float ranges[WIDE_LANES];       /* of depth, as in `hit_interval` */
    float depth_errors[WIDE_LANES]; /* the part of a corner's error that is due to its depth */
    /* The edge functions' error for any ray that passes through the triangle. */
    float error_bounds[WIDE_LANES];
    float prim_ids[WIDE_LANES];
} leaf_rows;

ALWAYS_INLINE wide extent_of(const wide corners[3]) {
    return wide_sub(wide_max3(corners[0], corners[1], corners[2]),
                    wide_min3(corners[0], corners[1], corners[2]));
}

/* `corners` has depths in place of z. */
ALWAYS_INLINE void leaf_rows_init(leaf_rows *rows, const wide_triangles *corners, wide height,
                                  float base_error) {
    const wide *depths = corners->at[2];
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        wide_store(rows->across[0][k], corners->at[0][k]);
        wide_store(rows->across[1][k], corners->at[1][k]);
        wide_store(rows->depths[k], depths[k]);
    }
    wide to_second = wide_sub(depths[1], depths[0]), to_third = wide_sub(depths[2], depths[0]);
    wide range = wide_add(wide_abs(to_second), wide_abs(to_third));
    wide_store(rows->rises[0], to_second);
    wide_store(rows->rises[1], to_third);
    wide_store(rows->ranges, wide_mul(range, wide_splat(4)));
    wide_store(rows->depth_errors, wide_mul(height, wide_splat(LOCAL_RAY_ERROR)));

    /* No slope is above 1, so shearing widens a triangle by its range of depth at most. */
    wide size = wide_add(wide_max(extent_of(corners->at[0]), extent_of(corners->at[1])), range);
    wide error =
        wide_mul_add(wide_add(size, height), wide_splat(LOCAL_RAY_ERROR), wide_splat(base_error));
    wide_store(rows->error_bounds,
               wide_mul(wide_mul(error, wide_splat(6)), wide_mul_add(error, wide_splat(4), size)));
}

ALWAYS_INLINE uint32_t triangle_of(float prim_id) {
    uint32_t bits;
    memcpy(&bits, &prim_id, sizeof bits);
    return octree_triangle_of(bits);
}

static __attribute__((noinline)) void add_rival(packet_state *self, size_t bundle, unsigned lanes,
                                                floats near, float prim_id) {
    if (self->rival_count == MOST_RIVALS) {
        self->doubts |= (lane_set)lanes << bundle * BUNDLE_RAYS;
        set_bundle(self->fars, bundle,
                   floats_either(floats_mask_of(lanes), floats_splat(-INFINITY),
                                 bundle_of(self->fars, bundle)));
        return;
    }
    self->rival_depths[self->rival_count] = near;
    self->rivals[self->rival_count++] =
        (rival){triangle_of(prim_id), (uint16_t)bundle, (uint16_t)lanes};
}

/* Those of a bundle's sure hits on a cut-out that pass through it. */
ALWAYS_INLINE unsigned lanes_in_holes(const packet_state *self, size_t bundle, unsigned lanes,
                                      float prim_id) {
    unsigned holes = 0;
    for (; lanes; lanes &= lanes - 1) {
        size_t lane = lowest_lane(lanes);
        sheared_ray line = packet_line(&self->rays, bundle * BUNDLE_RAYS + lane);
        memcpy(line.axes, self->rays.heading.axes, sizeof line.axes);
        holes |= (unsigned)filter_drops_sure_hit(&line, self->in, triangle_of(prim_id)) << lane;
    }
    return holes;
}

/* Tests one triangle against those rays of a bundle that reach its leaf. */
ALWAYS_INLINE void test_triangle(packet_state *self, size_t bundle, floats_mask reaching,
                                 const leaf_rows *rows, size_t triangle, bool any,
                                 bool are_cutouts) {
    const packet *rays = &self->rays;
    floats at[2][3];
#pragma GCC unroll 6
    for (size_t i = 0; i < 6; i++)
        at[i / 3][i % 3] = floats_mul_add(floats_splat(rows->depths[i % 3][triangle]),
                                          bundle_of(rays->steps[i / 3], bundle),
                                          bundle_of(rays->places[i / 3], bundle)) -
                           rows->across[i / 3][i % 3][triangle];
    const floats *x = at[0], *y = at[1];
    floats a = floats_mul_sub(x[1], y[2], y[1] * x[2]), b = floats_mul_sub(x[2], y[0], y[2] * x[0]);
    floats c = floats_mul_sub(x[0], y[1], y[0] * x[1]);
    floats least = floats_min(floats_min(a, b), c), most = floats_max(floats_max(a, b), c);
    floats outside = self->cull_sign == 0  ? floats_min(-least, most)
                     : self->cull_sign > 0 ? -least
                                           : most;
    floats_mask possible =
        reaching & floats_less_equal(outside, floats_splat(rows->error_bounds[triangle]));
    if (!floats_bits(possible))
        return;

    floats size = floats_max(floats_max(floats_max_abs(x[0], y[0]), floats_max_abs(x[1], y[1])),
                             floats_max_abs(x[2], y[2]));
    floats error =
        floats_mul_add(size, floats_splat(LOCAL_RAY_ERROR),
                       bundle_of(rays->base_errors, bundle) + rows->depth_errors[triangle]);
    floats bound = error * 5 * (size + error), sum = a + b + c, area = floats_abs(sum);
    floats share = 1 / floats_either(floats_less(area, bound), bound, sum);
    floats depth = floats_mul_add(b * share, floats_splat(rows->rises[0][triangle]),
                                  floats_mul_add(c * share, floats_splat(rows->rises[1][triangle]),
                                                 floats_splat(rows->depths[0][triangle])));
    floats range = floats_splat(rows->ranges[triangle]);
    floats depth_error = floats_mul_add(bound * floats_abs(share), range, error + error);
    floats near = depth - depth_error, far = depth + depth_error;

    floats start = bundle_of(rays->min_depths, bundle), nears = bundle_of(self->nears, bundle);
    floats fars = bundle_of(self->fars, bundle), ids = bundle_of(self->prim_ids, bundle);
    possible &= floats_less_equal(outside, bound) & floats_less_equal(start, far) &
                floats_less_equal(near, fars);
    floats_mask sure = possible & floats_less(outside, -bound) & floats_less(start, near) &
                       floats_less(far, nears);
    if (self->clearance > 0) {
        floats room =
            self->job->batch->has_target ? floats_min(near - start, nears - far) : near - start;
        floats normal = floats_mul_add(size + error, range + 8 * error, area);
        sure &= floats_less(2 * self->clearance * normal, room * (area - 3 * bound));
    }
    if (are_cutouts) {
        floats_mask holes = floats_mask_of(
            lanes_in_holes(self, bundle, floats_bits(sure), rows->prim_ids[triangle]));
        possible &= ~holes;
        sure &= ~holes;
    }
    floats id = floats_splat(rows->prim_ids[triangle]);
    if (!any)
        set_bundle(self->nears, bundle, floats_either(sure, near, nears));
    set_bundle(self->fars, bundle, floats_either(sure, any ? floats_splat(-INFINITY) : far, fars));
    set_bundle(self->prim_ids, bundle, floats_either(sure, id, ids));
    floats_mask unsure = possible & ~sure;
    if (__builtin_expect(floats_bits(unsure) != 0, 0)) {
        /* A split triangle is no rival to itself. */
        unsigned lanes = floats_bits(unsure & (floats_less(id, ids) | floats_less(ids, id)));
        if (lanes)
            add_rival(self, bundle, lanes, near, rows->prim_ids[triangle]);
    }
}

/* `pairs` has a byte for each bundle, with a bit for each triangle. Counts them. */
ALWAYS_INLINE size_t test_pairs(packet_state *self, uint64_t pairs,
                                const floats_mask reaching[PACKET_BUNDLES], const leaf_rows *rows,
                                bool any, bool are_cutouts) {
    size_t tests = count_lanes(pairs);
    for (; pairs; pairs &= pairs - 1) {
        size_t bundle = lowest_lane(pairs) / OCTREE_WIDTH;
        test_triangle(self, bundle, reaching[bundle], rows, lowest_lane(pairs) % OCTREE_WIDTH, any,
                      are_cutouts);
    }
    return tests;
}

/* Apart, so that a model with nothing to filter pays nothing for it. */
static __attribute__((noinline)) size_t
test_filtered_pairs(packet_state *self, octree_ref leaf, uint64_t pairs,
                    const floats_mask reaching[PACKET_BUNDLES], const leaf_rows *rows) {
    const uint64_t each_bundle = 0x0101010101010101U;
    bool any = self->job->mode == CAST_ANY;
    filtered_leaf filtered = hit_filter_leaf(&self->in->filter, self->in->tree->data, leaf,
                                             wide_first(octree_kind(leaf)));
    pairs &= filtered.kept * each_bundle;
    uint64_t cutouts = pairs & filtered.needs_place * each_bundle;
    size_t tests = test_pairs(self, pairs ^ cutouts, reaching, rows, any, false);
    return tests + test_pairs(self, cutouts, reaching, rows, any, true);
}

/* `reaching` has a mask for each bundle, and `bundles` a bit for each that is not empty. Counts the
 * tests that it took. */
ALWAYS_INLINE size_t visit_leaf(packet_state *self, octree_ref leaf, unsigned bundles,
                                const floats_mask reaching[PACKET_BUNDLES], bool any) {
    const char *data = self->in->tree->data;
    wide_triangles corners = load_leaf(data, leaf, self->rays.heading.axes);
    wide *depths = corners.at[2];
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++)
        depths[k] = wide_mul(depths[k], wide_splat(self->rays.heading.sign));
    wide height = wide_max_abs(wide_max_abs(depths[0], depths[1]), depths[2]);
    wide margin = wide_mul(height, wide_splat(FRUSTUM_MARGIN));
    unsigned shown = wide_first(octree_kind(leaf));
    uint64_t pairs = 0;
    for (; bundles; bundles &= bundles - 1) {
        size_t i = lowest_lane(bundles);
        pairs |= (uint64_t)(frustum_keeps(&self->around[i], &corners, margin) & shown)
                 << OCTREE_WIDTH * i;
    }
    if (!pairs)
        return 0;

    leaf_rows rows;
    leaf_rows_init(&rows, &corners, height, self->most_error);
    memcpy(rows.prim_ids, octree_leaf_prim_ids(data, leaf), sizeof rows.prim_ids);
    if (__builtin_expect(hit_filter_is_active(&self->in->filter), 0))
        return test_filtered_pairs(self, leaf, pairs, reaching, &rows);
    return test_pairs(self, pairs, reaching, &rows, any, false);
}

#endif
