/* Reading a decoded picture as a GPU's sampler does, without mipmaps. */
#ifndef GEOMETRY_MATERIALS_TEXTURE_H
#define GEOMETRY_MATERIALS_TEXTURE_H

#include "math/vec3.h"
#include "octray/textures.h"

enum {
    OPACITY_CELLS = 32 /* on each side of a picture */
};

/* A picture's opacity is its alpha, or its grey if its file has none or that is full throughout. */
typedef struct decoded_picture {
    octray_raster raster; /* with no pixels if the picture is undecodable */
    bool has_alpha;
    uint8_t least_opacity[OPACITY_CELLS][OPACITY_CELLS]; /* [row][column] */
    double linear[UINT8_MAX + 1];                        /* the light that each byte stands for */
    char fault[];                                        /* why it is undecodable */
} decoded_picture;

/* Fills the tables, given `raster` and `has_alpha`. Fails only if the host stops. */
bool decoded_picture_prepare(decoded_picture *picture, const octray_host *host,
                             octray_error *error);

/* `picture` may be NULL. */
static inline void decoded_picture_destroy(decoded_picture *picture, const octray_host *host) {
    octray_free(host, picture ? picture->raster.block : NULL);
    octray_free(host, picture);
}

/* A finite place, where the picture runs from 0 to 1: across, and then down. */
typedef struct picture_place {
    double at[2];
} picture_place;

/* Filtered in linear light, and given so. */
vec3 sample_color(const decoded_picture *picture, const octray_texture *texture,
                  picture_place place);

double sample_opacity(const decoded_picture *picture, const octray_texture *texture,
                      picture_place place);

/* No place from `low` to `high` has less opacity than this. */
double sample_least_opacity(const decoded_picture *picture, const octray_texture *texture,
                            picture_place low, picture_place high);

#endif
