/* A search for the triangles nearest to one point. The kernel only rules triangles out, in float32
 * and with room for its errors; `search_consider` judges the rest in double precision. So the
 * answer does not depend on the kernel, or on the order of its visits. */
#ifndef GEOMETRY_NEAREST_SEARCH_H
#define GEOMETRY_NEAREST_SEARCH_H

#include "geometry/kernel.h"
#include "geometry/nearest/space.h"

typedef struct nearby_spot {
    double distance;
    octray_spot spot;
} nearby_spot;

typedef struct nearest_search {
    const octray_view *view;
    const octray_host *host;
    vec3 point;
    double reach;       /* inclusive; shrinks to the last of `found` once that is full */
    nearby_spot *found; /* by distance, then instance, then triangle */
    size_t count, capacity;
} nearest_search;

/* Adds what is within reach in the tree. */
void search_tree(nearest_search *search, const tree_space *space);

/* For the kernel. */
void search_instance(nearest_search *search, size_t instance);
void search_consider(nearest_search *search, const tree_space *space, uint32_t triangle);

/* The search in a tree's frame. What lies within `reach` in the world lies, as the kernel reckons,
 * within reach * gain + slack of `point`. */
typedef struct search_probe {
    float point[3];
    double gain, slack;
} search_probe;

/* Bounds float32's error in a length, as a share of the lengths that it was computed from. */
#define SEARCH_ROUNDING 0x1p-19

typedef void search_kernel(nearest_search *search, const tree_space *space,
                           const search_probe *probe);
search_kernel KERNEL_COPIES(search_walk);

#endif
