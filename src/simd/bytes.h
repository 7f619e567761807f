/* Sixteen byte lanes, which every CPU has. They wrap around, and take the ordinary operators. */
#ifndef SIMD_BYTES_H
#define SIMD_BYTES_H

#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    BYTES_LANES = 16
};

typedef uint8_t bytes __attribute__((vector_size(BYTES_LANES)));
typedef signed char signed_bytes __attribute__((vector_size(BYTES_LANES)));

/* Of its lowest byte. */
static inline bytes bytes_splat(uint64_t value) {
    return (uint8_t)value + (bytes){0};
}

/* A bit for each lane where the comparison held. */
static inline unsigned bytes_bits(signed_bytes comparison) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)comparison);
#else
    /* Each lane keeps its own bit, and a product adds a word's bytes up in its top one. */
    typedef uint64_t halves __attribute__((vector_size(BYTES_LANES)));
    halves bits = ((halves)comparison & 0x8040201008040201) * 0x0101010101010101 >> 56;
    return (unsigned)(bits[0] | bits[1] << 8);
#endif
}

#endif
