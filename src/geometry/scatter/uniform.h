/* The plain case: a count of independent points over surfaces that are neither filtered nor
 * stretched. Each point is then a function of its row alone, and is made as it is read. */
#ifndef GEOMETRY_SCATTER_UNIFORM_H
#define GEOMETRY_SCATTER_UNIFORM_H

#include "geometry/scatter/filters.h"

/* Finds the item that a share of a total falls in, as a search of the running sums would. */
typedef struct cdf {
    const double *sums;
    const uint32_t *guide; /* for each of `2 * count` equal steps, an item that is not past it */
    size_t count;
} cdf;

typedef struct uniform_sampler {
    const octray_view *view;
    uint64_t key;
    double area;
    cdf instances;
} uniform_sampler;

/* Whether the context is the plain case, but for their region. */
bool uniform_serves(const scatter_context *ctx);

/* Keeps the view. Finish the sampler on failure too. */
bool uniform_init(uniform_sampler *sampler, const scatter_context *ctx, octray_error *error);
void uniform_finish(uniform_sampler *sampler, const octray_host *host);

/* Needs an area. */
void uniform_read(const uniform_sampler *sampler, size_t first, size_t count, octray_spot *spots);

#endif
