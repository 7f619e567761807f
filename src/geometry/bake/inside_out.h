/* Tells a prop that is wound inside out from a room. Both are closed and face inward, but from the
 * walls of a room one sees the fronts of other things, which fit in it. */
#ifndef GEOMETRY_BAKE_INSIDE_OUT_H
#define GEOMETRY_BAKE_INSIDE_OUT_H

#include "geometry/scene/view.h"

/* Sets `*turned` to NULL if the instance has no such prop, and otherwise to a block for
 * `octray_free` with a flag for each triangle. */
bool find_inside_out(const octray_view *view, size_t instance, bool **turned,
                     const octray_host *host, octray_error *error);

#endif
