/* 3MF: finds the package's root part, and flattens its build into one mesh. */
#include "formats/3mf/package.h"
#include "formats/3mf/xml.h"
#include "formats/bundle/path.h"
#include "formats/readers.h"

enum {
    MAX_NESTING = 64 /* of components */
};

typedef struct flattening {
    package *contents;
    size_t vertex, triangle; /* the next to be written */
    int32_t material;        /* of the last triangle */
    size_t bare_count;       /* triangles whose properties cannot be had */
} flattening;

static bundle_entry *first_model_part(const file_bundle *bundle) {
    for (size_t i = 0; i < bundle->count; i++)
        if (path_has_extension(bundle->entries[i].path, (const char *[]){".model", NULL}))
            return &bundle->entries[i];
    return NULL;
}

static bundle_entry *find_relationships(const file_bundle *bundle) {
    return bundle_find(bundle, "", span_of("_rels/.rels"), &(octray_error){0});
}

bool looks_like_3mf(const file_bundle *bundle) {
    const bundle_entry *part = first_model_part(bundle);
    return part && (find_relationships(bundle) || span_begins(span_of(part->path), "3d/"));
}

typedef struct root_search {
    const file_bundle *bundle;
    bundle_entry *root;
} root_search;

static bool read_relationship(void *context, const xml_element *element, octray_error *error) {
    root_search *search = context;
    const char *type = xml_attribute(element, "Type"), *target = xml_attribute(element, "Target");
    if (search->root || !type || !target || strcmp(path_base_name(type), "3dmodel") != 0)
        return true;
    search->root = bundle_find(search->bundle, "", span_of(target), error);
    return search->root || octray_fail(error, OCTRAY_INVALID, "the part '%.120s' is needed, but %s",
                                       target, error->message);
}

static bundle_entry *find_root(const mesh_reader *reader, octray_error *error) {
    root_search search = {.bundle = reader->bundle};
    bundle_entry *list = find_relationships(reader->bundle);
    span text;
    if (list && !(bundle_unpack(reader->bundle, list, &text, error) &&
                  (xml_read(text, &(xml_visitor){&search, .element = read_relationship},
                            reader->host, error) ||
                   fail_in_file(list->path, error))))
        return NULL;
    if (!search.root)
        search.root = bundle_find(reader->bundle, "", span_of("3D/3dmodel.model"), error);
    return search.root ? search.root : first_model_part(reader->bundle);
}

static bool refuse_nesting(octray_error *error) {
    return octray_fail_limit(error, "depth", "the components lie more than %d deep", MAX_NESTING);
}

/* Finds an object's totals, and drops its components that have no triangles. */
static bool measure(package *contents, package_resource *object, size_t depth,
                    octray_error *error) {
    if (object->is_entered && !object->is_measured)
        return octray_fail(error, OCTRAY_INVALID, "%.120s: object %u is a component of itself",
                           object->key.part->path, object->key.id);
    if (depth + object->height > MAX_NESTING)
        return refuse_nesting(error);
    if (object->is_measured)
        return true;
    object->is_entered = true;
    object->vertex_total = object->rows.count;
    object->triangle_total = object->triangles.count;
    size_t kept = 0;
    for (size_t i = 0; i < object->components.count; i++) {
        package_component *list = contents->components.items + object->components.first;
        package_resource *child = list[i].object = package_find(contents, list[i].key);
        if (!child || child->kind != RESOURCE_OBJECT)
            return octray_fail(error, OCTRAY_INVALID, "%.120s: there is no object %u",
                               list[i].key.part->path, list[i].key.id);
        if (!measure(contents, child, depth + 1, error))
            return false;
        if (child->triangle_total == 0)
            continue;
        list[kept++] = list[i];
        object->vertex_total += child->vertex_total;
        object->triangle_total += child->triangle_total;
        object->height = child->height < object->height ? object->height : child->height + 1;
        if (!reader_admit(contents->reader, object->vertex_total, object->triangle_total, error))
            return false;
    }
    object->components.count = kept;
    object->is_measured = true;
    return true;
}

/* Gives the triangle's corners their colours or UVs, and returns its material. */
static int32_t apply_properties(flattening *job, const bundle_entry *part,
                                const package_triangle *triangle, const size_t order[3]) {
    octray_mesh *mesh = job->contents->reader->mesh;
    octray_attribute *attributes[] = {
        [RESOURCE_COLORS] = &mesh->colors, [RESOURCE_UVS] = &mesh->uvs};
    for (size_t kind = RESOURCE_COLORS; kind <= RESOURCE_UVS; kind++)
        if (attributes[kind]->corners)
            memset(attributes[kind]->corners[job->triangle], 0xff, sizeof *mesh->triangles);
    if (triangle->property_id == OCTRAY_NO_VALUE)
        return NO_MATERIAL;
    const package_resource *group =
        package_find(job->contents, (resource_key){part, triangle->property_id});
    const uint32_t *rows = triangle->properties;
    if (!group || group->kind == RESOURCE_OBJECT || rows[0] >= group->rows.count ||
        rows[1] >= group->rows.count || rows[2] >= group->rows.count) {
        job->bare_count++;
        return NO_MATERIAL;
    }
    if (group->kind == RESOURCE_MATERIALS)
        return (int32_t)(group->rows.first + rows[0]);
    for (size_t i = 0; i < 3; i++)
        attributes[group->kind]->corners[job->triangle][i] =
            (uint32_t)(group->rows.first + rows[order[i]]);
    const package_resource *texture =
        group->kind == RESOURCE_UVS
            ? package_find(job->contents, (resource_key){part, group->texture_id})
            : NULL;
    return texture && texture->kind == RESOURCE_TEXTURE ? texture->material : NO_MATERIAL;
}

