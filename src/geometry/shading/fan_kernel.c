/* While many rays of a fan meet a box, they go into it together: a vector holds eight rays, and
 * each box or triangle is set up once for them all. Where they thin out, each becomes a stray: a
 * vector holds eight boxes or triangles, and strays take turns, so that no step waits for another.
 */
#include "geometry/shading/shadow.h"

enum {
    CROWD = 12, /* fewer rays than this go on as strays */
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

static void add_strays(fan_walk *walk, const fan_frame *frame, const ray_set *rays,
                       octree_ref ref) {
    uint64_t words[FAN_RAYS / 64];
    memcpy(words, rays->lanes, sizeof words);
    size_t top = walk->stray_count;
    for (size_t word = 0; word < FAN_RAYS / 64; word++)
        for (uint64_t bits = words[word]; bits; bits &= bits - 1) {
            walk->stray_refs[top] = ref;
            walk->stray_rays[top++] = (uint8_t)(64 * word + (size_t)__builtin_ctzll(bits));
        }
    walk->stray_count = top;
    if (top > STRAYS_TO_GATHER)
        run_strays(walk, frame);
}

static void visit_leaf(const fan_frame *frame, const ray_set *rays, octree_ref leaf) {
    const uint32_t *triangles = octree_leaf_triangles(frame->data, leaf);
    uint8_t *restrict open = frame->fan->open;
    for (unsigned lanes = frame_risen_triangles(frame, leaf); lanes; lanes &= lanes - 1) {
        uint32_t triangle = triangles[__builtin_ctz(lanes)];
        if (is_hidden(frame, triangle))
            continue;
        shadow cast = shadow_of(frame, triangle);
        for (uint32_t tiles = rays->tiles; tiles; tiles &= tiles - 1) {
            size_t tile = (size_t)__builtin_ctz(tiles);
            open[tile] &= ~shadow_covers_tile(&cast, frame, tile);
        }
    }
}

/* Those of `rays` that are still open and meet the box, and how many they are. */
ALWAYS_INLINE size_t rays_into_box(const fan_frame *frame, const ray_set *rays, wide_box box,
                                   ray_set *restrict met) {
    size_t count = 0;
    uint32_t met_tiles = 0;
    memset(met->lanes, 0, sizeof met->lanes);
    for (uint32_t tiles = rays->tiles; tiles; tiles &= tiles - 1) {
        size_t tile = (size_t)__builtin_ctz(tiles);
        wide_span span = cross_boxes(box, frame_tile(frame->inverses, tile),
                                     wide_load(frame->limits + tile * FAN_TILE));
        unsigned lanes = wide_less_equal(span.enter, span.leave) & frame->fan->open[tile];
        met->lanes[tile] = (uint8_t)lanes;
        met_tiles |= (uint32_t)(lanes != 0) << tile;
        count += (size_t)__builtin_popcount(lanes);
    }
    met->tiles = met_tiles;
    return count;
}

static void visit_instance(fan_walk *walk, size_t instance, const ray_set *rays);

static void visit_node(fan_walk *walk, const fan_frame *frame, const ray_set *rays,
                       octree_ref ref) {
    static const uint32_t in_order[OCTREE_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7};
    const octree_node *node = octree_child(frame->data, ref);
    heed_host(walk);
    wide_box boxes = frame_boxes(frame, node);
    wide3 zero = wide3_splat((const float[]){0, 0, 0}), normal = wide3_splat(frame->normal);
    wide3 gaps = wide3_max(wide3_max(boxes.low, wide3_sub(zero, boxes.high)), zero);
    wide rise = wide3_sum(wide3_max(wide3_mul(boxes.low, normal), wide3_mul(boxes.high, normal)));
    unsigned risen = wide_less_equal(zero.x, rise);

    float planes[2][3][WIDE_LANES], distances[WIDE_LANES];
    wide_store(planes[0][0], boxes.low.x), wide_store(planes[1][0], boxes.high.x);
    wide_store(planes[0][1], boxes.low.y), wide_store(planes[1][1], boxes.high.y);
    wide_store(planes[0][2], boxes.low.z), wide_store(planes[1][2], boxes.high.z);
    uint32_t order[WIDE_LANES];
    size_t count = wide_push_sorted(wide_max3(gaps.x, gaps.y, gaps.z), wide_splat(frame->reach),
                                    in_order, order, distances);
    while (count-- > 0) {
        size_t c = order[count];
        if (!(risen >> c & 1))
            continue;
        wide_box box = {
            {wide_splat(planes[0][0][c]), wide_splat(planes[0][1][c]), wide_splat(planes[0][2][c])},
            {wide_splat(planes[1][0][c]), wide_splat(planes[1][1][c]),
             wide_splat(planes[1][2][c])}};
        octree_ref child = node->children[c];
        ray_set met;
        size_t crowd = rays_into_box(frame, rays, box, &met);
        if (crowd == 0)
            continue;
        if (octree_kind(child) == OCTREE_INSTANCE)
            visit_instance(walk, octree_instance(child), &met);
        else if (crowd < CROWD && frame->mesh)
            add_strays(walk, frame, &met, child);
        else if (octree_kind(child) == OCTREE_NODE)
            visit_node(walk, frame, &met, child);
        else
            visit_leaf(frame, &met, child);
    }
}

/* Not inlined, so that its frame is not on the stack of every level. */
static __attribute__((noinline)) void visit_instance(fan_walk *walk, size_t instance,
                                                     const ray_set *rays) {
    const octray_view *view = walk->view;
    if (view_hides_instance(view, instance))
        return;
    const octray_model *model = view_model(view, instance);
    octray_transform to_world = view_transform(view, instance);
    fan_frame frame;
    frame_init(&frame, walk->fan, &model->tree, &to_world, rays->tiles);
    frame.mesh = &model->mesh;
    frame.hidden_parts =
        view->hidden_parts ? view->hidden_parts[view->scene->model_indices[instance]] : NULL;
    visit_node(walk, &frame, rays, 0);
    run_strays(walk, &frame);
}

void KERNEL(trace_fan)(const octray_view *view, ray_fan *fan, const octray_host *host) {
    fan_walk walk;
    walk.view = view;
    walk.host = host;
    walk.fan = fan;
    walk.steps = walk.stray_count = 0;
    ray_set rays = {0};
    for (size_t tile = 0; tile < FAN_TILES; tile++)
        rays.tiles |= (uint32_t)(fan->open[tile] != 0) << tile;
    if (rays.tiles == 0 || view->scene->facts.instance_count == 0)
        return;
    if (!view->scene->tree.data) {
        visit_instance(&walk, 0, &rays);
        return;
    }
    fan_frame frame;
    frame_init(&frame, fan, &view->scene->tree, &view->transform, rays.tiles);
    frame.mesh = NULL;
    visit_node(&walk, &frame, &rays, 0);
}
