#include "geometry/scene/scene.h"

#include <string.h>

#include "base/parallel.h"
#include "geometry/octree/graft.h"
#include "math/box.h"

enum {
    /* An extension that has no room then copies at most this many instances for each of its own. */
    INSTANCES_PER_SPARE = 8,
    INSTANCES_PER_TASK = 16384,
};

/* One block holds the three lists, so `facts.instances` frees them all. */
static bool allocate_lists(octray_scene *scene, size_t capacity, const octray_host *host,
                           octray_error *error) {
    size_t row = sizeof(octray_instance) + sizeof(void *) + sizeof(uint32_t);
    scene->facts.instances = octray_allocate(host, capacity, row, error);
    if (!scene->facts.instances)
        return false;
    scene->facts.models = (const octray_model *const *)(scene->facts.instances + capacity);
    scene->model_indices = (const uint32_t *)(scene->facts.models + capacity);
    return true;
}

/* `slots` is a hash table of the models' numbers plus one, with room to spare. */
static uint32_t *slot_of(const octray_model *model, const octray_model *const *models,
                         uint32_t *slots, size_t slot_count) {
    size_t slot = (size_t)((uintptr_t)model * 0x9e3779b97f4a7c15U >> 32) % slot_count;
    while (slots[slot] && models[slots[slot] - 1] != model)
        slot = (slot + 1) % slot_count;
    return &slots[slot];
}

