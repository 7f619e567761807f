#include "geometry/scatter/filters.h"

#include "math/trig.h"
#include "math/vec3.h"

const char *const filter_names[FILTER_COUNT] = {"region", "exclude", "groups", "slope",
                                                "height", "weights", "avoid",  "near",
                                                "radius", "exposed"};

/* So that rounding does not drop a face that lies at exactly the slope asked for. */
static const double cosine_slack = 0x1p-40;

static bool blame(const char *option, octray_error *error) {
    octray_error_point_at(error, "/%s", option);
    return false;
}

static bool check_number(const char *option, double value, double low, double high,
                         octray_error *error) {
    if (value >= low && value <= high)
        return true;
    const char *slash = strchr(option, '/');
    octray_error_set(error, OCTRAY_INVALID, "%s is %g, but must be from %g to %g",
                     slash ? slash + 1 : option, value, low, high);
    return blame(option, error);
}

static bool check_range(const char *option, octray_range range, double low, double high,
                        octray_error *error) {
    if (!check_number(option, range.min, low, high, error) ||
        !check_number(option, range.max, low, high, error))
        return false;
    if (range.min <= range.max)
        return true;
    const char *slash = strchr(option, '/');
    octray_error_set(error, OCTRAY_INVALID, "%s has its min, %g, above its max, %g",
                     slash ? slash + 1 : option, range.min, range.max);
    return blame(option, error);
}

bool check_region(const octray_box *region, octray_error *error) {
    for (size_t axis = 0; region && axis < 3; axis++) {
        octray_range side = {region->min[axis], region->max[axis]};
        if (!check_range("region", side, -INFINITY, INFINITY, error))
            return false;
    }
    return true;
}

bool check_options(const octray_scatter_options *options, double radius, octray_error *error) {
    static const double most = 1e300;
    vec3 up = vec3_load(options->up);
    if (!vec3_is_finite(up) || vec3_max_abs(up) == 0) {
        octray_error_set(error, OCTRAY_INVALID, "up must be a direction, such as [0,1,0]");
        return blame("up", error);
    }
    if (options->amount == OCTRAY_BY_FILLING && options->min_distance == 0 &&
        !(radius * options->scale.min > 0)) {
        octray_error_set(error, OCTRAY_INVALID,
                         "min_distance must be above 0, unless there is a count or a density");
        return blame("min_distance", error);
    }
    bool is_count = options->amount == OCTRAY_BY_COUNT;
    if (options->anchor == OCTRAY_ANCHOR_POSITION &&
        (is_count ? options->even || options->min_distance == 0
                  : options->even && options->amount == OCTRAY_BY_DENSITY)) {
        octray_error_set(error, OCTRAY_INVALID,
                         "anchor \"position\" needs a density or a min_distance, and a random "
                         "distribution: otherwise each point depends on the whole surface");
        return blame("anchor", error);
    }
    return check_region(options->region, error) &&
           check_number("density", options->density, 0, most, error) &&
           check_number("min_distance", options->min_distance, 0, most, error) &&
           check_number("tolerance", options->tolerance, 0, most, error) &&
           check_range("slope", options->slope, 0, 180, error) &&
           check_range("height", options->height, -INFINITY, INFINITY, error) &&
           check_number("orient/align", options->align, 0, 1, error) &&
           check_range("orient/yaw", options->yaw, -most, most, error) &&
           check_range("orient/scale", options->scale, 0, most, error) &&
           check_range("orient/tilt", options->tilt, 0, 180, error) &&
           check_range("orient/sink", options->sink, -MAX_COORDINATE, MAX_COORDINATE, error);
}

static bool choose_groups(scatter_context *ctx, octray_error *error) {
    const octray_scatter_options *options = ctx->options;
    if (!options->groups || octray_view_hide_groups(&ctx->chosen, options->groups,
                                                    options->group_count, ctx->host, error))
        return true;
    if (error->kind == OCTRAY_INVALID)
        octray_error_point_at(error, "/groups%s", error->pointer);
    return false;
}

