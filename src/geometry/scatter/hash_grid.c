/* A ball is filed at the first level whose voxels are twice its radius wide. All that can reach a
 * point then lies in the eight voxels nearest to it at each level. */
#include "geometry/scatter/hash_grid.h"

#include "geometry/scatter/region.h"

enum {
    MAX_HALVES_GATHERED = 3, /* which reach into four voxels at most */
    QUEUE_SIZE = 128,        /* more than four cubed */
    BALLS_PER_STEP = 16,
};

/* In radii. A box a little larger than the one asked for often serves the next one too. */
static const double gather_margin = 0.1;

/* With at most 2^36 voxels a side, this covers the rounding of a place among them. */
static const double voxel_per_radius = 2 * (1 + 0x1p-10);
static const double max_voxels_a_side = 0x1p36;

/* Each axis has its own width, so that a spike along one leaves the others fine. */
void grid_init(hash_grid *grid, octray_box bounds, double least_radius) {
    double least = voxel_per_radius * least_radius;
    vec3 voxel =
        vec3_max((vec3){least, least, least}, vec3_scale(box_size(bounds), 1 / max_voxels_a_side));
    *grid = (hash_grid){.origin = vec3_load(bounds.min),
                        .least_radius = least_radius,
                        .per_voxel = {1 / voxel.x, 1 / voxel.y, 1 / voxel.z}};
}

void grid_finish(hash_grid *grid, const octray_host *host) {
    octray_free(host, grid->balls);
    octray_free(host, grid->earlier);
    octray_free(host, grid->slots);
}

/* In halves of a voxel, and never negative. */
typedef struct grid_place {
    uint64_t x, y, z;
} grid_place;

static uint64_t halves(double voxels) {
    return (uint64_t)(int64_t)clamp(2 * voxels + 4, 2, 4 * max_voxels_a_side);
}

static inline grid_place place_of(const hash_grid *grid, vec3 point, unsigned level) {
    vec3 p = vec3_mul(vec3_sub(point, grid->origin), grid->per_voxel);
    uint64_t shift = 2u << level;
    return (grid_place){(halves(p.x) + shift) >> level, (halves(p.y) + shift) >> level,
                        (halves(p.z) + shift) >> level};
}

/* Voxels that follow each other in x have slots that do, and share a cache line. */
static size_t slot_of(const hash_grid *grid, uint64_t x, uint64_t y, uint64_t z, unsigned level) {
    uint64_t row = y * 0xc13fa9a902a6328f + z * 0x91e10da5c79e7b1d + level * 0x9e3779b97f4a7c15;
    return (size_t)(((row >> (64 - grid->slot_bits)) + x) & ((UINT64_C(1) << grid->slot_bits) - 1));
}

static void file_ball(hash_grid *grid, size_t index) {
    const grid_ball *ball = &grid->balls[index];
    unsigned level = 0;
    while (level < GRID_TOP_LEVEL &&
           grid->least_radius * (1u << level) < ball->radius + grid->padding)
        level++;
    grid->levels |= 1u << level;
    grid_place place = place_of(grid, ball->centre, level);
    uint32_t *slot = &grid->slots[slot_of(grid, place.x / 2, place.y / 2, place.z / 2, level)];
    grid->earlier[index] = *slot;
    *slot = (uint32_t)index + 1;
}

bool grid_reserve(hash_grid *grid, size_t extra, const octray_host *host, octray_error *error) {
    size_t needed = grid->count + extra;
    if (needed <= grid->capacity)
        return true;
    if (needed >= UINT32_MAX)
        return octray_fail(error, OCTRAY_TOO_LARGE, "%zu points are too many to keep apart",
                           needed);
    if (!octray_grow(host, &grid->balls, &grid->capacity, needed, sizeof(grid_ball), error))
        return false;
    octray_free(host, grid->earlier);
    octray_free(host, grid->slots);
    grid->slot_bits = 65 - (unsigned)__builtin_clzll(grid->capacity);
    grid->earlier = octray_allocate(host, grid->capacity, sizeof(uint32_t), error);
    grid->slots = grid->earlier ? octray_allocate_zeroed(host, (size_t)1 << grid->slot_bits,
                                                         sizeof(uint32_t), error)
                                : NULL;
    for (size_t i = 0; grid->slots && i < grid->count; i++)
        file_ball(grid, i);
    return grid->slots != NULL;
}

void grid_add(hash_grid *grid, const grid_ball *ball) {
    grid->balls[grid->count] = *ball;
    file_ball(grid, grid->count++);
}

bool grid_tidy(hash_grid *grid, const octray_host *host, octray_error *error) {
    if (grid->count - grid->tidy_count <= grid->count / 8)
        return true;
    grid_ball *tidy = octray_allocate(host, grid->capacity, sizeof *tidy, error);
    if (!tidy)
        return false;
    size_t slot_count = (size_t)1 << grid->slot_bits, count = 0;
    for (size_t slot = 0; slot < slot_count; slot++) {
        for (uint32_t next = grid->slots[slot]; next; next = grid->earlier[next - 1])
            tidy[count++] = grid->balls[next - 1];
        grid->slots[slot] = 0;
    }
    octray_free(host, grid->balls);
    grid->balls = tidy;
    grid->tidy_count = count;
    for (size_t i = 0; i < count; i++)
        file_ball(grid, i);
    return true;
}

