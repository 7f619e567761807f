/* Large spans are cut a level at a time, all their chunks in parallel; each small span is then one
 * task. Costs for gathering cuts into eight-way nodes are found on the way back up (Ylitie, Karras
 * and Laine, "Efficient incoherent ray traversal on GPUs through compressed wide BVHs", 2017). */
#include "geometry/octree/hierarchy.h"

#include <stdatomic.h>

enum {
    CHUNK = 8192, /* items in one task */
    /* Below this depth spans are only halved, which ends within 28 more levels. */
    MAX_CHOSEN_DEPTH = 3 * OCTREE_MAX_DEPTH - 28,
    BLOCK_BRANCHES = 256,
};

typedef struct branch_block {
    struct branch_block *next;
    branch branches[];
} branch_block;

/* Hands out branches to one thread. */
typedef struct nursery {
    hierarchy *tree;
    const octray_host *host;
    octray_error *error;
    branch *next, *end;
} nursery;

/* A span, and the branch that it will become. */
typedef struct sprout {
    span items;
    branch *place;
    int depth;
    bool chosen; /* `at` is a chosen cut, not a halving */
    cut at;
} sprout;

typedef struct chunk {
    sprout *whole;
    const quad_box *items;
    size_t count;
    quad_box *targets[2];
    quad_box centres[2];
    bins sorted;
} chunk;

typedef struct builder {
    nursery branches;
    int leaf_bits;
    sprout *sprouts; /* parents before children */
    size_t sprout_count, sprout_capacity;
    chunk *chunks;
    size_t chunk_count, chunk_capacity;
    atomic_bool failed;
} builder;

static branch *new_pair(nursery *from, size_t item_count) {
    if (from->next == from->end) {
        size_t count = item_count < BLOCK_BRANCHES / 2 ? 2 * item_count : BLOCK_BRANCHES;
        branch_block *block =
            octray_allocate(from->host, 1, sizeof *block + count * sizeof(branch), from->error);
        if (!block)
            return NULL;
        block->next = atomic_exchange(&from->tree->blocks, block);
        from->next = block->branches;
        from->end = block->branches + count;
    }
    from->next += 2;
    return from->next - 2;
}

static float cost_of_share(const branch *whole, int slots, int share) {
    return whole->sides[0]->costs[share - 1] + whole->sides[1]->costs[slots - share - 1];
}

int branch_share(const branch *whole, int slots) {
    if (!whole->sides[0] || slots == 1)
        return 0;
    int best = slots / 2;
    for (int share = 1; share < slots; share++)
        if (cost_of_share(whole, slots, share) < cost_of_share(whole, slots, best))
            best = share;
    return cost_of_share(whole, slots, best) <= whole->costs[0] ? best : 0;
}

/* Completes a branch whose sides are complete. */
static void appraise(branch *whole) {
    float opened[OCTREE_WIDTH + 1];
#pragma GCC unroll 8
    for (int slots = 2; slots <= OCTREE_WIDTH; slots++) {
        opened[slots] = INFINITY;
#pragma GCC unroll 8
        for (int share = 1; share < slots; share++) {
            float cost = cost_of_share(whole, slots, share);
            opened[slots] = cost < opened[slots] ? cost : opened[slots];
        }
    }
    float as_node = whole->costs[0] = quad_box_half_area(whole->box) + opened[OCTREE_WIDTH];
    for (int slots = 2; slots <= OCTREE_WIDTH; slots++)
        whole->costs[slots - 1] = opened[slots] < as_node ? opened[slots] : as_node;
    uint8_t first = whole->sides[0]->height, second = whole->sides[1]->height;
    whole->height = 1 + (first > second ? first : second);
}

static branch leaf_of(const span *items) {
    return (branch){.box = items->box, .items = items->items, .count = (uint32_t)items->count};
}

static branch *fork_branch(nursery *from, branch *place, const span *items, const cut *at) {
    branch *pair = new_pair(from, items->count);
    if (pair)
        *place = (branch){.box = items->box,
                          .sides = {pair, pair + 1},
                          .count = (uint32_t)items->count,
                          .axis = (uint8_t)at->axis};
    return pair;
}

static void cut_small(cut *at, span *items, int depth, int leaf_bits) {
    bins sorted;
    items->centres = centres_around(items->items, items->count);
    bins_init(&sorted, items);
    bins_add(&sorted, items->items, items->count);
    if (depth < MAX_CHOSEN_DEPTH && cut_choose(at, &sorted, items, leaf_bits))
        cut_apply(at, items->items, items->count, at->sides[0].items, at->sides[1].items);
    else
        cut_in_half(at, items);
}

static bool grow(nursery *from, branch *place, span *items, int depth, int leaf_bits) {
    if (items->count <= 1U << leaf_bits) {
        *place = leaf_of(items);
        return true;
    }
    cut at;
    cut_small(&at, items, depth, leaf_bits);
    branch *pair = fork_branch(from, place, items, &at);
    if (!pair || !grow(from, &pair[0], &at.sides[0], depth + 1, leaf_bits) ||
        !grow(from, &pair[1], &at.sides[1], depth + 1, leaf_bits))
        return false;
    appraise(place);
    return true;
}

static bool is_large(const sprout *candidate) {
    return candidate->items.count > CHUNK;
}

static void grow_small_sprout(void *argument, size_t index) {
    builder *build = argument;
    sprout *small = &build->sprouts[index];
    if (is_large(small) || build->failed)
        return;
    octray_error error;
    nursery own = {.tree = build->branches.tree, .host = build->branches.host, .error = &error};
    if (!grow(&own, small->place, &small->items, small->depth, build->leaf_bits) &&
        !atomic_exchange(&build->failed, true))
        *build->branches.error = error;
}

