/* From each of a part's six extreme vertices, a ray goes outward along that axis. A closed part
 * holds it if all six rays leave that one. Parts that merely overlap do not hold each other. */
#include "geometry/solid/nesting.h"

#include <stdlib.h>

#include "geometry/octree/traverse.h"
#include "geometry/scene/view.h"
#include "octray/rays.h"

enum {
    SIDES = 6,
    /* Open surfaces hold a part together, as a shell with holes does, if most rays leave them. */
    SIDES_FOR_OPEN = 4,
};

/* Rays start this share of the way to the part's centre, off any wall that it touches. */
static const double inset = 0x1p-10;

typedef struct nested_part {
    uint32_t extremes[SIDES]; /* vertices: the lowest and the highest on each axis in turn */
    uint32_t rank;            /* 0 for the largest */
    int32_t exits;            /* of one ray, less its entries */
    uint8_t sides;            /* on which a ray has left it */
    bool is_turned;
} nested_part;

/* Each array has a row for each shell, which is used if that is the first of its part. */
typedef struct nesting {
    shell_set *shells;
    const octray_model *model;
    const octray_host *host;
    octray_box *boxes;
    nested_part *parts;
    uint32_t *order;
    octree tree; /* over `boxes` */
    bool has_open;
    octray_crossings crossings;
    size_t current;
} nesting;

static bool is_closed_part(const shell_set *shells, size_t index) {
    const shell *first = &shells->items[index];
    return first->part == index && first->sign != 0 && first->part_border == 0;
}

static bool is_in_doubt(const shell_set *shells, size_t index) {
    const shell *first = &shells->items[index];
    return is_closed_part(shells, index) && (first->part_volume < 0 || first->is_undecided);
}

static bool find_extremes(nesting *job, octray_error *error) {
    const octray_mesh *mesh = &job->model->mesh;
    for (size_t i = 0; i < job->shells->count; i++)
        job->boxes[i] = box_empty();
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        if (!keep_going_at(t, job->host, error))
            return false;
        const shell *own = shells_find(job->shells, t).shell;
        /* The octree leaves out a triangle with no area, which may lie anywhere. */
        if (!own || own->sign == 0 || triangle_area(mesh_triangle(mesh, t)) == 0)
            continue;
        octray_box *box = &job->boxes[own->part];
        for (size_t i = 0; i < 9; i++) {
            uint32_t vertex = mesh->triangles[t][i / 3], *extremes = job->parts[own->part].extremes;
            size_t axis = i % 3;
            double place = mesh->positions[vertex][axis];
            if (place < box->min[axis]) {
                box->min[axis] = place;
                extremes[2 * axis] = vertex;
            }
            if (place > box->max[axis]) {
                box->max[axis] = place;
                extremes[2 * axis + 1] = vertex;
            }
        }
    }
    return true;
}

static int compare_sizes(const void *first, const void *second, void *context) {
    const nesting *job = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    vec3 ones = {1, 1, 1};
    double lead = vec3_dot(box_size(job->boxes[a]), ones) - vec3_dot(box_size(job->boxes[b]), ones);
    if (!(fabs(lead) > 0))
        lead = fabs(job->shells->items[a].part_volume) - fabs(job->shells->items[b].part_volume);
    return lead != 0 ? (lead < 0) - (lead > 0) : (a > b) - (a < b);
}

static vec3 moved_in(const nesting *job, vec3 point) {
    return vec3_mul_add(point, vec3_sub(box_centre(job->boxes[job->current]), point), inset);
}

/* A sound part cares only for holders that are turned. */
static bool cannot_matter(void *context, size_t holder) {
    const nesting *job = context;
    octray_box own = job->boxes[job->current];
    return !(is_closed_part(job->shells, holder) &&
             job->parts[holder].rank < job->parts[job->current].rank &&
             (job->parts[holder].is_turned || is_in_doubt(job->shells, job->current)) &&
             box_holds(job->boxes[holder], box_between(moved_in(job, vec3_load(own.min)),
                                                       moved_in(job, vec3_load(own.max)))));
}

static bool cast_outward(nesting *job, octray_error *error) {
    octray_ray rays[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        const double *vertex = job->model->mesh.positions[job->parts[job->current].extremes[side]];
        rays[side] = (octray_ray){.max_distance = INFINITY};
        vec3_store(rays[side].origin, moved_in(job, vec3_load(vertex)));
        rays[side].direction[side / 2] = side % 2 ? 1 : -1;
    }
    octray_view view;
    octray_view_init(&view, &job->model->scene);
    job->crossings.count = 0;
    return octray_cast_all(&view, &(octray_batch){rays, SIDES, .host = job->host}, SIZE_MAX,
                           &job->crossings, error);
}

