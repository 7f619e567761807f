/* Vogel's golden-angle spiral covers the unit disc evenly, and raising it onto the hemisphere
 * spreads it by the cosine. Each sensor turns and shifts the spiral at random, which removes its
 * bias. */
#include "geometry/occlusion/hemisphere.h"

#include <string.h>

#include "base/random.h"
#include "math/trig.h"

static double turn_of(size_t sample) {
    double turns = (double)sample * GOLDEN_TURN;
    return turns - (double)(int64_t)turns;
}

/* Cuts the spiral into rings and sorts each by angle, so that a tile is a patch of sky. */
static void pattern_init(spiral_pattern *pattern, size_t count, size_t samples) {
    size_t ring = 2 * RAY_LANES, order[FAN_RAYS];
    while (ring < FAN_RAYS && ring * ring < 2 * RAY_LANES * samples)
        ring *= 2;
    for (size_t sample = 0; sample < count; sample++) {
        size_t place = sample;
        for (; place % ring > 0 && turn_of(order[place - 1]) > turn_of(sample); place--)
            order[place] = order[place - 1];
        order[place] = sample;
    }
    *pattern = (spiral_pattern){.count = count};
    for (size_t i = 0; i < count; i++) {
        trig_pair angle = trig_of_turns(turn_of(order[i]));
        pattern->places[i] = (float)order[i];
        pattern->cosines[i] = (float)angle.cosine;
        pattern->sines[i] = (float)angle.sine;
    }
}

void cosine_sampler_init(cosine_sampler *sampler, size_t samples, uint64_t seed) {
    sampler->samples = samples;
    sampler->seed = seed;
    pattern_init(&sampler->full, samples < FAN_RAYS ? 0 : FAN_RAYS, samples);
    pattern_init(&sampler->last, samples % FAN_RAYS, samples);
}

/* From float32's digits alone, so that a point keeps its samples however it was sent. */
static uint64_t key_of(uint64_t seed, vec3 point) {
    float rounded[3] = {(float)point.x + 0.0F, (float)point.y + 0.0F, (float)point.z + 0.0F};
    uint32_t bits[3];
    memcpy(bits, rounded, sizeof bits);
    return random_bits(random_bits(random_bits(random_key(seed), bits[0]), bits[1]), bits[2]);
}

/* Two tangents, turned about the normal, and the normal: a column each. After Duff and others,
 * "Building an orthonormal basis, revisited" (2017). */
static void turned_basis(vec3 n, double turns, float basis[3][3]) {
    double sign = n.z < 0 ? -1 : 1, a = -1 / (sign + n.z), b = n.x * n.y * a;
    vec3 tangent = {1 + sign * n.x * n.x * a, sign * b, -sign * n.x};
    vec3 bitangent = {b, sign + n.y * n.y * a, -n.y};
    trig_pair turn = trig_of_turns(turns);
    vec3 columns[3] = {vec3_mul_add(vec3_scale(tangent, turn.cosine), bitangent, turn.sine),
                       vec3_mul_add(vec3_scale(bitangent, turn.cosine), tangent, -turn.sine), n};
    for (size_t i = 0; i < 3; i++) {
        basis[0][i] = (float)columns[i].x;
        basis[1][i] = (float)columns[i].y;
        basis[2][i] = (float)columns[i].z;
    }
}

void cosine_sampler_fill(const cosine_sampler *restrict sampler, vec3 point, size_t first,
                         ray_fan *restrict fan) {
    const spiral_pattern *pattern =
        sampler->samples - first < FAN_RAYS ? &sampler->last : &sampler->full;
    uint64_t key = key_of(sampler->seed, point);
    float basis[3][3];
    turned_basis(fan->normal, random_unit(key, 1) + turn_of(first), basis);
    double share = (1 - FAN_LEAST_COSINE * FAN_LEAST_COSINE) / (double)sampler->samples;
    float start = (float)(((double)first + random_unit(key, 0)) * share), step = (float)share;

    size_t tiles = (pattern->count + RAY_LANES - 1) / RAY_LANES;
    for (size_t i = 0; i < tiles * RAY_LANES; i++) {
        float square = start + pattern->places[i] * step, radius = sqrtf(square);
        float x = radius * pattern->cosines[i], y = radius * pattern->sines[i],
              z = sqrtf(1 - square);
        for (size_t axis = 0; axis < 3; axis++)
            fan->directions[axis][i] = basis[axis][0] * x + basis[axis][1] * y + basis[axis][2] * z;
    }
    memset(fan->open, 0, sizeof fan->open);
    memset(fan->open, UINT8_MAX, tiles);
    fan->open[tiles - 1] >>= tiles * RAY_LANES - pattern->count;
}
