/* A scatter as a list of layers, each made in turn around the points of those before it.
 *
 * For a tile, a layer looks at a margin around it, so the layers before it must be exact there and
 * a footprint farther, and they have margins in turn. If one proves too narrow, all start again. */
#include "base/parallel.h"
#include "geometry/scatter/scatter.h"
#include "octray/surface.h"

struct octray_scatter {
    octray_scatter_facts facts;
    bool is_layered;
    size_t layer_count;
    scatter_layer layers[];
};

/* Where a layer must be exact. */
typedef struct layer_plan {
    bool is_whole;
    octray_box region;
    double margin;
} layer_plan;

typedef struct layering {
    octray_scatter *scatter;
    const octray_view *view;
    const octray_layer *given;
    const octray_box *region;
    const octray_host *host;
    layer_plan plans[OCTRAY_MAX_LAYERS];
    grid_ball *footprints; /* of each point so far, layer by layer */
    size_t starts[OCTRAY_MAX_LAYERS + 1], capacity;
} layering;

static octray_scatter *allocate(size_t count, const octray_host *host, octray_error *error) {
    octray_scatter *scatter =
        octray_allocate_zeroed(host, 1, sizeof *scatter + count * sizeof(scatter_layer), error);
    if (scatter)
        scatter->layer_count = count;
    return scatter;
}

void octray_scatter_destroy(octray_scatter *scatter, const octray_host *host) {
    for (size_t i = 0; scatter && i < scatter->layer_count; i++)
        layer_finish(&scatter->layers[i], host);
    octray_free(host, scatter);
}

static double deepest_sink(const octray_scatter_options *options) {
    return max_double(fabs(options->sink.min), fabs(options->sink.max));
}

/* Around every spot whose point can sink into the region. */
static octray_box before_sinking(const octray_box *region, const octray_scatter_options *options) {
    return box_grown(*region, 2 * deepest_sink(options));
}

octray_scatter *octray_scatter_create(const octray_view *view,
                                      const octray_scatter_options *options,
                                      const octray_host *host, octray_error *error) {
    octray_scatter *scatter = check_options(options, 0, error) ? allocate(1, host, error) : NULL;
    if (!scatter)
        return NULL;
    bool cuts_again = options->region && deepest_sink(options) > 0;
    octray_scatter_options widened = *options;
    octray_box region;
    if (cuts_again) {
        region = before_sinking(options->region, options);
        widened.region = &region;
    }
    if (layer_make(scatter->layers, view, &widened, NULL, host, error) &&
        (!cuts_again || layer_cut(scatter->layers, options->region, true, host, error))) {
        scatter->facts = scatter->layers->facts;
        return scatter;
    }
    octray_scatter_destroy(scatter, host);
    return NULL;
}

static bool blame_layer(size_t index, octray_error *error) {
    if (error->kind != OCTRAY_INVALID && error->kind != OCTRAY_TOO_LARGE)
        return false;
    octray_error cause = *error;
    octray_error_set(error, cause.kind, "in layers[%zu], %s", index, cause.message);
    octray_error_point_at(error, "/layers/%zu%s", index, cause.pointer);
    error->limit = cause.limit;
    return false;
}

static bool refuse(const char *key, const char *reason, octray_error *error) {
    octray_error_set(error, OCTRAY_INVALID, "%s %s", key, reason);
    octray_error_point_at(error, "/%s", key);
    return false;
}

static bool check_layer(const octray_layer *layers, size_t index, octray_error *error) {
    const octray_layer *layer = &layers[index];
    for (size_t i = 0; i < index; i++)
        if (strcmp(layers[i].name, layer->name) == 0)
            return refuse("name", "is that of an earlier layer", error);
    if (!(layer->radius >= 0 && layer->radius * layer->options.scale.max <= MAX_COORDINATE))
        return refuse("radius", "times the scale must be from 0 to 1e60", error);
    if (!(layer->near_distance >= 0 && layer->near_distance <= MAX_COORDINATE))
        return refuse("near", "needs a distance from 0 to 1e60", error);
    if (layer->near_distance > 0 && layer->near_layer >= index)
        return refuse("near", "must name an earlier layer", error);
    return check_options(&layer->options, layer->radius, error);
}

static double widest_footprint(const octray_layer *layer) {
    return layer->radius * layer->options.scale.max;
}

/* How far from a point of one layer those of an earlier one matter to it; 0 if none does. */
static double reach_between(const octray_layer *layers, size_t earlier, size_t later) {
    double near = layers[later].near_layer == earlier ? layers[later].near_distance : 0;
    return max_double(widest_footprint(&layers[earlier]) + widest_footprint(&layers[later]), near);
}

static void plan_regions(layering *l) {
    size_t count = l->scatter->layer_count;
    for (size_t i = count; i-- > 0;) {
        layer_plan *plan = &l->plans[i];
        plan->is_whole = !l->region || scatter_is_counted(&l->given[i].options);
        plan->region = l->region ? before_sinking(l->region, &l->given[i].options) : box_empty();
        for (size_t later = i + 1; later < count; later++) {
            const layer_plan *needs = &l->plans[later];
            double reach = reach_between(l->given, i, later) * (1 + 0x1p-10);
            if (reach == 0)
                continue;
            plan->is_whole |= needs->is_whole;
            plan->region = box_union(plan->region, box_grown(needs->region, needs->margin + reach));
        }
    }
}

