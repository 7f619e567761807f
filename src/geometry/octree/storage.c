#include "geometry/octree/storage.h"

#include <string.h>

enum {
    /* Few meshes need more nodes. For those that do, the leaves are moved. */
    TRIANGLES_PER_NODE = 30,
    /* Kernels read a whole vector from the last row, and prefetch as if each leaf were full. */
    SLACK_BYTES = OCTREE_WIDTH * OCTREE_TRIANGLE_BYTES,
};

static const size_t max_bytes = ((size_t)OCTREE_UNIT << (32 - OCTREE_KIND_BITS)) - 1;

static bool add_bytes(octree *tree, size_t bytes, octray_error *error) {
    tree->facts.bytes += bytes;
    return tree->facts.bytes <= max_bytes ||
           octray_fail(error, OCTRAY_TOO_LARGE,
                       "the octree would take at least %zu bytes, and one can hold %zu; split the "
                       "mesh and join the parts in a scene",
                       tree->facts.bytes, max_bytes);
}

bool octree_allocate_leaves(octree *tree, size_t triangle_count, const octray_host *host,
                            octray_error *error) {
    size_t leaf_bytes = triangle_count * OCTREE_TRIANGLE_BYTES;
    size_t room = triangle_count / TRIANGLES_PER_NODE * sizeof(octree_node);
    if (!add_bytes(tree, leaf_bytes + SLACK_BYTES, error))
        return false;
    tree->block = octray_allocate(host, room + tree->facts.bytes, 1, error);
    if (!tree->block)
        return false;
    tree->data = tree->block + room;
    memset(tree->data + leaf_bytes, 0, SLACK_BYTES);
    return true;
}

bool octree_allocate_nodes(octree *tree, size_t node_count, const octray_host *host,
                           octray_error *error) {
    size_t room = (size_t)(tree->data - tree->block), leaf_bytes = tree->facts.bytes;
    size_t node_bytes = node_count * sizeof(octree_node);
    tree->facts.nodes = node_count;
    if (!add_bytes(tree, node_bytes, error))
        return false;
    if (node_bytes <= room) {
        tree->data -= node_bytes;
        return true;
    }
    char *grown = octray_reallocate(host, tree->block, tree->facts.bytes, 1, error);
    if (!grown)
        return false;
    memmove(grown + node_bytes, grown + room, leaf_bytes);
    tree->block = tree->data = grown;
    return true;
}
