#include "formats/common/corner_tree.h"

#include "base/parallel.h"
#include "math/vec3.h"

enum {
    LEAST_TO_WEIGH = 16, /* fewer nodes are not worth a choice of how to halve them */
    LEAST_TO_POLL = 4096,
};

/* What nodes are ordered by: their place along an axis, or with no axis, along the outline. */
static double coordinate(const corner_node *node, const plane_point *axis) {
    return axis ? node->at.x * axis->x + node->at.y * axis->y : node->corner;
}

/* Hoare's selection, with pivots that no ordinary pattern of corners defeats. */
static void place_middle(corner_node *nodes, int64_t count, const plane_point *axis) {
    uint64_t state = (uint64_t)count;
    for (int64_t low = 0, high = count - 1, middle = count / 2; low < high;) {
        state = state * 6364136223846793005U + 1;
        double pivot = coordinate(&nodes[low + (int64_t)(state >> 33) % (high - low + 1)], axis);
        int64_t i = low, k = high;
        while (i <= k) {
            while (coordinate(&nodes[i], axis) < pivot)
                i++;
            while (pivot < coordinate(&nodes[k], axis))
                k--;
            if (i <= k) {
                corner_node held = nodes[i];
                nodes[i++] = nodes[k];
                nodes[k--] = held;
            }
        }
        low = k < middle ? i : low;
        high = middle < i ? k : high;
    }
}

static void find_bounds(const corner_node *nodes, uint32_t count, plane_point *low,
                        plane_point *high) {
    *low = *high = nodes[0].at;
    for (uint32_t i = 1; i < count; i++) {
        *low = (plane_point){min_double(low->x, nodes[i].at.x), min_double(low->y, nodes[i].at.y)};
        *high =
            (plane_point){max_double(high->x, nodes[i].at.x), max_double(high->y, nodes[i].at.y)};
    }
}

static plane_point farthest_from(const corner_node *nodes, uint32_t count, plane_point from) {
    plane_point best = from;
    double most = 0;
    for (uint32_t i = 0; i < count; i++) {
        double distance = fabs(nodes[i].at.x - from.x) + fabs(nodes[i].at.y - from.y);
        best = distance > most ? nodes[i].at : best;
        most = max_double(distance, most);
    }
    return best;
}

/* Lies along the line between two corners that are far apart. */
static oriented_box fit_box(const corner_tree *tree, const corner_node *nodes, uint32_t count) {
    plane_point first = farthest_from(nodes, count, nodes[0].at);
    plane_point last = farthest_from(nodes, count, first);
    double span = hypot(last.x - first.x, last.y - first.y);
    plane_point axis = span > 0
                           ? (plane_point){(last.x - first.x) / span, (last.y - first.y) / span}
                           : (plane_point){1, 0};
    plane_point low = {0}, high = {0};
    for (uint32_t i = 0; i < count; i++) {
        double x = nodes[i].at.x - first.x, y = nodes[i].at.y - first.y;
        plane_point turned = {x * axis.x + y * axis.y, y * axis.x - x * axis.y};
        low = (plane_point){min_double(low.x, turned.x), min_double(low.y, turned.y)};
        high = (plane_point){max_double(high.x, turned.x), max_double(high.y, turned.y)};
    }
    plane_point middle = {(low.x + high.x) / 2, (low.y + high.y) / 2};
    plane_point half = {high.x - middle.x + 4 * tree->noise, high.y - middle.y + 4 * tree->noise};
    return (oriented_box){{first.x + middle.x * axis.x - middle.y * axis.y,
                           first.y + middle.x * axis.y + middle.y * axis.x},
                          {half.x * axis.x, half.x * axis.y},
                          {-half.y * axis.y, half.y * axis.x}};
}

static double box_area(oriented_box box) {
    return fabs(box.length.x * box.width.y - box.length.y * box.width.x);
}

/* Returns the area of the two halves' boxes. */
static double halve(const corner_tree *tree, corner_node *nodes, uint32_t count,
                    const plane_point *axis) {
    place_middle(nodes, count, axis);
    return box_area(fit_box(tree, nodes, count / 2)) +
           box_area(fit_box(tree, nodes + count / 2 + 1, (count - 1) / 2));
}

/* Rows that run side by side are parted across the box, or by their order in the outline. Until
 * they are, every ear between them meets every box. */
