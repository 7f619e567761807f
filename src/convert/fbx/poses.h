/* Where an FBX file puts its nodes and vertices, in double precision. */
#ifndef CONVERT_FBX_POSES_H
#define CONVERT_FBX_POSES_H

#include "convert/fbx/objects.h"

/* The scales that a node's children may undo or apply along their own axes. */
struct inherited_scale {
    vector3 own{1, 1, 1};   /* with what it has itself taken along its axes */
    vector3 above{1, 1, 1}; /* what is left to a child that ignores `own` */
};

/* Sets the node's transforms, and returns what its children inherit. */
inherited_scale pose_node(const fbx_file &file, const fbx_object &model,
                          const inherited_scale &parent, prepared_node &node);

/* A mesh's vertices, with its blend shapes at their stored weights. */
point_set pose_points(const fbx_file &file, const fbx_object &geometry);

#endif