/* Numbers the distinct models in order of first use. The lists have room. */
static bool append_instances(octray_scene *scene, const octray_instance *instances, size_t count,
                             const octray_host *host, octray_error *error) {
    octray_scene_facts *facts = &scene->facts;
    const octray_model **models = (const octray_model **)facts->models;
    size_t slot_count = 2 * (facts->model_count + count);
    uint32_t *slots = octray_allocate_zeroed(host, slot_count, sizeof *slots, error);
    bool ok = slots != NULL;
    for (size_t m = 0; ok && m < facts->model_count; m++)
        *slot_of(models[m], models, slots, slot_count) = (uint32_t)m + 1;
    for (size_t i = 0; ok && i < count && (ok = keep_going_at(i, host, error)); i++) {
        uint32_t *slot = slot_of(instances[i].model, models, slots, slot_count);
        if (!*slot) {
            models[facts->model_count] = instances[i].model;
            *slot = (uint32_t)++facts->model_count;
        }
        ((uint32_t *)scene->model_indices)[facts->instance_count] = *slot - 1;
        ((octray_instance *)facts->instances)[facts->instance_count++] = instances[i];
    }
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

/* Gives the boxes of the instances from `first` on. The scene has the measures of those before. */
static octray_box *measure_instances(octray_scene *scene, size_t first, const octray_host *host,
                                     octray_error *error) {
    octray_scene_facts *facts = &scene->facts;
    size_t count = facts->instance_count - first;
    octray_box *boxes = octray_allocate(host, count, sizeof *boxes, error);
    if (first == 0) {
        scene->around = facts->bounds = scene->surface_bounds = box_empty();
        facts->triangle_count = 0;
    }
    for (size_t i = 0; boxes && i < count; i++) {
        if (!keep_going_at(i, host, error)) {
            octray_free(host, boxes);
            return NULL;
        }
        boxes[i] = measure_instance(scene, &facts->instances[first + i]);
        scene->around = box_union(scene->around, boxes[i]);
    }
    facts->bounds = or_zeros(facts->bounds);
    scene->surface_bounds = or_zeros(scene->surface_bounds);
    scene->around = or_zeros(scene->around);
    return boxes;
}

static bool build_top_level(octray_scene *scene, const octray_host *host, octray_error *error) {
    octray_box *boxes = measure_instances(scene, 0, host, error);
    bool ok = boxes && octree_init_boxes(&scene->tree, boxes, scene->facts.instance_count,
                                         &scene->around, host, error);
    octray_free(host, boxes);
    return ok;
}

/* Its pages stay untouched until an extension needs them. */
static bool make_room(octray_scene *scene, const octray_host *host, octray_error *error) {
    scene_room *room = &scene->room;
    if (room->instance_count == 0)
        return true;
    room->node_count = 2 + scene->tree.facts.nodes + room->instance_count / 2;
    room->nodes = octray_allocate(host, room->node_count, sizeof *room->nodes, error);
    return room->nodes != NULL;
}

static void destroy(octray_scene *scene, const octray_host *host) {
    octree_finish(&scene->tree, host);
    if (scene->borrowed)
        atomic_store(&scene->borrowed->is_lent, false);
    else
        octray_free(host, (void *)scene->facts.instances);
    octray_free(host, scene->room.nodes);
    octray_free(host, scene);
}

static octray_scene *conclude(octray_scene *scene, bool ok, const octray_host *host) {
    if (!ok) {
        destroy(scene, host);
        return NULL;
    }
    scene->facts.octree = scene->tree.facts;
    scene->facts.bytes = sizeof *scene + octray_block_size(scene->tree.block) +
                         octray_block_size(scene->room.nodes) +
                         (scene->borrowed ? 0 : octray_block_size(scene->facts.instances));
    return scene;
}

octray_scene *octray_scene_create(const octray_instance *instances, size_t count,
                                  const octray_host *host, octray_error *error) {
    octray_scene *scene = octray_allocate_zeroed(host, 1, sizeof *scene, error);
    if (!scene)
        return NULL;
    scene->room.instance_count = count / INSTANCES_PER_SPARE;
    bool ok = allocate_lists(scene, count + scene->room.instance_count, host, error) &&
              append_instances(scene, instances, count, host, error) &&
              build_top_level(scene, host, error) && make_room(scene, host, error);
    return conclude(scene, ok, host);
}

typedef struct list_copy {
    const octray_scene *from, *to;
} list_copy;

static void copy_lists(void *argument, size_t first, size_t end) {
    const list_copy *copy = argument;
    memcpy((void *)(copy->to->facts.instances + first), copy->from->facts.instances + first,
           (end - first) * sizeof(octray_instance));
    memcpy((void *)(copy->to->model_indices + first), copy->from->model_indices + first,
           (end - first) * sizeof(uint32_t));
}

/* Gives the scene the base's lists, with room for `count` more. Those who query the base never read
 * past its own counts. */
static bool inherit_lists(octray_scene *scene, const octray_scene *base, size_t count,
                          const octray_host *host, octray_error *error) {
    scene_room *room = (scene_room *)&base->room;
    if (room->nodes && count <= room->instance_count && !atomic_exchange(&room->is_lent, true)) {
        scene->borrowed = room;
        scene->model_indices = base->model_indices;
        return true;
    }
    if (!allocate_lists(scene, base->facts.instance_count + count, host, error))
        return false;
    memcpy((void *)scene->facts.models, (const void *)base->facts.models,
           base->facts.model_count * sizeof(void *));
    return octray_run_ranges(host, base->facts.instance_count, INSTANCES_PER_TASK, copy_lists,
                             &(list_copy){base, scene}, error);
}

/* The tree is the same whether or not it is in the base's room. */
static bool join_trees(octray_scene *scene, const octray_scene *base, const octree *added,
                       const octray_host *host, octray_error *error) {
    size_t node_count = graft_node_count(&base->tree, added);
    scene_room own = {0}, *room = scene->borrowed;
    if (!room || node_count > room->node_count) {
        room = &own;
        own.nodes = octray_allocate(host, node_count, sizeof *own.nodes, error);
    }
    bool ok = room->nodes && (room->scale == added->scale ||
                              graft_copy_base(room->nodes, &base->tree, added, host, error));
    room->scale = ok ? added->scale : 0;
    if (ok)
        scene->tree = graft_join(room->nodes, &base->tree, added, base->facts.instance_count);
    scene->tree.block = (char *)own.nodes;
    return ok;
}

static bool extend_top_level(octray_scene *scene, const octray_scene *base, const octray_host *host,
                             octray_error *error) {
    size_t first = base->facts.instance_count, count = scene->facts.instance_count - first;
    /* Where the base is the lesser part, one tree over all costs no more and is better. */
    if (count >= first || !base->tree.data)
        return build_top_level(scene, host, error);
    octree added = {0};
    octray_box *boxes = measure_instances(scene, first, host, error);
    bool ok = boxes && graft_init(&added, &base->tree, boxes, count, &scene->around, host, error) &&
              (added.data ? join_trees(scene, base, &added, host, error)
                          : build_top_level(scene, host, error));
    octree_finish(&added, host);
    octray_free(host, boxes);
    return ok;
}

octray_scene *octray_scene_extend(const octray_scene *base, const octray_instance *instances,
                                  size_t count, const octray_host *host, octray_error *error) {
    octray_scene *scene = octray_allocate(host, 1, sizeof *scene, error);
    if (!scene)
        return NULL;
    *scene = (octray_scene){.facts = base->facts,
                            .surface_bounds = base->surface_bounds,
                            .largest_triangle_scale = base->largest_triangle_scale,
                            .has_mask = base->has_mask,
                            .around = base->around};
    bool ok = inherit_lists(scene, base, count, host, error) &&
              append_instances(scene, instances, count, host, error) &&
              extend_top_level(scene, base, host, error);
    return conclude(scene, ok, host);
}

void octray_scene_destroy(octray_scene *scene) {
    if (scene)
        destroy(scene, NULL);
}

const octray_scene_facts *octray_scene_describe(const octray_scene *scene) {
    return &scene->facts;
}
