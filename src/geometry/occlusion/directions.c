#include "geometry/occlusion/directions.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "simd/wide3.h"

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
    for (size_t i = first; i < end; i++) {
        size_t place = job->directions->order[i] = keys[i - first] % SLICE_DIRECTIONS;
        double unit[3];
        vec3_store(unit, job->directions->units[first + place]);
        for (size_t axis = 0; axis < 3; axis++)
            job->directions->tiles[i / RAY_LANES][axis][i % RAY_LANES] = (float)unit[axis];
    }
    return true;
}

bool sky_directions_init(sky_directions *directions, const octray_sky *sky, size_t sensor_count,
                         const octray_host *host, octray_error *error) {
    size_t tile_count = sky->samples / RAY_LANES + 1;
    directions->tiles = octray_allocate(
        host, tile_count, sizeof *directions->tiles + RAY_LANES * (sizeof(vec3) + sizeof(uint16_t)),
        error);
    if (!directions->tiles)
        return false;
    directions->units = (vec3 *)(directions->tiles + tile_count);
    directions->order = (uint16_t *)(directions->units + sky->samples);
    direction_job job = {directions, sky, sensor_count >= FEWEST_SENSORS};
    return parallel_try_ranges(host, sky->samples, SLICE_DIRECTIONS, prepare_slice, &job, error);
}

/* Sorted directions mostly lie on one side of a plane eight at a time. False if these may not. */
static bool take_tile(const sky_directions *directions, size_t next, wide3 normal, ray_fan *fan,
                      uint16_t *places, size_t *taken) {
    const float sure = 0x1p-20F;
    float(*tile)[RAY_LANES] = directions->tiles[next / RAY_LANES];
    wide cosines =
        wide3_dot((wide3){wide_load(tile[0]), wide_load(tile[1]), wide_load(tile[2])}, normal);
    if (wide_less(wide_splat(sure), cosines) != wide_first(RAY_LANES))
        return wide_less(cosines, wide_splat(-sure)) == wide_first(RAY_LANES);
    for (size_t axis = 0; axis < 3; axis++)
        memcpy(fan->directions[axis] + *taken, tile[axis], sizeof *tile);
    memcpy(places + *taken, directions->order + next, RAY_LANES * sizeof *places);
    *taken += RAY_LANES;
    return true;
}

size_t sky_directions_fill(const sky_directions *directions, direction_cursor *cursor, ray_fan *fan,
                           uint16_t places[FAN_RAYS]) {
    const vec3 normal = fan->normal;
    wide3 rounded = wide3_splat((const float[]){(float)normal.x, (float)normal.y, (float)normal.z});
    const double *weights = cursor->weights;
    size_t taken = 0, i = cursor->next;
    while (i < cursor->end && taken < FAN_RAYS) {
        if (!weights && i % RAY_LANES == 0 && i + RAY_LANES <= cursor->end &&
            taken + RAY_LANES <= FAN_RAYS &&
            take_tile(directions, i, rounded, fan, places, &taken)) {
            i += RAY_LANES;
            continue;
        }
        size_t index = cursor->first + (places[taken] = directions->order[i++]);
        fan_set_direction(fan, taken, directions->units[index]);
        taken +=
            (vec3_dot(directions->units[index], normal) >= 0) & (!weights || weights[index] > 0);
    }
    cursor->next = i;
    for (i = taken; i % RAY_LANES != 0; i++)
        fan_set_direction(fan, i, fan_direction(fan, taken - 1));
    memset(fan->open, 0, sizeof fan->open);
    memset(fan->open, UINT8_MAX, taken / RAY_LANES);
    if (taken % RAY_LANES != 0)
        fan->open[taken / RAY_LANES] = (uint8_t)wide_first(taken % RAY_LANES);
    return taken;
}
