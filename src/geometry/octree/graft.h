/* Joins more instances to a scene's finished tree: a new root holds that tree, and a small one over
 * the newcomers. */
#ifndef GEOMETRY_OCTREE_GRAFT_H
#define GEOMETRY_OCTREE_GRAFT_H

#include "geometry/octree/octree.h"

/* Builds the small tree, in a frame that suits both. `bounds` holds the boxes and all of `base`.
 * Leaves it with no data if the two cannot be joined. */
bool graft_init(octree *added, const octree *base, const octray_box *boxes, size_t count,
                const octray_box *bounds, const octray_host *host, octray_error *error);

static inline size_t graft_node_count(const octree *base, const octree *added) {
    return 1 + base->facts.nodes + added->facts.nodes;
}

/* Writes the base's share of the joined tree's `nodes`, which is the same for any `added` of the
 * same scale. */
bool graft_copy_base(octree_node *nodes, const octree *base, const octree *added,
                     const octray_host *host, octray_error *error);

/* Writes the rest, numbering the newcomers from `first_instance`. The tree borrows `nodes`. */
octree graft_join(octree_node *nodes, const octree *base, const octree *added,
                  size_t first_instance);

#endif
