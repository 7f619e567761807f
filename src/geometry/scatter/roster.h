/* The triangles that a scatter may put points on. */
#ifndef SCATTER_ROSTER_H
#define SCATTER_ROSTER_H

#include "geometry/scatter/terms.h"

enum {
    ROSTER_BLOCK_SIZE = 64
};

typedef struct roster_block {
    uint32_t instance, first;
    uint64_t members; /* a bit for each triangle from `first` on */
} roster_block;

typedef struct scatter_roster {
    const octray_box *domain; /* points outside it are not wanted; NULL for everywhere */
    roster_block *blocks;
    size_t count, capacity;
    double area; /* of the members; with a domain, of some that are only near it too */
    scatter_tally tally;
} scatter_roster;

/* Borrows `domain`. Finish the roster on failure too. */
bool roster_init(scatter_roster *roster, const scatter_terms *terms, const octray_box *domain,
                 octray_error *error);
void roster_finish(scatter_roster *roster, const octray_host *host);

#endif
