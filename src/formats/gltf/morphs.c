#include "formats/gltf/morphs.h"

enum {
    MOST_SHARES = 256, /* which bounds the work for each vertex */
};

static bool list_targets(gltf_document *document, gltf_primitive *primitive) {
    if (primitive->targets)
        return true;
    const cJSON *list = gltf_member(primitive->json, "targets");
    primitive->targets = gltf_allocate(document, cJSON_GetArraySize(list), sizeof(gltf_target));
    for (const cJSON *json = list ? list->child : NULL; primitive->targets && json;
         json = json->next)
        primitive->targets[primitive->target_count++].json = json;
    return primitive->targets != NULL;
}

static bool load_targets(gltf_document *document, gltf_primitive *primitive,
                         const gltf_morph *morph) {
    if (!list_targets(document, primitive))
        return false;
    for (size_t i = 0; i < morph->count && morph->shares[i].target < primitive->target_count; i++) {
        gltf_target *target = &primitive->targets[morph->shares[i].target];
        for (channel_kind channel = 0; !target->is_loaded && channel < CHANNEL_COUNT; channel++)
            if (!gltf_load_channel(document, target->json, channel,
                                   primitive->channels[CHANNEL_POSITION]->count,
                                   &target->channels[channel]))
                return false;
        target->is_loaded = true;
    }
    return true;
}

static bool count_shares(gltf_document *document, const cJSON *weights, size_t *count) {
    bool are_numbers = cJSON_IsArray(weights);
    for (const cJSON *item = weights->child; item; item = item->next) {
        are_numbers &= isfinite(cJSON_GetNumberValue(item)) != 0;
        *count += item->valuedouble != 0;
    }
    if (!are_numbers)
        return gltf_fail(document, weights, OCTRAY_INVALID, "expected a list of finite numbers");
    return *count <= MOST_SHARES ||
           gltf_fail(document, weights, OCTRAY_INVALID,
                     "%zu morph targets have a weight, but at most %d may", *count, MOST_SHARES);
}

static const gltf_morph *load_weights(gltf_document *document, const cJSON *weights,
                                      const gltf_mesh *mesh) {
    size_t count = 0, target = 0;
    gltf_morph *morph =
        count_shares(document, weights, &count)
            ? gltf_allocate(document, 1, sizeof *morph + count * sizeof *morph->shares)
            : NULL;
    if (!morph)
        return NULL;
    for (const cJSON *item = weights->child; item; item = item->next, target++)
        if (item->valuedouble != 0) {
            morph->shares[morph->count].target = target;
            morph->shares[morph->count++].weight = item->valuedouble;
        }
    for (size_t i = 0; i < mesh->primitive_count; i++)
        if (!load_targets(document, &mesh->primitives[i], morph))
            return NULL;
    return morph;
}

bool gltf_load_morph(gltf_document *document, const cJSON *node, gltf_mesh *mesh,
                     const gltf_morph **morph) {
    const cJSON *own = gltf_member(node, "weights");
    if (!own && mesh->weights && !mesh->morph)
        mesh->morph = load_weights(document, mesh->weights, mesh);
    *morph = own ? load_weights(document, own, mesh) : mesh->morph;
    return *morph || !(own || mesh->weights);
}

void gltf_apply_morph(const gltf_morph *morph, const gltf_primitive *primitive,
                      channel_kind channel, size_t vertex, double *values) {
    for (size_t i = 0; i < morph->count && morph->shares[i].target < primitive->target_count; i++) {
        const gltf_accessor *steps = primitive->targets[morph->shares[i].target].channels[channel];
        if (!steps)
            continue;
        double step[4];
        accessor_read(steps, vertex, step);
        for (size_t k = 0; k < steps->width; k++)
            values[k] += morph->shares[i].weight * step[k];
    }
}
