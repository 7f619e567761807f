/* The top of a tree is cut on a sample of its items. Every item is then sent down those cuts, to a
 * district that is small enough for one thread to finish within its cache. */
#ifndef GEOMETRY_OCTREE_DISTRICTS_H
#define GEOMETRY_OCTREE_DISTRICTS_H

#include "geometry/octree/items.h"

/* An item goes on to the post `next`, or to the one after if its centre is at `place` or beyond. A
 * district's own post points at itself. */
typedef struct signpost {
    float place;
    uint32_t next, parent;
    uint16_t axis, depth;
    uint32_t first, count;  /* a district's items, in `order` */
    float cell[WIDE_LANES]; /* a `wide_box`: every centre strictly inside it comes this way */
} signpost;

typedef struct districts {
    signpost *posts; /* the root first, and parents before their children */
    size_t post_count, post_capacity;
    uint32_t *order; /* the indices of the wanted items, district by district */
    size_t item_count;
} districts;

/* These two steps are the same on any host. Only a lone district can be empty. `map` starts as
 * zeros; finish it on failure too. */
bool KERNEL(districts_plan)(districts *map, const item_source *source, const octray_host *host,
                            octray_error *error);
bool KERNEL(districts_fill)(districts *map, const item_source *source, const octray_host *host,
                            octray_error *error);

static inline void districts_finish(districts *map, const octray_host *host) {
    octray_free(host, map->posts);
    octray_free(host, map->order);
}

#endif
