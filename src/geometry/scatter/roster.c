#include "geometry/scatter/roster.h"

#include "geometry/octree/traverse.h"
#include "geometry/scatter/region.h"

enum {
    BLOCKS_PER_TASK = 256
};

typedef struct enrolment {
    scatter_roster *roster;
    const scatter_terms *terms;
    uint32_t instance;
    uint64_t *marks; /* a bit per triangle of the largest model; all clear between instances */
    octray_error *error;
} enrolment;

static bool add_block(enrolment *e, size_t first, uint64_t members) {
    scatter_roster *roster = e->roster;
    if (!octray_grow(e->terms->host, &roster->blocks, &roster->capacity, roster->count + 1,
                     sizeof(roster_block), e->error))
        return false;
    roster->blocks[roster->count++] = (roster_block){e->instance, (uint32_t)first, members};
    return true;
}

static bool mark_triangle(void *context, size_t triangle) {
    enrolment *e = context;
    size_t bit = triangle % ROSTER_BLOCK_SIZE;
    uint64_t *marks = &e->marks[triangle / ROSTER_BLOCK_SIZE];
    if (*marks == 0 && !add_block(e, triangle - bit, 0))
        return false;
    *marks |= UINT64_C(1) << bit;
    return true;
}

/* The box in object space around the part of `bounds` that lands in the domain. */
static octray_box domain_within(const octray_box *domain, const octray_transform *transform,
                                octray_box bounds) {
    octray_box placed = box_to_world(transform, bounds);
    double rounding =
        0x1p-40 * max_double(box_max_abs(placed), vec3_max_abs(vec3_load(transform->position)));
    octray_box shared = box_intersection(*domain, box_grown(placed, rounding));
    if (region_is_empty(shared))
        return box_empty();
    octray_box box = box_empty();
    shared = box_grown(shared, rounding);
    for (unsigned corner = 0; corner < 8; corner++)
        box = box_with(box, point_to_object(transform, box_corner(shared, corner)));
    return box;
}

static bool enrol_near_domain(enrolment *e, const octray_model *model) {
    scatter_roster *roster = e->roster;
    octray_transform transform = view_transform(e->terms->view, e->instance);
    size_t first = roster->count;
    if (!octree_visit_overlaps(
            &model->tree, domain_within(roster->domain, &transform, model->scene.surface_bounds),
            mark_triangle, e))
        return false;
    for (size_t i = first; i < roster->count; i++) {
        roster_block *block = &roster->blocks[i];
        block->members = e->marks[block->first / ROSTER_BLOCK_SIZE];
        e->marks[block->first / ROSTER_BLOCK_SIZE] = 0;
        roster->tally.steps += (size_t)__builtin_popcountll(block->members);
    }
    return terms_check_work(e->terms, (double)roster->tally.steps, e->error);
}

static bool enrol_whole(enrolment *e, const octray_model *model) {
    size_t count = model->mesh.triangle_count;
    for (size_t first = 0; first < count; first += ROSTER_BLOCK_SIZE) {
        size_t left = count - first;
        if (!add_block(e, first, left < ROSTER_BLOCK_SIZE ? (UINT64_C(1) << left) - 1 : UINT64_MAX))
            return false;
    }
    e->roster->tally.steps += count;
    return true;
}

static bool collect_instance(void *context, size_t instance) {
    enrolment *e = context;
    if (view_hides_instance(e->terms->view, instance)) {
        e->roster->tally.refused[FILTER_EXCLUDE]++;
        return true;
    }
    const octray_model *model = view_model(e->terms->view, instance);
    e->instance = (uint32_t)instance;
    return octray_keep_going(e->terms->host, e->error) &&
           (e->roster->domain ? enrol_near_domain(e, model) : enrol_whole(e, model));
}

static bool enrol_domain(enrolment *e) {
    const octray_view *view = e->terms->view;
    const octray_scene_facts *scene = &view->scene->facts;
    size_t most = 0;
    for (size_t m = 0; m < scene->model_count; m++)
        if (scene->models[m]->mesh.triangle_count > most)
            most = scene->models[m]->mesh.triangle_count;
    e->roster->tally.refused[FILTER_REGION]++;
    e->marks = octray_allocate_zeroed(e->terms->host, most / ROSTER_BLOCK_SIZE + 1,
                                      sizeof *e->marks, e->error);
    view_tree root;
    bool ok = e->marks != NULL;
    if (ok && scene->instance_count == 1)
        ok = collect_instance(e, 0);
    else if (ok && view_enter_root(view, &root))
        ok = octree_visit_overlaps(
            root.tree,
            domain_within(e->roster->domain, &view->transform, view->scene->surface_bounds),
            collect_instance, e);
    octray_free(e->terms->host, e->marks);
    return ok;
}

