#include "catalog/frame.h"

#include <string.h>

#include "catalog/entries.h"

typedef struct frame_build {
    entry_cache *cache;
    const catalog_frame *frame;
    const catalog_entry *rigid; /* the frame's own instances, as their meshes are stored */
} frame_build;

/* The base goes among the meshes, so that it is let go with them. */
static bool hold_meshes(const frame_build *job, cache_content *content, const octray_host *host,
                        octray_error *error) {
    catalog_entry *base = job->frame->base;
    const cache_content *own = &job->rigid->content;
    size_t count = own->mesh_count + (base ? base->content.mesh_count + 1 : 0);
    content->meshes = octray_allocate(host, count, sizeof(catalog_entry *), error);
    if (!content->meshes)
        return false;
    for (size_t i = 0; i < count; i++)
        content->meshes[i] = i < own->mesh_count ? own->meshes[i]
                             : i + 1 < count     ? base->content.meshes[i - own->mesh_count]
                                                 : base;
    content->mesh_count = count;
    cache_hold(job->cache, content->meshes, count);
    return true;
}

static octray_model *deform(const octray_model *model, const catalog_deformation *change,
                            const octray_host *host, octray_error *error) {
    size_t count = octray_model_mesh(model)->vertex_count;
    if (change->count == count)
        return octray_model_deform(model, change->positions, host, error);
    octray_error_set(error, OCTRAY_INVALID,
                     "instances[%zu].vertices has %zu positions, but the mesh has %zu vertices",
                     change->instance, change->count, count);
    octray_error_point_at(error, "/instances/%zu/vertices", change->instance);
    return NULL;
}

static bool deform_all(const catalog_frame *frame, octray_instance *instances,
                       cache_content *content, const octray_host *host, octray_error *error) {
    content->deformed = octray_allocate(host, frame->deformation_count, sizeof(void *), error);
    for (size_t i = 0; content->deformed && i < frame->deformation_count; i++) {
        octray_instance *instance = &instances[frame->deformations[i].instance];
        octray_model *model = deform(instance->model, &frame->deformations[i], host, error);
        if (!model)
            return false;
        instance->model = content->deformed[content->deformed_count++] = model;
    }
    return content->deformed != NULL;
}

static bool build_frame(void *argument, cache_content *content, const octray_host *host,
                        octray_error *error) {
    const frame_build *job = argument;
    const catalog_frame *frame = job->frame;
    octray_instance *instances = octray_allocate(host, frame->count, sizeof *instances, error);
    if (!instances)
        return false;
    memcpy(instances, octray_scene_describe(job->rigid->content.scene)->instances,
           frame->count * sizeof *instances);
    if (hold_meshes(job, content, host, error) &&
        deform_all(frame, instances, content, host, error))
        content->scene = frame->base ? octray_scene_extend(frame->base->content.scene, instances,
                                                           frame->count, host, error)
                                     : octray_scene_create(instances, frame->count, host, error);
    octray_free(host, instances);
    return content->scene != NULL;
}

catalog_entry *catalog_compose_frame(mesh_catalog *catalog, const catalog_frame *frame,
                                     const octray_host *host, octray_error *error) {
    catalog_entry *rigid = catalog_compose(catalog, frame->instances, frame->count, host, error);
    if (!rigid || (!frame->base && frame->deformation_count == 0))
        return rigid;
    catalog_entry *entry = cache_build_unlisted(
        &catalog->cache, build_frame, &(frame_build){&catalog->cache, frame, rigid}, host, error);
    catalog_release(catalog, rigid);
    return entry;
}
