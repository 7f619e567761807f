/* Tells a prop that is wound inside out from a room. Both are closed and face inward, but from the
 * walls of a room one sees the fronts of other things, which fit in it. */
#ifndef GEOMETRY_BAKE_INSIDE_OUT_H
#define GEOMETRY_BAKE_INSIDE_OUT_H

#include "geometry/scene/view.h"

/* Each is NULL, or has a flag for each triangle and is for `octray_free`, on failure too. */
typedef struct winding_faults {
    bool *turned;   /* it is in such a prop */
    bool *reversed; /* it is wound against most of its shell */
} winding_faults;

bool find_winding_faults(const octray_view *view, size_t instance, winding_faults *faults,
                         const octray_host *host, octray_error *error);

#endif
