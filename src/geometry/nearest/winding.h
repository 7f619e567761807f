/* How each part of an octree looks from afar, for winding numbers. */
#ifndef GEOMETRY_NEAREST_WINDING_H
#define GEOMETRY_NEAREST_WINDING_H

#include "geometry/nearest/local_point.h"
#include "octray/nearest.h"
#include "simd/dispatch.h"

/* A table has one for each node. It sums up the triangles under each child, in the tree's frame. */
typedef struct dipole_node {
    float centres[3][OCTREE_WIDTH]; /* of their area */
    float fluxes[3][OCTREE_WIDTH];  /* the sum of their normals, each as long as its area */
    float extents[3][OCTREE_WIDTH]; /* from the centre to the farther side of their box */
    float areas[OCTREE_WIDTH];      /* 0 if none of them is shown */
} dipole_node;

typedef struct model_winding {
    const dipole_node *dipoles;
    const int8_t *signs; /* as in a `solid_table`, or NULL for all ones */
    bool owns_dipoles;   /* else the model does */
} model_winding;

/* The caps of a view's models, each where its model is. All zeros if there are none. */
typedef struct view_caps {
    octray_view view;
    octray_scene *scene; /* the view's, unless that is a model's own */
    octray_winding *winding;
} view_caps;

struct octray_winding {
    const octray_view *view;
    dipole_node *top_level; /* NULL for a model's own scene */
    /* Each model's `signs` again, if the view is closed by its caps; or else NULL. */
    const int8_t **signs;
    view_caps caps;
    model_winding models[]; /* for each of the scene's distinct models */
};

/* `root` is the view's, or NULL if the view shows nothing. `turns` is added to the winding number.
 */
typedef bool inside_kernel(const octray_winding *winding, const tree_space *root, vec3 point,
                           int32_t turns, const octray_host *host);
inside_kernel KERNEL_COPIES(is_inside);

typedef double winding_kernel(const octray_winding *winding, const tree_space *root, vec3 point,
                              const octray_host *host);
winding_kernel KERNEL_COPIES(winding_number);

/* True only if no triangle is within `radius` of `centre`, and the winding number rounds to
 * `*turns` in all that ball, with room to spare. */
typedef bool steady_kernel(const octray_winding *winding, const tree_space *root, vec3 centre,
                           double radius, int32_t *turns);
steady_kernel KERNEL_COPIES(winding_is_steady);

#endif
