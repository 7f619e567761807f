/* As many float lanes as one register holds, for kernels that put a ray in each. Arithmetic is
 * written with the ordinary operators, and masks combine with &, | and ~.
 *
 *   floats_min, floats_max, floats_max_abs     unspecified for a NaN
 *   floats_mul_add, floats_mul_sub             a * b + c and a * b - c, fused where the CPU can,
 *                                              so no answer may depend on their last bit
 *   floats_less, floats_less_equal             false for a NaN
 *   floats_bits, floats_mask_of                from a mask to a bit for each lane, and back
 *   floats_fold                                four lanes whose largest is the largest of all */
#ifndef SIMD_FLOATS_H
#define SIMD_FLOATS_H

#include "simd/wide.h"

#if defined(__AVX512F__)

#define FLOATS_LANES 16
typedef float floats __attribute__((vector_size(64)));
typedef __mmask16 floats_mask;

ALWAYS_INLINE floats floats_min(floats a, floats b) {
    return _mm512_min_ps(a, b);
}

ALWAYS_INLINE floats floats_max(floats a, floats b) {
    return _mm512_max_ps(a, b);
}

ALWAYS_INLINE floats floats_abs(floats a) {
    return _mm512_abs_ps(a);
}

ALWAYS_INLINE floats floats_max_abs(floats a, floats b) {
    return _mm512_range_ps(a, b, LARGER_MAGNITUDE_WITHOUT_SIGN);
}

ALWAYS_INLINE floats floats_mul_add(floats a, floats b, floats c) {
    return _mm512_fmadd_ps(a, b, c);
}

ALWAYS_INLINE floats_mask floats_less(floats a, floats b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

ALWAYS_INLINE floats_mask floats_less_equal(floats a, floats b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

ALWAYS_INLINE floats floats_either(floats_mask first, floats a, floats b) {
    return _mm512_mask_blend_ps(first, b, a);
}

ALWAYS_INLINE unsigned floats_bits(floats_mask mask) {
    return mask;
}

ALWAYS_INLINE floats_mask floats_mask_of(uint64_t bits) {
    return (floats_mask)bits;
}

ALWAYS_INLINE quad floats_fold(floats a) {
    return wide_fold(wide_max(_mm512_castps512_ps256(a), _mm512_extractf32x8_ps(a, 1)));
}

#else
#ifdef __AVX2__

#define FLOATS_LANES 8
#define FLOATS_NAME(name) wide_##name
typedef float floats __attribute__((vector_size(32)));
typedef int32_t floats_mask __attribute__((vector_size(sizeof(floats))));

ALWAYS_INLINE floats floats_mul_add(floats a, floats b, floats c) {
    return wide_mul_add(a, b, c);
}

ALWAYS_INLINE floats floats_either(floats_mask first, floats a, floats b) {
    return _mm256_blendv_ps(b, a, (floats)first);
}

ALWAYS_INLINE unsigned floats_bits(floats_mask mask) {
    return (unsigned)_mm256_movemask_ps((floats)mask);
}

ALWAYS_INLINE floats_mask floats_mask_of(uint64_t bits) {
    return ((floats_mask){1, 2, 4, 8, 16, 32, 64, 128} & (uint8_t)bits) > 0;
}

ALWAYS_INLINE quad floats_fold(floats a) {
    return wide_fold(a);
}

#else

#define FLOATS_LANES 4
#define FLOATS_NAME(name) quad_##name
typedef quad floats;
typedef quad_int floats_mask;

ALWAYS_INLINE floats floats_mul_add(floats a, floats b, floats c) {
    return a * b + c;
}

ALWAYS_INLINE floats floats_either(floats_mask first, floats a, floats b) {
    return quad_select(first, a, b);
}

ALWAYS_INLINE unsigned floats_bits(floats_mask mask) {
    return quad_bits(mask);
}

ALWAYS_INLINE floats_mask floats_mask_of(uint64_t bits) {
    return ((floats_mask){1, 2, 4, 8} & (uint8_t)bits) > 0;
}

ALWAYS_INLINE quad floats_fold(floats a) {
    return a;
}

#endif

ALWAYS_INLINE floats floats_min(floats a, floats b) {
    return FLOATS_NAME(min)(a, b);
}

ALWAYS_INLINE floats floats_max(floats a, floats b) {
    return FLOATS_NAME(max)(a, b);
}

ALWAYS_INLINE floats floats_abs(floats a) {
    return FLOATS_NAME(abs)(a);
}

ALWAYS_INLINE floats floats_max_abs(floats a, floats b) {
    return floats_max(floats_abs(a), floats_abs(b));
}

ALWAYS_INLINE floats_mask floats_less(floats a, floats b) {
    return a < b;
}

ALWAYS_INLINE floats_mask floats_less_equal(floats a, floats b) {
    return a <= b;
}

#endif

ALWAYS_INLINE floats floats_mul_sub(floats a, floats b, floats c) {
    return floats_mul_add(a, b, -c);
}

ALWAYS_INLINE floats floats_splat(float value) {
    return value - (floats){0};
}

ALWAYS_INLINE floats floats_load(const float *values) {
    floats loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

ALWAYS_INLINE void floats_store(float *values, floats a) {
    memcpy(values, &a, sizeof a);
}

ALWAYS_INLINE float floats_largest(floats a) {
    return quad_largest(floats_fold(a));
}

#endif
