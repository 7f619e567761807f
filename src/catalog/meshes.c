/* What the catalog does for meshes alone. */
#include <math.h>
#include <stdio.h>

#include "catalog/items.h"
#include "formats/stored.h"
#include "octray/solid.h"

bool mesh_build(void *argument, cache_content *content, const octray_host *host,
                octray_error *error) {
    const item_file *file = argument;
    octray_mesh mesh;
    if (!(file->stored
              ? mesh_read_stored(&mesh, &content->format, file->bytes, file->size, host, error)
              : octray_mesh_read(&mesh, &content->format, file->bytes, file->size,
                                 file->catalog->max_triangles, host, error)))
        return false;
    content->model = octray_model_create(&mesh, host, error);
    return content->model != NULL;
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
    } attributes[] = {{"normal", &mesh->normals}, {"uv", &mesh->uvs}, {"color", &mesh->colors}};
    json_open(writer, "attributes", '[');
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        if (attributes[i].attribute->values)
            json_put_string(writer, NULL, attributes[i].name);
    json_close(writer, ']');
}

bool mesh_describe(const cache_content *content, text_writer *writer) {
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
    put_attributes(writer, mesh);
    json_open(writer, "warnings", '[');
    put_strings(writer, mesh->warnings, mesh->warning_count);
    if (!solid->oriented)
        put_winding_warning(writer, solid);
    json_close(writer, ']');
    item_put_octree(writer, &facts->octree);
    return true;
}

bool catalog_add_mesh(mesh_catalog *catalog, const catalog_upload *upload, catalog_summary *summary,
                      const octray_host *host, octray_error *error) {
    *summary = (catalog_summary){0};
    item_file file = {catalog, CATALOG_MESH, upload->bytes, upload->size, .id = upload->hash};
    void *unpacked = NULL;
    if (octray_is_gzip(file.bytes, file.size)) {
        unpacked =
            octray_gunzip(upload->bytes, upload->size, upload->max_size, &file.size, host, error);
        if (!unpacked)
            return false;
        file.bytes = unpacked;
        file.id = (catalog_coming_id){0};
    }
    bool ok = item_add(&file, upload->name, summary, host, error);
    octray_free(host, unpacked);
    return ok;
}
