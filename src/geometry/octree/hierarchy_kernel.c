/* Each district is one task. */
#include "geometry/octree/hierarchy.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "geometry/octree/cut.h"
#include "geometry/octree/leaf.h"

enum {
    LONG_SPAN = 65536,   /* items that take long enough to ask whether the host has stopped */
    LEAST_BLOCK = 16,    /* pairs */
    ALIKE_FACTOR = 4,    /* how much longer than the mean the longest of like items may be */
    WRITING_LEAD = 1024, /* bytes */
};

typedef struct branch_block {
    struct branch_block *next;
    branch branches[];
} branch_block;

typedef struct builder {
    hierarchy *tree;
    const item_source *source;
    const districts *map;
    float *leaves;
    branch_costs *top_costs;
    const octray_host *host;
} builder;

/* One district's task. */
typedef struct nursery {
    const builder *build;
    cut_terms terms;
    size_t placed, end;       /* among the items of all leaves */
    branch *next, *block_end; /* branches to hand out */
    octray_error *error;
} nursery;

static branch *new_pair(nursery *from) {
    if (from->next == from->block_end) {
        size_t count = 2 * (((from->end - from->placed) >> from->terms.leaf_bits) + LEAST_BLOCK);
        branch_block *block = octray_allocate(from->build->host, 1,
                                              sizeof *block + count * sizeof(branch), from->error);
        if (!block)
            return NULL;
        block->next = atomic_exchange(&from->build->tree->blocks, block);
        from->next = block->branches;
        from->block_end = block->branches + count;
    }
    from->next += 2;
    return from->next - 2;
}

static wide_box write_leaf(const nursery *from, const span *items) {
    const item_source source = *from->build->source;
    float *rows = from->build->leaves + from->placed * OCTREE_LEAF_ROWS;
    for (size_t offset = 0; offset < OCTREE_WIDTH * OCTREE_TRIANGLE_BYTES; offset += 64)
        __builtin_prefetch((char *)rows + WRITING_LEAD + offset, 1);
    /* The last leaf must not spill into the next district. */
    bool is_last = from->placed + items->count == from->end;
    float room[OCTREE_LEAF_ROWS * OCTREE_WIDTH];
    wide_box box = leaf_write(&source, items->items, items->count, is_last ? room : rows);
    if (is_last)
        memcpy(rows, room, items->count * OCTREE_TRIANGLE_BYTES);
    return box;
}

static void make_leaf(nursery *from, const span *items, branch *leaf) {
    *leaf = (branch){.first = from->placed, .count = (uint32_t)items->count};
    if (items->count == 0)
        return;
    if (from->build->source->triangles) {
        wide_store(leaf->box, write_leaf(from, items));
    } else {
        wide_store(leaf->box, *items->items);
        leaf->first = item_index(items->items);
    }
    from->placed += items->count;
}

static bool grow(nursery *from, const span *items, int depth, branch *place, branch_costs *own) {
    if (items->count <= 1U << from->terms.leaf_bits) {
        make_leaf(from, items, place);
        *own = (branch_costs){0};
        return true;
    }
    if (items->count > LONG_SPAN && !octray_keep_going(from->build->host, from->error))
        return false;
    span sides[2];
    branch_costs side_costs[2];
    int axis = depth < MAX_CHOSEN_DEPTH ? KERNEL(span_cut)(items, from->terms, sides)
                                        : span_halve(items, sides);
    branch *pair = new_pair(from);
    if (!pair || !grow(from, &sides[0], depth + 1, &pair[0], &side_costs[0]) ||
        !grow(from, &sides[1], depth + 1, &pair[1], &side_costs[1]))
        return false;
    *own = branch_join(place, pair, axis, side_costs);
    return true;
}

static bool are_alike(const span *all) {
    quad most = {0}, sum = {0};
    for (size_t i = 0; i < all->count; i++) {
        quad size = -(wide_low(all->items[i]) + wide_high(all->items[i]));
        most = quad_max(most, size);
        sum += size;
    }
    return vec3_max_abs((vec3){most[0], most[1], most[2]}) * (double)all->count <=
           ALIKE_FACTOR * vec3_max_abs((vec3){sum[0], sum[1], sum[2]});
}

static bool grow_district(void *argument, size_t index, octray_error *error) {
    const builder *build = argument;
    const districts *map = build->map;
    const signpost *post = &map->posts[index];
    if (post->next != index)
        return true;
    nursery own = {build,
                   {.leaf_bits = item_leaf_bits(build->source)},
                   post->first,
                   .end = post->first + post->count,
                   .error = error};
    wide_box *items = octray_allocate(build->host, post->count, 2 * sizeof *items, error);
    bool ok = items != NULL;
    if (ok) {
        items_gather(build->source, map->order + post->first, post->count, items);
        span all = {items, items + post->count, post->count};
        own.terms.alike = are_alike(&all);
        ok = grow(&own, &all, post->depth, &build->tree->top[index], &build->top_costs[index]);
    }
    octray_free(build->host, items);
    return ok;
}

bool KERNEL(hierarchy_init)(hierarchy *tree, const item_source *source, const districts *map,
                            float *leaves, const octray_host *host, octray_error *error) {
    size_t count = map->post_count;
    builder build = {tree, source, map, leaves, .host = host};
    tree->top = octray_allocate(host, count, sizeof(branch), error);
    build.top_costs = tree->top ? octray_allocate(host, count, sizeof(branch_costs), error) : NULL;
    bool ok = build.top_costs && parallel_try(host, count, grow_district, &build, error);
    for (size_t i = count; ok && i-- > 0;) {
        const signpost *post = &map->posts[i];
        if (post->next != i)
            build.top_costs[i] = branch_join(&tree->top[i], &tree->top[post->next], post->axis,
                                             &build.top_costs[post->next]);
    }
    octray_free(host, build.top_costs);
    return ok;
}

void KERNEL(hierarchy_finish)(hierarchy *tree, const octray_host *host) {
    for (branch_block *block = tree->blocks, *next; block; block = next) {
        next = block->next;
        octray_free(host, block);
    }
    octray_free(host, tree->top);
}
