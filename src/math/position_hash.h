/* For treating points at equal positions as one. Zero equals minus zero. */
#ifndef MATH_POSITION_HASH_H
#define MATH_POSITION_HASH_H

#include <string.h>

#include "base/random.h"
#include "math/vec3.h"

static inline uint64_t position_hash(vec3 position, uint64_t seed) {
    double coordinates[3] = {position.x + 0.0, position.y + 0.0, position.z + 0.0};
    uint64_t bits[3];
    memcpy(bits, coordinates, sizeof bits);
    return random_bits(random_bits(random_bits(seed, bits[0]), bits[1]), bits[2]);
}

#endif
