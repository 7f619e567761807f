/* The capsules that points keep out of, under an octree. Any number of threads may ask at once;
 * each adds the capsules that it looked at to its own `*steps`. */
#ifndef GEOMETRY_SCATTER_AVOID_H
#define GEOMETRY_SCATTER_AVOID_H

#include "geometry/scatter/poisson_process.h"
#include "octray/scatter.h"

/* All zeros avoids nothing. */
typedef struct avoid_set {
    const octray_capsule *capsules;
    size_t count;
    octree tree;
} avoid_set;

typedef enum avoid_verdict {
    AVOID_NONE_OF_IT,
    AVOID_SOME_OF_IT, /* or it cannot tell */
    AVOID_ALL_OF_IT,
} avoid_verdict;

/* Borrows the capsules. Finish the set on failure too. */
bool avoid_init(avoid_set *set, const octray_capsule *capsules, size_t count,
                const octray_host *host, octray_error *error);
void avoid_finish(avoid_set *set, const octray_host *host);

bool avoid_holds(const avoid_set *set, vec3 point, size_t *steps);
avoid_verdict avoid_test_cell(const avoid_set *set, const cell_corners *extent, size_t *steps);

#endif
