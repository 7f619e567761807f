/* What can be known of a picture without decoding it, and the way to have it decoded. */
#ifndef FORMATS_PICTURE_PICTURE_H
#define FORMATS_PICTURE_PICTURE_H

#include "formats/converter.h"

enum {
    PICTURE_MAX_PIXELS = 16384 * 16384
};

typedef struct picture_header {
    const char *format; /* "png" or "jpeg" */
    uint32_t width, height;
    uint32_t channels; /* 2 and 4 have alpha */
} picture_header;

/* Reads a PNG's or a JPEG's header, and checks that the file is whole. More pixels than
 * PICTURE_MAX_PIXELS pass the limit "pixels". */
bool picture_inspect(span file, picture_header *header, octray_error *error);

/* `kind` is CONVERT_TEXTURE or CONVERT_HEIGHTS. Returns a block for `octray_free`, in which the
 * pixels follow the header. */
raster_header *picture_decode(const file_converter *converter, conversion_kind kind, span file,
                              const octray_host *host, octray_error *error);

#endif