/* Lists the last ball of each voxel that may hold one which reaches between the two places. */
static inline size_t list_voxels(const hash_grid *grid, grid_place low, grid_place high,
                                 unsigned level, uint32_t *queue) {
    size_t count = 0;
    for (uint64_t z = (low.z - 1) / 2; z <= (high.z + 1) / 2; z++)
        for (uint64_t y = (low.y - 1) / 2; y <= (high.y + 1) / 2; y++)
            for (uint64_t x = (low.x - 1) / 2; x <= (high.x + 1) / 2; x++) {
                queue[count] = grid->slots[slot_of(grid, x, y, z, level)];
                __builtin_prefetch(&grid->balls[queue[count] - (queue[count] != 0)]);
                count += queue[count] != 0;
            }
    return count;
}

/* The voxels' lists are followed side by side, which overlaps their cache misses and leaves one
 * unpredictable branch in place of one for each list. */
typedef struct ball_queue {
    uint32_t items[QUEUE_SIZE];
    size_t first, end;
} ball_queue;

static inline const grid_ball *take_ball(const hash_grid *grid, ball_queue *queue) {
    uint32_t index = queue->items[queue->first++ % QUEUE_SIZE] - 1, earlier = grid->earlier[index];
    queue->items[queue->end % QUEUE_SIZE] = earlier;
    queue->end += earlier != 0;
    return &grid->balls[index];
}

bool grid_has_conflict(const hash_grid *grid, const grid_ball *ball) {
    ball_queue queue;
    for (unsigned levels = grid->levels; levels; levels &= levels - 1) {
        unsigned level = (unsigned)__builtin_ctz(levels);
        grid_place place = place_of(grid, ball->centre, level);
        queue.first = 0;
        queue.end = list_voxels(grid, place, place, level, queue.items);
        while (queue.first < queue.end) {
            const grid_ball *other = take_ball(grid, &queue);
            vec3 offset = vec3_sub(ball->centre, other->centre);
            double reach = min_double(ball->radius, other->radius);
            if (vec3_dot(offset, offset) < reach * reach)
                return true;
        }
    }
    return false;
}

void grid_prefetch_slots(const hash_grid *grid, const vec3 *point) {
    grid_place p = place_of(grid, *point, 0);
    for (unsigned row = 0; row < 4; row++)
        __builtin_prefetch(&grid->slots[slot_of(grid, p.x / 2, (p.y - 1) / 2 + (row & 1),
                                                (p.z - 1) / 2 + (row >> 1), 0)]);
}

void grid_prefetch_balls(const hash_grid *grid, const vec3 *point) {
    grid_place place = place_of(grid, *point, 0);
    uint32_t lasts[QUEUE_SIZE];
    for (size_t count = list_voxels(grid, place, place, 0, lasts); count > 0; count--) {
        uint32_t earlier = grid->earlier[lasts[count - 1] - 1];
        __builtin_prefetch(&grid->balls[earlier - (earlier != 0)]);
    }
}

/* False if it had to leave some out. */
static bool gather_level(const hash_grid *grid, unsigned level, grid_nearby *nearby) {
    vec3 min = vec3_load(nearby->box.min), max = vec3_load(nearby->box.max);
    grid_place low = place_of(grid, min, level), high = place_of(grid, max, level);
    if (((high.x - low.x) | (high.y - low.y) | (high.z - low.z)) > MAX_HALVES_GATHERED)
        return false;
    ball_queue queue;
    queue.first = 0;
    queue.end = list_voxels(grid, low, high, level, queue.items);
    size_t count = nearby->count;
    while (queue.first < queue.end && count <= GRID_MAX_NEARBY) {
        const grid_ball *ball = take_ball(grid, &queue);
        vec3 gap = vec3_sub(ball->centre, vec3_min(vec3_max(ball->centre, min), max));
        nearby->balls[count] = *ball;
        double reach = ball->radius + grid->padding;
        count += vec3_dot(gap, gap) < reach * reach;
    }
    nearby->count = count;
    return count <= GRID_MAX_NEARBY;
}

void grid_gather(const hash_grid *grid, const octray_box *box, grid_nearby *nearby) {
    if (region_holds(&nearby->box, vec3_load(box->min)) &&
        region_holds(&nearby->box, vec3_load(box->max)))
        return;
    nearby->box = box_grown(*box, gather_margin * grid->least_radius);
    nearby->count = 0;
    bool complete = true;
    for (unsigned levels = grid->levels; levels; levels &= levels - 1)
        complete &= gather_level(grid, (unsigned)__builtin_ctz(levels), nearby);
    if (!complete)
        nearby->box = box_empty();
}

static inline bool overlaps_all(const grid_ball *ball, const vec3 *points, size_t count,
                                double radius) {
    double reach = max_double(ball->radius + radius, 0), farthest = 0;
    for (size_t i = 0; i < count; i++) {
        vec3 offset = vec3_sub(points[i], ball->centre);
        farthest = max_double(farthest, vec3_dot(offset, offset));
    }
    return farthest < reach * reach;
}

bool grid_overlaps(const hash_grid *grid, const grid_nearby *nearby, const vec3 *points,
                   size_t count, double radius, size_t *steps) {
    bool found = false;
    /* A footprint that overlaps them all overlaps the first. */
    if (nearby && region_holds(&nearby->box, *points)) {
        for (size_t i = 0; i < nearby->count; i++)
            found |= overlaps_all(&nearby->balls[i], points, count, radius);
        return found;
    }
    ball_queue queue;
    size_t looked = 0;
    for (unsigned levels = grid->levels; levels && !found; levels &= levels - 1) {
        unsigned level = (unsigned)__builtin_ctz(levels);
        grid_place place = place_of(grid, *points, level);
        queue.first = 0;
        queue.end = list_voxels(grid, place, place, level, queue.items);
        for (; queue.first < queue.end && !found; looked++)
            found = overlaps_all(take_ball(grid, &queue), points, count, radius);
    }
    *steps += looked / BALLS_PER_STEP;
    return found;
}
