#include "formats/gltf/nodes.h"

enum {
    POSE_PARTS = 3
};

/* A node on the way down from a root. */
typedef struct node_frame {
    affine world;
    gltf_entry *named; /* it or its nearest ancestor that has a name; NULL for none */
    const cJSON *next_child;
} node_frame;

/* Counts `copies` more of a mesh, and makes room for their placements. */
static bool admit(gltf_document *document, gltf_scene *scene, const gltf_mesh *mesh,
                  size_t copies) {
    const mesh_reader *reader = document->reader;
    if (!reader_admit(reader, 0, copies, document->error))
        return false;
    scene->primitive_count += copies * mesh->primitive_count;
    scene->vertex_count += copies * mesh->vertex_count;
    scene->triangle_count += copies * mesh->triangle_count;
    return reader_admit(reader, scene->vertex_count, scene->triangle_count, document->error) &&
           octray_keep_going(reader->host, document->error) &&
           octray_grow(reader->host, &scene->placements, &scene->capacity, scene->count + copies,
                       sizeof *scene->placements, document->error);
}

/* EXT_mesh_gpu_instancing gives a node a pose for each copy of its mesh. */
static bool place_copies(gltf_document *document, gltf_scene *scene, const cJSON *poses,
                         gltf_placement placement) {
    const gltf_accessor *parts[POSE_PARTS];
    if (!gltf_load_accessor(document, poses, "TRANSLATION", 3, 3, &parts[0]) ||
        !gltf_load_accessor(document, poses, "ROTATION", 4, 4, &parts[1]) ||
        !gltf_load_accessor(document, poses, "SCALE", 3, 3, &parts[2]))
        return false;
    size_t copies = SIZE_MAX;
    for (size_t k = 0; k < POSE_PARTS; k++)
        copies = parts[k] && parts[k]->count < copies ? parts[k]->count : copies;
    copies = copies == SIZE_MAX ? 1 : copies;
    if (!admit(document, scene, placement.mesh, copies))
        return false;
    for (size_t i = 0; i < copies; i++) {
        gltf_pose pose = gltf_at_rest;
        double *targets[] = {pose.translation, pose.rotation, pose.scale};
        for (size_t k = 0; k < POSE_PARTS; k++)
            if (parts[k])
                accessor_read(parts[k], i, targets[k]);
        scene->placements[scene->count] = placement;
        scene->placements[scene->count++].matrix =
            affine_compose(&placement.matrix, gltf_matrix_of_pose(pose));
    }
    return true;
}

/* `node` may be NULL. */
static bool place_mesh(gltf_document *document, gltf_scene *scene, gltf_entry *mesh,
                       const cJSON *node, const node_frame *frame) {
    gltf_mesh *loaded = gltf_load_mesh(document, mesh);
    gltf_placement placement = {loaded, frame->world, .name = NO_GROUP};
    if (!loaded)
        return false;
    scene->skipped_count += placement.mesh->skipped_count;
    const cJSON *poses = gltf_member(gltf_extension(node, "EXT_mesh_gpu_instancing"), "attributes");
    return placement.mesh->triangle_count == 0 ||
           ((!frame->named || gltf_name_as_group(document, frame->named, &placement.name)) &&
            (document->reader->is_unposed ||
             (gltf_load_morph(document, node, loaded, &placement.morph) &&
              gltf_load_skin(document, node, loaded, &placement.skin))) &&
            place_copies(document, scene, poses, placement));
}

static bool enter_node(gltf_document *document, gltf_scene *scene, gltf_entry *node,
                       const node_frame *parent, node_frame *frame) {
    if (node->is_reached)
        return gltf_fail(document, node->json, OCTRAY_INVALID,
                         "the node is reached twice, but nodes must form a tree, with no cycle");
    node->is_reached = true;
    affine local;
    if (!gltf_read_local_matrix(document, node->json, &local))
        return false;
    *frame = (node_frame){affine_compose(&parent->world, local),
                          *gltf_string(node->json, "name") ? node : parent->named,
                          gltf_first_item(node->json, "children")};
    if (!document->reader->is_unposed &&
        cJSON_IsFalse(gltf_member(gltf_extension(node->json, "KHR_node_visibility"), "visible"))) {
        frame->next_child = NULL;
        scene->has_hidden_nodes = true;
        return true;
    }
    const cJSON *index = gltf_member(node->json, "mesh");
    gltf_entry *mesh = index ? gltf_entry_at(document, index, GLTF_MESHES) : NULL;
    return !index || (mesh && place_mesh(document, scene, mesh, node->json, frame));
}

/* `stack` has room for every node and two more, as none is entered twice. */
static bool walk_tree(gltf_document *document, gltf_scene *scene, gltf_entry *node,
                      node_frame *stack) {
    stack[0] = (node_frame){.world = affine_identity};
    for (size_t depth = 0; node;) {
        if (!enter_node(document, scene, node, &stack[depth], &stack[depth + 1]))
            return false;
        depth++;
        while (depth > 0 && !stack[depth].next_child)
            depth--;
        if (depth == 0)
            return true;
        node = gltf_entry_at(document, stack[depth].next_child, GLTF_NODES);
        stack[depth].next_child = stack[depth].next_child->next;
    }
    return false;
}

/* A file with no scene is a library, all of whose content is taken. */
static bool place_everything(gltf_document *document, gltf_scene *scene, node_frame *stack) {
    gltf_entry *nodes = document->entries[GLTF_NODES];
    size_t node_count = document->counts[GLTF_NODES];
    if (!gltf_find_parents(document))
        return false;
    for (size_t i = 0; i < node_count; i++)
        if (!nodes[i].parent && !walk_tree(document, scene, &nodes[i], stack))
            return false;
    for (size_t i = 0; node_count == 0 && i < document->counts[GLTF_MESHES]; i++)
        if (!place_mesh(document, scene, &document->entries[GLTF_MESHES][i], NULL,
                        &(node_frame){.world = affine_identity}))
            return false;
    return true;
}

bool gltf_place_meshes(gltf_document *document, gltf_scene *scene) {
    node_frame *stack = gltf_allocate(document, document->counts[GLTF_NODES] + 2, sizeof *stack);
    if (!stack)
        return false;
    if (document->counts[GLTF_SCENES] == 0)
        return place_everything(document, scene, stack);
    const cJSON *choice = gltf_member(document->root, "scene");
    const gltf_entry *chosen =
        choice ? gltf_entry_at(document, choice, GLTF_SCENES) : document->entries[GLTF_SCENES];
    if (!chosen)
        return false;
    for (const cJSON *index = gltf_first_item(chosen->json, "nodes"); index; index = index->next)
        if (!walk_tree(document, scene, gltf_entry_at(document, index, GLTF_NODES), stack))
            return false;
    return true;
}
