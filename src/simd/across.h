/* Work across the lanes of the wide type. No lane may be NaN.
 *
 *   wide_least(a)                      the least lane, in every lane
 *   wide_push_sorted(keys, limit, refs, out_refs, out_keys)
 *       Writes the ref and key of each lane whose key is at most `limit`, the greatest first, and
 *       counts them. Keys are not negative, and may come out changed in their last three bits. May
 *       write all eight places. */
#ifndef SIMD_ACROSS_H
#define SIMD_ACROSS_H

#include <string.h>

#include "simd/wide.h"

#ifdef __AVX2__

static inline wide wide_least(wide a) {
    a = wide_min(a, _mm256_permute_ps(a, _MM_SHUFFLE(2, 3, 0, 1)));
    a = wide_min(a, _mm256_permute_ps(a, _MM_SHUFFLE(1, 0, 3, 2)));
    return wide_min(a, _mm256_permute2f128_ps(a, a, 1));
}

/* One stage of a bitonic network: the lanes in `lower` take the lesser of each pair. */
#define WIDE_EXCHANGE(keys, partners, lower)                                                       \
    _mm256_blend_epi32(_mm256_max_epi32(keys, partners), _mm256_min_epi32(keys, partners), lower)

static inline __m256i wide_sort_descending(__m256i keys) {
    __m256i reversed = _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0);
    keys = WIDE_EXCHANGE(keys, _mm256_shuffle_epi32(keys, _MM_SHUFFLE(2, 3, 0, 1)), 0xaa);
    keys = WIDE_EXCHANGE(keys, _mm256_shuffle_epi32(keys, _MM_SHUFFLE(0, 1, 2, 3)), 0xcc);
    keys = WIDE_EXCHANGE(keys, _mm256_shuffle_epi32(keys, _MM_SHUFFLE(2, 3, 0, 1)), 0xaa);
    keys = WIDE_EXCHANGE(keys, _mm256_permutevar8x32_epi32(keys, reversed), 0xf0);
    keys = WIDE_EXCHANGE(keys, _mm256_shuffle_epi32(keys, _MM_SHUFFLE(1, 0, 3, 2)), 0xcc);
    return WIDE_EXCHANGE(keys, _mm256_shuffle_epi32(keys, _MM_SHUFFLE(2, 3, 0, 1)), 0xaa);
}

/* Such floats sort as integers do. Each carries its lane, and one that is dropped becomes -1. */
static inline size_t wide_push_sorted(wide keys, wide limit, const uint32_t *refs,
                                      uint32_t *out_refs, float *out_keys) {
    wide dropped = _mm256_cmp_ps(keys, limit, _CMP_GT_OQ);
    __m256i tagged = _mm256_castps_si256(keys) & _mm256_set1_epi32(~7);
    tagged |= _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7) | _mm256_castps_si256(dropped);
    tagged = wide_sort_descending(tagged);
    __m256i all_refs = _mm256_loadu_si256((const __m256i *)refs);
    _mm256_storeu_si256((__m256i *)out_refs, _mm256_permutevar8x32_epi32(all_refs, tagged));
    wide_store(out_keys, _mm256_castsi256_ps(tagged));
    return WIDE_LANES - (size_t)__builtin_popcount((unsigned)_mm256_movemask_ps(dropped));
}

#else

static inline wide wide_least(wide a) {
    quad least = quad_min(a.low, a.high);
    least = quad_min(least, (quad){least[1], least[0], least[3], least[2]});
    least = quad_min(least, (quad){least[2], least[3], least[0], least[1]});
    return (wide){least, least};
}

static inline size_t wide_push_sorted(wide keys, wide limit, const uint32_t *refs,
                                      uint32_t *out_refs, float *out_keys) {
    float values[WIDE_LANES];
    wide_store(values, keys);
    size_t count = 0;
    for (unsigned lanes = wide_less_equal(keys, limit); lanes; lanes &= lanes - 1) {
        size_t lane = (size_t)__builtin_ctz(lanes), place = count++;
        for (; place > 0 && out_keys[place - 1] < values[lane]; place--) {
            out_keys[place] = out_keys[place - 1];
            out_refs[place] = out_refs[place - 1];
        }
        out_keys[place] = values[lane];
        out_refs[place] = refs[lane];
    }
    return count;
}

#endif

/* Writes `first` plus the place of each set bit, and counts them. May write eight bytes. */
static inline size_t wide_list_bits(unsigned bits, size_t first, uint8_t *out) {
    uint64_t places = wide_set_bits[bits] + first * 0x0101010101010101;
    memcpy(out, &places, sizeof places);
    return (size_t)__builtin_popcount(bits);
}

static inline float wide_lane_zero(wide a) {
    float values[WIDE_LANES];
    wide_store(values, a);
    return values[0];
}

#endif
