#include "geometry/rays/fan.h"

void fan_trace(const octray_view *view, ray_fan *fan, fan_exact exact, const octray_host *host) {
    KERNEL_FOR(view->isa, trace_fan)(view, fan, host);
    octray_ray rays[FAN_RAYS];
    uint8_t indices[FAN_RAYS];
    size_t count = 0;
    for (size_t tile = 0; tile < FAN_TILES; tile++)
        for (unsigned lanes = fan->open[tile] & fan->doubtful[tile]; lanes; lanes &= lanes - 1) {
            size_t ray = indices[count] = tile * RAY_LANES + (size_t)__builtin_ctz(lanes);
            rays[count++] = fan_ray(fan, exact, ray);
        }
    if (count == 0)
        return;
    bool hits[FAN_RAYS] = {0};
    octray_cast_any(view, &(octray_batch){rays, count, .host = host}, hits);
    for (size_t i = 0; i < count; i++)
        fan->open[indices[i] / RAY_LANES] &= ~(hits[i] << indices[i] % RAY_LANES);
}
