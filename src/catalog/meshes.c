/* What the catalog does for meshes alone. */
#include "catalog/items.h"
#include "octray/formats.h"

bool mesh_build(void *argument, cache_content *content, const octray_host *host,
                octray_error *error) {
    const item_file *file = argument;
    size_t max_triangles = file->stored ? INT32_MAX : file->catalog->max_triangles;
    octray_mesh mesh;
    if (!octray_mesh_read(&mesh, &content->format, file->bytes, file->size, max_triangles, host,
                          error))
        return false;
    content->model = octray_model_create(&mesh, host, error);
    return content->model != NULL;
}

static void put_strings(text_writer *writer, const char *key, char *const *strings, size_t count) {
    json_open(writer, key, '[');
    for (size_t i = 0; i < count; i++)
        json_put_string(writer, NULL, strings[i]);
    json_close(writer, ']');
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
    bool closed;
    if (!octray_mesh_is_closed(mesh, &closed, writer->host, writer->error))
        return false;
    json_put_string(writer, "format", content->format);
    json_put_integer(writer, "vertices", (int64_t)mesh->vertex_count);
    json_put_integer(writer, "triangles", (int64_t)mesh->triangle_count);
    catalog_put_box(writer, "bounds", &facts->bounds);
    json_put_number(writer, "area", facts->area);
    json_put_boolean(writer, "closed", closed);
    put_strings(writer, "groups", mesh->groups.names, mesh->groups.name_count);
    put_attributes(writer, mesh);
    put_strings(writer, "warnings", mesh->warnings, mesh->warning_count);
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