static void join_layers(scatter_context *ctx, const layer_rules *rules) {
    octray_range scale = ctx->options->scale;
    ctx->is_layer = true;
    ctx->layer = *rules;
    ctx->footprint = (octray_range){rules->radius * scale.min, rules->radius * scale.max};
    /* Spacing needs some least distance, even if a scale can be 0. */
    double least = max_double(2 * ctx->footprint.min, 0x1p-20 * ctx->footprint.max);
    ctx->spacing = (octray_range){max_double(ctx->spacing.min, least),
                                  max_double(ctx->spacing.max, 2 * ctx->footprint.max)};
}

bool context_init(scatter_context *ctx, const octray_view *view,
                  const octray_scatter_options *options, const layer_rules *rules,
                  const octray_host *host, octray_error *error) {
    *ctx = (scatter_context){.view = view, .options = options, .host = host};
    octray_view_init(&ctx->chosen, view->scene);
    ctx->up = vec3_direction(vec3_load(options->up));
    ctx->by_slope = options->slope.min > 0 || options->slope.max < 180;
    ctx->by_height = options->height.min > -INFINITY || options->height.max < INFINITY;
    ctx->upness = (octray_range){trig_of_degrees(options->slope.max).cosine - cosine_slack,
                                 trig_of_degrees(options->slope.min).cosine + cosine_slack};
    ctx->orient = (orient_rules){view,
                                 stream_key(options->seed, STREAM_ORIENT),
                                 options->anchor,
                                 ctx->up,
                                 options->align,
                                 options->yaw,
                                 options->scale,
                                 options->tilt,
                                 options->sink};
    ctx->spacing = (octray_range){options->min_distance, options->min_distance};
    if (rules)
        join_layers(ctx, rules);
    bool ok = choose_groups(ctx, error) &&
              weights_init(&ctx->weights, options, view->scene, error) &&
              avoid_init(&ctx->avoid, options, ctx->up, host, error);
    ctx->falloff_weighs = ctx->avoid.has_falloff && options->amount != OCTRAY_BY_FILLING;
    return ok;
}

void context_finish(scatter_context *ctx) {
    octray_view_finish(&ctx->chosen, ctx->host);
    avoid_finish(&ctx->avoid, ctx->host);
}

bool filters_pick_triangles(const scatter_context *ctx) {
    return ctx->view->hidden_parts || ctx->options->groups || ctx->by_slope;
}

bool filters_cut_triangles(const scatter_context *ctx) {
    return ctx->by_height || weights_are_given(&ctx->weights) || ctx->avoid.any ||
           ctx->layer.earlier || ctx->layer.near || ctx->options->exposed;
}

scatter_filter filter_triangle(const scatter_context *ctx, const world_triangle *f) {
    size_t instance = (size_t)f->instance, triangle = (size_t)f->triangle;
    if (view_hides_triangle(ctx->view, instance, triangle))
        return FILTER_EXCLUDE;
    if (ctx->options->groups && !view_hides_triangle(&ctx->chosen, instance, triangle))
        return FILTER_GROUPS;
    if (!ctx->by_slope)
        return FILTER_COUNT;
    double upness = vec3_dot(world_triangle_normal(f), ctx->up);
    return upness >= ctx->upness.min && upness <= ctx->upness.max ? FILTER_COUNT : FILTER_SLOPE;
}

bool fail_sliver(scatter_filter filter, octray_error *error) {
    octray_error_set(error, OCTRAY_INVALID,
                     "%s leaves at most a sliver of the surface, too thin to place these points on",
                     filter_names[filter]);
    return blame(filter_names[filter], error);
}

bool check_work(const scatter_context *ctx, double steps, octray_error *error) {
    return steps <= (double)ctx->options->max_work ||
           octray_fail_limit(error, "work",
                             "this scatter would try more than %zu triangles, points and rays; ask "
                             "for fewer points, or for a density in one region at a time",
                             ctx->options->max_work);
}
