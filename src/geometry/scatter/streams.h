/* The independent streams of random numbers that one seed gives a scatter. */
#ifndef GEOMETRY_SCATTER_STREAMS_H
#define GEOMETRY_SCATTER_STREAMS_H

#include "base/random.h"
#include "octray/scene.h"

/* Their numbers are part of what a seed means. */
typedef enum scatter_stream {
    STREAM_UNIFORM = 0,
    STREAM_ARRIVALS = 1,
    STREAM_EXPOSURE = 2,
    STREAM_ORIENT = 3,
} scatter_stream;

static inline uint64_t stream_key(uint64_t seed, scatter_stream stream) {
    return random_bits(random_key(seed), stream);
}

/* For draws that belong to a point, and stay with it whatever else changes. */
static inline uint64_t spot_key(uint64_t stream, const octray_spot *spot) {
    uint64_t triangle = (uint64_t)spot->instance << 32 | (uint64_t)spot->triangle;
    uint64_t u = (uint64_t)(int64_t)(spot->u * 0x1p62), v = (uint64_t)(int64_t)(spot->v * 0x1p62);
    return random_bits(random_bits(random_bits(stream, triangle), u), v);
}

/* Two uniform numbers from one draw. Neither is ever 0 or 1, so no point lies on an edge. */
static inline double unit_from_high(uint64_t bits) {
    return ((double)(int64_t)(bits >> 32) + 0.5) * 0x1p-32;
}

static inline double unit_from_low(uint64_t bits) {
    return ((double)(int64_t)(bits & UINT32_MAX) + 0.5) * 0x1p-32;
}

#endif
