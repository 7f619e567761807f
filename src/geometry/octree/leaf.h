/* Writes a leaf's triangles in the rows that octree.h describes. */
#ifndef GEOMETRY_OCTREE_LEAF_H
#define GEOMETRY_OCTREE_LEAF_H

#include "geometry/octree/items.h"
#include "simd/wide3.h"

/* Each row is stored whole, and the next one overwrites its spare lanes. So this spills up to seven
 * floats past the leaf's end. Gives the leaf's box. */
ALWAYS_INLINE wide_box leaf_write(const item_source *source, const wide_box *items, size_t count,
                                  float *rows) {
    const uint32_t *corners[OCTREE_WIDTH];
    wide_box boxes[OCTREE_WIDTH], whole = wide_box_empty();
#pragma GCC unroll 8
    for (size_t lane = 0; lane < OCTREE_WIDTH; lane++) {
        const wide_box *item = &items[lane < count ? lane : 0];
        corners[lane] = source->triangles[item_index(item)];
        boxes[lane] = *item;
        whole = wide_box_union(whole, *item);
    }
    wide axes[3][3];
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        wide pairs[4];
        for (size_t lane = 0; lane < 4; lane++)
            pairs[lane] =
                wide_of(source->points[corners[lane][k]], source->points[corners[lane + 4][k]]);
        wide3 points = wide3_of_points(pairs[0], pairs[1], pairs[2], pairs[3]);
        axes[0][k] = points.x;
        axes[1][k] = points.y;
        axes[2][k] = points.z;
    }
#pragma GCC unroll 9
    for (size_t row = 0; row < 9; row++)
        wide_store(rows + row * count, axes[row / 3][row % 3]);
    /* The tags are the fourth lanes of the items. */
    wide odd = wide_zip_back(wide_of(wide_low(boxes[1]), wide_low(boxes[5])),
                             wide_of(wide_low(boxes[3]), wide_low(boxes[7])));
    wide even = wide_zip_back(wide_of(wide_low(boxes[0]), wide_low(boxes[4])),
                              wide_of(wide_low(boxes[2]), wide_low(boxes[6])));
    wide_store(rows + 9 * count, wide_zip_back(even, odd));
    return whole;
}

#endif
