/* GET /meshes/{id}/model.glb and /scenes/{id}/model.glb */
#include "server/routes/model.h"

#include "catalog/summary.h"
#include "server/routes/handlers.h"
#include "server/routes/stored.h"
#include "server/state.h"

enum {
    NAME_CAPACITY = 4 * 1024 + 1 /* a name's bytes may each have become several in UTF-8 */
};

/* The name lives as long as the input. */
static const char *read_name(const server_call *call, const catalog_entry *entry, wire_input *input,
                             octray_error *error) {
    catalog_summary summary = {0};
    char name[NAME_CAPACITY], *kept = NULL;
    if (catalog_describe(call->catalog, entry->kind, entry->id.text, &summary, call->host, error)) {
        summary_read_name(&summary, name, sizeof name);
        kept = arena_allocate(&input->arena, strlen(name) + 1, 1, error);
    }
    octray_free(call->host, summary.json);
    return kept ? memcpy(kept, name, strlen(name) + 1) : NULL;
}

static bool write_model(server_call *call, const catalog_entry *entry, wire_input *input,
                        export_instancing instancing, octray_error *error) {
    const cache_content *content = &entry->content;
    file_converter converter = converter_of(&call->server->converter);
    export_job job = {&call->reply, &converter, read_name(call, entry, input, error), call->host};
    if (!job.name)
        return false;
    if (content->model)
        return export_mesh_glb(&job, content->model, NULL, error);
    export_mesh_name *names =
        arena_allocate(&input->arena, content->mesh_count, sizeof *names, error);
    for (size_t i = 0; names && i < content->mesh_count; i++) {
        names[i].model = content->meshes[i]->content.model;
        if (!(names[i].name = read_name(call, content->meshes[i], input, error)))
            return false;
    }
    return names && export_scene_glb(&job, content->scene, names, instancing, error);
}

bool model_reply_baked(server_call *call, const catalog_entry *entry, wire_input *input,
                       const export_bake *bake, bool as_ply, octray_error *error) {
    file_converter converter = converter_of(&call->server->converter);
    export_job job = {&call->reply, &converter, read_name(call, entry, input, error), call->host};
    return job.name &&
           (as_ply ? export_mesh_ply : export_mesh_glb)(&job, entry->content.model, bake, error);
}

/* A lone mesh has no instances, and so comes out the same either way. */
static bool serve_model(server_call *call, catalog_kind kind, octray_error *error) {
    static const char *const keys[] = {"instancing", NULL};
    static const char *const choices[] = {[EXPORT_NODES] = "nodes", [EXPORT_GPU] = "gpu", NULL};
    wire_input input;
    catalog_entry *entry = NULL;
    int instancing = EXPORT_NODES;
    bool ok =
        stored_open_query(call, keys, &input, error) &&
        wire_read_choice(wire_get(&input.options, "instancing"), choices, &instancing, error) &&
        (entry = catalog_acquire(call->catalog, kind, call->id, call->host, error)) &&
        write_model(call, entry, &input, instancing, error);
    catalog_release(call->catalog, entry);
    wire_input_close(&input, NULL);
    return ok;
}

bool route_mesh_model(server_call *call, octray_error *error) {
    return serve_model(call, CATALOG_MESH, error);
}

bool route_scene_model(server_call *call, octray_error *error) {
    return serve_model(call, CATALOG_SCENE, error);
}
