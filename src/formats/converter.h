/* FBX, COLLADA, Draco and pictures need large parsers, which run in a process of their own. The
 * readers borrow it through this interface, and trust nothing that it gives back. */
#ifndef FORMATS_CONVERTER_H
#define FORMATS_CONVERTER_H

#include "base/span.h"
#include "octray/host.h"

typedef enum conversion_kind {
    CONVERT_FBX,
    CONVERT_COLLADA,
    CONVERT_DRACO,
    CONVERT_DRACO_PRIMITIVES, /* all those of one glTF file */
    CONVERT_TEXTURE,          /* PNG or JPEG, to a raster of RGBA bytes */
    CONVERT_HEIGHTS,          /* grey PNG or TIFF, to a raster of floats; black is 0 and white 1 */
    CONVERSION_COUNT,
} conversion_kind;

/* A raster is this, and then its pixels: four bytes each, row by row from the top. */
typedef struct raster_header {
    uint32_t width, height;
    uint32_t channels; /* in the file: 1 to 4 */
    uint32_t unused;
} raster_header;

/* Reading one file calls `run` once at most, so that a store can keep what it gave. */
typedef struct file_converter {
    void *context;
    /* Returns a block for `octray_free`, of `*size` bytes. NULL if there is no converter. It waits
     * for the process, so no task may call it. */
    char *(*run)(void *context, conversion_kind kind, span input, size_t *size,
                 const octray_host *host, octray_error *error);
} file_converter;

#endif
