/* Where a camera stands to show a whole scene. */
#ifndef GEOMETRY_PREVIEW_FRAMING_H
#define GEOMETRY_PREVIEW_FRAMING_H

#include "math/vec3.h"
#include "octray/camera.h"

/* Around what a picture shows, in the world: all but the stray vertices, which are so far out that
 * the rest would vanish beside them. It is incomplete if the host stops. */
octray_box framed_bounds(const octray_view *view, const octray_host *host);

/* A three-quarter view from above, as close as it can be with the scene in the middle. `centre`
 * is that of the framed bounds, and `up` is a unit vector. */
bool frame_scene(octray_camera *camera, const octray_view *view, vec3 centre, size_t width,
                 size_t height, vec3 up, const octray_host *host, octray_error *error);

#endif
