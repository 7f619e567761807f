/* A scatter's options, checked and made ready for its stages to ask of. Read-only once made. */
#ifndef SCATTER_TERMS_H
#define SCATTER_TERMS_H

#include "geometry/scatter/avoid.h"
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
    FILTER_EXPOSED,
    FILTER_COUNT,
} scatter_filter;

extern const char *const filter_names[FILTER_COUNT];

typedef struct scatter_tally {
    size_t steps;                 /* triangles, cells, arrivals and rays that were looked at */
    size_t refused[FILTER_COUNT]; /* how many of them each filter turned down */
} scatter_tally;

static inline void tally_add(scatter_tally *sum, const scatter_tally *part) {
    sum->steps += part->steps;
    for (size_t filter = 0; filter < FILTER_COUNT; filter++)
        sum->refused[filter] += part->refused[filter];
}

typedef struct scatter_terms {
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
} scatter_terms;

/* Borrows its arguments. Finish the terms on failure too. */
bool terms_init(scatter_terms *terms, const octray_view *view,
                const octray_scatter_options *options, const octray_host *host,
                octray_error *error);
void terms_finish(scatter_terms *terms);

/* Whether any filter takes or leaves whole triangles, and whether any cuts through them. */
bool terms_pick_triangles(const scatter_terms *terms);
bool terms_cut_triangles(const scatter_terms *terms);

/* The filter that turns a whole triangle down, or FILTER_COUNT. Needs an area. */
scatter_filter terms_judge_facet(const scatter_terms *terms, const facet *f);

/* Fills `error`, and is false. */
bool terms_fail_sliver(scatter_filter filter, octray_error *error);

/* Fails if `steps` is past the limit on work. */
bool terms_check_work(const scatter_terms *terms, double steps, octray_error *error);

#endif
