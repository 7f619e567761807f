/* The rays of a picture, a scan or a grid come row by row, but a packet is narrowest if it takes a
 * few from each of several rows. */
#ifndef GEOMETRY_RAYS_TILES_H
#define GEOMETRY_RAYS_TILES_H

#include "octray/rays.h"

/* Lists the batch's rays: column by column within strips of rows if it finds rows, and else as they
 * come. */
void order_in_tiles(const octray_view *view, const octray_batch *batch, uint16_t *order);

#endif
