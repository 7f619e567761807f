#include "catalog/summary.h"

#include <math.h>
#include <stdio.h>

#include "octray/solid.h"
#include "json/scanner.h"

void catalog_put_box(text_writer *writer, const char *key, const octray_box *box) {
    json_open(writer, key, '{');
    json_put_numbers(writer, "min", box->min, 3);
    json_put_numbers(writer, "max", box->max, 3);
    json_close(writer, '}');
}

static void put_octree(text_writer *writer, const octray_octree_facts *octree) {
    json_open(writer, "octree", '{');
    json_put_integer(writer, "nodes", (int64_t)octree->nodes);
    json_put_integer(writer, "leaves", (int64_t)octree->leaves);
    json_put_integer(writer, "depth", (int64_t)octree->depth);
    json_put_integer(writer, "bytes", (int64_t)octree->bytes);
    json_close(writer, '}');
}

static void put_strings(text_writer *writer, char *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        json_put_string(writer, NULL, strings[i]);
}

static void put_winding_warning(text_writer *writer, const octray_solid_facts *solid) {
    char text[256];
    if (solid->reversed_count + solid->repeated_count == 0)
        snprintf(text, sizeof text,
                 "the mesh is not oriented: it is twisted as a Moebius strip is, and no winding "
                 "suits it");
    else
        snprintf(text, sizeof text,
                 "the mesh is not oriented (triangles wound the wrong way: %zu; repeated: %zu); "
                 "inside and signed_distance allow for that, but normals follow the file's winding",
                 solid->reversed_count, solid->repeated_count);
    json_put_string(writer, NULL, text);
}

static void put_attributes(text_writer *writer, const octray_mesh *mesh) {
    const struct {
        const char *name;
        const octray_attribute *attribute;
    } attributes[] = {{"normal", &mesh->normals},
                      {"uv", &mesh->uvs},
                      {"color", &mesh->colors},
                      {"uv1", &mesh->uvs1}};
    json_open(writer, "attributes", '[');
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        if (attributes[i].attribute->values)
            json_put_string(writer, NULL, attributes[i].name);
    json_close(writer, ']');
}

static bool mesh_describe(const cache_content *content, text_writer *writer) {
    const octray_mesh *mesh = octray_model_mesh(content->model);
    const octray_model_facts *facts = octray_model_describe(content->model);
    const octray_solid_facts *solid =
        octray_model_describe_solid(content->model, writer->host, writer->error);
    if (!solid)
        return false;
    json_put_string(writer, "format", content->format);
    json_put_integer(writer, "vertices", (int64_t)mesh->vertex_count);
    json_put_integer(writer, "triangles", (int64_t)mesh->triangle_count);
    catalog_put_box(writer, "bounds", &facts->bounds);
    json_put_number(writer, "area", facts->area);
    json_put_boolean(writer, "closed", solid->closed);
    json_put_boolean(writer, "oriented", solid->oriented);
    if (solid->closed && !isnan(solid->volume))
        json_put_number(writer, "volume", solid->volume);
    json_open(writer, "groups", '[');
    put_strings(writer, mesh->groups.names, mesh->groups.name_count);
    json_close(writer, ']');
    json_open(writer, "materials", '[');
    for (size_t i = 0; i < mesh->materials.count; i++)
        json_put_string(writer, NULL, mesh->materials.items[i].name);
    json_close(writer, ']');
    if (mesh->unit > 0)
        json_put_number(writer, "unit", mesh->unit);
    if (mesh->up[0] != 0 || mesh->up[1] != 0 || mesh->up[2] != 0)
        json_put_numbers(writer, "up", mesh->up, 3);
    put_attributes(writer, mesh);
    json_open(writer, "warnings", '[');
    put_strings(writer, mesh->warnings, mesh->warning_count);
    if (!solid->oriented)
        put_winding_warning(writer, solid);
    json_close(writer, ']');
    put_octree(writer, &facts->octree);
    return true;
}

static bool scene_describe(const cache_content *content, text_writer *writer) {
    const octray_scene_facts *facts = octray_scene_describe(content->scene);
    json_put_integer(writer, "instances", (int64_t)facts->instance_count);
    json_open(writer, "meshes", '[');
    for (size_t i = 0; i < content->mesh_count; i++)
        json_put_string(writer, NULL, content->meshes[i]->id.text);
    json_close(writer, ']');
    json_put_integer(writer, "triangles", (int64_t)facts->triangle_count);
    catalog_put_box(writer, "bounds", &facts->bounds);
    put_octree(writer, &facts->octree);
    return true;
}

static text_writer open_summary(const catalog_id *id, const char *name, const octray_host *host,
                                octray_error *error) {
    text_writer writer = writer_growing(host, error);
    json_open(&writer, NULL, '{');
    json_put_string(&writer, "id", id->text);
    json_put_string(&writer, "name", name && *name ? name : NULL);
    return writer;
}

static bool close_summary(text_writer *writer, catalog_summary *summary) {
    json_close(writer, '}');
    summary->json = writer->text;
    summary->json_size = writer->size;
    return !writer->failed;
}

bool summary_write(const catalog_entry *entry, const char *name, catalog_summary *summary,
                   const octray_host *host, octray_error *error) {
    if (!(name && *name) && entry->content.model)
        name = octray_model_mesh(entry->content.model)->name;
    text_writer writer = open_summary(&entry->id, name, host, error);
    bool ok =
        (entry->kind == CATALOG_MESH ? mesh_describe : scene_describe)(&entry->content, &writer);
    return close_summary(&writer, summary) && ok;
}

bool summary_write_image(const picture_header *header, const char *name, catalog_summary *summary,
                         const octray_host *host, octray_error *error) {
    text_writer writer = open_summary(&summary->id, name, host, error);
    json_put_string(&writer, "format", header->format);
    json_put_integer(&writer, "width", header->width);
    json_put_integer(&writer, "height", header->height);
    json_put_integer(&writer, "channels", header->channels);
    return close_summary(&writer, summary);
}

/* A summary starts with its ID and its name. */
void summary_read_name(const catalog_summary *summary, char *name, size_t capacity) {
    octray_error ignored;
    json_scanner scanner = json_scan(summary->json, summary->json_size, &ignored);
    json_cursor member = json_enter(&scanner);
    *name = '\0';
    if (json_next(&scanner, &member) && json_skip(&scanner) && json_next(&scanner, &member) &&
        json_peek(&scanner) == JSON_STRING)
        json_read_string(&scanner, name, capacity, NULL);
}
