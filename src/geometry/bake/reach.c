/* Probes on the surface each find the depth within which most of their rays end. In the open that
 * is infinite, and the reach is the whole view. Indoors, the reach is the depth that all but the
 * most cramped probes have, so only those come out dark. */
#include "geometry/bake/reach.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "geometry/bake/probe.h"

enum {
    PROBES = 1024,
    PROBE_RAYS = 24,
    MOST_RAYS = 2 * PROBE_RAYS / 3,
};

static const double cramped_share = 0.1;
/* Of the instance's size. A gap as narrow as this, between parts that touch, shows nowhere. */
static const double hidden_gap = 1.0 / 256;
/* Thickness is scaled to its thickest places, and not to its thinnest. */
static const double thick_share = 0.95;

typedef struct probing {
    const baker *job;
    double depths[PROBES]; /* 0 for a buried probe */
} probing;

static int compare_numbers(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static bool probe(void *argument, size_t index, octray_error *error) {
    const baker *job = ((probing *)argument)->job;
    octray_sensor sensor = baker_sensor(job, &job->spots[index]);
    test_points buried;
    buried.count = 0;
    if (job->bake->map != OCTRAY_BAKE_THICKNESS)
        add_test_point(&buried, &sensor, 0);
    if (!keep_within_solid(&job->burial, &buried, error))
        return false;
    octray_ray rays[PROBE_RAYS];
    octray_spot hits[PROBE_RAYS];
    double distances[PROBE_RAYS] = {0};
    for (size_t i = 0; i < PROBE_RAYS; i++)
        rays[i] =
            probe_ray(vec3_load(sensor.point), vec3_load(sensor.normal), index * PROBE_RAYS + i);
    if (buried.count == 0)
        octray_cast_closest(job->view,
                            &(octray_batch){rays, PROBE_RAYS, .skip_self = true, .host = job->host},
                            hits, distances);
    qsort(distances, PROBE_RAYS, sizeof *distances, compare_numbers);
    ((probing *)argument)->depths[index] = distances[MOST_RAYS];
    return true;
}

static size_t place_probes(const baker *job) {
    double total = 0, passed = 0;
    for (size_t index = 0; index < job->mesh->triangle_count; index++)
        total += baker_takes(job, index) ? triangle_area(mesh_triangle(job->mesh, index)) : 0;
    size_t count = 0;
    for (size_t index = 0; index < job->mesh->triangle_count; index++) {
        passed += baker_takes(job, index) ? triangle_area(mesh_triangle(job->mesh, index)) : 0;
        for (; count < PROBES && ((double)count + 0.5) * total < passed * PROBES; count++)
            job->spots[count] = probe_spot(index, count);
    }
    return count;
}

bool reach_choose(baker *job, octray_error *error) {
    if (job->sky.max_distance > 0)
        return true;
    probing probes = {.job = job};
    size_t count = place_probes(job), first = 0;
    if (!parallel_try(job->host, count, probe, &probes, error))
        return false;
    qsort(probes.depths, count, sizeof *probes.depths, compare_numbers);
    const octray_model *model = view_model(job->view, job->bake->instance);
    double size = vec3_length(box_size(box_to_world(&job->to_world, model->scene.surface_bounds)));
    bool is_thickness = job->bake->map == OCTRAY_BAKE_THICKNESS;
    while (first < count && probes.depths[first] <= (is_thickness ? 0 : hidden_gap * size))
        first++;
    while (is_thickness && count > first && probes.depths[count - 1] == INFINITY)
        count--;
    double share = is_thickness ? thick_share : cramped_share;
    double depth =
        first < count ? probes.depths[first + (size_t)(share * (double)(count - first))] : INFINITY;
    job->sky.max_distance =
        min_double(depth, max_double(size, vec3_length(box_size(view_bounds(job->view)))));
    return true;
}
