/* A ray-traced picture of a view. The caller owns the pixels. Safe to call from many threads on one
 * view. Tasks use up to 768 kB of stack. */
#ifndef OCTRAY_PREVIEW_H
#define OCTRAY_PREVIEW_H

#include "octray/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    OCTRAY_PREVIEW_RAYS = 36 /* for each pixel, at most */
};

/* Frames the whole scene from the front, the right and above, and shades it with ambient occlusion
 * and its own colours, whose textures need `octray_surface_prepare_albedo`. `up` is of any length
 * but zero. Writes red, green and blue in sRGB, row by row from the top left. The picture is the
 * same on any host. */
bool octray_render_preview(const octray_view *view, size_t width, size_t height, const double up[3],
                           uint8_t (*pixels)[3], const octray_host *host, octray_error *error);

#ifdef __cplusplus
}
#endif
#endif
