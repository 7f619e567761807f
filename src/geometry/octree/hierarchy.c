/* Each district is one task. The best way to gather cuts into eight-way nodes is found on the way
 * back up (Ylitie, Karras and Laine, "Efficient incoherent ray traversal on GPUs through compressed
 * wide BVHs", 2017). */
#include "geometry/octree/hierarchy.h"

#include <stdatomic.h>

#include "geometry/octree/cut.h"

enum {
    LONG_SPAN = 65536, /* items that take long enough to ask whether the host has stopped */
    LEAST_BLOCK = 16,  /* pairs */
};

typedef struct branch_block {
    struct branch_block *next;
    branch branches[];
} branch_block;

/* [k]: the least total area of octree nodes below a branch, if it may fill k + 1 child slots. */
typedef struct costs {
    float of[OCTREE_WIDTH];
} costs;

typedef struct builder {
    hierarchy *tree;
    const item_source *source;
    costs *top_costs;
    const octray_host *host;
    octray_error *error;
    atomic_bool failed;
} builder;

/* One district's task. */
typedef struct nursery {
    const builder *build;
    int leaf_bits;
    size_t placed, end;       /* in the order */
    branch *next, *block_end; /* branches to hand out */
    octray_error error;
} nursery;

static branch *new_pair(nursery *from) {
    if (from->next == from->block_end) {
        size_t count = 2 * (((from->end - from->placed) >> from->leaf_bits) + LEAST_BLOCK);
        branch_block *block = octray_allocate(from->build->host, 1,
                                              sizeof *block + count * sizeof(branch), &from->error);
        if (!block)
            return NULL;
        block->next = atomic_exchange(&from->build->tree->blocks, block);
        from->next = block->branches;
        from->block_end = block->branches + count;
    }
    from->next += 2;
    return from->next - 2;
}

/* With its share in its last three bits, the least cost says which share gave it. */
static quad tagged(quad cost, int share) {
    return (quad)(((quad_int)(cost + 0x1p-120F) & ~7) | share);
}

/* Makes a branch of two complete sides, and gives its costs. */
static costs join(branch *whole, const branch sides[2], int axis, const costs side_costs[2]) {
    /* opened[k] is for k + 1 slots; the second side gets at least one. */
    float second[2 * OCTREE_WIDTH], opened[OCTREE_WIDTH];
    for (int k = 0; k < OCTREE_WIDTH; k++) {
        second[k] = 0x1p100F;
        second[OCTREE_WIDTH + k] = side_costs[1].of[k];
    }
    for (int k = 0; k < OCTREE_WIDTH; k += 4) {
        quad least = quad_splat(INFINITY);
#pragma GCC unroll 8
        for (int share = 1; share < OCTREE_WIDTH; share++) {
            quad rest = quad_load(second + OCTREE_WIDTH + k - share);
            least = quad_min(least, tagged(rest + side_costs[0].of[share - 1], share));
        }
        memcpy(opened + k, &least, sizeof least);
    }

    quad_box box = quad_box_union(sides[0].box, sides[1].box);
    costs own = {{quad_box_half_area(box) + opened[OCTREE_WIDTH - 1]}};
    uint32_t shares = 0;
    for (int k = 1; k < OCTREE_WIDTH; k++) {
        uint32_t bits;
        memcpy(&bits, &opened[k], sizeof bits);
        shares |= (bits & 7 & -(uint32_t)(opened[k] <= own.of[0])) << 3 * (k - 1);
        own.of[k] = opened[k] < own.of[0] ? opened[k] : own.of[0];
    }
    unsigned height = sides[0].height > sides[1].height ? sides[0].height : sides[1].height;
    *whole = (branch){box,    {.sides = sides},   sides[0].count + sides[1].count,
                      shares, (unsigned)axis % 3, height + 1};
    return own;
}

static branch leaf_of(nursery *from, const span *items) {
    branch leaf = {quad_box_empty(), {.first = from->placed}, .count = (uint32_t)items->count};
    for (size_t i = 0; i < items->count; i++) {
        leaf.box = quad_box_union(leaf.box, items->items[i]);
        from->build->tree->map.order[from->placed++] = item_index(&items->items[i]);
    }
    return leaf;
}

static bool grow(nursery *from, const span *items, int depth, branch *place, costs *own) {
    if (items->count <= 1U << from->leaf_bits) {
        *place = leaf_of(from, items);
        *own = (costs){{0}};
        return true;
    }
    if (items->count > LONG_SPAN && !octray_keep_going(from->build->host, &from->error))
        return false;
    span sides[2];
    costs side_costs[2];
    int axis = depth < MAX_CHOSEN_DEPTH ? span_cut(items, from->leaf_bits, sides)
                                        : span_halve(items, sides);
    branch *pair = new_pair(from);
    if (!pair || !grow(from, &sides[0], depth + 1, &pair[0], &side_costs[0]) ||
        !grow(from, &sides[1], depth + 1, &pair[1], &side_costs[1]))
        return false;
    *own = join(place, pair, axis, side_costs);
    return true;
}

static void grow_district(void *argument, size_t index) {
    builder *build = argument;
    const districts *map = &build->tree->map;
    const signpost *post = &map->posts[index];
    if (post->next != index || build->failed)
        return;
    nursery own = {build, item_leaf_bits(build->source), post->first,
                   .end = post->first + post->count};
    quad_box *items = octray_allocate(build->host, post->count, 2 * sizeof *items, &own.error);
    bool ok = items != NULL;
    if (ok) {
        for (size_t i = 0; i < post->count; i++)
            items[i] = item_at(build->source, map->order[post->first + i]);
        span all = span_of(items, items + post->count, post->count);
        ok = grow(&own, &all, post->depth, &build->tree->top[index], &build->top_costs[index]);
    }
    octray_free(build->host, items);
    if (!ok && !atomic_exchange(&build->failed, true))
        *build->error = own.error;
}

bool hierarchy_init(hierarchy *tree, const item_source *source, const octray_host *host,
                    octray_error *error) {
    tree->top = NULL;
    atomic_init(&tree->blocks, NULL);
    if (!districts_init(&tree->map, source, host, error))
        return false;
    size_t count = tree->map.post_count;
    builder build = {tree, source, .host = host, .error = error};
    tree->top = octray_allocate(host, count, sizeof(branch), error);
    build.top_costs = tree->top ? octray_allocate(host, count, sizeof(costs), error) : NULL;
    bool ok =
        build.top_costs && octray_run(host, count, grow_district, &build, error) && !build.failed;
    for (size_t i = count; ok && i-- > 0;) {
        const signpost *post = &tree->map.posts[i];
        if (post->next != i)
            build.top_costs[i] = join(&tree->top[i], &tree->top[post->next], post->axis,
                                      &build.top_costs[post->next]);
    }
    octray_free(host, build.top_costs);
    return ok;
}

void hierarchy_finish(hierarchy *tree, const octray_host *host) {
    for (branch_block *block = tree->blocks, *next; block; block = next) {
        next = block->next;
        octray_free(host, block);
    }
    octray_free(host, tree->top);
    districts_finish(&tree->map, host);
}
