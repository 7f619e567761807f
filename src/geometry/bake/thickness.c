#include "geometry/bake/thickness.h"

#include "base/parallel.h"
#include "octray/rays.h"

double thickness_at(const octray_view *view, const cosine_sampler *sampler,
                    const octray_sensor *sensor, vec3 smooth_normal, bool is_inside_out,
                    double max_distance, const octray_host *host) {
    vec3 point = vec3_load(sensor->point), facet = vec3_load(sensor->normal);
    ray_fan fan;
    fan.normal = smooth_normal;
    double sum = 0;
    for (size_t first = 0; first < sampler->samples && !host_has_stopped(host); first += FAN_RAYS) {
        size_t count = sampler->samples - first < FAN_RAYS ? sampler->samples - first : FAN_RAYS;
        octray_ray rays[FAN_RAYS];
        cosine_sampler_fill(sampler, point, first, &fan);
        for (size_t i = 0; i < count; i++) {
            /* One that would leave through its own facet is mirrored in it. */
            vec3 direction = fan_direction(&fan, i);
            rays[i] = (octray_ray){.max_distance = max_distance};
            vec3_store(rays[i].origin, point);
            vec3_store(
                rays[i].direction,
                vec3_mul_add(direction, facet, -2 * min_double(vec3_dot(direction, facet), 0)));
        }
        octray_spot hits[FAN_RAYS];
        double distances[FAN_RAYS];
        octray_cast_closest(
            view,
            &(octray_batch){rays, count, .skip_self = true, .host = host,
                            .cull = is_inside_out ? OCTRAY_CULL_BACK : OCTRAY_CULL_FRONT},
            hits, distances);
        for (size_t i = 0; i < count; i++)
            sum += min_double(distances[i] / max_distance, 1);
    }
    return sum / (double)sampler->samples;
}
