/* While many rays of a fan meet a box, they go into it together: a vector holds eight rays, and
 * each box or triangle is set up once for them all. Where they thin out, each becomes a stray: a
 * vector holds eight boxes or triangles, and strays take turns, so that no step waits for another.
 */
#include "geometry/shading/shadow.h"

enum {
    CROWD = 16, /* fewer rays than this go on as strays */
    STRAYS_PER_ROUND = 48,
    STRAYS_TO_GATHER = 512,
    /* Each level leaves at most one round's siblings waiting. */
    MAX_STRAYS =
        STRAYS_TO_GATHER + CROWD + (OCTREE_MAX_DEPTH + 1) * STRAYS_PER_ROUND * OCTREE_WIDTH,
    STEPS_BETWEEN_CHECKS = 256,
    CACHE_LINE = 64,
};

typedef struct fan_walk {
    const octray_view *view;
    const octray_host *host;
    ray_fan *fan;
    size_t steps;
    /* A stack of children to visit, each for one ray. */
    size_t stray_count;
    octree_ref stray_refs[MAX_STRAYS];
    uint8_t stray_rays[MAX_STRAYS];
} fan_walk;

/* A ray, and the child or the triangle that it is to meet. */
typedef struct errand {
    uint32_t ray, goal;
} errand;

typedef struct ray_list {
    tile_set tiles;
    size_t count;
    uint8_t rays[FAN_RAYS + FAN_TILE];
} ray_list;

/* Closing every ray ends the walk. */
static void heed_host(fan_walk *walk) {
    octray_error stopped;
    if (++walk->steps % STEPS_BETWEEN_CHECKS == 0 && !octray_keep_going(walk->host, &stopped))
        memset(walk->fan->open, 0, sizeof walk->fan->open);
}

ALWAYS_INLINE bool is_hidden(const fan_frame *frame, uint32_t triangle) {
    return frame->hidden_parts && frame->hidden_parts[frame->mesh->groups.triangle_parts[triangle]];
}

ALWAYS_INLINE void stray_into_node(fan_walk *walk, const fan_frame *frame, errand stray,
                                   size_t *top) {
    const octree_node *node = octree_child(frame->data, stray.goal);
    wide_box boxes = frame_boxes(frame, node);
    wide_span span = cross_boxes(boxes, frame_ray(frame->inverses, stray.ray),
                                 wide_splat(frame->limits[stray.ray]));
    wide unused = wide_sub(boxes.low.x, boxes.high.x);
    float ignored[WIDE_LANES];
    memset(walk->stray_rays + *top, (int)stray.ray, WIDE_LANES);
    *top += wide_push(WIDE_IN_ORDER, wide_max(span.enter, unused), span.leave, node->children,
                      walk->stray_refs + *top, ignored);
}

static void judge_strays(const fan_frame *frame, const errand *errands, size_t count) {
    const octray_mesh *mesh = frame->mesh;
    for (const errand *next = errands; next < errands + count; next++)
        for (size_t corner = 0; corner < 3; corner++)
            __builtin_prefetch(mesh->positions[mesh->triangles[next->goal][corner]]);
    for (const errand *next = errands; next < errands + count; next++) {
        shadow cast = shadow_of(frame, next->goal);
        unsigned blocked =
            shadow_covers_ray(&cast, frame, next->ray) & !is_hidden(frame, next->goal);
        frame->fan->open[next->ray / FAN_TILE] &= ~(blocked << next->ray % FAN_TILE);
    }
}

static void stray_into_leaves(const fan_frame *frame, const errand *strays, size_t count) {
    struct {
        errand stray;
        unsigned lanes;
    } met[STRAYS_PER_ROUND];
    size_t met_count = 0, suspect_count = 0;
    for (size_t i = 0; i < count; i++) {
        met[met_count].stray = strays[i];
        met[met_count].lanes = frame_met_triangles(frame, strays[i].goal, strays[i].ray);
        met_count += met[met_count].lanes != 0;
    }
    errand suspects[STRAYS_PER_ROUND * OCTREE_WIDTH];
    for (size_t i = 0; i < met_count; i++) {
        const uint32_t *triangles = octree_leaf_triangles(frame->data, met[i].stray.goal);
        for (unsigned lanes = met[i].lanes; lanes; lanes &= lanes - 1) {
            uint32_t triangle = triangles[__builtin_ctz(lanes)];
            __builtin_prefetch(frame->mesh->triangles[triangle]);
            suspects[suspect_count++] = (errand){met[i].stray.ray, triangle};
        }
    }
    judge_strays(frame, suspects, suspect_count);
}

