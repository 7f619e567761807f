/* How each part of an octree looks from afar, for winding numbers. */
#ifndef GEOMETRY_NEAREST_WINDING_H
#define GEOMETRY_NEAREST_WINDING_H

#include "geometry/scene.h"
#include "octray/nearest.h"

/* The triangles under one child, in the tree's frame. */
typedef struct dipole {
    float centre[3]; /* of their area */
    float flux[3];   /* the sum of their normals, each as long as its triangle's area */
    float extent[3]; /* from the centre to the farther side of their box */
    float area;      /* 0 if none of them is shown */
} dipole;

/* A table has one for each node. */
typedef struct dipole_node {
    dipole children[OCTREE_WIDTH];
} dipole_node;

struct octray_winding {
    const octray_view *view;
    dipole_node *top_level;      /* NULL for a model's own scene */
    const dipole_node *models[]; /* for each of the scene's distinct models */
};

#endif
