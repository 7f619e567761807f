/* Eight float lanes. A file named *_kernel.c is written once over this type and compiled for each
 * instruction set; simd/dispatch.h names and finds the copies.
 *
 *   wide_splat, wide_load, wide_store          any alignment
 *   wide_of, wide_low, wide_high               from and to its two halves, as quads
 *   wide_zip_front, wide_zip_back              a0 b0 a1 b1, and a2 b2 a3 b3, within each half
 *   wide_add, _sub, _mul, _div, _sqrt, _abs, _negate
 *   wide_min, wide_max, wide_max_abs           unspecified for a NaN
 *   wide_fold                                  the maximum of its two halves, as a quad
 *   wide_if_less(a, b, then, otherwise)        lane by lane; keeps the chosen lane's bits
 *   wide_mul_add, wide_mul_sub                 a * b + c and a * b - c, fused where the CPU can,
 *                                              so no answer may depend on their last bit
 *   wide_less, wide_less_equal                 a bit per lane; false for a NaN
 *   wide_push(lanes, enter, refs, out_refs, out_enter)
 *       Writes the ref and `enter` of each lane that has its bit, and counts them. May write all
 *       eight places.
 *   wide_push_ordered(order, enter, leave, refs, out_refs, out_enter)
 *       The same for the lanes where enter <= leave, in `order`: three bits each, from the low end.
 */
#ifndef SIMD_WIDE_H
#define SIMD_WIDE_H

#include <stddef.h>
#include <stdint.h>

#include "simd/dispatch.h"

enum {
    WIDE_LANES = 8,
    WIDE_IN_ORDER = 076543210,
};

_Static_assert((int)RAY_LANES == (int)WIDE_LANES, "ray lanes are held in a `wide`");

/* For each mask, the places of its set bits, a byte each. */
extern const uint64_t wide_set_bits[256];

#ifdef __AVX2__
#include "simd/avx.h"
#else
#include "simd/portable.h"
#endif

static inline wide wide_min3(wide a, wide b, wide c) {
    return wide_min(wide_min(a, b), c);
}

static inline wide wide_max3(wide a, wide b, wide c) {
    return wide_max(wide_max(a, b), c);
}

static inline quad wide_fold(wide a) {
    return quad_max(wide_low(a), wide_high(a));
}

static inline float wide_largest(wide a) {
    return quad_largest(wide_fold(a));
}

/* Row i gets lane i of each of the four, at `offset` bytes. */
static inline void wide_scatter_four(char *const rows[WIDE_LANES], size_t offset,
                                     const wide columns[4]) {
    wide fronts[2] = {wide_zip_front(columns[0], columns[2]),
                      wide_zip_front(columns[1], columns[3])};
    wide backs[2] = {wide_zip_back(columns[0], columns[2]), wide_zip_back(columns[1], columns[3])};
    wide turned[4] = {wide_zip_front(fronts[0], fronts[1]), wide_zip_back(fronts[0], fronts[1]),
                      wide_zip_front(backs[0], backs[1]), wide_zip_back(backs[0], backs[1])};
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        quad low = wide_low(turned[i]), high = wide_high(turned[i]);
        memcpy(rows[i] + offset, &low, sizeof low);
        memcpy(rows[i + 4] + offset, &high, sizeof high);
    }
}

/* The bits of the first `count` lanes. */
static inline unsigned wide_first(size_t count) {
    return (1U << count) - 1;
}

#endif
