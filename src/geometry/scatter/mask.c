/* A picture under a pyramid of its maxima, so that one look tells how dense any cell can be. */
#include "geometry/scatter/mask.h"

#include "math/vec3.h"

enum {
    SAMPLES_PER_TASK = 1 << 17
};

typedef struct level_job {
    const octray_pixels *pixels;
    const mask_level *level;
} level_job;

static uint16_t sample_of(const octray_pixels *pixels, size_t index) {
    if (pixels->type == OCTRAY_SAMPLE_UINT8)
        return (uint16_t)(((const uint8_t *)pixels->samples)[index] * 257);
    if (pixels->type == OCTRAY_SAMPLE_UINT16)
        return ((const uint16_t *)pixels->samples)[index];
    return (uint16_t)lrint(clamp(((const float *)pixels->samples)[index], 0, 1) * UINT16_MAX);
}

static void copy_pixels(void *argument, size_t first, size_t end) {
    const level_job *job = argument;
    size_t channels = job->pixels->channels;
    size_t stride = job->pixels->stride ? job->pixels->stride : channels;
    for (size_t pixel = first; pixel < end; pixel++)
        for (size_t c = 0; c < channels; c++)
            job->level->samples[pixel * channels + c] = sample_of(job->pixels, pixel * stride + c);
}

static uint16_t most_between(const mask_level *level, size_t channels, size_t channel,
                             const size_t low[2], const size_t high[2]) {
    uint16_t most = 0;
    for (unsigned corner = 0; corner < 4; corner++) {
        size_t column = (corner & 1 ? high : low)[0], row = (corner & 2 ? high : low)[1];
        uint16_t sample = level->samples[(row * level->size[0] + column) * channels + channel];
        most = sample > most ? sample : most;
    }
    return most;
}

static void reduce_pixels(void *argument, size_t first, size_t end) {
    const level_job *job = argument;
    const mask_level *level = job->level, *below = level - 1;
    size_t channels = job->pixels->channels;
    for (size_t pixel = first; pixel < end; pixel++) {
        size_t low[2] = {2 * (pixel % level->size[0]), 2 * (pixel / level->size[0])}, high[2];
        for (size_t side = 0; side < 2; side++)
            high[side] = low[side] + (low[side] + 1 < below->size[side]);
        for (size_t c = 0; c < channels; c++)
            level->samples[pixel * channels + c] = most_between(below, channels, c, low, high);
    }
}

static bool fill_levels(octray_mask *mask, const octray_pixels *pixels, const octray_host *host,
                        octray_error *error) {
    size_t width = pixels->width, height = pixels->height;
    for (mask_level *level = mask->levels;; level++) {
        size_t count = width * height;
        *level =
            (mask_level){octray_allocate(host, count, mask->channels * sizeof(uint16_t), error),
                         {width, height}};
        mask->bytes += octray_block_size(level->samples);
        if (!level->samples ||
            !octray_run_ranges(host, count, SAMPLES_PER_TASK / mask->channels,
                               level == mask->levels ? copy_pixels : reduce_pixels,
                               &(level_job){pixels, level}, error))
            return false;
        if (count == 1)
            return true;
        width = (width + 1) / 2;
        height = (height + 1) / 2;
    }
}

octray_mask *octray_mask_create(const octray_pixels *pixels, const octray_host *host,
                                octray_error *error) {
    if (pixels->width == 0 || pixels->height == 0 || pixels->channels == 0 ||
        pixels->channels > 4 || (pixels->stride > 0 && pixels->stride < pixels->channels)) {
        octray_error_set(error, OCTRAY_INVALID, "a mask needs pixels, of 1 to 4 channels each");
        return NULL;
    }
    octray_mask *mask = octray_allocate(host, 1, sizeof *mask, error);
    if (!mask)
        return NULL;
    *mask = (octray_mask){.channels = pixels->channels, .bytes = sizeof *mask};
    if (fill_levels(mask, pixels, host, error))
        return mask;
    octray_mask_destroy(mask, host);
    return NULL;
}

void octray_mask_destroy(octray_mask *mask, const octray_host *host) {
    for (size_t level = 0; mask && level < MASK_MAX_LEVELS; level++)
        octray_free(host, mask->levels[level].samples);
    octray_free(host, mask);
}

size_t octray_mask_bytes(const octray_mask *mask) {
    return mask->bytes;
}

/* Grey stands for each colour. The count of channels stands for an alpha that is not there. */
static size_t stored_channel(const octray_mask *mask, size_t channel) {
    return mask->channels > 2 ? channel : channel == 3;
}

double mask_at(const octray_mask *mask, size_t channel, const double place[2]) {
    size_t channels = mask->channels, stored = stored_channel(mask, channel);
    if (stored == channels)
        return 1;
    const mask_level *picture = mask->levels;
    int64_t column = (int64_t)place[0], row = (int64_t)place[1];
    double across = place[0] - (double)column, down = place[1] - (double)row;
    const uint16_t *above =
        &picture->samples[((size_t)row * picture->size[0] + (size_t)column) * channels + stored];
    const uint16_t *below = down > 0 ? above + picture->size[0] * channels : above;
    size_t right = across > 0 ? channels : 0;
    double top = above[0] + (above[right] - above[0]) * across;
    double bottom = below[0] + (below[right] - below[0]) * across;
    return (top + (bottom - top) * down) / UINT16_MAX;
}

double mask_most(const octray_mask *mask, size_t channel, const double low[2],
                 const double high[2]) {
    size_t stored = stored_channel(mask, channel), first[2], last[2];
    if (stored == mask->channels)
        return 1;
    for (size_t side = 0; side < 2; side++) {
        int64_t whole = (int64_t)high[side];
        first[side] = (size_t)(int64_t)low[side];
        last[side] = (size_t)whole + ((double)whole < high[side]);
    }
    const mask_level *level = mask->levels;
    for (; ((last[0] - first[0]) | (last[1] - first[1])) > 1; level++)
        for (size_t side = 0; side < 2; side++) {
            first[side] /= 2;
            last[side] /= 2;
        }
    return most_between(level, mask->channels, stored, first, last) / (double)UINT16_MAX;
}
