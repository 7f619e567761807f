#include "geometry/occlusion/directions.h"

#include <stdlib.h>

#include "base/parallel.h"

enum {
    FEWEST_SENSORS = 32,
    PLACE_BITS = 14,
    BITS_PER_AXIS = 7,
};

_Static_assert(SLICE_DIRECTIONS == 1 << PLACE_BITS, "a key has room for a place");

typedef struct direction_job {
    sky_directions *directions;
    const octray_sky *sky;
    bool sorts;
} direction_job;

/* By octant, and then along a Z-order curve over that face of an octahedron. */
static uint32_t patch_of(vec3 unit) {
    vec3 size = vec3_abs(unit);
    double cells = ((1 << BITS_PER_AXIS) - 0.5) / (size.x + size.y + size.z);
    uint32_t x = (uint32_t)(size.x * cells), z = (uint32_t)(size.z * cells);
    uint32_t key = (unit.x < 0) | (unit.y < 0) << 1 | (unit.z < 0) << 2;
    for (int bit = BITS_PER_AXIS; bit-- > 0;)
        key = key << 2 | (x >> bit & 1) << 1 | (z >> bit & 1);
    return key;
}

static int compare_keys(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static bool prepare_slice(void *argument, size_t first, size_t end, octray_error *error) {
    const direction_job *job = argument;
    uint32_t keys[SLICE_DIRECTIONS];
    for (size_t i = first; i < end; i++) {
        vec3 unit = job->directions->units[i] = vec3_direction(vec3_load(job->sky->directions[i]));
        if (!vec3_is_finite(unit) || vec3_max_abs(unit) == 0)
            return octray_fail(error, OCTRAY_INVALID,
                               "direction %zu (from 0) is zero or not finite", i);
        keys[i - first] = (job->sorts ? patch_of(unit) << PLACE_BITS : 0) | (uint32_t)(i - first);
    }
    if (job->sorts)
        qsort(keys, end - first, sizeof *keys, compare_keys);
    for (size_t i = first; i < end; i++)
        job->directions->order[i] = (uint16_t)(keys[i - first] % SLICE_DIRECTIONS);
    return true;
}

bool sky_directions_init(sky_directions *directions, const octray_sky *sky, size_t sensor_count,
                         const octray_host *host, octray_error *error) {
    directions->units = octray_allocate(host, sky->samples, sizeof(vec3) + sizeof(uint16_t), error);
    if (!directions->units)
        return false;
    directions->order = (uint16_t *)(directions->units + sky->samples);
    direction_job job = {directions, sky, sensor_count >= FEWEST_SENSORS};
    return parallel_try_ranges(host, sky->samples, SLICE_DIRECTIONS, prepare_slice, &job, error);
}
