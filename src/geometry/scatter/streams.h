/* The independent streams of random numbers that one seed gives a scatter. */
#ifndef GEOMETRY_SCATTER_STREAMS_H
#define GEOMETRY_SCATTER_STREAMS_H

#include "base/random.h"
#include "octray/scatter.h"

/* Their numbers are part of what a seed means. */
typedef enum scatter_stream {
    STREAM_UNIFORM = 0,
    STREAM_ARRIVALS = 1,
    STREAM_EXPOSURE = 2,
    STREAM_ORIENT = 3,
    STREAM_NOISE = 4,
    STREAM_THINNING = 5,
} scatter_stream;

static inline uint64_t stream_key(uint64_t seed, scatter_stream stream) {
    return random_bits(random_key(seed), stream);
}

static inline uint64_t place_key(uint64_t stream, uint64_t triangle, double u, double v) {
    uint64_t key = random_bits(random_bits(stream, triangle), (uint64_t)(int64_t)(u * 0x1p62));
    return random_bits(key, (uint64_t)(int64_t)(v * 0x1p62));
}

/* Two uniform numbers from one draw. Neither is ever 0 or 1, so no point lies on an edge. */
static inline double unit_from_high(uint64_t bits) {
    return ((double)(int64_t)(bits >> 32) + 0.5) * 0x1p-32;
}

static inline double unit_from_low(uint64_t bits) {
    return ((double)(int64_t)(bits & UINT32_MAX) + 0.5) * 0x1p-32;
}

#endif