/* Counts a crossing for its part, or for `open`. NULL if it does not count. */
static nested_part *tally_for(const nesting *job, const octray_crossing *crossing,
                              nested_part *open, int *exit) {
    size_t triangle = (size_t)crossing->spot.triangle;
    shell_side side = shells_find(job->shells, triangle);
    if (job->shells->states[triangle].is_repeat || (side.shell && side.shell->part == job->current))
        return NULL;
    double normal[3];
    vec3_store(normal, triangle_cross(mesh_triangle(&job->model->mesh, triangle)));
    *exit = ((normal[crossing->ray / 2] > 0) == (crossing->ray % 2 == 1) ? 1 : -1) *
            (side.shell ? side.sign * side.shell->sign : 1);
    return side.shell && is_closed_part(job->shells, side.shell->part)
               ? &job->parts[side.shell->part]
               : open;
}

/* The smallest closed part that holds the current one, or NULL. */
static const nested_part *find_holder(const nesting *job, bool *is_in_open) {
    const octray_crossing *all = job->crossings.items, *end = all + job->crossings.count;
    nested_part open = {0}, *tally;
    int exit;
    for (const octray_crossing *first = all, *next; first < end; first = next) {
        for (next = first; next < end && next->ray == first->ray; next++)
            if ((tally = tally_for(job, next, &open, &exit)))
                tally->exits += exit;
        for (; first < next; first++)
            if ((tally = tally_for(job, first, &open, &exit))) {
                tally->sides += tally == &open ? tally->exits > 0 : tally->exits != 0;
                tally->exits = 0;
            }
    }
    *is_in_open = open.sides >= SIDES_FOR_OPEN;
    const nested_part *holder = NULL, *own = &job->parts[job->current];
    assert(job->parts);
    for (const octray_crossing *next = all; next < end; next++)
        if ((tally = tally_for(job, next, &open, &exit)) && tally != &open) {
            if (tally->sides == SIDES && tally->rank < own->rank &&
                (!holder || tally->rank > holder->rank))
                holder = tally;
            tally->sides = 0;
        }
    return holder;
}

static bool faces_outward(const nesting *job, const nested_part *part) {
    return (job->shells->items[part - job->parts].part_volume >= 0) != part->is_turned;
}

static bool settle_current(nesting *job, octray_error *error) {
    bool in_doubt = is_in_doubt(job->shells, job->current), is_in_open = false;
    vec3 centre = box_centre(job->boxes[job->current]);
    const nested_part *holder = NULL;
    if ((in_doubt && job->has_open) ||
        !octree_visit_overlaps(&job->tree, box_between(centre, centre), cannot_matter, job)) {
        if (!cast_outward(job, error))
            return false;
        holder = find_holder(job, &is_in_open);
    }
    nested_part *own = &job->parts[job->current];
    if (job->shells->items[job->current].is_undecided)
        own->is_turned = holder ? faces_outward(job, holder) : is_in_open;
    else
        own->is_turned = holder ? holder->is_turned : in_doubt && !is_in_open;
    return octray_keep_going(job->host, error);
}

/* From the largest part down, so that each holder is settled before what it holds. */
static bool settle_all(nesting *job, octray_error *error) {
    shell_set *shells = job->shells;
    size_t count = 0;
    job->has_open = shells->has_strays;
    for (uint32_t i = 0; i < shells->count; i++)
        if (!box_is_empty(job->boxes[i])) {
            job->order[count++] = i;
            job->has_open |= !is_closed_part(shells, i);
        }
    qsort_r(job->order, count, sizeof *job->order, compare_sizes, job);
    for (size_t i = 0; i < count; i++)
        job->parts[job->order[i]].rank = (uint32_t)i;
    for (size_t i = 0; i < count; i++) {
        job->current = job->order[i];
        if (!settle_current(job, error))
            return false;
    }
    for (shell *own = shells->items; own < shells->items + shells->count; own++)
        if (job->parts[own->part].is_turned) {
            own->sign = (int8_t)-own->sign;
            own->part_volume = -own->part_volume;
        }
    return true;
}

bool shells_face_outward(shell_set *shells, const octray_model *model, const octray_host *host,
                         octray_error *error) {
    size_t count = shells->count, doubted = 0;
    while (doubted < count && !is_in_doubt(shells, doubted))
        doubted++;
    if (doubted == count)
        return true;
    nesting job = {shells, model, .host = host};
    bool ok =
        (job.boxes = octray_allocate(host, count, sizeof *job.boxes, error)) &&
        (job.parts = octray_allocate_zeroed(host, count, sizeof *job.parts, error)) &&
        (job.order = octray_allocate(host, count, sizeof *job.order, error)) &&
        find_extremes(&job, error) &&
        octree_init_boxes(&job.tree, job.boxes, count, &model->scene.surface_bounds, host, error) &&
        settle_all(&job, error);
    octree_finish(&job.tree, host);
    octray_free(host, job.crossings.items);
    octray_free(host, job.boxes);
    octray_free(host, job.parts);
    octray_free(host, job.order);
    return ok;
}
