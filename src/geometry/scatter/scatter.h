/* What a scatter holds, and how one layer of it is made. */
#ifndef GEOMETRY_SCATTER_SCATTER_H
#define GEOMETRY_SCATTER_SCATTER_H

#include "geometry/scatter/points.h"
#include "geometry/scatter/uniform.h"

/* Start it as zeros. */
typedef struct scatter_layer {
    octray_scatter_facts facts;
    char warning[192];
    uniform_sampler uniform; /* makes the points, if it has a view and `points` has no items */
    point_list points;
    orient_rules orient;
    bool tile_is_uncertain; /* the rules' margin was too narrow, and the points mean nothing */
} scatter_layer;

/* Makes the points whose spots lie in the options' region. `rules` is NULL for a scatter without
 * layers. Finish the layer on failure too. */
bool layer_make(scatter_layer *layer, const octray_view *view,
                const octray_scatter_options *options, const layer_rules *rules,
                const octray_host *host, octray_error *error);
void layer_finish(scatter_layer *layer, const octray_host *host);

/* As `octray_scatter_read`. */
void layer_read(const scatter_layer *layer, size_t first, size_t count, octray_spot *spots,
                int64_t *ids);

/* Keeps the points that lie in the region, once they have sunk if `sunk`. */
bool layer_cut(scatter_layer *layer, const octray_box *region, bool sunk, const octray_host *host,
               octray_error *error);

/* Whether each point depends on the whole surface, so that a region saves no work. */
static inline bool scatter_is_counted(const octray_scatter_options *options) {
    return options->amount == OCTRAY_BY_COUNT ||
           (options->even && options->amount == OCTRAY_BY_DENSITY);
}

enum {
    /* The first margin around a tile, in spacings. Doubt seldom gets half as far. */
    TILE_MARGIN = 16,
    POINTS_PER_RUN = 256,
};

#endif
