#include "formats/gltf/meshes.h"

#include "base/random.h"
#include "formats/converted/gltf_draco.h"

enum {
    SHARING_WINDOW = 16, /* how many earlier primitives may lend their vertices */
};

static const char *const attribute_keys[CHANNEL_COUNT_WITH_UV1] = {
    "POSITION", "TEXCOORD_0", "NORMAL", "COLOR_0", "TEXCOORD_1"};

bool gltf_name_as_group(gltf_document *document, gltf_entry *entry, uint32_t *group) {
    if (!entry->is_named &&
        !groups_intern(document->reader, span_of(gltf_string(entry->json, "name")), &entry->group,
                       document->error))
        return false;
    entry->is_named = true;
    *group = entry->group;
    return true;
}

bool gltf_load_channel(gltf_document *document, const cJSON *object, channel_kind channel,
                       size_t vertex_count, const gltf_accessor **accessor) {
    size_t most = attribute_width(channel), least = channel == CHANNEL_COLOR ? 3 : most;
    return gltf_load_attribute(document, object, attribute_keys[channel], least, most, vertex_count,
                               accessor);
}

static bool load_channels(gltf_document *document, const cJSON *json, gltf_primitive *primitive) {
    const cJSON *attributes = gltf_member(json, "attributes");
    if (!gltf_unpack_draco(document, json) ||
        !gltf_load_channel(document, attributes, CHANNEL_POSITION, 0, primitive->channels))
        return false;
    const gltf_accessor *positions = primitive->channels[CHANNEL_POSITION];
    for (channel_kind channel = CHANNEL_UV; positions && channel < CHANNEL_COUNT; channel++)
        if (!gltf_load_channel(document, attributes, channel, positions->count,
                               &primitive->channels[channel]))
            return false;
    const gltf_accessor **second = &primitive->channels[CHANNEL_UV1];
    if (!positions ||
        gltf_load_channel(document, attributes, CHANNEL_UV1, positions->count, second))
        return true;
    *second = NULL;
    return materials_forgive(document->reader, "the attribute", span_of("TEXCOORD_1"),
                             document->error);
}

static uint64_t hash_index(uint64_t hash, const cJSON *index) {
    return random_bits(hash, index ? (uint64_t)index->valueint : UINT64_MAX);
}

static uint64_t hash_deformers(const cJSON *json) {
    const cJSON *attributes = gltf_member(json, "attributes");
    uint64_t hash = hash_index(hash_index(0, gltf_member(attributes, "JOINTS_0")),
                               gltf_member(attributes, "WEIGHTS_0"));
    for (const cJSON *target = gltf_first_item(json, "targets"); target; target = target->next)
        for (channel_kind channel = 0; channel < CHANNEL_COUNT; channel++)
            hash = hash_index(hash, gltf_member(target, attribute_keys[channel]));
    return hash;
}

static bool load_material(gltf_document *document, const cJSON *index, gltf_primitive *primitive) {
    gltf_entry *material = gltf_entry_at(document, index, GLTF_MATERIALS);
    if (!material || !gltf_name_as_group(document, material, &primitive->material))
        return false;
    primitive->material_index = (int32_t)(material - document->entries[GLTF_MATERIALS]);
    for (int set = 0; set < 2 && !document->reader->is_unposed; set++) {
        const gltf_accessor *uvs = primitive->channels[set == 0 ? CHANNEL_UV : CHANNEL_UV1];
        if (uvs && uvs->type != SCALAR_FLOAT32 &&
            !(primitive->uv_transforms[set] = gltf_load_uv_transform(document, material, set)))
            return false;
    }
    return true;
}

/* Leaves the primitive with no triangles if it has none to give. */
static bool load_primitive(gltf_document *document, const cJSON *json, gltf_primitive *primitive,
                           size_t *skipped_count) {
    *primitive = (gltf_primitive){.material = NO_GROUP,
                                  .material_index = NO_MATERIAL,
                                  .json = json,
                                  .deformers = hash_deformers(json)};
    size_t mode = GLTF_TRIANGLES;
    if (!gltf_size(document, json, "mode", &mode))
        return false;
    if (mode > GLTF_FAN)
        return gltf_fail(document, json, OCTRAY_INVALID, "%zu is no mode", mode);
    if (mode < GLTF_TRIANGLES) {
        ++*skipped_count;
        return true;
    }
    if (!load_channels(document, json, primitive) ||
        !gltf_load_accessor(document, json, "indices", 1, 1, &primitive->indices))
        return false;
    const gltf_accessor *positions = primitive->channels[CHANNEL_POSITION];
    size_t corners = !positions ? 0 : (primitive->indices ? primitive->indices : positions)->count;
    primitive->mode = (gltf_mode)mode;
    primitive->triangle_count = mode == GLTF_TRIANGLES ? corners / 3
                                : corners > 2          ? corners - 2
                                                       : 0;
    const cJSON *index = primitive->triangle_count > 0 ? gltf_member(json, "material") : NULL;
    return !index || load_material(document, index, primitive);
}

static bool has_same_vertices(const gltf_primitive *a, const gltf_primitive *b) {
    return memcmp(a->channels, b->channels, sizeof a->channels) == 0 &&
           a->deformers == b->deformers &&
           gltf_uv_transforms_agree(a->uv_transforms[0], b->uv_transforms[0]) &&
           gltf_uv_transforms_agree(a->uv_transforms[1], b->uv_transforms[1]);
}

/* Some programs give each material a primitive over all of the mesh's vertices. */
static void place_vertices(gltf_mesh *mesh, gltf_primitive *primitive) {
    for (size_t back = 1; back <= mesh->primitive_count && back <= SHARING_WINDOW; back++) {
        const gltf_primitive *earlier = primitive - back;
        if (has_same_vertices(earlier, primitive)) {
            primitive->first_vertex = earlier->first_vertex;
            return;
        }
    }
    primitive->first_vertex = mesh->vertex_count;
    primitive->vertex_count = primitive->channels[CHANNEL_POSITION]->count;
    mesh->vertex_count += primitive->vertex_count;
}

static bool load_primitives(gltf_document *document, const cJSON *list, gltf_mesh *mesh) {
    mesh->primitives = gltf_allocate(document, cJSON_GetArraySize(list), sizeof *mesh->primitives);
    if (!mesh->primitives)
        return false;
    for (const cJSON *json = list ? list->child : NULL; json; json = json->next) {
        gltf_primitive *primitive = &mesh->primitives[mesh->primitive_count];
        if (!load_primitive(document, json, primitive, &mesh->skipped_count))
            return false;
        if (primitive->triangle_count == 0)
            continue;
        place_vertices(mesh, primitive);
        mesh->triangle_count += primitive->triangle_count;
        mesh->primitive_count++;
        if (!reader_admit(document->reader, mesh->vertex_count, mesh->triangle_count,
                          document->error))
            return false;
    }
    return true;
}

gltf_mesh *gltf_load_mesh(gltf_document *document, gltf_entry *entry) {
    if (entry->loaded)
        return entry->loaded;
    gltf_mesh *mesh = gltf_allocate(document, 1, sizeof *mesh);
    bool ok = mesh && load_primitives(document, gltf_member(entry->json, "primitives"), mesh) &&
              (mesh->triangle_count == 0 || gltf_name_as_group(document, entry, &mesh->name));
    if (!ok)
        return NULL;
    mesh->weights = gltf_member(entry->json, "weights");
    return entry->loaded = mesh;
}
