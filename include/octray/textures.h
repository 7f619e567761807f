/* Getting a view's materials ready for queries. The library reads no picture itself: it asks the
 * caller for the pixels of those that a query needs, and they then stay with their model. Safe to
 * call from many threads on one scene; those that race each decode, and one copy stays. */
#ifndef OCTRAY_TEXTURES_H
#define OCTRAY_TEXTURES_H

#include "octray/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct octray_raster {
    void *block;                /* from `octray_allocate`; the model takes it over */
    const uint8_t (*pixels)[4]; /* within it: red, green, blue and alpha, in rows from the top */
    uint32_t width, height;     /* neither is 0 */
} octray_raster;

typedef enum octray_decoding {
    OCTRAY_DECODED,
    OCTRAY_UNDECODABLE,     /* for good: materials then act as if they had no such texture */
    OCTRAY_DECODING_FAILED, /* for now, as for want of memory: so does the call that asked */
} octray_decoding;

/* Both callbacks run on the calling thread. */
typedef struct octray_decoder {
    void *context;
    /* Fills `raster` if the picture is decoded, and otherwise `error`. */
    octray_decoding (*decode)(void *context, const octray_picture *picture, octray_raster *raster,
                              const octray_host *host, octray_error *error);
    /* May be NULL. Is told of an undecodable picture by every call that needs it, once or more.
     * `reason` was the message of `decode`, and lives as long as the model. */
    void (*warn)(void *context, const octray_picture *picture, const char *reason);
} octray_decoder;

/* Lets the view's rays through the holes of cut-outs, by setting its `alpha` if it has any. Decodes
 * only the pictures that can make a hole. Hide instances first, to spare their pictures. */
bool octray_view_prepare_alpha(octray_view *view, const octray_decoder *decoder,
                               const octray_host *host, octray_error *error);

/* Decodes the pictures that the column `albedo` and previews show. */
bool octray_surface_prepare_albedo(const octray_view *view, const octray_decoder *decoder,
                                   const octray_host *host, octray_error *error);

/* What the model's decoded pictures take so far, on top of the `bytes` of its facts. */
size_t octray_model_texture_bytes(const octray_model *model);

#ifdef __cplusplus
}
#endif
#endif