static bool enrol_scene(enrolment *e) {
    const octray_view *view = e->terms->view;
    size_t count = view->scene->facts.instance_count, triangles = 0;
    for (size_t i = 0; i < count; i++)
        triangles += view_hides_instance(view, i) ? 0 : view_model(view, i)->mesh.triangle_count;
    bool ok = terms_check_work(e->terms, (double)triangles, e->error);
    for (size_t i = 0; ok && i < count; i++)
        ok = collect_instance(e, i);
    return ok;
}

typedef struct survey_part {
    double area;
    scatter_tally tally;
} survey_part;

typedef struct survey {
    const scatter_terms *terms;
    roster_block *blocks;
    survey_part *parts;
} survey;

static void survey_each(const scatter_terms *terms, roster_block *block, survey_part *part) {
    for (uint64_t left = block->members; left; left &= left - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(left);
        facet f;
        facet_init(&f, terms->view, block->instance, block->first + bit);
        scatter_filter filter = f.area > 0 ? terms_judge_facet(terms, &f) : FILTER_COUNT;
        if (filter != FILTER_COUNT)
            part->tally.refused[filter]++;
        if (filter != FILTER_COUNT || f.area == 0)
            block->members ^= UINT64_C(1) << bit;
        else
            part->area += f.area;
    }
}

/* In object space, from the model's table; 0 if the rounding of its sums could hide it. */
static double tabled_area(const octray_model *model, const roster_block *block) {
    double area = 0;
    size_t end = block->first;
    for (uint64_t left = block->members; left;) {
        /* Adding its lowest bit carries through a run of members, and clears it. */
        uint64_t past = left + (left & (0 - left));
        end = block->first + (past ? (size_t)__builtin_ctzll(past) : ROSTER_BLOCK_SIZE);
        area += model_area_between(model, block->first + (size_t)__builtin_ctzll(left), end);
        left &= past;
    }
    return area > 0x1p-30 * model->area_sums[end - 1] ? area : 0;
}

static void survey_blocks(void *argument, size_t first, size_t end) {
    const survey *job = argument;
    const octray_view *view = job->terms->view;
    survey_part part = {0};
    area_scale scale = {0};
    for (size_t i = first; i < end; i++) {
        roster_block *block = &job->blocks[i];
        if (i == first || block->instance != block[-1].instance)
            scale = instance_area_scale(view, block->instance);
        double area = scale.uniform && !terms_pick_triangles(job->terms)
                          ? tabled_area(view_model(view, block->instance), block)
                          : 0;
        if (area > 0)
            part.area += scale.most * area;
        else
            survey_each(job->terms, block, &part);
    }
    job->parts[first / BLOCKS_PER_TASK] = part;
}

/* Strikes off the triangles that a filter turns down whole, and measures the rest. */
static bool survey_roster(scatter_roster *roster, const scatter_terms *terms, octray_error *error) {
    size_t part_count = (roster->count + BLOCKS_PER_TASK - 1) / BLOCKS_PER_TASK;
    survey job = {terms, roster->blocks,
                  octray_allocate(terms->host, part_count, sizeof(survey_part), error)};
    bool ok = job.parts && octray_run_ranges(terms->host, roster->count, BLOCKS_PER_TASK,
                                             survey_blocks, &job, error);
    for (size_t i = 0; ok && i < part_count; i++) {
        roster->area += job.parts[i].area;
        tally_add(&roster->tally, &job.parts[i].tally);
    }
    octray_free(terms->host, job.parts);
    return ok;
}

bool roster_init(scatter_roster *roster, const scatter_terms *terms, const octray_box *domain,
                 octray_error *error) {
    *roster = (scatter_roster){.domain = domain};
    enrolment e = {.roster = roster, .terms = terms, .error = error};
    return (domain ? enrol_domain(&e) : enrol_scene(&e)) && survey_roster(roster, terms, error);
}

void roster_finish(scatter_roster *roster, const octray_host *host) {
    octray_free(host, roster->blocks);
    roster->blocks = NULL;
}
