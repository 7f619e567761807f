/* Occlusion for the library's own sensors. */
#ifndef GEOMETRY_OCCLUSION_OCCLUSION_H
#define GEOMETRY_OCCLUSION_OCCLUSION_H

#include "math/vec3.h"
#include "octray/occlusion.h"

/* As `octray_measure_sky`, for sensors that have their triangles' own normals. It needs no table of
 * smooth ones, and allocates only for given directions or many thousands of samples.
 * `smooth_normals` is NULL, or has for each the unit normal that its sky is to lie about. */
bool measure_sky_on_facets(const octray_view *view, const octray_sky *sky,
                           const octray_sensor *sensors, const vec3 *smooth_normals, size_t count,
                           const octray_sky_columns *columns, const octray_host *host,
                           octray_error *error);

#endif
