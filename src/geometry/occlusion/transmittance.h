/* The light that a fan's rays carry through translucent groups. */
#ifndef GEOMETRY_OCCLUSION_TRANSMITTANCE_H
#define GEOMETRY_OCCLUSION_TRANSMITTANCE_H

#include "geometry/rays/fan.h"
#include "octray/occlusion.h"

/* As `fan_trace`, but a ray stays open if any light passes. Writes each ray's share of it. */
bool fan_transmit(const octray_transmittance *transmittance, ray_fan *fan, fan_exact exact,
                  double shares[FAN_RAYS], const octray_host *host, octray_error *error);

#endif
