#include "geometry/scatter/avoid.h"

#include "base/parallel.h"

/* No one shape holds a cell on the seam between two, such as two triangles of a roof, so a search
 * for room would follow each seam down to the finest cells. It ends at these sizes, in spacings,
 * where the cell's corners and middle are all avoided. */
static const double finest_under_overhang = 0.5, finest_in_polygon = 0x1p-5;

static bool check_shape(const double *numbers, size_t count, double radius, double falloff,
                        octray_error *error) {
    bool usable =
        radius >= 0 && radius <= MAX_COORDINATE && falloff >= 0 && falloff <= MAX_COORDINATE;
    for (size_t i = 0; i < count; i++)
        usable &= fabs(numbers[i]) <= MAX_COORDINATE;
    if (usable)
        return true;
    octray_error_set(error, OCTRAY_INVALID,
                     "avoid needs points within %g of zero, and radii from 0 to as much",
                     MAX_COORDINATE);
    octray_error_point_at(error, "/avoid");
    return false;
}

static bool refuse(size_t index, const char *reason, octray_error *error) {
    octray_error_set(error, OCTRAY_INVALID, "avoid[%zu] %s", index, reason);
    octray_error_point_at(error, "/avoid/%zu", index);
    return false;
}

static vec3 stop_of(const octray_obstacle *obstacle, size_t index) {
    const double *p = obstacle->points;
    return obstacle->kind == OCTRAY_OBSTACLE_PATH ? vec3_load(p + 3 * index)
                                                  : (vec3){p[2 * index], p[2 * index + 1], 0};
}

static bool add_line(capsule_set *set, const octray_obstacle *obstacle, const octray_host *host,
                     octray_error *error) {
    size_t count = obstacle->count;
    bool is_closed = obstacle->kind == OCTRAY_OBSTACLE_POLYGON || count == 1;
    for (size_t to = !is_closed; to < count; to++) {
        capsule segment = {stop_of(obstacle, (to > 0 ? to : count) - 1), stop_of(obstacle, to),
                           obstacle->radius, obstacle->falloff};
        if (!capsules_add(set, segment, host, error))
            return false;
    }
    return true;
}

static bool add_overhang(avoid_set *set, overhang shape, const octray_host *host,
                         octray_error *error) {
    if (!octray_grow(host, &set->overhangs, &set->overhang_capacity, set->overhang_count + 1,
                     sizeof shape, error))
        return false;
    set->overhangs[set->overhang_count++] = shape;
    return true;
}

static bool add_obstacle(avoid_set *set, const octray_obstacle *obstacle, size_t index, vec3 up,
                         const octray_host *host, octray_error *error) {
    static const size_t widths[] = {[OCTRAY_OBSTACLE_PATH] = 3,
                                    [OCTRAY_OBSTACLE_MAP_PATH] = 2,
                                    [OCTRAY_OBSTACLE_POLYGON] = 2,
                                    [OCTRAY_OBSTACLE_VIEW] = 0};
    double radius = obstacle->radius, falloff = obstacle->falloff;
    if (!check_shape(obstacle->points, widths[obstacle->kind] * obstacle->count, radius, falloff,
                     error))
        return false;
    set->has_falloff |= falloff > 0;
    if (obstacle->kind == OCTRAY_OBSTACLE_VIEW)
        return add_overhang(set, overhang_of(obstacle->view, up, radius, falloff, host), host,
                            error);
    if (obstacle->kind == OCTRAY_OBSTACLE_PATH)
        return add_line(&set->in_space, obstacle, host, error);
    if (vec3_max_abs(up) < 1)
        return refuse(index, "is drawn on the map, which needs an up along x, y or z", error);
    if (obstacle->kind == OCTRAY_OBSTACLE_MAP_PATH)
        return add_line(&set->on_map, obstacle, host, error);
    if (obstacle->count < 3)
        return refuse(index, "is a polygon, and needs three corners or more", error);
    return polygon_set_add(&set->polygons, obstacle->points, obstacle->count, host, error) &&
           (radius + falloff == 0 || add_line(&set->on_map, obstacle, host, error));
}

