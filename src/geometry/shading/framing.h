/* Where a camera stands to show a whole scene. */
#ifndef GEOMETRY_SHADING_FRAMING_H
#define GEOMETRY_SHADING_FRAMING_H

#include "geometry/vector.h"
#include "octray/camera.h"

/* A three-quarter view from above, as close as it can be with the scene in the middle. `up` is a
 * unit vector. */
bool frame_scene(octray_camera *camera, const octray_view *view, size_t width, size_t height,
                 vec3 up, octray_error *error);

#endif
