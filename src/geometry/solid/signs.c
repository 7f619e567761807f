#include "geometry/solid/signs.h"

#include "base/parallel.h"
#include "base/random.h"
#include "math/triangle.h"

enum {
    GRAIN = 1 << 14,
    MOST_PARTIAL_SUMS = 1 << 14,
    LEAD = 16, /* triangles whose vertices are fetched ahead */
};

/* Shares of a shell's area: a vote below the first is a tie, and an open shell whose holes come to
 * less than the second has an inside. */
static const double least_majority = 0x1p-20, largest_hole = 0.25;

static void sums_add(shell_sums *sums, const shell_sums *more) {
    *sums = (shell_sums){sums->area + more->area,
                         sums->vote + more->vote,
                         sums->first_vote + more->first_vote,
                         sums->volume + more->volume,
                         vec3_add(sums->flux, more->flux),
                         sums->has_single | more->has_single};
}

typedef struct measuring {
    const shell_set *shells;
    size_t grain;
    shell_sums *partial; /* [task][shell] */
    const octray_host *host;
} measuring;

/* Adds up the triangles from `first` on that are in one shell, and gives where they end. */
static size_t measure_run(const shell_set *shells, size_t first, size_t end, shell_sums *partial) {
    const octray_mesh *mesh = shells->edges.mesh;
    const shell *own = shells_find(shells, first).shell;
    if (!own)
        return first + 1;
    vec3 apex = vec3_load(mesh->positions[own->vertex]);
    shell_sums sums = {0};
    for (shell_side side; first < end && (side = shells_find(shells, first)).shell == own;
         first++) {
        for (size_t k = 0; first + LEAD < end && k < 3; k++)
            __builtin_prefetch(mesh->positions[mesh->triangles[first + LEAD][k]]);
        triangle3 t = mesh_triangle(mesh, first);
        vec3 flux = vec3_scale(triangle_cross(t), side.sign);
        double area = vec3_length(flux), vote = side.sign * area;
        sums_add(&sums, &(shell_sums){area, shells->states[first].is_tied ? 0 : vote, vote,
                                      vec3_dot(vec3_sub(t.a, apex), flux), flux,
                                      shells_is_single(shells, first)});
    }
    sums_add(&partial[own - shells->items], &sums);
    return first;
}

static void measure_triangles(void *argument, size_t first, size_t end) {
    const measuring *job = argument;
    const shell_set shells = *job->shells;
    shell_sums *partial = job->partial + first / job->grain * shells.count;
    while (first < end && !host_has_stopped(job->host))
        for (size_t pause = first + GRAIN < end ? first + GRAIN : end; first < pause;)
            first = measure_run(&shells, first, pause, partial);
}

static bool measure_shells(shell_set *shells, const octray_host *host, octray_error *error) {
    size_t count = shells->edges.mesh->triangle_count;
    size_t grain = GRAIN + count / (MOST_PARTIAL_SUMS / (shells->count + 1) + 1);
    size_t tasks = count / grain + 1;
    measuring job = {shells, grain,
                     octray_allocate_zeroed(host, tasks * shells->count, sizeof(shell_sums), error),
                     host};
    bool ok = job.partial && octray_run_ranges(host, count, grain, measure_triangles, &job, error);
    for (size_t i = 0; ok && i < tasks * shells->count; i++)
        sums_add(&shells->items[i % shells->count].sums, &job.partial[i]);
    octray_free(host, job.partial);
    return ok;
}

static void add_to_borders(shell_set *shells, const half_edge *run, size_t count) {
    for (size_t i = 0; i < count; i++) {
        shell_side side = shells_find(shells, run[i] / 3);
        if (!side.shell)
            continue;
        edge_ends ends = shells_edge_ends(shells, run[i]);
        uint64_t hash = random_bits(random_key(ends.low), ends.high);
        side.shell->border += ends.rises == (side.sign > 0) ? hash : 0 - hash;
        side.shell->has_free_border |= shells->states[run[i] / 3].has_border;
    }
}

static int8_t sign_of(double value) {
    return value < 0 ? -1 : 1;
}

static void choose_sign(shell *own) {
    const shell_sums *sums = &own->sums;
    bool has_majority = fabs(sums->vote) >= least_majority * sums->area;
    own->is_partition = own->border != 0 && !own->has_free_border && !sums->has_single;
    own->is_undecided = own->border == 0 && !has_majority;
    if (own->is_partition)
        own->sign = 0;
    else if (has_majority)
        own->sign = sign_of(sums->vote);
    else if (own->border != 0 && !own->has_free_border)
        own->sign = sign_of(sums->first_vote);
    else /* A sheet with two sides is no part of any solid. */
        own->sign =
            vec3_length(sums->flux) <= largest_hole * sums->area ? sign_of(sums->volume) : 0;
}

static shell *first_of_part(const shell_set *shells, shell *own) {
    while (own != &shells->items[own->part]) {
        own->part = shells->items[own->part].part;
        own = &shells->items[own->part];
    }
    return own;
}

static void join_open_shells(shell_set *shells, const half_edge *run, size_t count) {
    shell *joined = NULL;
    for (size_t i = 0; count > 2 && i < count; i++) {
        shell *own = shells_find(shells, run[i] / 3).shell;
        if (!own || own->border == 0 || own->sign == 0 || own->has_free_border)
            continue;
        own = first_of_part(shells, own);
        shell *lower = joined && joined < own ? joined : own;
        own->part = (joined ? joined : own)->part = (uint32_t)(lower - shells->items);
        joined = lower;
    }
}

static void add_to_part(const shell_set *shells, shell *own) {
    shell *first = first_of_part(shells, own);
    own->part = (uint32_t)(first - shells->items);
    double(*positions)[3] = shells->edges.mesh->positions;
    vec3 shift = vec3_sub(vec3_load(positions[own->vertex]), vec3_load(positions[first->vertex]));
    first->part_border += (uint64_t)own->sign * own->border;
    first->part_volume += own->sign * (own->sums.volume + vec3_dot(shift, own->sums.flux)) / 6;
}

bool shells_choose_signs(shell_set *shells, const octray_host *host, octray_error *error) {
    if (!measure_shells(shells, host, error) ||
        !shells_visit_edges(shells, add_to_borders, host, error))
        return false;
    for (size_t i = 0; i < shells->count; i++)
        choose_sign(&shells->items[i]);
    if (shells->count > 1 && !shells_visit_edges(shells, join_open_shells, host, error))
        return false;
    for (size_t i = 0; i < shells->count; i++)
        add_to_part(shells, &shells->items[i]);
    return true;
}

double shells_volume(const shell_set *shells) {
    double volume = shells->has_strays ? NAN : 0;
    for (size_t i = 0; i < shells->count; i++)
        volume += shells->items[i].part_border == 0 ? shells->items[i].part_volume : NAN;
    return volume;
}

bool shells_are_closed(const shell_set *shells) {
    return !shells->has_odd_edges || (!isnan(shells_volume(shells)) && shells_volume(shells) != 0);
}
