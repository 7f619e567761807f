/* The steps of a build. */
#include "geometry/octree/block.h"
#include "geometry/octree/pack.h"

bool KERNEL(octree_build)(octree *tree, const item_source *source, const octray_host *host,
                          octray_error *error) {
    districts map = {0};
    hierarchy cuts = {0};
    bool ok = KERNEL(districts_plan)(&map, source, host, error) &&
              KERNEL(districts_fill)(&map, source, host, error) &&
              octree_allocate_leaves(tree, source->triangles ? map.item_count : 0, host, error) &&
              KERNEL(hierarchy_init)(&cuts, source, &map, (float *)tree->data, host, error);
    districts_finish(&map, host);
    ok = ok && KERNEL(octree_pack)(tree, cuts.top, source, host, error);
    KERNEL(hierarchy_finish)(&cuts, host);
    return ok;
}
