/* What the catalog does for scenes alone. Stored or not, a scene is built from its file, so that
 * it gives the same answers before and after a restart. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/parallel.h"
#include "catalog/items.h"
#include "catalog/scene_file.h"

bool scene_check_mesh(mesh_catalog *catalog, const catalog_id *mesh, octray_error *error) {
    if (store_has(&catalog->store, CATALOG_MESH, mesh))
        return true;
    cache_forget(&catalog->cache, CATALOG_MESH, mesh);
    return octray_fail(error, OCTRAY_NOT_FOUND,
                       "the scene's mesh %s has been deleted; upload it again to restore the scene",
                       mesh->text);
}

bool scene_check_file(const item_file *file, octray_error *error) {
    scene_file scene;
    bool ok = scene_file_open(&scene, file->bytes, file->size, error);
    for (size_t i = 0; ok && i < scene.mesh_count; i++) {
        catalog_id id;
        ok = scene_file_read_mesh(&scene, i, &id, error) &&
             scene_check_mesh(file->catalog, &id, error);
    }
    return ok;
}

static bool acquire_meshes(mesh_catalog *catalog, const scene_file *scene, cache_content *content,
                           const octray_host *host, octray_error *error) {
    content->meshes = octray_allocate(host, scene->mesh_count, sizeof(catalog_entry *), error);
    if (!content->meshes)
        return false;
    for (size_t bytes = 0; content->mesh_count < scene->mesh_count;) {
        catalog_id id;
        if (!scene_file_read_mesh(scene, content->mesh_count, &id, error) ||
            !scene_check_mesh(catalog, &id, error))
            return false;
        catalog_entry *mesh = catalog_acquire(catalog, CATALOG_MESH, id.text, host, error);
        if (!mesh && error->kind == OCTRAY_NO_MEMORY && bytes > catalog_measure(catalog).cache_size)
            return octray_fail_limit(
                error, "memory",
                "the scene's meshes do not fit in --cache-size, and the memory "
                "budget has no room for the rest");
        if (!mesh)
            return false;
        bytes += octray_model_describe(mesh->content.model)->bytes;
        content->meshes[content->mesh_count++] = mesh;
    }
    return true;
}

bool scene_build(void *argument, cache_content *content, const octray_host *host,
                 octray_error *error) {
    const item_file *file = argument;
    scene_file scene;
    if (!scene_file_open(&scene, file->bytes, file->size, error) ||
        !acquire_meshes(file->catalog, &scene, content, host, error))
        return false;
    octray_instance *instances =
        octray_allocate(host, scene.instance_count, sizeof *instances, error);
    bool ok = instances != NULL;
    for (size_t i = 0; ok && i < scene.instance_count; i++) {
        uint32_t mesh;
        ok = keep_going_at(i, host, error) &&
             scene_file_read_instance(&scene, i, &mesh, &instances[i].transform, error);
        if (ok)
            instances[i].model = content->meshes[mesh]->content.model;
    }
    if (ok)
        content->scene = octray_scene_create(instances, scene.instance_count, host, error);
    octray_free(host, instances);
    return content->scene != NULL;
}

bool scene_describe(const cache_content *content, text_writer *writer) {
    const octray_scene_facts *facts = octray_scene_describe(content->scene);
    json_put_integer(writer, "instances", (int64_t)facts->instance_count);
    json_open(writer, "meshes", '[');
    for (size_t i = 0; i < content->mesh_count; i++)
        json_put_string(writer, NULL, content->meshes[i]->id.text);
    json_close(writer, ']');
    json_put_integer(writer, "triangles", (int64_t)facts->triangle_count);
    catalog_put_box(writer, "bounds", &facts->bounds);
    item_put_octree(writer, &facts->octree);
    return true;
}

/* The distinct meshes of some instances, in order of ID, and each instance's place among them. */
typedef struct mesh_table {
    catalog_id *ids;
    size_t count, capacity;
    uint32_t *places;
} mesh_table;

