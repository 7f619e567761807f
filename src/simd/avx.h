/* The wide type in one AVX2 register, with AVX-512's extra instructions where they are allowed.
 * Include wide.h instead. */
#ifndef SIMD_AVX_H
#define SIMD_AVX_H

#include <immintrin.h>

#include "simd/quad.h"

typedef __m256 wide;

static inline wide wide_splat(float value) {
    return _mm256_set1_ps(value);
}

static inline wide wide_load(const float *values) {
    return _mm256_loadu_ps(values);
}

static inline void wide_store(float *values, wide a) {
    _mm256_storeu_ps(values, a);
}

static inline wide wide_of(quad low, quad high) {
    return _mm256_set_m128(high, low);
}

static inline quad wide_low(wide a) {
    return _mm256_castps256_ps128(a);
}

static inline quad wide_high(wide a) {
    return _mm256_extractf128_ps(a, 1);
}

static inline wide wide_zip_front(wide a, wide b) {
    return _mm256_unpacklo_ps(a, b);
}

static inline wide wide_zip_back(wide a, wide b) {
    return _mm256_unpackhi_ps(a, b);
}

static inline wide wide_add(wide a, wide b) {
    return _mm256_add_ps(a, b);
}

static inline wide wide_sub(wide a, wide b) {
    return _mm256_sub_ps(a, b);
}

static inline wide wide_mul(wide a, wide b) {
    return _mm256_mul_ps(a, b);
}

static inline wide wide_div(wide a, wide b) {
    return _mm256_div_ps(a, b);
}

static inline wide wide_min(wide a, wide b) {
    return _mm256_min_ps(a, b);
}

static inline wide wide_max(wide a, wide b) {
    return _mm256_max_ps(a, b);
}

static inline wide wide_sqrt(wide a) {
    return _mm256_sqrt_ps(a);
}

static inline wide wide_abs(wide a) {
    return _mm256_andnot_ps(wide_splat(-0.0F), a);
}

static inline wide wide_mul_add(wide a, wide b, wide c) {
    return _mm256_fmadd_ps(a, b, c);
}

static inline wide wide_mul_sub(wide a, wide b, wide c) {
    return _mm256_fmsub_ps(a, b, c);
}

static inline wide wide_negate(wide a) {
    return _mm256_xor_ps(wide_splat(-0.0F), a);
}

/* Only the low three bits of each lane count. */
static inline __m256i wide_order_lanes(uint32_t order) {
    return _mm256_srlv_epi32(_mm256_set1_epi32((int)order),
                             _mm256_setr_epi32(0, 3, 6, 9, 12, 15, 18, 21));
}

#ifdef __AVX512VL__

enum {
    LARGER_MAGNITUDE_WITHOUT_SIGN = 11
};

static inline wide wide_max_abs(wide a, wide b) {
    return _mm256_range_ps(a, b, LARGER_MAGNITUDE_WITHOUT_SIGN);
}

static inline wide wide_if_less(wide a, wide b, wide then, wide otherwise) {
    return _mm256_mask_blend_ps(_mm256_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
}

static inline unsigned wide_less(wide a, wide b) {
    return _mm256_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

static inline unsigned wide_less_equal(wide a, wide b) {
    return _mm256_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

static inline size_t wide_compress(unsigned lanes, wide enter, wide refs, uint32_t *out_refs,
                                   float *out_enter) {
    wide_store((float *)out_refs, _mm256_mask_compress_ps(refs, (__mmask8)lanes, refs));
    wide_store(out_enter, _mm256_mask_compress_ps(enter, (__mmask8)lanes, enter));
    return (size_t)__builtin_popcount(lanes);
}

static inline size_t wide_push(unsigned lanes, wide enter, const uint32_t *refs, uint32_t *out_refs,
                               float *out_enter) {
    return wide_compress(lanes, enter, wide_load((const float *)refs), out_refs, out_enter);
}

/* After Fuetterling, Lojewski, Pfreundt, Hamann and Ebert, "Accelerated single ray tracing for
 * wide vector units" (2017). */
static inline size_t wide_push_ordered(uint32_t order, wide enter, wide leave, const uint32_t *refs,
                                       uint32_t *out_refs, float *out_enter) {
    __m256i lanes = wide_order_lanes(order);
    enter = _mm256_permutevar8x32_ps(enter, lanes);
    return wide_compress(wide_less_equal(enter, _mm256_permutevar8x32_ps(leave, lanes)), enter,
                         _mm256_permutevar8x32_ps(wide_load((const float *)refs), lanes), out_refs,
                         out_enter);
}

#else

static inline wide wide_max_abs(wide a, wide b) {
    return wide_max(wide_abs(a), wide_abs(b));
}

static inline wide wide_if_less(wide a, wide b, wide then, wide otherwise) {
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

static inline unsigned wide_less(wide a, wide b) {
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

static inline unsigned wide_less_equal(wide a, wide b) {
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ));
}

static inline __m256i wide_places_of(unsigned lanes) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&wide_set_bits[lanes]));
}

static inline void wide_push_places(__m256i places, wide enter, const uint32_t *refs,
                                    uint32_t *out_refs, float *out_enter) {
    wide_store((float *)out_refs, _mm256_permutevar8x32_ps(wide_load((const float *)refs), places));
    wide_store(out_enter, _mm256_permutevar8x32_ps(enter, places));
}

static inline size_t wide_push(unsigned lanes, wide enter, const uint32_t *refs, uint32_t *out_refs,
                               float *out_enter) {
    wide_push_places(wide_places_of(lanes), enter, refs, out_refs, out_enter);
    return (size_t)__builtin_popcount(lanes);
}

static inline size_t wide_push_ordered(uint32_t order, wide enter, wide leave, const uint32_t *refs,
                                       uint32_t *out_refs, float *out_enter) {
    __m256i lanes = wide_order_lanes(order);
    wide kept = _mm256_permutevar8x32_ps(_mm256_cmp_ps(enter, leave, _CMP_LE_OQ), lanes);
    unsigned bits = (unsigned)_mm256_movemask_ps(kept);
    wide_push_places(_mm256_permutevar8x32_epi32(lanes, wide_places_of(bits)), enter, refs,
                     out_refs, out_enter);
    return (size_t)__builtin_popcount(bits);
}

#endif

#endif
