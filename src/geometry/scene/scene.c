#include "geometry/scene/scene.h"

#include "base/parallel.h"
#include "math/box.h"

/* Numbers the distinct models in order of first use. `slots` is a hash table of those numbers plus
 * one, with room to spare. */
static size_t number_models(const octray_instance *instances, size_t count, uint32_t *slots,
                            size_t slot_count, const octray_model **models, uint32_t *indices) {
    uint32_t model_count = 0;
    for (size_t i = 0; i < count; i++) {
        const octray_model *model = instances[i].model;
        size_t slot = (size_t)((uintptr_t)model * 0x9e3779b97f4a7c15U >> 32) % slot_count;
        while (slots[slot] && models[slots[slot] - 1] != model)
            slot = (slot + 1) % slot_count;
        if (!slots[slot]) {
            models[model_count] = model;
            slots[slot] = ++model_count;
        }
        indices[i] = slots[slot] - 1;
    }
    return model_count;
}

static bool copy_instances(octray_scene *scene, const octray_instance *instances, size_t count,
                           const octray_host *host, octray_error *error) {
    /* One block holds the three lists, so `facts.instances` frees them all. */
    size_t row = sizeof *instances + sizeof(void *) + sizeof(uint32_t), slot_count = 2 * count;
    octray_instance *copies = octray_allocate(host, count, row, error);
    scene->facts.instances = copies;
    uint32_t *slots =
        copies ? octray_allocate_zeroed(host, slot_count, sizeof *slots, error) : NULL;
    if (!slots)
        return false;
    const octray_model **models = (const octray_model **)(copies + count);
    uint32_t *indices = (uint32_t *)(models + count);
    bool ok = true;
    for (size_t i = 0; i < count && (ok = keep_going_at(i, host, error)); i++)
        copies[i] = instances[i];
    scene->facts.instance_count = count;
    if (ok)
        scene->facts.model_count =
            number_models(instances, count, slots, slot_count, models, indices);
    scene->facts.models = models;
    scene->model_indices = indices;
    octray_free(host, slots);
    return ok;
}

static octray_box or_zeros(octray_box box) {
    return box_is_empty(box) ? (octray_box){0} : box;
}

/* Adds an instance to the scene's measures, and gives the box in which a query may find it. */
static octray_box measure_instance(octray_scene *scene, const octray_instance *instance) {
    const octray_transform *to_scene = &instance->transform;
    const octray_model *model = instance->model;
    scene->facts.triangle_count += model->mesh.triangle_count;
    scene->has_mask |= model->materials.has_mask;
    if (to_scene->singular)
        return box_empty();
    octray_box surface = model->scene.surface_bounds;
    scene->facts.bounds =
        box_union(scene->facts.bounds, box_to_world(to_scene, model->facts.bounds));
    scene->surface_bounds = box_union(scene->surface_bounds, box_to_world(to_scene, surface));
    scene->largest_triangle_scale = max_double(
        scene->largest_triangle_scale, model->tree.median.item_size * transform_growth(to_scene));
    return box_to_world(to_scene, box_grown(surface, model->tree.error_bound / model->tree.scale));
}

static bool build_top_level(octray_scene *scene, const octray_host *host, octray_error *error) {
    octray_scene_facts *facts = &scene->facts;
    octray_box *boxes = octray_allocate(host, facts->instance_count, sizeof *boxes, error);
    if (!boxes)
        return false;
    octray_box around = facts->bounds = scene->surface_bounds = box_empty();
    bool ok = true;
    for (size_t i = 0; i < facts->instance_count && (ok = keep_going_at(i, host, error)); i++) {
        boxes[i] = measure_instance(scene, &facts->instances[i]);
        around = box_union(around, boxes[i]);
    }
    facts->bounds = or_zeros(facts->bounds);
    scene->surface_bounds = or_zeros(scene->surface_bounds);
    around = or_zeros(around);
    ok = ok && octree_init_boxes(&scene->tree, boxes, facts->instance_count, &around, host, error);
    octray_free(host, boxes);
    facts->octree = scene->tree.facts;
    facts->bytes =
        sizeof *scene + octray_block_size(facts->instances) + octray_block_size(scene->tree.block);
    return ok;
}

static void destroy(octray_scene *scene, const octray_host *host) {
    octree_finish(&scene->tree, host);
    octray_free(host, (void *)scene->facts.instances);
    octray_free(host, scene);
}

octray_scene *octray_scene_create(const octray_instance *instances, size_t count,
                                  const octray_host *host, octray_error *error) {
    octray_scene *scene = octray_allocate_zeroed(host, 1, sizeof *scene, error);
    if (!scene || (copy_instances(scene, instances, count, host, error) &&
                   build_top_level(scene, host, error)))
        return scene;
    destroy(scene, host);
    return NULL;
}

void octray_scene_destroy(octray_scene *scene) {
    if (scene)
        destroy(scene, NULL);
}

const octray_scene_facts *octray_scene_describe(const octray_scene *scene) {
    return &scene->facts;
}
