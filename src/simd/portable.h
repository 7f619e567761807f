/* The wide type as two halves of four lanes. Include wide.h instead. */
#ifndef SIMD_PORTABLE_H
#define SIMD_PORTABLE_H

#include <math.h>

#include "simd/quad.h"

typedef struct wide {
    quad low, high;
} wide;

static inline wide wide_splat(float value) {
    return (wide){quad_splat(value), quad_splat(value)};
}

static inline wide wide_load(const float *values) {
    return (wide){quad_load(values), quad_load(values + 4)};
}

static inline void wide_store(float *values, wide a) {
    memcpy(values, &a, sizeof a);
}

static inline wide wide_of(quad low, quad high) {
    return (wide){low, high};
}

static inline quad wide_low(wide a) {
    return a.low;
}

static inline quad wide_high(wide a) {
    return a.high;
}

static inline wide wide_zip_front(wide a, wide b) {
    return (wide){__builtin_shufflevector(a.low, b.low, 0, 4, 1, 5),
                  __builtin_shufflevector(a.high, b.high, 0, 4, 1, 5)};
}

static inline wide wide_zip_back(wide a, wide b) {
    return (wide){__builtin_shufflevector(a.low, b.low, 2, 6, 3, 7),
                  __builtin_shufflevector(a.high, b.high, 2, 6, 3, 7)};
}

static inline wide wide_add(wide a, wide b) {
    return (wide){a.low + b.low, a.high + b.high};
}

static inline wide wide_sub(wide a, wide b) {
    return (wide){a.low - b.low, a.high - b.high};
}

static inline wide wide_mul(wide a, wide b) {
    return (wide){a.low * b.low, a.high * b.high};
}

static inline wide wide_div(wide a, wide b) {
    return (wide){a.low / b.low, a.high / b.high};
}

static inline wide wide_min(wide a, wide b) {
    return (wide){quad_min(a.low, b.low), quad_min(a.high, b.high)};
}

static inline wide wide_max(wide a, wide b) {
    return (wide){quad_max(a.low, b.low), quad_max(a.high, b.high)};
}

static inline wide wide_sqrt(wide a) {
    for (int lane = 0; lane < 4; lane++) {
        a.low[lane] = sqrtf(a.low[lane]);
        a.high[lane] = sqrtf(a.high[lane]);
    }
    return a;
}

static inline wide wide_abs(wide a) {
    return (wide){quad_abs(a.low), quad_abs(a.high)};
}

static inline wide wide_max_abs(wide a, wide b) {
    return wide_max(wide_abs(a), wide_abs(b));
}

static inline wide wide_mul_add(wide a, wide b, wide c) {
    return wide_add(wide_mul(a, b), c);
}

static inline wide wide_mul_sub(wide a, wide b, wide c) {
    return wide_sub(wide_mul(a, b), c);
}

static inline wide wide_negate(wide a) {
    return (wide){-a.low, -a.high};
}

static inline wide wide_if_less(wide a, wide b, wide then, wide otherwise) {
    return (wide){quad_select(a.low < b.low, then.low, otherwise.low),
                  quad_select(a.high < b.high, then.high, otherwise.high)};
}

static inline unsigned wide_less(wide a, wide b) {
    return quad_bits(a.low < b.low) | quad_bits(a.high < b.high) << 4;
}

static inline unsigned wide_less_equal(wide a, wide b) {
    return quad_bits(a.low <= b.low) | quad_bits(a.high <= b.high) << 4;
}

static inline size_t wide_push(unsigned lanes, wide enter, const uint32_t *refs, uint32_t *out_refs,
                               float *out_enter) {
    float entries[8];
    wide_store(entries, enter);
    size_t count = 0;
#pragma GCC unroll 8
    for (int lane = 0; lane < 8; lane++) {
        out_refs[count] = refs[lane];
        out_enter[count] = entries[lane];
        count += lanes >> lane & 1;
    }
    return count;
}

static inline size_t wide_push_ordered(uint32_t order, wide enter, wide leave, const uint32_t *refs,
                                       uint32_t *out_refs, float *out_enter) {
    float entries[8];
    int32_t kept[8];
    quad_int comparisons[2] = {enter.low <= leave.low, enter.high <= leave.high};
    wide_store(entries, enter);
    memcpy(kept, comparisons, sizeof kept);
    int32_t count = 0;
#pragma GCC unroll 8
    for (int place = 0; place < 8; place++) {
        uint32_t lane = order >> 3 * place & 7;
        out_refs[count] = refs[lane];
        out_enter[count] = entries[lane];
        count -= kept[lane];
    }
    return (size_t)count;
}

#endif