static void run_strays(fan_walk *walk, const fan_frame *frame) {
    for (size_t top = walk->stray_count; top > 0;) {
        errand at_nodes[STRAYS_PER_ROUND], at_leaves[STRAYS_PER_ROUND];
        size_t nodes = 0, leaves = 0, end = top;
        top -= top < STRAYS_PER_ROUND ? top : STRAYS_PER_ROUND;
        for (size_t i = top; i < end; i++) {
            errand stray = {walk->stray_rays[i], walk->stray_refs[i]};
            for (size_t line = 0; line < 4; line++)
                __builtin_prefetch((const char *)octree_child(frame->data, stray.goal) +
                                   line * CACHE_LINE);
            bool open = fan_is_open(frame->fan, stray.ray);
            at_nodes[nodes] = at_leaves[leaves] = stray;
            nodes += open & (octree_kind(stray.goal) == OCTREE_NODE);
            leaves += open & (octree_kind(stray.goal) != OCTREE_NODE);
        }
        for (size_t i = 0; i < nodes; i++)
            stray_into_node(walk, frame, at_nodes[i], &top);
        stray_into_leaves(frame, at_leaves, leaves);
        heed_host(walk);
    }
    walk->stray_count = 0;
}

/* Copies the whole list, which is quicker than to ask how long it is. */
ALWAYS_INLINE void add_strays(fan_walk *walk, const fan_frame *frame, const ray_list *rays,
                              octree_ref ref) {
    size_t top = walk->stray_count;
    memcpy(walk->stray_rays + top, rays->rays, CROWD);
    for (size_t i = 0; i < CROWD; i++)
        walk->stray_refs[top + i] = ref;
    walk->stray_count = top + rays->count;
    if (walk->stray_count > STRAYS_TO_GATHER)
        run_strays(walk, frame);
}

static void visit_leaf(const fan_frame *frame, tile_set visitors, octree_ref leaf) {
    const uint32_t *triangles = octree_leaf_triangles(frame->data, leaf);
    uint8_t *restrict open = frame->fan->open;
    for (unsigned lanes = frame_risen_triangles(frame, leaf); lanes; lanes &= lanes - 1) {
        uint32_t triangle = triangles[__builtin_ctz(lanes)];
        if (is_hidden(frame, triangle))
            continue;
        shadow cast = shadow_of(frame, triangle);
        for (tile_set tiles = visitors; tiles; tiles &= tiles - 1) {
            size_t tile = (size_t)__builtin_ctz(tiles);
            open[tile] &= ~shadow_covers_tile(&cast, frame, tile);
        }
    }
}

/* Lists the rays of `tiles` that are still open and meet the box. */
ALWAYS_INLINE void list_rays_into(const fan_frame *frame, tile_set tiles, wide_box box,
                                  ray_list *restrict met) {
    size_t count = 0;
    tile_set met_tiles = 0;
    for (; tiles; tiles &= tiles - 1) {
        size_t tile = (size_t)__builtin_ctz(tiles);
        wide_span span = cross_boxes(box, frame_tile(frame->inverses, tile),
                                     wide_load(frame->limits + tile * FAN_TILE));
        unsigned lanes = wide_less_equal(span.enter, span.leave) & frame->fan->open[tile];
        count += wide_list_bits(lanes, tile * FAN_TILE, met->rays + count);
        met_tiles |= (tile_set)(lanes != 0) << tile;
    }
    met->tiles = met_tiles;
    met->count = count;
}

/* A node's children, as a crowd sees them. */
typedef struct node_view {
    float planes[3][2][OCTREE_WIDTH]; /* from the fan's point */
    tile_set tiles[OCTREE_WIDTH];     /* that head for the right side of that point */
    /* Those within reach that rise above the fan's plane, the nearest last. */
    uint32_t order[OCTREE_WIDTH];
    size_t count;
} node_view;