static uint64_t seed_of(const octray_layer *layer) {
    uint64_t seed = random_key(layer->options.seed);
    for (const char *c = layer->name; *c; c++)
        seed = random_bits(seed, (unsigned char)*c);
    return seed;
}

typedef struct footprint_job {
    const scatter_layer *layer;
    double radius;
    grid_ball *footprints;
} footprint_job;

static void find_footprints(void *argument, size_t first, size_t end) {
    const footprint_job *job = argument;
    const orient_rules *orient = &job->layer->orient;
    octray_spot spots[POINTS_PER_RUN];
    double positions[POINTS_PER_RUN][3];
    layer_read(job->layer, first, end - first, spots, NULL);
    octray_surface_describe(orient->view, spots, end - first,
                            &(octray_surface_columns){.point = positions});
    for (size_t i = 0; i < end - first; i++)
        job->footprints[first + i] =
            (grid_ball){vec3_load(positions[i]), job->radius * orient_scale(orient, &spots[i])};
}

/* Keeps none of a layer that no later one depends on. */
static bool keep_footprints(layering *l, size_t index, octray_error *error) {
    const scatter_layer *layer = &l->scatter->layers[index];
    size_t count = 0, start = l->starts[index];
    for (size_t later = index + 1; later < l->scatter->layer_count; later++)
        if (reach_between(l->given, index, later) > 0)
            count = layer->facts.count;
    l->starts[index + 1] = start + count;
    return count == 0 ||
           (octray_grow(l->host, &l->footprints, &l->capacity, start + count, sizeof(grid_ball),
                        error) &&
            octray_run_ranges(
                l->host, count, POINTS_PER_RUN, find_footprints,
                &(footprint_job){layer, l->given[index].radius, l->footprints + start}, error));
}

/* Files the earlier footprints that a point of this layer could meet. */
static bool file_footprints(const layering *l, size_t index, hash_grid *grid, octray_error *error) {
    const layer_plan *plan = &l->plans[index];
    double own = widest_footprint(&l->given[index]), least = INFINITY, most = 0;
    for (size_t i = 0; i < index; i++) {
        double reach = own + widest_footprint(&l->given[i]);
        least = reach > 0 ? min_double(least, reach) : least;
        most = max_double(most, reach);
    }
    if (most == 0)
        return true;
    /* A level of the grid costs each search about as much as voxels that are twice too wide. */
    least = 2 * least >= most ? most : max_double(least, most / (1 << GRID_TOP_LEVEL));
    grid_init(grid, view_bounds(l->view), least);
    grid->padding = own;
    octray_box domain = box_grown(plan->region, plan->margin + 2 * most);
    if (!grid_reserve(grid, l->starts[index], l->host, error))
        return false;
    for (size_t i = 0; i < l->starts[index]; i++) {
        const grid_ball *ball = &l->footprints[i];
        if (!keep_going_at(i, l->host, error))
            return false;
        if (ball->radius + own > 0 &&
            (plan->is_whole || box_holds(domain, box_between(ball->centre, ball->centre))))
            grid_add(grid, ball);
    }
    return grid_tidy(grid, l->host, error);
}

static bool gather_near(const layering *l, const octray_layer *given, capsule_set *near,
                        octray_error *error) {
    for (size_t i = l->starts[given->near_layer]; i < l->starts[given->near_layer + 1]; i++) {
        vec3 centre = l->footprints[i].centre;
        if (!capsules_add(near, (capsule){centre, centre, given->near_distance, 0}, l->host, error))
            return false;
    }
    return capsules_build(near, l->host, error);
}

static bool make_layer(layering *l, size_t index, octray_error *error) {
    const octray_layer *given = &l->given[index];
    const layer_plan *plan = &l->plans[index];
    scatter_layer *layer = &l->scatter->layers[index];
    octray_scatter_options options = given->options;
    options.seed = seed_of(given);
    options.region = plan->is_whole ? NULL : &plan->region;
    hash_grid earlier = {0};
    capsule_set near = {0};
    layer_finish(layer, l->host);
    bool ok = file_footprints(l, index, &earlier, error) &&
              (given->near_distance == 0 || gather_near(l, given, &near, error));
    layer_rules rules = {given->radius, earlier.count > 0 ? &earlier : NULL,
                         given->near_distance > 0 ? &near : NULL, plan->margin};
    ok = ok && layer_make(layer, l->view, &options, &rules, l->host, error);
    grid_finish(&earlier, l->host);
    capsules_finish(&near, l->host);
    return ok || blame_layer(index, error);
}

