#include "geometry/scatter/polygons.h"

#include "base/parallel.h"
#include "geometry/octree/traverse.h"

enum {
    MAX_EDGES_SCANNED = 32
};

typedef struct map_edge {
    vec3 from, to;
} map_edge;

static map_edge edge_of(const map_polygon *polygon, size_t index) {
    const double *from = polygon->corners[index];
    const double *to = polygon->corners[index + 1 < polygon->count ? index + 1 : 0];
    return (map_edge){{from[0], from[1], 0}, {to[0], to[1], 0}};
}

static octray_box edge_box(map_edge edge) {
    return box_with(box_between(edge.from, edge.from), edge.to);
}

static octray_box polygon_box(const map_polygon *polygon) {
    octray_box box = box_empty();
    for (size_t i = 0; i < polygon->count; i++)
        box = box_with(box, edge_of(polygon, i).from);
    return box;
}

bool polygon_set_add(polygon_set *set, const double *corners, size_t count, const octray_host *host,
                     octray_error *error) {
    if (!octray_grow(host, &set->items, &set->capacity, set->count + 1, sizeof(map_polygon), error))
        return false;
    map_polygon *polygon = &set->items[set->count++];
    *polygon = (map_polygon){(const double(*)[2])corners, count, NULL};
    if (count <= MAX_EDGES_SCANNED)
        return true;
    polygon->edges = octray_allocate_zeroed(host, 1, sizeof(octree), error);
    octray_box bounds = polygon_box(polygon);
    octray_box *boxes = polygon->edges ? octray_allocate(host, count, sizeof *boxes, error) : NULL;
    for (size_t i = 0; boxes && i < count; i++)
        boxes[i] = edge_box(edge_of(polygon, i));
    bool ok = boxes && octree_init_boxes(polygon->edges, boxes, count, &bounds, host, error);
    octray_free(host, boxes);
    return ok;
}

bool polygon_set_build(polygon_set *set, const octray_host *host, octray_error *error) {
    if (set->count == 0)
        return true;
    octray_box bounds = box_empty();
    octray_box *boxes = octray_allocate(host, set->count, sizeof *boxes, error);
    bool ok = boxes != NULL;
    for (size_t i = 0; ok && i < set->count; i++) {
        boxes[i] = polygon_box(&set->items[i]);
        bounds = box_union(bounds, boxes[i]);
        ok = keep_going_at(i, host, error);
    }
    ok = ok && octree_init_boxes(&set->tree, boxes, set->count, &bounds, host, error);
    octray_free(host, boxes);
    return ok;
}

void polygon_set_finish(polygon_set *set, const octray_host *host) {
    for (size_t i = 0; i < set->count; i++) {
        if (set->items[i].edges)
            octree_finish(set->items[i].edges, host);
        octray_free(host, set->items[i].edges);
    }
    octree_finish(&set->tree, host);
    octray_free(host, set->items);
}

typedef struct search {
    const polygon_set *set;
    const map_polygon *polygon;
    vec3 place;
    const cell_corners *extent; /* around the place, or NULL */
    bool inside, crossed;
    size_t steps;
} search;

static bool visit_edges(search *s, octray_box box, overlap_visitor *visit) {
    if (s->polygon->edges)
        return octree_visit_overlaps(s->polygon->edges, box, visit, s);
    for (size_t i = 0; i < s->polygon->count; i++)
        if (!visit(s, i))
            return false;
    return true;
}

/* Positive to the left of the edge. */
static double side_of(map_edge edge, vec3 place) {
    return vec3_cross(vec3_sub(edge.to, edge.from), vec3_sub(place, edge.from)).z;
}

/* Of a ray along x. An edge is taken upward, so that two polygons that share it agree. */
static bool count_crossing(void *context, size_t index) {
    search *s = context;
    map_edge edge = edge_of(s->polygon, index);
    if (edge.from.y > edge.to.y)
        edge = (map_edge){edge.to, edge.from};
    s->steps++;
    s->inside ^= edge.from.y <= s->place.y && s->place.y < edge.to.y && side_of(edge, s->place) > 0;
    return true;
}

/* An edge that only touches the cell misses it, unless the cell is a wall's and has no width. */
static bool misses_cell(void *context, size_t index) {
    search *s = context;
    map_edge edge = edge_of(s->polygon, index);
    s->steps++;
    if (box_is_empty(box_intersection(edge_box(edge), s->extent->box)))
        return true;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < 4; i++) {
        double side = side_of(edge, s->extent->corners[i]);
        least = min_double(least, side);
        most = max_double(most, side);
    }
    bool has_length = edge.from.x != edge.to.x || edge.from.y != edge.to.y;
    return !has_length || (least >= 0 && most > 0) || (most <= 0 && least < 0);
}

static bool is_outside(void *context, size_t index) {
    search *s = context;
    s->polygon = &s->set->items[index];
    if (s->extent && !visit_edges(s, s->extent->box, misses_cell)) {
        s->crossed = true;
        return true;
    }
    visit_edges(s, box_between(s->place, (vec3){4 * MAX_COORDINATE, s->place.y, 0}),
                count_crossing);
    return !s->inside;
}

bool polygon_set_hold(const polygon_set *set, vec3 place, size_t *steps) {
    search s = {set, .place = place};
    if (set->count > 0)
        octree_visit_overlaps(&set->tree, box_between(place, place), is_outside, &s);
    *steps += s.steps;
    return s.inside;
}

cell_overlap polygon_set_test_cell(const polygon_set *set, const cell_corners *extent,
                                   size_t *steps) {
    search s = {set, .place = cell_middle(extent), .extent = extent};
    if (set->count > 0)
        octree_visit_overlaps(&set->tree, extent->box, is_outside, &s);
    *steps += s.steps;
    return s.inside ? OVERLAP_ALL : s.crossed ? OVERLAP_SOME : OVERLAP_NONE;
}
