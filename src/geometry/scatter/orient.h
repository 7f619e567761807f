/* How the thing on each point is turned, scaled and sunk. */
#ifndef GEOMETRY_SCATTER_ORIENT_H
#define GEOMETRY_SCATTER_ORIENT_H

#include "geometry/scatter/anchor.h"

typedef struct orient_rules {
    const octray_view *view;
    uint64_t stream;
    octray_anchor anchor;
    vec3 up; /* of unit length */
    double align;
    octray_range yaw, scale, tilt, sink;
} orient_rules;

double orient_scale(const orient_rules *rules, const octray_spot *spot);

/* Moves the spot's point down by its depth. */
void orient_sink(const orient_rules *rules, const octray_spot *spot, double point[3]);

/* As `octray_scatter_orient`. */
void orient_spots(const orient_rules *rules, const octray_spot *spots, size_t count,
                  double (*rotations)[4], double *scales);

#endif