ALWAYS_INLINE void view_node(const fan_frame *frame, const octree_node *node, tile_set tiles,
                             node_view *restrict seen) {
    /* An unused child's planes are infinite, and would give NaN. */
    wide3 zero = wide3_splat((const float[]){0, 0, 0}), normal = wide3_splat(frame->normal);
    wide3 beyond = wide3_splat((const float[]){0x1p50F, 0x1p50F, 0x1p50F});
    wide_box boxes = frame_boxes(frame, node);
    wide3 low = wide3_min(boxes.low, beyond), high = wide3_max(boxes.high, wide3_sub(zero, beyond));
    wide3 gaps = wide3_max(wide3_max(low, wide3_sub(zero, high)), zero);
    wide rise = wide3_sum(wide3_max(wide3_mul(low, normal), wide3_mul(high, normal)));
    wide sunk = wide_mul(wide_min(rise, zero.x), wide_splat(-0x1p74F));

    static const uint32_t in_order[OCTREE_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7};
    float ignored[WIDE_LANES];
    seen->count = wide_push_sorted(wide_abs(wide_max(wide_max3(gaps.x, gaps.y, gaps.z), sunk)),
                                   wide_splat(frame->reach), in_order, seen->order, ignored);
    wide3_store(seen->planes[0][0], seen->planes[1][0], seen->planes[2][0], low);
    wide3_store(seen->planes[0][1], seen->planes[1][1], seen->planes[2][1], high);
#pragma GCC unroll 1
    for (size_t c = 0; c < OCTREE_WIDTH; c++) {
        tile_set heading = tiles;
#pragma GCC unroll 3
        for (size_t axis = 0; axis < 3; axis++)
            heading &= (frame->heading[axis][1] | -(tile_set)(seen->planes[axis][0][c] <= 0)) &
                       (frame->heading[axis][0] | -(tile_set)(seen->planes[axis][1][c] >= 0));
        seen->tiles[c] = heading;
    }
}

ALWAYS_INLINE wide3 corner_of(const node_view *seen, size_t side, size_t child) {
    return (wide3){wide_splat(seen->planes[0][side][child]),
                   wide_splat(seen->planes[1][side][child]),
                   wide_splat(seen->planes[2][side][child])};
}

static void visit_instance(fan_walk *walk, size_t instance, tile_set tiles);

static void visit_node(fan_walk *walk, const fan_frame *frame, tile_set tiles, octree_ref ref) {
    const octree_node *node = octree_child(frame->data, ref);
    heed_host(walk);
    node_view seen;
    view_node(frame, node, tiles, &seen);
    while (seen.count-- > 0) {
        size_t c = seen.order[seen.count];
        octree_ref child = node->children[c];
        ray_list met;
        list_rays_into(frame, seen.tiles[c],
                       (wide_box){corner_of(&seen, 0, c), corner_of(&seen, 1, c)}, &met);
        if (frame->mesh && met.count < CROWD)
            add_strays(walk, frame, &met, child);
        else if (met.count == 0)
            continue;
        else if (octree_kind(child) == OCTREE_NODE)
            visit_node(walk, frame, met.tiles, child);
        else if (octree_kind(child) == OCTREE_INSTANCE)
            visit_instance(walk, octree_instance(child), met.tiles);
        else
            visit_leaf(frame, met.tiles, child);
    }
}

/* Not inlined, so that its frame is not on the stack of every level. */
static __attribute__((noinline)) void visit_instance(fan_walk *walk, size_t instance,
                                                     tile_set tiles) {
    const octray_view *view = walk->view;
    if (view_hides_instance(view, instance))
        return;
    const octray_model *model = view_model(view, instance);
    octray_transform to_world = view_transform(view, instance);
    fan_frame frame;
    frame_init(&frame, walk->fan, &model->tree, &to_world, tiles);
    frame.mesh = &model->mesh;
    frame.hidden_parts =
        view->hidden_parts ? view->hidden_parts[view->scene->model_indices[instance]] : NULL;
    visit_node(walk, &frame, tiles, 0);
    run_strays(walk, &frame);
}

void KERNEL(trace_fan)(const octray_view *view, ray_fan *fan, const octray_host *host) {
    fan_walk walk;
    walk.view = view;
    walk.host = host;
    walk.fan = fan;
    walk.steps = walk.stray_count = 0;
    tile_set tiles = 0;
    for (size_t tile = 0; tile < FAN_TILES; tile++)
        tiles |= (tile_set)(fan->open[tile] != 0) << tile;
    if (tiles == 0 || view->scene->facts.instance_count == 0)
        return;
    if (!view->scene->tree.data) {
        visit_instance(&walk, 0, tiles);
        return;
    }
    fan_frame frame;
    frame_init(&frame, fan, &view->scene->tree, &view->transform, tiles);
    frame.mesh = NULL;
    visit_node(&walk, &frame, tiles, 0);
}