static int compare_meshes(const void *a, const void *b, void *instances) {
    const char *first = ((const catalog_instance *)instances)[*(const uint32_t *)a].mesh;
    const char *second = ((const catalog_instance *)instances)[*(const uint32_t *)b].mesh;
    return first == second ? 0 : strcasecmp(first, second);
}

/* Appends the mesh of one instance, unless it is the last in the table. */
static bool enter_mesh(mesh_catalog *catalog, mesh_table *table, const char *mesh, size_t instance,
                       const octray_host *host, octray_error *error) {
    catalog_id id;
    if (!store_find(&catalog->store, CATALOG_MESH, mesh, &id, error)) {
        octray_error_point_at(error, "/instances/%zu/mesh", instance);
        return false;
    }
    if (table->count > 0 && strcmp(id.text, table->ids[table->count - 1].text) == 0)
        return true;
    if (!octray_grow(host, &table->ids, &table->capacity, table->count + 1, sizeof id, error))
        return false;
    table->ids[table->count++] = id;
    return true;
}

/* Sorting brings together all the spellings of one ID, so each is looked up once. */
static bool fill_table(mesh_catalog *catalog, mesh_table *table, const catalog_instance *instances,
                       size_t count, const octray_host *host, octray_error *error) {
    table->places = octray_allocate(host, count, sizeof *table->places, error);
    uint32_t *order = table->places ? octray_allocate(host, count, sizeof *order, error) : NULL;
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    sort_until_stopped(order, count, sizeof *order, compare_meshes, (void *)instances, host);

    bool ok = octray_keep_going(host, error);
    for (size_t i = 0; ok && i < count; i++) {
        if (i == 0 || compare_meshes(&order[i - 1], &order[i], (void *)instances) != 0)
            ok = octray_keep_going(host, error) &&
                 enter_mesh(catalog, table, instances[order[i]].mesh, order[i], host, error);
        table->places[order[i]] = (uint32_t)table->count - 1;
    }
    octray_free(host, order);
    return ok;
}

/* Fills `file`, and returns its bytes as a block for `octray_free`. */
static void *write_file(mesh_catalog *catalog, const catalog_instance *instances, size_t count,
                        item_file *file, const octray_host *host, octray_error *error) {
    mesh_table table = {0};
    char *bytes = NULL;
    if (fill_table(catalog, &table, instances, count, host, error))
        bytes = octray_allocate(host, scene_file_size(table.count, count), 1, error);
    if (bytes) {
        char *out = scene_file_write_head(bytes, table.ids, table.count, count);
        for (size_t i = 0; i < count && keep_going_at(i, host, error); i++)
            out = scene_file_write_instance(out, table.places[i], &instances[i].transform);
        *file = (item_file){catalog, CATALOG_SCENE, bytes, .size = (size_t)(out - bytes)};
    }
    octray_free(host, table.ids);
    octray_free(host, table.places);
    if (!bytes || octray_keep_going(host, error))
        return bytes;
    octray_free(host, bytes);
    return NULL;
}

bool catalog_add_scene(mesh_catalog *catalog, const catalog_instance *instances, size_t count,
                       const char *name, catalog_summary *summary, const octray_host *host,
                       octray_error *error) {
    *summary = (catalog_summary){0};
    item_file file;
    void *bytes = write_file(catalog, instances, count, &file, host, error);
    bool ok = bytes && item_add(&file, name, summary, host, error);
    octray_free(host, bytes);
    return ok;
}

catalog_entry *catalog_compose(mesh_catalog *catalog, const catalog_instance *instances,
                               size_t count, const octray_host *host, octray_error *error) {
    item_file file;
    void *bytes = write_file(catalog, instances, count, &file, host, error);
    catalog_entry *entry =
        bytes ? cache_build_unlisted(&catalog->cache, scene_build, &file, host, error) : NULL;
    octray_free(host, bytes);
    return entry;
}
