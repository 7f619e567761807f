/* Counter-based random numbers: a draw is a pure function of a key and a counter, so it does not
 * depend on threads or on the order of work. The mixer is SplitMix64's (Steele, Lea and Flood
 * 2014). Users keep seeds and expect the same points from them, so these bits must never change. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

/* The 64 random bits at `counter` in the stream that `key` names. They make a good key in turn:
 * random_bits(random_bits(seed, triangle), cell). Start with `random_key`, not a bare seed. */
static inline uint64_t random_bits(uint64_t key, uint64_t counter) {
    uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Gives near seeds unrelated streams. */
static inline uint64_t random_key(uint64_t seed) {
    return random_bits(0, seed);
}

/* Uniform in [0, 1). */
static inline double random_unit(uint64_t key, uint64_t counter) {
    return (double)(int64_t)(random_bits(key, counter) >> 11) * 0x1p-53;
}

#endif