static bool add_sprout(builder *build, span items, branch *place, int depth) {
    if (!octray_grow(build->branches.host, &build->sprouts, &build->sprout_capacity,
                     build->sprout_count + 1, sizeof(sprout), build->branches.error))
        return false;
    build->sprouts[build->sprout_count++] =
        (sprout){.items = items, .place = place, .depth = depth};
    return true;
}

static size_t chunks_in(const sprout *whole) {
    return is_large(whole) ? (whole->items.count + CHUNK - 1) / CHUNK : 0;
}

static bool add_chunks(builder *build, sprout *whole) {
    size_t count = chunks_in(whole);
    if (!octray_grow(build->branches.host, &build->chunks, &build->chunk_capacity,
                     build->chunk_count + count, sizeof(chunk), build->branches.error))
        return false;
    for (size_t i = 0; i < count; i++) {
        chunk *part = &build->chunks[build->chunk_count++];
        size_t first = whole->items.count * i / count;
        part->whole = whole;
        part->items = whole->items.items + first;
        part->count = whole->items.count * (i + 1) / count - first;
    }
    return true;
}

static void bin_chunk(void *argument, size_t index) {
    chunk *part = &((builder *)argument)->chunks[index];
    bins_init(&part->sorted, &part->whole->items);
    bins_add(&part->sorted, part->items, part->count);
}

/* Chooses the cut of the sprout that `parts` make up, and tells each where its items go. */
static void plan_cut(chunk *parts, int leaf_bits) {
    sprout *whole = parts->whole;
    bins sorted = parts->sorted;
    for (size_t i = 1; i < chunks_in(whole); i++)
        bins_merge(&sorted, &parts[i].sorted);
    whole->chosen = whole->depth < MAX_CHOSEN_DEPTH &&
                    cut_choose(&whole->at, &sorted, &whole->items, leaf_bits);
    if (!whole->chosen) {
        cut_in_half(&whole->at, &whole->items);
        return;
    }
    span *sides = whole->at.sides;
    sides[0].centres = sides[1].centres = quad_box_empty();
    quad_box *below = sides[0].items, *above = sides[1].items;
    for (size_t i = 0; i < chunks_in(whole); i++) {
        size_t count = bins_count_below(&parts[i].sorted, whole->at.axis, whole->at.bin);
        parts[i].targets[0] = below;
        parts[i].targets[1] = above;
        below += count;
        above += parts[i].count - count;
    }
}

static void cut_chunk(void *argument, size_t index) {
    chunk *part = &((builder *)argument)->chunks[index];
    const cut *at = &part->whole->at;
    if (!part->whole->chosen)
        return;
    size_t below = bins_count_below(&part->sorted, at->axis, at->bin);
    cut_apply(at, part->items, part->count, part->targets[0], part->targets[1]);
    part->centres[0] = centres_around(part->targets[0], below);
    part->centres[1] = centres_around(part->targets[1], part->count - below);
}

/* Cuts the large ones among the sprouts from `first` on, and appends their sides. */
static bool cut_level(builder *build, size_t first) {
    const octray_host *host = build->branches.host;
    octray_error *error = build->branches.error;
    size_t end = build->sprout_count;
    build->chunk_count = 0;
    for (size_t i = first; i < end; i++)
        if (!add_chunks(build, &build->sprouts[i]))
            return false;
    if (!octray_run(host, build->chunk_count, bin_chunk, build, error))
        return false;
    for (size_t i = 0; i < build->chunk_count; i += chunks_in(build->chunks[i].whole))
        plan_cut(&build->chunks[i], build->leaf_bits);
    if (!octray_run(host, build->chunk_count, cut_chunk, build, error))
        return false;
    for (size_t i = 0; i < build->chunk_count; i++) {
        const chunk *part = &build->chunks[i];
        span *sides = part->whole->at.sides;
        for (int s = 0; s < 2 && part->whole->chosen; s++)
            sides[s].centres = quad_box_union(sides[s].centres, part->centres[s]);
    }
    for (size_t i = first; i < end; i++) {
        sprout whole = build->sprouts[i];
        if (!is_large(&whole))
            continue;
        branch *pair = fork_branch(&build->branches, whole.place, &whole.items, &whole.at);
        if (!pair || !add_sprout(build, whole.at.sides[0], &pair[0], whole.depth + 1) ||
            !add_sprout(build, whole.at.sides[1], &pair[1], whole.depth + 1))
            return false;
    }
    return true;
}

bool hierarchy_init(hierarchy *tree, span items, int leaf_bits, const octray_host *host,
                    octray_error *error) {
    atomic_init(&tree->blocks, NULL);
    builder build = {.branches = {.tree = tree, .host = host, .error = error},
                     .leaf_bits = leaf_bits};
    bool ok = add_sprout(&build, items, &tree->root, 0);
    for (size_t first = 0, end; ok && first < build.sprout_count; first = end) {
        end = build.sprout_count;
        ok = cut_level(&build, first);
    }
    ok = ok && octray_run(host, build.sprout_count, grow_small_sprout, &build, error) &&
         !build.failed;
    for (size_t i = build.sprout_count; ok && i-- > 0;)
        if (is_large(&build.sprouts[i]))
            appraise(build.sprouts[i].place);
    octray_free(host, build.chunks);
    octray_free(host, build.sprouts);
    return ok;
}

void hierarchy_finish(hierarchy *tree, const octray_host *host) {
    for (branch_block *block = tree->blocks, *next; block; block = next) {
        next = block->next;
        octray_free(host, block);
    }
}
