/* Where to put the origin and the unit so that float32 holds a box's coordinates well. */
#ifndef WIRE_EXPORT_FRAME_H
#define WIRE_EXPORT_FRAME_H

#include "math/box.h"

/* true = origin + scale * stored */
typedef struct float_frame {
    vec3 origin;
    double scale;
} float_frame;

/* A model keeps its own pivot unless that costs more than four bits. Otherwise the origin is a
 * round number nearby, which an engine's own float32 holds exactly. */
static inline float_frame float_frame_of(octray_box box) {
    float_frame frame = {{0, 0, 0}, 1};
    double size = vec3_max_abs(box_size(box));
    size = size > 0 ? size : box_max_abs(box);
    if (!isnormal(size))
        return frame;
    double step = ldexp(1, ilogb(size));
    vec3 centre = box_centre(box);
    if (vec3_max_abs(centre) > 16 * size)
        frame.origin = vec3_scale(
            (vec3){round(centre.x / step), round(centre.y / step), round(centre.z / step)}, step);
    if (step > 0x1p100 || step < 0x1p-100)
        frame.scale = step;
    return frame;
}

static inline bool float_frame_is_plain(float_frame frame) {
    return vec3_max_abs(frame.origin) == 0 && frame.scale == 1;
}

#endif
