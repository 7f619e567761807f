/* Spreads a picture's values into the texels that have none, ring by ring. The picture wraps. */
#ifndef GEOMETRY_BAKE_DILATE_H
#define GEOMETRY_BAKE_DILATE_H

#include "octray/host.h"

typedef enum texel_state {
    TEXEL_EMPTY,
    TEXEL_PENDING, /* on the surface, but with no value yet */
    TEXEL_NEXT,    /* in the ring that is being filled */
    TEXEL_FILLED,
} texel_state;

typedef struct texel_grid {
    size_t width, height, channels;
    float *values;
    uint8_t *states;
} texel_grid;

/* Fills the texels in the state `open` that `rings` steps through such texels reach. Each gets the
 * mean of its filled neighbours. */
bool dilate(const texel_grid *grid, texel_state open, size_t rings, const octray_host *host,
            octray_error *error);

#endif
