#include "geometry/scatter/poisson_disk.h"

#include "geometry/scatter/region.h"

enum {
    /* Even a speck of surface, far from all others, then expects 60 arrivals. */
    LEAST_DEPTH = 3,
    LEAST_DEPTH_EXPOSED = 1,
    STEPS_PER_POLL = 4096,
    PREFETCH_DISTANCE = 3,
};

/* As shares of the spacing. Sealed surface never fills up and costs many rays a candidate, so with
 * `exposed` the search for gaps ends sooner, when about 0.02% of the surface is in one. So it does
 * on a triangle so vast that its cells cannot be halved again. */
static const double finest_cell = 0x1p-10, finest_costly_cell = 0.5;

/* Where footprints vary, the last gaps take only the very smallest, and wait long for one. */
static const double finest_varied_cell = 0x1p-3;

/* In spacings. Past this, asking the grid about each arrival is quicker. */
static const double widest_gathered = 2.5;

/* A cell in doubt is at most one spacing across, and so lies this near to its centre. */
static const double doubt_radius = 0.5 + 0x1p-10;

static double radius_for(const poisson_disk *spacing, double weight) {
    const disk_rule *rule = &spacing->rule;
    if (rule->even == 0 || weight == 1)
        return spacing->kept.least_radius;
    return clamp(rule->even / sqrt(weight), rule->least, rule->even * (1 << GRID_TOP_LEVEL));
}

void disk_init(poisson_disk *spacing, const scatter_context *ctx, disk_rule rule,
               const octray_box *domain) {
    *spacing = (poisson_disk){.ctx = ctx, .rule = rule};
    octray_box bounds = view_bounds(ctx->view);
    grid_init(&spacing->kept, bounds, max_double(rule.least, rule.even));
    double doubt_reach = ctx->spacing.max + doubt_radius * rule.least;
    grid_init(&spacing->doubts, bounds, doubt_reach);
    grid_init(&spacing->footprints, bounds, 2 * ctx->footprint.max);
    spacing->footprints.padding = ctx->footprint.max;
    spacing->by_footprint = ctx->spacing.max > ctx->spacing.min;
    if (rule.tile)
        spacing->known = box_grown(*domain, -doubt_reach);
}

void disk_finish(poisson_disk *spacing) {
    grid_finish(&spacing->kept, spacing->ctx->host);
    grid_finish(&spacing->footprints, spacing->ctx->host);
    grid_finish(&spacing->doubts, spacing->ctx->host);
}

static bool is_in_doubt(const poisson_disk *spacing, vec3 position) {
    return spacing->rule.tile &&
           (!region_holds(&spacing->known, position) ||
            grid_has_conflict(&spacing->doubts, &(grid_ball){position, INFINITY}));
}

static void add_doubt(poisson_disk *spacing, const grid_ball *ball) {
    octray_box near_tile = box_grown(*spacing->rule.tile, spacing->rule.least);
    spacing->tile_is_uncertain |= region_holds(&near_tile, ball->centre);
    grid_add(&spacing->doubts, ball);
}

disk_verdict disk_test_cell(const poisson_disk *spacing, const cell_corners *extent, size_t depth,
                            double weight, double rounding, grid_nearby *nearby) {
    double radius = radius_for(spacing, weight);
    vec3 size = vec3_scale(box_size(extent->box), 1 / radius);
    double square = vec3_dot(size, size);
    if (square > widest_gathered * widest_gathered)
        return DISK_OPEN;
    grid_gather(&spacing->kept, &extent->box, nearby);
    /* One point seldom covers a cell much wider than the spacing. */
    if (square < 2 && nearby_covers(nearby, extent->corners, 4, radius, rounding))
        return DISK_FULL;
    if (square <= 1 && is_in_doubt(spacing, box_centre(extent->box)))
        return DISK_UNCERTAIN;
    const scatter_context *ctx = spacing->ctx;
    bool exposed = ctx->options->exposed;
    /* Only the options may decide this, since a tile can lack the earlier layers' points. */
    bool varied = ctx->footprint.min < ctx->footprint.max;
    double finest = exposed || depth == CELL_MAX_DEPTH ? finest_costly_cell
                    : varied                           ? finest_varied_cell
                                                       : finest_cell;
    return square < finest * finest && depth >= (exposed ? LEAST_DEPTH_EXPOSED : LEAST_DEPTH)
               ? DISK_FINEST
               : DISK_OPEN;
}

