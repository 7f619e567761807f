/* A scatter's options, checked and made ready for its stages to ask of. Read-only once made. */
#ifndef GEOMETRY_SCATTER_FILTERS_H
#define GEOMETRY_SCATTER_FILTERS_H

#include "geometry/scatter/avoid.h"
#include "geometry/scatter/hash_grid.h"
#include "geometry/scatter/orient.h"
#include "geometry/scatter/weights.h"

/* What can turn surface down, in the order that they are asked. */
typedef enum scatter_filter {
    FILTER_REGION,
    FILTER_EXCLUDE,
    FILTER_GROUPS,
    FILTER_SLOPE,
    FILTER_HEIGHT,
    FILTER_WEIGHTS,
    FILTER_AVOID,
    FILTER_NEAR,
    FILTER_RADIUS, /* the footprints of earlier layers */
    FILTER_EXPOSED,
    FILTER_COUNT,
} scatter_filter;

extern const char *const filter_names[FILTER_COUNT];

typedef struct scatter_stats {
    size_t steps;                 /* triangles, cells, arrivals and rays that were looked at */
    size_t refused[FILTER_COUNT]; /* how many of them each filter turned down */
} scatter_stats;

static inline void stats_add(scatter_stats *sum, const scatter_stats *part) {
    sum->steps += part->steps;
    for (size_t filter = 0; filter < FILTER_COUNT; filter++)
        sum->refused[filter] += part->refused[filter];
}

/* What being one of several layers adds to the options. */
typedef struct layer_rules {
    double radius;
    const hash_grid *earlier; /* footprints, padded by this layer's widest; or NULL */
    const capsule_set *near;  /* where points may lie, or NULL for anywhere */
    double margin;            /* around the region, in which those two are complete */
} layer_rules;

typedef struct scatter_context {
    const octray_view *view;
    const octray_scatter_options *options;
    const octray_host *host;
    vec3 up; /* of unit length */
    bool by_slope, by_height;
    octray_range upness; /* the cosines that `slope` allows */
    /* The view, with the chosen groups in place of the hidden ones. */
    octray_view chosen;
    weight_field weights;
    avoid_set avoid;
    bool falloff_weighs; /* the arrivals; a fill is thinned afterwards instead */
    orient_rules orient;
    bool is_layer;
    layer_rules layer;
    octray_range footprint;
    /* Points of this layer always clash within its min, and never past its max. */
    octray_range spacing;
} scatter_context;

/* `radius` is a layer's, or 0. `region` may be NULL. */
bool check_options(const octray_scatter_options *options, double radius, octray_error *error);
bool check_region(const octray_box *region, octray_error *error);

/* Borrows its arguments, of which `rules` may be NULL and the options have been checked. Finish the
 * context on failure too. */
bool context_init(scatter_context *ctx, const octray_view *view,
                  const octray_scatter_options *options, const layer_rules *rules,
                  const octray_host *host, octray_error *error);
void context_finish(scatter_context *ctx);

/* Whether any filter takes or leaves whole triangles, and whether any cuts through them. */
bool filters_pick_triangles(const scatter_context *ctx);
bool filters_cut_triangles(const scatter_context *ctx);

/* The filter that turns a whole triangle down, or FILTER_COUNT. Needs an area. */
scatter_filter filter_triangle(const scatter_context *ctx, const world_triangle *f);

static inline double footprint_at(const scatter_context *ctx, const octray_spot *spot) {
    return ctx->footprint.min == ctx->footprint.max
               ? ctx->footprint.min
               : ctx->layer.radius * orient_scale(&ctx->orient, spot);
}

/* Fills `error`, and is false. */
bool fail_sliver(scatter_filter filter, octray_error *error);

/* Fails if `steps` is past the limit on work. */
bool check_work(const scatter_context *ctx, double steps, octray_error *error);

#endif
