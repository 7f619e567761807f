#include "geometry/scatter/triangle_set.h"

#include "base/parallel.h"
#include "geometry/octree/traverse.h"
#include "geometry/scatter/region.h"
#include "math/trig.h"

enum {
    BLOCKS_PER_TASK = 256
};

typedef struct collector {
    triangle_set *triangles;
    const scatter_context *ctx;
    uint32_t instance;
    uint64_t *marks; /* a bit per triangle of the largest model; all clear between instances */
    octray_error *error;
} collector;

static bool add_block(collector *e, size_t first, uint64_t members) {
    triangle_set *triangles = e->triangles;
    if (!octray_grow(e->ctx->host, &triangles->blocks, &triangles->capacity, triangles->count + 1,
                     sizeof(triangle_block), e->error))
        return false;
    triangles->blocks[triangles->count++] = (triangle_block){e->instance, (uint32_t)first, members};
    return true;
}

static bool mark_triangle(void *context, size_t triangle) {
    collector *e = context;
    size_t bit = triangle % TRIANGLE_BLOCK_SIZE;
    uint64_t *marks = &e->marks[triangle / TRIANGLE_BLOCK_SIZE];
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

static bool collect_near_domain(collector *e, const octray_model *model) {
    triangle_set *triangles = e->triangles;
    octray_transform transform = view_transform(e->ctx->view, e->instance);
    size_t first = triangles->count;
    if (!octree_visit_overlaps(
            &model->tree, domain_within(triangles->domain, &transform, model->scene.surface_bounds),
            mark_triangle, e))
        return false;
    for (size_t i = first; i < triangles->count; i++) {
        triangle_block *block = &triangles->blocks[i];
        block->members = e->marks[block->first / TRIANGLE_BLOCK_SIZE];
        e->marks[block->first / TRIANGLE_BLOCK_SIZE] = 0;
        triangles->stats.steps += (size_t)__builtin_popcountll(block->members);
    }
    return check_work(e->ctx, (double)triangles->stats.steps, e->error);
}

static bool collect_whole(collector *e, const octray_model *model) {
    size_t count = model->mesh.triangle_count;
    for (size_t first = 0; first < count; first += TRIANGLE_BLOCK_SIZE) {
        size_t left = count - first;
        if (!add_block(e, first,
                       left < TRIANGLE_BLOCK_SIZE ? (UINT64_C(1) << left) - 1 : UINT64_MAX))
            return false;
    }
    e->triangles->stats.steps += count;
    return true;
}

static bool collect_instance(void *context, size_t instance) {
    collector *e = context;
    if (view_hides_instance(e->ctx->view, instance)) {
        e->triangles->stats.refused[FILTER_EXCLUDE]++;
        return true;
    }
    const octray_model *model = view_model(e->ctx->view, instance);
    e->instance = (uint32_t)instance;
    return octray_keep_going(e->ctx->host, e->error) &&
           (e->triangles->domain ? collect_near_domain(e, model) : collect_whole(e, model));
}

static bool collect_domain(collector *e) {
    const octray_view *view = e->ctx->view;
    const octray_scene_facts *scene = &view->scene->facts;
    size_t most = 0;
    for (size_t m = 0; m < scene->model_count; m++)
        if (scene->models[m]->mesh.triangle_count > most)
            most = scene->models[m]->mesh.triangle_count;
    e->triangles->stats.refused[FILTER_REGION]++;
    e->marks = octray_allocate_zeroed(e->ctx->host, most / TRIANGLE_BLOCK_SIZE + 1,
                                      sizeof *e->marks, e->error);
    view_tree root;
    bool ok = e->marks != NULL;
    if (ok && scene->instance_count == 1)
        ok = collect_instance(e, 0);
    else if (ok && view_enter_root(view, &root))
        ok = octree_visit_overlaps(
            root.tree,
            domain_within(e->triangles->domain, &view->transform, view->scene->surface_bounds),
            collect_instance, e);
    octray_free(e->ctx->host, e->marks);
    return ok;
}

static bool collect_scene(collector *e) {
    const octray_view *view = e->ctx->view;
    size_t count = view->scene->facts.instance_count, total = 0;
    for (size_t i = 0; i < count; i++)
        total += view_hides_instance(view, i) ? 0 : view_model(view, i)->mesh.triangle_count;
    bool ok = check_work(e->ctx, (double)total, e->error);
    for (size_t i = 0; ok && i < count; i++)
        ok = collect_instance(e, i);
    return ok;
}

typedef struct area_sum {
    double area;
    scatter_stats stats;
} area_sum;

typedef struct filter_job {
    const scatter_context *ctx;
    triangle_block *blocks;
    area_sum *parts;
} filter_job;

static void filter_block(const scatter_context *ctx, triangle_block *block, area_sum *part) {
    for (uint64_t left = block->members; left; left &= left - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(left);
        world_triangle f;
        world_triangle_init(&f, ctx->view, block->instance, block->first + bit);
        scatter_filter filter = f.area > 0 ? filter_triangle(ctx, &f) : FILTER_COUNT;
        if (filter != FILTER_COUNT)
            part->stats.refused[filter]++;
        if (filter != FILTER_COUNT || f.area == 0)
            block->members ^= UINT64_C(1) << bit;
        else
            part->area += f.area;
    }
}

/* In object space, from the model's table; 0 if the rounding of its sums could hide it. */
static double tabled_area(const octray_model *model, const triangle_block *block) {
    double area = 0;
    size_t end = block->first;
    for (uint64_t left = block->members; left;) {
        /* Adding its lowest bit carries through a run of members, and clears it. */
        uint64_t past = left + (left & (0 - left));
        end = block->first + (past ? (size_t)__builtin_ctzll(past) : TRIANGLE_BLOCK_SIZE);
        area += model_area_between(model, block->first + (size_t)__builtin_ctzll(left), end);
        left &= past;
    }
    return area > 0x1p-30 * model->area_sums[end - 1] ? area : 0;
}

static void filter_blocks(void *argument, size_t first, size_t end) {
    const filter_job *job = argument;
    const octray_view *view = job->ctx->view;
    area_sum part = {0};
    area_scale scale = {0};
    for (size_t i = first; i < end; i++) {
        triangle_block *block = &job->blocks[i];
        if (i == first || block->instance != block[-1].instance)
            scale = instance_area_scale(view, block->instance);
        double area = scale.uniform && !filters_pick_triangles(job->ctx) &&
                              job->ctx->options->anchor == OCTRAY_ANCHOR_INDEX
                          ? tabled_area(view_model(view, block->instance), block)
                          : 0;
        if (area > 0)
            part.area += scale.most * area;
        else
            filter_block(job->ctx, block, &part);
    }
    job->parts[first / BLOCKS_PER_TASK] = part;
}

/* Removes the triangles that a filter turns down whole, and measures the rest. */
static bool filter_triangles(triangle_set *triangles, const scatter_context *ctx,
                             octray_error *error) {
    size_t part_count = (triangles->count + BLOCKS_PER_TASK - 1) / BLOCKS_PER_TASK;
    filter_job job = {ctx, triangles->blocks,
                      octray_allocate(ctx->host, part_count, sizeof(area_sum), error)};
    bool ok = job.parts && octray_run_ranges(ctx->host, triangles->count, BLOCKS_PER_TASK,
                                             filter_blocks, &job, error);
    for (size_t i = 0; ok && i < part_count; i++) {
        triangles->area += job.parts[i].area;
        stats_add(&triangles->stats, &job.parts[i].stats);
    }
    octray_free(ctx->host, job.parts);
    return ok;
}

/* A member of a set, in a hash table. */
typedef struct twin_slot {
    uint64_t name;
    size_t member; /* counts through the blocks' bits from 1; 0 for none */
} twin_slot;

static world_triangle member_triangle(const triangle_set *triangles, const octray_view *view,
                                      size_t member) {
    const triangle_block *block = &triangles->blocks[member / TRIANGLE_BLOCK_SIZE];
    world_triangle f;
    world_triangle_init(&f, view, block->instance, block->first + member % TRIANGLE_BLOCK_SIZE);
    return f;
}

/* Which side of a two-sided face stays must not follow from the order, so it is the upper. */
static bool is_preferred(const scatter_context *ctx, const world_triangle *a,
                         const world_triangle *b) {
    vec3 normal = world_triangle_normal(a);
    if (vec3_dot(normal, world_triangle_normal(b)) > 0)
        return a->instance != b->instance ? a->instance < b->instance : a->triangle < b->triangle;
    double upness = vec3_dot(normal, ctx->up);
    return fabs(upness) > 0x1p-30 ? upness > 0 : vec3_dot(normal, (vec3){1, PI, PI * PI}) > 0;
}

static void drop_one_twin(triangle_set *triangles, const scatter_context *ctx, twin_slot *slot,
                          size_t member) {
    world_triangle held = member_triangle(triangles, ctx->view, slot->member - 1);
    world_triangle other = member_triangle(triangles, ctx->view, member);
    if (is_preferred(ctx, &other, &held)) {
        size_t dropped = slot->member - 1;
        slot->member = member + 1;
        member = dropped;
    }
    triangles->blocks[member / TRIANGLE_BLOCK_SIZE].members ^= UINT64_C(1)
                                                               << member % TRIANGLE_BLOCK_SIZE;
    triangles->area -= other.area;
}

/* Keeps one of the triangles that have the same corners, and so would have the same points. */
static bool drop_twins(triangle_set *triangles, const scatter_context *ctx, octray_error *error) {
    size_t size = 1;
    for (size_t i = 0; i < triangles->count; i++)
        size += 2 * (size_t)__builtin_popcountll(triangles->blocks[i].members);
    twin_slot *slots = octray_allocate_zeroed(ctx->host, size, sizeof *slots, error);
    bool ok = slots != NULL;
    for (size_t member = 0; ok && member < triangles->count * TRIANGLE_BLOCK_SIZE; member++) {
        const triangle_block *block = &triangles->blocks[member / TRIANGLE_BLOCK_SIZE];
        size_t bit = member % TRIANGLE_BLOCK_SIZE;
        ok = keep_going_at(member, ctx->host, error);
        if (!(block->members >> bit & 1))
            continue;
        uint64_t name = sorted_triangle_of(ctx->view, block->instance, block->first + bit).name;
        size_t at = name % size;
        while (slots[at].member && slots[at].name != name)
            at = (at + 1) % size;
        if (slots[at].member)
            drop_one_twin(triangles, ctx, &slots[at], member);
        else
            slots[at] = (twin_slot){name, member + 1};
    }
    octray_free(ctx->host, slots);
    return ok;
}

bool triangle_set_init(triangle_set *triangles, const scatter_context *ctx,
                       const octray_box *domain, octray_error *error) {
    *triangles = (triangle_set){.domain = domain};
    collector e = {.triangles = triangles, .ctx = ctx, .error = error};
    return (domain ? collect_domain(&e) : collect_scene(&e)) &&
           filter_triangles(triangles, ctx, error) &&
           (ctx->options->anchor == OCTRAY_ANCHOR_INDEX || drop_twins(triangles, ctx, error));
}

void triangle_set_finish(triangle_set *triangles, const octray_host *host) {
    octray_free(host, triangles->blocks);
    triangles->blocks = NULL;
}