bool disk_rejects(const poisson_disk *spacing, const vec3 *position, double weight,
                  const grid_nearby *nearby) {
    double radius = radius_for(spacing, weight);
    if (region_holds(&nearby->box, *position))
        return nearby_covers(nearby, position, 1, radius, 0);
    return grid_has_conflict(&spacing->kept, &(grid_ball){*position, radius});
}

bool disk_mark_uncertain(poisson_disk *spacing, const vec3 *centres, size_t count,
                         octray_error *error) {
    if (!grid_reserve(&spacing->doubts, count, spacing->ctx->host, error))
        return false;
    for (size_t i = 0; i < count; i++)
        add_doubt(spacing, &(grid_ball){centres[i], spacing->doubts.least_radius});
    return true;
}

static grid_ball ball_of(const poisson_disk *spacing, const candidate *c) {
    const scatter_context *ctx = spacing->ctx;
    if (spacing->rule.even == 0 || !(weights_are_given(&ctx->weights) || ctx->falloff_weighs))
        return (grid_ball){c->position, spacing->kept.least_radius};
    const octray_spot *spot = &c->point.spot;
    world_triangle f;
    world_triangle_init(&f, ctx->view, (size_t)spot->instance, (size_t)spot->triangle);
    double weight = weights_at(&ctx->weights, &f, (vec2){spot->u, spot->v}, c->position);
    size_t steps = 0;
    if (ctx->falloff_weighs)
        weight *= avoid_share(&ctx->avoid, &f, c->position, &steps);
    return (grid_ball){c->position, radius_for(spacing, weight)};
}

/* Settles a candidate that no ball of the least distance rules out, and returns whether it stays.
 */
static bool admit(poisson_disk *spacing, const candidate *c, grid_ball ball, size_t *steps) {
    grid_ball footprint = {ball.centre, 0};
    if (spacing->by_footprint) {
        footprint.radius = footprint_at(spacing->ctx, &c->point.spot);
        if (grid_overlaps(&spacing->footprints, NULL, &ball.centre, 1, footprint.radius, steps))
            return false;
    }
    if (is_in_doubt(spacing, ball.centre)) {
        ball.radius = max_double(ball.radius, footprint.radius + spacing->footprints.padding);
        add_doubt(spacing, &ball);
        return false;
    }
    grid_add(&spacing->kept, &ball);
    if (spacing->by_footprint)
        grid_add(&spacing->footprints, &footprint);
    return true;
}

bool disk_accept(poisson_disk *spacing, sort_key_list *keys, size_t wanted, octray_error *error) {
    const octray_host *host = spacing->ctx->host;
    size_t count = keys->count, kept = 0, most = count < wanted ? count : wanted;
    if (!grid_reserve(&spacing->kept, most, host, error) ||
        !grid_reserve(&spacing->footprints, spacing->by_footprint ? most : 0, host, error) ||
        !grid_reserve(&spacing->doubts, spacing->rule.tile ? count : 0, host, error))
        return false;
    for (size_t i = 0, steps = 0; i < count && kept < wanted; i++) {
        if (++steps > STEPS_PER_POLL) {
            steps = 0;
            if (!octray_keep_going(host, error))
                return false;
        }
        if (i + 3 * PREFETCH_DISTANCE < count) {
            const sort_key *ahead = &keys->items[i + PREFETCH_DISTANCE];
            __builtin_prefetch(&ahead[2 * PREFETCH_DISTANCE].candidate->position);
            grid_prefetch_slots(&spacing->kept, &ahead[PREFETCH_DISTANCE].candidate->position);
            grid_prefetch_balls(&spacing->kept, &ahead->candidate->position);
        }
        grid_ball ball = ball_of(spacing, keys->items[i].candidate);
        if (!grid_has_conflict(&spacing->kept, &ball) &&
            admit(spacing, keys->items[i].candidate, ball, &steps))
            keys->items[kept++] = keys->items[i];
    }
    keys->count = kept;
    return kept == wanted ||
           (grid_tidy(&spacing->kept, host, error) && grid_tidy(&spacing->footprints, host, error));
}