static const plane_point *best_axis(const corner_tree *tree, corner_node *nodes, uint32_t count,
                                    const oriented_box *box) {
    double along = halve(tree, nodes, count, &box->length);
    double across = halve(tree, nodes, count, &box->width);
    double in_order = halve(tree, nodes, count, NULL);
    if (in_order <= 1.01 * min_double(along, across))
        return NULL;
    return across < 0.8 * along ? &box->width : &box->length;
}

static void build_range(corner_tree *tree, corner_node *nodes, uint32_t count,
                        const octray_host *host) {
    if (count == 0 || (count >= LEAST_TO_POLL && host_has_stopped(host)))
        return;
    corner_node *root = nodes + count / 2;
    plane_point low, high;
    find_bounds(nodes, count, &low, &high);
    oriented_box snug = fit_box(tree, nodes, count);
    place_middle(nodes, count,
                 count < LEAST_TO_WEIGH ? &snug.length : best_axis(tree, nodes, count, &snug));
    *root = (corner_node){root->at, low, high, snug, root->corner, .live_count = count};
    build_range(tree, nodes, count / 2, host);
    build_range(tree, root + 1, (count - 1) / 2, host);
}

bool corner_tree_build(corner_tree *tree, const octray_host *host, octray_error *error) {
    build_range(tree, tree->nodes, tree->count, host);
    return octray_keep_going(host, error);
}

void corner_tree_remove(corner_tree *tree, uint32_t node) {
    tree->nodes[node].removed = true;
    for (uint32_t first = 0, end = tree->count; node >= first && node < end;) {
        uint32_t root = first + (end - first) / 2;
        tree->nodes[root].live_count--;
        if (node < root)
            end = root;
        else
            first = root + 1;
    }
}

static bool box_meets_ear(const corner_tree *tree, plane_point low, plane_point high,
                          const plane_point ear[3]) {
    if (high.x + tree->noise < min_double(min_double(ear[0].x, ear[1].x), ear[2].x) ||
        high.y + tree->noise < min_double(min_double(ear[0].y, ear[1].y), ear[2].y) ||
        low.x - tree->noise > max_double(max_double(ear[0].x, ear[1].x), ear[2].x) ||
        low.y - tree->noise > max_double(max_double(ear[0].y, ear[1].y), ear[2].y))
        return false;
    for (int i = 0; i < 3; i++) {
        plane_point from = ear[i], to = ear[(i + 1) % 3];
        plane_point leftmost = {to.y < from.y ? high.x : low.x, to.x > from.x ? high.y : low.y};
        if (plane_turn(tree->noise, from, to, leftmost) < 0)
            return false;
    }
    return true;
}

static bool oriented_box_meets_ear(const corner_tree *tree, const oriented_box *box,
                                   const plane_point ear[3]) {
    for (int i = 0; i < 3; i++) {
        plane_point from = ear[i], to = ear[(i + 1) % 3], edge = {to.x - from.x, to.y - from.y};
        double along = copysign(1, edge.x * box->length.y - edge.y * box->length.x);
        double across = copysign(1, edge.x * box->width.y - edge.y * box->width.x);
        plane_point leftmost = {box->centre.x + along * box->length.x + across * box->width.x,
                                box->centre.y + along * box->length.y + across * box->width.y};
        if (plane_turn(tree->noise, from, to, leftmost) < 0)
            return false;
    }
    return true;
}

static bool same(plane_point a, plane_point b) {
    return a.x == b.x && a.y == b.y;
}

static bool range_spoils(const corner_tree *tree, const corner_node *nodes, uint32_t count,
                         const plane_point ear[3], uint64_t *effort) {
    if (count == 0)
        return false;
    const corner_node *root = nodes + count / 2;
    ++*effort;
    if (root->live_count == 0 || !box_meets_ear(tree, root->low, root->high, ear) ||
        !oriented_box_meets_ear(tree, &root->snug, ear))
        return false;
    return (!root->removed && box_meets_ear(tree, root->at, root->at, ear) &&
            !same(root->at, ear[0]) && !same(root->at, ear[1]) && !same(root->at, ear[2])) ||
           range_spoils(tree, nodes, count / 2, ear, effort) ||
           range_spoils(tree, root + 1, (count - 1) / 2, ear, effort);
}

bool corner_tree_spoils(const corner_tree *tree, const plane_point ear[3], uint64_t *effort) {
    return range_spoils(tree, tree->nodes, tree->count, ear, effort);
}
