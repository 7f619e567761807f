/* What the decoders of pictures share. */
#ifndef CONVERT_PICTURE_RASTER_H
#define CONVERT_PICTURE_RASTER_H

#include "convert/channel.h"
#include "formats/picture/picture.h"

/* Gives up past PICTURE_MAX_PIXELS. */
static inline void raster_admit(uint32_t width, uint32_t height) {
    if ((uint64_t)width * height > PICTURE_MAX_PIXELS)
        give_up_at_limit(LIMIT_PIXELS, "the picture has %u by %u pixels; the limit is %d", width,
                         height, PICTURE_MAX_PIXELS);
}

/* The pixels are to follow. */
static inline void raster_begin(uint32_t width, uint32_t height, uint32_t channels) {
    raster_header header = {width, height, channels, 0};
    output_begin(sizeof header + (size_t)4 * width * height);
    output_write(&header, sizeof header);
}

__attribute__((noreturn)) static inline void raster_refuse_color(size_t column, size_t row) {
    give_up(OCTRAY_INVALID,
            "a heightmap must be grey, but the pixel in column %zu of row %zu has a colour", column,
            row);
}

void decode_png_texture(span file);
void decode_png_heights(span file);
void decode_jpeg_texture(span file);
void decode_tiff_heights(span file);

#endif
