/* Treating points at equal positions as one. Zero equals minus zero. */
#ifndef GEOMETRY_WELD_H
#define GEOMETRY_WELD_H

#include <string.h>

#include "geometry/random.h"
#include "geometry/vector.h"
#include "octray/host.h"

static inline uint64_t position_hash(vec3 position, uint64_t seed) {
    double coordinates[3] = {position.x + 0.0, position.y + 0.0, position.z + 0.0};
    uint64_t bits[3];
    memcpy(bits, coordinates, sizeof bits);
    return random_bits(random_bits(random_bits(seed, bits[0]), bits[1]), bits[2]);
}

typedef vec3 position_getter(const void *source, size_t index);

/* Sets `firsts[i]` to the lowest index at the position of point `i`. The points are finite, and
 * fewer than UINT32_MAX. */
bool weld_positions(const void *source, position_getter *get, size_t count, uint32_t *firsts,
                    const octray_host *host, octray_error *error);

#endif
