#include "formats/gltf/matrix.h"

const gltf_pose gltf_at_rest = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};

/* Files hold rounded quaternions, which are made unit here; all zeros is taken for no rotation. */
affine gltf_matrix_of_pose(gltf_pose pose) {
    octray_transform turn = octray_transform_identity();
    octray_error ignored;
    octray_transform_from_parts(&turn, gltf_at_rest.scale, pose.rotation, gltf_at_rest.translation,
                                &ignored);
    vec3 axes[3];
    for (int i = 0; i < 3; i++)
        axes[i] = vec3_scale((vec3){turn.linear[0][i], turn.linear[1][i], turn.linear[2][i]},
                             pose.scale[i]);
    return (affine){axes[0], axes[1], axes[2], vec3_load(pose.translation)};
}

affine gltf_matrix_of_columns(const double columns[16]) {
    return (affine){vec3_load(columns), vec3_load(columns + 4), vec3_load(columns + 8),
                    vec3_load(columns + 12)};
}

bool gltf_read_local_matrix(gltf_document *document, const cJSON *node, affine *matrix) {
    gltf_pose pose = gltf_at_rest;
    double columns[16] = {0};
    if (!gltf_numbers(document, node, "matrix", columns, 16) ||
        !gltf_numbers(document, node, "translation", pose.translation, 3) ||
        !gltf_numbers(document, node, "rotation", pose.rotation, 4) ||
        !gltf_numbers(document, node, "scale", pose.scale, 3))
        return false;
    *matrix =
        gltf_member(node, "matrix") ? gltf_matrix_of_columns(columns) : gltf_matrix_of_pose(pose);
    return true;
}

bool gltf_find_parents(gltf_document *document) {
    gltf_entry *nodes = document->entries[GLTF_NODES];
    for (size_t i = 0; !document->has_parents && i < document->counts[GLTF_NODES]; i++)
        for (const cJSON *index = gltf_first_item(nodes[i].json, "children"); index;
             index = index->next) {
            gltf_entry *child = gltf_entry_at(document, index, GLTF_NODES);
            if (!child)
                return false;
            child->parent = &nodes[i];
        }
    return document->has_parents = true;
}

/* Climbs to the first ancestor that has its matrix, leaving a trail, and comes back down it. */
const affine *gltf_world_matrix(gltf_document *document, gltf_entry *node) {
    if (!gltf_find_parents(document))
        return NULL;
    gltf_entry *at = node;
    for (; !at->loaded && at->parent; at = at->parent) {
        if (at->parent->trail && !at->parent->loaded) {
            (void)gltf_fail(document, at->json, OCTRAY_INVALID,
                            "the node is its own ancestor, but nodes must form a tree");
            return NULL;
        }
        at->parent->trail = at;
    }
    for (; !node->loaded; at = at->trail) {
        if (at->loaded)
            continue;
        affine *world = gltf_allocate(document, 1, sizeof *world);
        if (!world || !gltf_read_local_matrix(document, at->json, world))
            return NULL;
        if (at->parent)
            *world = affine_compose(at->parent->loaded, *world);
        at->loaded = world;
    }
    return node->loaded;
}