bool avoid_init(avoid_set *set, const octray_scatter_options *options, vec3 up,
                const octray_host *host, octray_error *error) {
    *set = (avoid_set){.map_axes = {fabs(up.x) == 1 ? 1 : 0, fabs(up.z) == 1 ? 1 : 2}};
    for (size_t i = 0; i < options->avoid_count; i++) {
        const octray_capsule *c = &options->avoid[i];
        if (!check_shape(c->from, 3, c->radius, 0, error) || !check_shape(c->to, 3, 0, 0, error) ||
            !capsules_add(&set->in_space,
                          (capsule){vec3_load(c->from), vec3_load(c->to), c->radius, 0}, host,
                          error))
            return false;
    }
    for (size_t i = 0; i < options->obstacle_count; i++)
        if (!keep_going_at(i, host, error) ||
            !add_obstacle(set, &options->obstacles[i], i, up, host, error))
            return false;
    set->any =
        set->in_space.count + set->on_map.count + set->polygons.count + set->overhang_count > 0;
    return capsules_build(&set->in_space, host, error) &&
           capsules_build(&set->on_map, host, error) &&
           polygon_set_build(&set->polygons, host, error);
}

void avoid_finish(avoid_set *set, const octray_host *host) {
    capsules_finish(&set->in_space, host);
    capsules_finish(&set->on_map, host);
    polygon_set_finish(&set->polygons, host);
    octray_free(host, set->overhangs);
}

static vec3 map_place(const avoid_set *set, vec3 point) {
    double p[3];
    vec3_store(p, point);
    return (vec3){p[set->map_axes[0]], p[set->map_axes[1]], 0};
}

/* So that a road whose triangles lie in the ground's own plane covers it. */
static double rounding_of(const world_triangle *f) {
    return 16 * vec3_max_abs(f->rounding);
}

double avoid_share(const avoid_set *set, const world_triangle *f, vec3 point, size_t *steps) {
    vec3 place = map_place(set, point);
    double share = capsules_share(&set->in_space, point, steps);
    if (share > 0)
        share = min_double(share, capsules_share(&set->on_map, place, steps));
    if (share == 0 || polygon_set_hold(&set->polygons, place, steps))
        return 0;
    for (size_t i = 0; i < set->overhang_count && share > 0; i++)
        share = min_double(share, overhang_share(&set->overhangs[i], point, rounding_of(f), steps));
    return share;
}

static cell_overlap either(cell_overlap a, cell_overlap b) {
    return a > b ? a : b;
}

static bool holds_probes(const avoid_set *set, const world_triangle *f, const cell_corners *extent,
                         size_t *steps) {
    for (size_t i = 0; i < 4; i++)
        if (avoid_share(set, f, extent->corners[i], steps) > 0)
            return false;
    return avoid_share(set, f, cell_middle(extent), steps) == 0;
}

cell_overlap avoid_test_cell(const avoid_set *set, const world_triangle *f,
                             const cell_corners *extent, double spacing, size_t *steps) {
    cell_overlap overlap = capsules_test_cell(&set->in_space, extent, steps);
    double finest = 0;
    if (overlap != OVERLAP_ALL && set->on_map.count + set->polygons.count > 0) {
        cell_corners flat = {.box = box_between(map_place(set, vec3_load(extent->box.min)),
                                                map_place(set, vec3_load(extent->box.max)))};
        for (size_t i = 0; i < 4; i++)
            flat.corners[i] = map_place(set, extent->corners[i]);
        cell_overlap polygons = polygon_set_test_cell(&set->polygons, &flat, steps);
        finest = polygons == OVERLAP_SOME ? finest_in_polygon : 0;
        overlap = either(either(overlap, polygons), capsules_test_cell(&set->on_map, &flat, steps));
    }
    for (size_t i = 0; i < set->overhang_count && overlap != OVERLAP_ALL; i++) {
        cell_overlap under = overhang_test_cell(&set->overhangs[i], extent, rounding_of(f), steps);
        finest = under == OVERLAP_SOME ? finest_under_overhang : finest;
        overlap = either(overlap, under);
    }
    if (overlap == OVERLAP_SOME && vec3_length(box_size(extent->box)) < finest * spacing &&
        holds_probes(set, f, extent, steps))
        return OVERLAP_ALL;
    return overlap;
}
