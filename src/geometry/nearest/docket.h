/* The triangles that float32 could not rule out. They wait to be judged together, in double
 * precision, so that their cache misses overlap and one vector instruction serves several. */
#ifndef GEOMETRY_NEAREST_DOCKET_H
#define GEOMETRY_NEAREST_DOCKET_H

#include "geometry/nearest/foot.h"
#include "geometry/nearest/search.h"

typedef struct docket_entry {
    point_search *search;
    uint32_t instance, triangle;
} docket_entry;

typedef struct search_docket {
    const search_batch *batch;
    size_t count;
    docket_entry entries[FOOT_BATCH];
} search_docket;

/* Adds each triangle that belongs there to its search's `found`, and empties the docket. */
void docket_judge(search_docket *docket);

static inline void docket_add(search_docket *docket, docket_entry entry) {
    docket->entries[docket->count++] = entry;
    if (docket->count == FOOT_BATCH)
        docket_judge(docket);
}

#endif
