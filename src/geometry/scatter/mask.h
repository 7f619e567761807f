/* Reading a mask. Places count pixels, from the centre of the first, and lie within the picture. */
#ifndef GEOMETRY_SCATTER_MASK_H
#define GEOMETRY_SCATTER_MASK_H

#include "octray/scatter.h"

enum {
    MASK_MAX_LEVELS = 33
};

/* Level 0 is the picture. A pixel of any other is the most of the four below it. */
typedef struct mask_level {
    uint16_t *samples;
    size_t size[2];
} mask_level;

struct octray_mask {
    size_t channels, bytes;
    mask_level levels[MASK_MAX_LEVELS];
};

/* Bilinear, from 0 to 1. `channel` is 0 for red to 3 for alpha, whichever the picture has. */
double mask_at(const octray_mask *mask, size_t channel, const double place[2]);

/* At least any value in the rectangle. Once that is within a pixel, it is 0 if they all are. */
double mask_most(const octray_mask *mask, size_t channel, const double low[2],
                 const double high[2]);

#endif