static bool make_layers(layering *l, octray_error *error) {
    for (size_t i = 0; i < l->scatter->layer_count; i++) {
        const octray_layer *given = &l->given[i];
        if (!check_layer(l->given, i, error))
            return blame_layer(i, error);
        l->plans[i].margin =
            TILE_MARGIN * max_double(given->options.min_distance, 2 * widest_footprint(given));
    }
    for (size_t i = 0; i < l->scatter->layer_count;) {
        if (i == 0)
            plan_regions(l);
        if (!make_layer(l, i, error))
            return false;
        if (l->scatter->layers[i].tile_is_uncertain) {
            l->plans[i].margin *= 2;
            i = 0;
        } else if (!keep_footprints(l, i++, error)) {
            return false;
        }
    }
    return true;
}

static bool add_up(layering *l, octray_error *error) {
    octray_scatter *scatter = l->scatter;
    scatter->facts.area = NAN;
    for (size_t i = 0; i < scatter->layer_count; i++) {
        scatter_layer *layer = &scatter->layers[i];
        size_t limit = l->given[i].options.max_points;
        if (l->region && !layer_cut(layer, l->region, true, l->host, error))
            return false;
        layer->facts.area = l->region ? NAN : layer->facts.area;
        scatter->facts.count += layer->facts.count;
        if (scatter->facts.count > limit)
            return octray_fail_limit(error, "rows",
                                     "the first %zu layers have %zu points, but a scatter may have "
                                     "%zu; ask for one region at a time",
                                     i + 1, scatter->facts.count, limit);
    }
    return true;
}

octray_scatter *octray_scatter_create_layers(const octray_view *view, const octray_layer *layers,
                                             size_t count, const octray_box *region,
                                             const octray_host *host, octray_error *error) {
    if (count == 0 || count > OCTRAY_MAX_LAYERS) {
        octray_error_set(error, OCTRAY_INVALID, "layers has %zu items, but needs 1 to %d", count,
                         OCTRAY_MAX_LAYERS);
        octray_error_point_at(error, "/layers");
        return NULL;
    }
    octray_scatter *scatter = check_region(region, error) ? allocate(count, host, error) : NULL;
    if (!scatter)
        return NULL;
    scatter->is_layered = true;
    layering l = {scatter, view, layers, region, .host = host};
    bool ok = make_layers(&l, error) && add_up(&l, error);
    octray_free(host, l.footprints);
    if (ok)
        return scatter;
    octray_scatter_destroy(scatter, host);
    return NULL;
}

const octray_scatter_facts *octray_scatter_describe(const octray_scatter *scatter) {
    return &scatter->facts;
}

const octray_scatter_facts *octray_scatter_describe_layer(const octray_scatter *scatter,
                                                          size_t layer) {
    return &scatter->layers[layer].facts;
}

/* Some rows that are all of one layer. */
typedef struct row_run {
    size_t layer, first, count;
} row_run;

static row_run run_at(const octray_scatter *scatter, size_t row, size_t most) {
    size_t layer = 0;
    while (row >= scatter->layers[layer].facts.count && layer + 1 < scatter->layer_count)
        row -= scatter->layers[layer++].facts.count;
    size_t left = scatter->layers[layer].facts.count - row;
    return (row_run){layer, row, left < most ? left : most};
}

/* Counts through the layers and then a layer's own IDs. Past 2^52 a hash stands in. */
static int64_t id_across_layers(const scatter_layer *layer, size_t index, int64_t id) {
    static const int64_t half = INT64_C(1) << 52;
    if (id < half / OCTRAY_MAX_LAYERS)
        return id * OCTRAY_MAX_LAYERS + (int64_t)index;
    return half + (int64_t)(random_bits(layer->orient.stream, (uint64_t)id) % (uint64_t)half);
}

void octray_scatter_read(const octray_scatter *scatter, size_t first, size_t count,
                         octray_spot *spots, int64_t *ids) {
    for (size_t done = 0; done < count;) {
        row_run run = run_at(scatter, first + done, count - done);
        const scatter_layer *layer = &scatter->layers[run.layer];
        layer_read(layer, run.first, run.count, spots + done, ids ? ids + done : NULL);
        for (size_t i = done; ids && scatter->is_layered && i < done + run.count; i++)
            ids[i] = id_across_layers(layer, run.layer, ids[i]);
        done += run.count;
    }
}

void octray_scatter_place(const octray_scatter *scatter, size_t first, size_t count,
                          const octray_spot *spots, const octray_placement_columns *columns) {
    for (size_t done = 0; done < count;) {
        row_run run = run_at(scatter, first + done, count - done);
        const orient_rules *orient = &scatter->layers[run.layer].orient;
        bool sinks = columns->point && (orient->sink.min != 0 || orient->sink.max != 0);
        if (columns->rotation || columns->scale)
            orient_spots(orient, spots + done, run.count,
                         columns->rotation ? columns->rotation + done : NULL,
                         columns->scale ? columns->scale + done : NULL);
        for (size_t i = done; columns->layer && i < done + run.count; i++)
            columns->layer[i] = (int32_t)run.layer;
        for (size_t i = done; sinks && i < done + run.count; i++)
            orient_sink(orient, &spots[i], columns->point[i]);
        done += run.count;
    }
}

void octray_scatter_orient(const octray_scatter *scatter, const octray_spot *spots, size_t count,
                           double (*rotations)[4], double *scales) {
    orient_spots(&scatter->layers->orient, spots, count, rotations, scales);
}
