/* Baking onto corners. Each wedge takes the mean of the spots on its triangles, weighted as its own
 * value will be when it is interpolated: the lumped least-squares fit of Kavan, Bargteil and Sloan,
 * "Least squares vertex baking" (2011). */
#include "base/parallel.h"
#include "geometry/bake/probe.h"
#include "geometry/bake/reach.h"

enum {
    /* Spots come in threes, one toward each corner. A vertex has about two triangles to itself. */
    SPOTS_PER_VERTEX = 6,
    /* A coarse mesh gets this many threes evenly, and as many again by area. */
    SPARE_TRIPLES = 4096,
};

typedef struct weighted_sum {
    vec3 value;
    double weight;
} weighted_sum;

typedef struct wedge_sums {
    weighted_sum visible, all;
} wedge_sums;

typedef struct corner_bake {
    baker job;
    wedge_sums *sums;
    double area;
    size_t triangle_count;
} corner_bake;

size_t octray_bake_corner_work(const octray_mesh *mesh) {
    return 3 * (2 * mesh->triangle_count + 2 * SPARE_TRIPLES) / SPOTS_PER_VERTEX;
}

static size_t count_triples(const corner_bake *bake, double area) {
    double by_area = area / bake->area * (double)(bake->triangle_count + SPARE_TRIPLES);
    return (size_t)max_double(by_area, 1 + (double)SPARE_TRIPLES / (double)bake->triangle_count);
}

static double area_of(const baker *job, size_t triangle) {
    return baker_takes(job, triangle) ? triangle_area(mesh_triangle(job->mesh, triangle)) : 0;
}

static void add(weighted_sum *sum, vec3 value, double weight) {
    *sum = (weighted_sum){vec3_mul_add(sum->value, value, weight), sum->weight + weight};
}

static bool shade_waiting(corner_bake *bake, octray_error *error) {
    baker *job = &bake->job;
    if (!baker_shade(job, BURIAL_NOTED, error))
        return false;
    for (size_t i = 0; i < job->count; i++) {
        const octray_spot *spot = &job->spots[i];
        double area = area_of(job, (size_t)spot->triangle);
        double share = area / (double)count_triples(bake, area);
        const double weights[] = {1 - spot->u - spot->v, spot->u, spot->v};
        for (size_t corner = 0; corner < 3; corner++) {
            wedge_sums *sums = &bake->sums[job->wedges.corners[spot->triangle][corner]];
            add(&sums->all, job->values[i], share * weights[corner]);
            if (!job->is_buried[i])
                add(&sums->visible, job->values[i], share * weights[corner]);
        }
    }
    job->count = 0;
    return true;
}

static bool shade_triangles(corner_bake *bake, octray_error *error) {
    baker *job = &bake->job;
    job->count = 0;
    for (size_t index = 0; index < job->mesh->triangle_count; index++) {
        double area = area_of(job, index);
        for (size_t i = 0, count = area > 0 ? count_triples(bake, area) : 0; i < count; i++) {
            octray_spot spot = probe_spot(index, i);
            for (size_t turn = 0; turn < 3; turn++)
                job->spots[job->count++] = spot =
                    (octray_spot){0, spot.triangle, spot.v, 1 - spot.u - spot.v};
            if (job->count + 3 > BAKER_BATCH && !shade_waiting(bake, error))
                return false;
        }
    }
    return shade_waiting(bake, error);
}

static bool plan(corner_bake *bake, octray_error *error) {
    baker *job = &bake->job;
    for (size_t index = 0; index < job->mesh->triangle_count; index++) {
        double area = area_of(job, index);
        if (!keep_going_at(index, job->host, error))
            return false;
        bake->area += area;
        bake->triangle_count += area > 0;
    }
    for (size_t index = 0; index < job->mesh->triangle_count; index++) {
        double area = area_of(job, index);
        if (!keep_going_at(index, job->host, error))
            return false;
        job->total += area > 0 ? 3 * count_triples(bake, area) : 0;
    }
    job->sky.samples = (job->sky.samples - 1) / SPOTS_PER_VERTEX + 1;
    return job->total > 0 ||
           octray_fail(error, OCTRAY_INVALID, "none of the triangles to be baked has an area");
}

static bool write_corners(const corner_bake *bake, float *corners, octray_error *error) {
    const baker *job = &bake->job;
    for (size_t i = 0; i < 3 * job->mesh->triangle_count; i++, corners += job->channels) {
        if (!keep_going_at(i, job->host, error))
            return false;
        if (!baker_takes(job, i / 3)) {
            baker_store_neutral(job, corners);
            continue;
        }
        const wedge_sums *sums = &bake->sums[job->wedges.corners[i / 3][i % 3]];
        const weighted_sum *sum = sums->visible.weight > 0 ? &sums->visible : &sums->all;
        baker_store(job, corners, vec3_scale(sum->value, 1 / sum->weight));
    }
    return true;
}

bool octray_bake_corners(const octray_view *view, const octray_bake *bake, float *corners,
                         octray_bake_facts *facts, const octray_host *host, octray_error *error) {
    corner_bake all = {0};
    baker *job = &all.job;
    bool ok =
        baker_init(job, view, bake, true, host, error) && plan(&all, error) &&
        (all.sums = octray_allocate_zeroed(host, job->wedges.count, sizeof *all.sums, error)) &&
        reach_choose(job, error) && shade_triangles(&all, error) &&
        write_corners(&all, corners, error);
    *facts = (octray_bake_facts){job->sky.max_distance, job->total,
                                 .rays = job->total * job->sky.samples};
    octray_free(host, all.sums);
    baker_finish(job);
    return ok;
}