/* `names` are those of the nearest named object and of the item's. */
static bool begin_part(flattening *job, const char *const names[2], octray_error *error) {
    mesh_reader *reader = job->contents->reader;
    const char *material =
        job->material == NO_MATERIAL ? "" : reader->mesh->materials.items[job->material].name;
    uint32_t groups[3];
    for (size_t i = 0; i < LENGTH_OF(groups); i++)
        if (!groups_intern(reader, span_of(i < 2 ? names[i] : material), &groups[i], error))
            return false;
    return groups_begin_part(reader, job->triangle, groups, LENGTH_OF(groups), error) &&
           materials_begin_run(reader, job->triangle, job->material, error);
}

/* A mirror keeps its faces outward. */
static bool place_mesh(flattening *job, const package_resource *object, const affine *to_world,
                       const char *const names[2], octray_error *error) {
    const package *contents = job->contents;
    octray_mesh *mesh = contents->reader->mesh;
    bool mirrors = affine_mirrors(to_world);
    const size_t order[3] = {0, 1 + mirrors, 2 - mirrors}, base = job->vertex;
    for (size_t i = 0; i < object->rows.count; i++)
        vec3_store(mesh->positions[job->vertex++],
                   affine_apply(to_world, contents->vertices.items[object->rows.first + i]));
    for (size_t i = 0; i < object->triangles.count; i++, job->triangle++) {
        const package_triangle *triangle = &contents->triangles.items[object->triangles.first + i];
        for (size_t k = 0; k < 3; k++)
            mesh->triangles[job->triangle][k] = (uint32_t)(base + triangle->vertices[order[k]]);
        int32_t before = job->material;
        job->material = apply_properties(job, object->key.part, triangle, order);
        if (!keep_going_at(job->triangle, contents->reader->host, error) ||
            ((i == 0 || job->material != before) && !begin_part(job, names, error)))
            return false;
    }
    return true;
}

static bool place(flattening *job, const package_resource *object, const affine *to_world,
                  const char *const names[2], octray_error *error) {
    if (!place_mesh(job, object, to_world, names, error))
        return false;
    for (size_t i = 0; i < object->components.count; i++) {
        const package_component *component =
            &job->contents->components.items[object->components.first + i];
        const char *own = component->object->name;
        const char *const inner[] = {*own ? own : names[0], *names[1] ? names[1] : own};
        affine composed = affine_compose(to_world, component->transform);
        if (!place(job, component->object, &composed, inner, error))
            return false;
    }
    return true;
}

static bool give_rows(mesh_reader *reader, channel_kind channel, const void *rows, size_t count,
                      octray_error *error) {
    if (count == 0)
        return true;
    if (!reader_allocate_attribute(reader, channel, count, error))
        return false;
    octray_attribute *attribute = attribute_of(reader->mesh, channel);
    memcpy(attribute->values, rows, count * attribute_width(channel) * sizeof(float));
    attribute->corners = octray_allocate(reader->host, reader->mesh->triangle_count,
                                         sizeof *attribute->corners, error);
    return attribute->corners != NULL;
}

static bool flatten(package *contents, octray_error *error) {
    mesh_reader *reader = contents->reader;
    octray_mesh *mesh = reader->mesh;
    mesh->triangle_count = contents->build.triangle_total;
    if (mesh->triangle_count == 0)
        return octray_fail(error, OCTRAY_INVALID, "the 3MF file's build has no triangles%s",
                           contents->beam_count > 0 ? ", and its beams are not read" : "");
    mesh->triangles =
        octray_allocate(reader->host, mesh->triangle_count, sizeof *mesh->triangles, error);
    flattening job = {.contents = contents};
    return mesh->triangles &&
           reader_allocate_positions(reader, contents->build.vertex_total, error) &&
           give_rows(reader, CHANNEL_COLOR, contents->colors.items, contents->colors.count,
                     error) &&
           give_rows(reader, CHANNEL_UV, contents->uvs.items, contents->uvs.count, error) &&
           place(&job, &contents->build, &affine_identity, (const char *[]){"", ""}, error) &&
           reader_warn(reader, contents->beam_count, "beam of a lattice was",
                       "beams of lattices were", "skipped", error) &&
           reader_warn(reader, job.bare_count, "triangle has", "triangles have",
                       "properties that are missing, composite or layered, and so no colour",
                       error);
}

bool read_3mf(mesh_reader *reader, octray_error *error) {
    bundle_entry *root = find_root(reader, error);
    if (!root)
        return false;
    reader->mesh->up[2] = 1;
    package contents;
    bool ok = package_read(&contents, reader, root, error) &&
              measure(&contents, &contents.build, 0, error) && flatten(&contents, error);
    package_finish(&contents);
    return ok;
}
