/* How far rays go inward from a spot before they leave the solid. */
#ifndef GEOMETRY_BAKE_THICKNESS_H
#define GEOMETRY_BAKE_THICKNESS_H

#include "geometry/occlusion/hemisphere.h"
#include "octray/occlusion.h"

enum {
    THICKNESS_RAYS_PER_TASK = 8192
};

/* The mean over the cosine-weighted hemisphere of `smooth_normal`, as a share of `max_distance`.
 * The sensor has its facet's inward normal. A ray passes into other parts, and ends where it leaves
 * one.
 */
double thickness_at(const octray_view *view, const cosine_sampler *sampler,
                    const octray_sensor *sensor, vec3 smooth_normal, bool is_inside_out,
                    double max_distance, const octray_host *host);

#endif
