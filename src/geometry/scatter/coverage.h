/* Which parts of a cell the balls around it cover together. A cell is cut into eight rows, from
 * near to far, of eight patches, from left to right, so that each of its halves holds whole ones.
 */
#ifndef GEOMETRY_SCATTER_COVERAGE_H
#define GEOMETRY_SCATTER_COVERAGE_H

#include "geometry/scatter/hash_grid.h"
#include "geometry/scatter/poisson_process.h"
#include "simd/dispatch.h"

/* A byte for each row, and in it a bit for each patch that may have room for a point. */
typedef uint64_t patch_mask;

#define ALL_PATCHES UINT64_MAX

enum {
    PATCHES_A_SIDE = 8
};

/* How far a ball keeps points away: its radius, up to `most`, and then `extra`. */
typedef struct ball_reach {
    double most, extra;
    double typical; /* any length within a factor of a million of the radii */
} ball_reach;

/* Leaves out the patches that lie wholly within the reach of one ball. */
typedef patch_mask open_patches_kernel(const cell_corners *extent, const grid_nearby *nearby,
                                       const ball_reach *reach);
open_patches_kernel KERNEL_COPIES(open_patches);

/* The mask of one half of a cell, which is not the root. */
static inline patch_mask patches_of_half(patch_mask open, const cell *c, unsigned side) {
    if (cell_is_long(c)) {
        open = open >> 32 * side & UINT32_MAX;
        open = (open | open << 16) & 0x0000ffff0000ffff;
        open = (open | open << 8) & 0x00ff00ff00ff00ff;
        return open | open << 8;
    }
    open = open >> 4 * side & 0x0f0f0f0f0f0f0f0f;
    open = (open | open << 2) & 0x3333333333333333;
    open = (open | open << 1) & 0x5555555555555555;
    return open | open << 1;
}

/* A bit for each of the cell's arrivals that may fall on an open patch. It takes no logarithm:
 * the waits add up to the cell's span when the product of their draws has fallen to e^-4. */
static inline uint32_t arrivals_on_patches(patch_mask open, const cell *c, uint64_t triangle_key,
                                           cell_path path) {
    _Static_assert(CELL_ARRIVALS == 4 && CELL_MAX_ARRIVALS == 32, "see `least_product`");
    static const double least_product = 0.018315;
    double product = 1, rows_per_s = PATCHES_A_SIDE / (c->far - c->near);
    uint32_t arrivals = 0;
    for (unsigned i = 0; i < CELL_MAX_ARRIVALS; i++) {
        uint64_t number = arrival_number(path, i);
        product *= 1 - arrival_least_wait(triangle_key, number);
        if (product < least_product)
            break;
        cell_place place = arrival_place_in_cell(c, triangle_key, number);
        int row = (int)((place.s - c->near) * rows_per_s);
        row = row < 0 ? 0 : row < PATCHES_A_SIDE ? row : PATCHES_A_SIDE - 1;
        int column = (int)(place.blend * PATCHES_A_SIDE);
        arrivals |= (uint32_t)(open >> (PATCHES_A_SIDE * row + column) & 1) << i;
    }
    return arrivals;
}

#endif
