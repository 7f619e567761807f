#include "formats/gltf/skins.h"

#include <stdio.h>

static bool load_joints(gltf_document *document, gltf_primitive *primitive) {
    const cJSON *attributes = gltf_member(primitive->json, "attributes");
    size_t vertex_count = primitive->channels[CHANNEL_POSITION]->count;
    gltf_joints *joints = gltf_allocate(document, 1, sizeof *joints);
    if (!joints)
        return false;
    for (int set = 0; set < GLTF_MOST_JOINT_SETS; set++) {
        char indices[32], weights[32];
        snprintf(indices, sizeof indices, "JOINTS_%d", set);
        snprintf(weights, sizeof weights, "WEIGHTS_%d", set);
        if (!gltf_load_attribute(document, attributes, indices, 4, 4, vertex_count,
                                 &joints->indices[set]) ||
            !gltf_load_attribute(document, attributes, weights, 4, 4, vertex_count,
                                 &joints->weights[set]))
            return false;
        if (!joints->indices[set] || !joints->weights[set])
            break;
        joints->set_count++;
        primitive->joints = joints;
    }
    return true;
}

static gltf_skin *load(gltf_document *document, const cJSON *json) {
    size_t count = cJSON_GetArraySize(gltf_member(json, "joints"));
    const gltf_accessor *inverses;
    gltf_skin *skin = gltf_allocate(document, 1, sizeof *skin + count * sizeof(affine));
    if (!skin || !gltf_load_accessor(document, json, "inverseBindMatrices", GLTF_MATRIX_WIDTH,
                                     GLTF_MATRIX_WIDTH, &inverses))
        return NULL;
    if (inverses && inverses->count < count) {
        (void)gltf_fail(document, json, OCTRAY_INVALID,
                        "there are %zu joints, but %zu inverseBindMatrices", count,
                        inverses->count);
        return NULL;
    }
    for (const cJSON *index = gltf_first_item(json, "joints"); index; index = index->next) {
        gltf_entry *joint = gltf_entry_at(document, index, GLTF_NODES);
        const affine *world = joint ? gltf_world_matrix(document, joint) : NULL;
        if (!world)
            return NULL;
        double columns[GLTF_MATRIX_WIDTH];
        if (inverses)
            accessor_read(inverses, skin->count, columns);
        skin->matrices[skin->count++] =
            inverses ? affine_compose(world, gltf_matrix_of_columns(columns)) : *world;
    }
    return skin;
}

bool gltf_load_skin(gltf_document *document, const cJSON *node, gltf_mesh *mesh,
                    const gltf_skin **skin) {
    const cJSON *index = gltf_member(node, "skin");
    *skin = NULL;
    if (!index)
        return true;
    gltf_entry *entry = gltf_entry_at(document, index, GLTF_SKINS);
    if (!entry || (!entry->loaded && !(entry->loaded = load(document, entry->json))))
        return false;
    *skin = entry->loaded;
    for (size_t i = 0; !mesh->has_joints_loaded && i < mesh->primitive_count; i++)
        if (!load_joints(document, &mesh->primitives[i]))
            return false;
    return mesh->has_joints_loaded = true;
}

static affine matrix_step(const affine *a, const affine *b, double factor) {
    return (affine){vec3_mul_add(a->x, b->x, factor), vec3_mul_add(a->y, b->y, factor),
                    vec3_mul_add(a->z, b->z, factor), vec3_mul_add(a->origin, b->origin, factor)};
}

/* Quantised weights seldom add up to 1 exactly, so they are scaled to. As in three.js, a vertex
 * with no weight follows its first joint. */
bool gltf_blend_joints(const gltf_document *document, const gltf_skin *skin,
                       const gltf_joints *joints, size_t vertex, affine *matrix,
                       octray_error *error) {
    double indices[4 * GLTF_MOST_JOINT_SETS] = {0}, weights[4 * GLTF_MOST_JOINT_SETS] = {0};
    double total = 0;
    for (size_t set = 0; set < joints->set_count; set++) {
        accessor_read(joints->indices[set], vertex, indices + 4 * set);
        accessor_read(joints->weights[set], vertex, weights + 4 * set);
    }
    for (size_t i = 0; i < 4 * joints->set_count; i++)
        total += weights[i];
    if (total == 0)
        total = weights[0] = 1;
    *matrix = (affine){0};
    for (size_t i = 0; i < 4 * joints->set_count; i++) {
        if (weights[i] == 0)
            continue;
        if (!(indices[i] >= 0 && indices[i] < (double)skin->count)) {
            octray_error_set(error, OCTRAY_INVALID,
                             "vertex %zu follows joint %.15g (both from 0), but the skin has %zu",
                             vertex, indices[i], skin->count);
            return gltf_fail_at(document, joints->indices[i / 4]->json, error);
        }
        *matrix = matrix_step(matrix, &skin->matrices[(size_t)indices[i]], weights[i] / total);
    }
    return true;
}
