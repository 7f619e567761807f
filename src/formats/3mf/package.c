#include "formats/3mf/package.h"

#include <stdlib.h>

#include "formats/3mf/xml.h"
#include "formats/bundle/path.h"
#include "formats/common/tokenizer.h"
#include "math/srgb.h"
#include "text/utf8.h"

/* What the namespaces hold of the extensions that are read, or that leave the triangles true. */
static const char *const harmless_extensions[] = {"/material/", "/production/", "/slice/",
                                                  "/beamlattice/", "/trianglesets/"};

static const struct {
    const char *name;
    double metres;
} units[] = {{"micron", 1e-6}, {"millimeter", 1e-3}, {"centimeter", 1e-2},
             {"inch", 0.0254}, {"foot", 0.3048},     {"meter", 1}};

typedef struct part_reading {
    package *contents;
    const bundle_entry *part;
    bool is_root;
    package_resource *open;      /* the resource, or the build, that the element is in */
    package_triangle inherited;  /* the open object's properties */
    char core[128];              /* the namespace of the part's root element */
    char harmless_prefixes[256]; /* each between spaces */
} part_reading;

/* The address of one more item, or NULL. */
#define APPEND(reading, list, error)                                                               \
    (octray_grow((reading)->contents->reader->host, &(reading)->contents->list.items,              \
                 &(reading)->contents->list.capacity, (reading)->contents->list.count + 1,         \
                 sizeof *(reading)->contents->list.items, error)                                   \
         ? &(reading)->contents->list.items[(reading)->contents->list.count++]                     \
         : NULL)

static bool fail_attribute(const xml_element *element, const char *name, const char *wanted,
                           octray_error *error) {
    const char *text = xml_attribute(element, name);
    if (!text)
        return octray_fail(error, OCTRAY_INVALID, "<%s> has no '%s'", element->name, name);
    return octray_fail(error, OCTRAY_INVALID, "'%s' of <%s> must be %s, not '%s'", name,
                       element->name, wanted, token_quote(span_of(text)).text);
}

static bool parse_numbers(const char *text, double *numbers, size_t count) {
    const char *end = text + strlen(text);
    for (size_t i = 0; i < count; i++)
        if (!(text = number_parse(text + strspn(text, " "), end, &numbers[i])))
            return false;
    return text + strspn(text, " ") == end;
}

static bool read_number(const xml_element *element, const char *name, double *number,
                        octray_error *error) {
    const char *text = xml_attribute(element, name);
    return (text && parse_numbers(text, number, 1)) ||
           fail_attribute(element, name, "a number", error);
}

static bool read_index(const xml_element *element, const char *name, uint32_t *index,
                       octray_error *error) {
    const char *text = xml_attribute(element, name);
    double number;
    if (!text || !parse_numbers(text, &number, 1) || !(number >= 0 && number <= INT32_MAX) ||
        number != (uint32_t)number)
        return fail_attribute(element, name, "a whole number from 0", error);
    *index = (uint32_t)number;
    return true;
}

/* Leaves the index as it is if the attribute is absent or empty. */
static bool read_optional_index(const xml_element *element, const char *name, uint32_t *index,
                                octray_error *error) {
    const char *text = xml_attribute(element, name);
    return !text || !*text || read_index(element, name, index, error);
}

static span text_of(const xml_element *element, const char *name) {
    const char *text = xml_attribute(element, name);
    return span_of(text ? text : "");
}

/* #RRGGBB or #RRGGBBAA, in sRGB. Anything else is taken for white, with a warning. */
static bool read_color(const part_reading *reading, const xml_element *element, const char *name,
                       float color[4], octray_error *error) {
    span text = text_of(element, name);
    size_t digits = *text.start == '#' ? strspn(text.start + 1, "0123456789abcdefABCDEF") : 0;
    bool is_valid = (digits == 6 || digits == 8) && digits + 1 == span_size(text);
    unsigned long bits = is_valid ? strtoul(text.start + 1, NULL, 16) : UINT32_MAX;
    bits = digits == 6 ? bits << 8 | UINT8_MAX : bits;
    for (size_t i = 0; i < 4; i++)
        color[i] = (float)(bits >> (24 - 8 * i) & UINT8_MAX) / UINT8_MAX;
    if (is_valid)
        return true;
    octray_error_set(error, OCTRAY_INVALID, "it must be #RRGGBB or #RRGGBBAA");
    return materials_forgive(reading->contents->reader, "the colour", text, error);
}

static void note_prefix(void *context, const char *prefix, const char *namespace) {
    char *known = ((part_reading *)context)->harmless_prefixes;
    size_t room = sizeof((part_reading *)context)->harmless_prefixes - strlen(known);
    for (size_t i = 0; i < LENGTH_OF(harmless_extensions); i++)
        if (strstr(namespace, harmless_extensions[i]) && strlen(prefix) + 1 < room) {
            *(char *)mempcpy(stpcpy(known + strlen(known), prefix), " ", 1) = '\0';
            return;
        }
}

static bool check_requirements(const part_reading *reading, span required, octray_error *error) {
    for (tokenizer cursor = tokenizer_of(required); token_remains(&cursor);) {
        quotation prefix = token_quote(token_take(&cursor));
        char spaced[sizeof prefix.text + 2];
        stpcpy(stpcpy(stpcpy(spaced, " "), prefix.text), " ");
        if (!strstr(reading->harmless_prefixes, spaced))
            return octray_fail(error, OCTRAY_UNSUPPORTED,
                               "the 3MF file requires the extension with the prefix '%s', which is "
                               "not read; export it again as plain meshes",
                               prefix.text);
    }
    return true;
}

static bool read_model(part_reading *reading, const xml_element *element, octray_error *error) {
    if (strcmp(element->name, "model") != 0)
        return octray_fail(error, OCTRAY_INVALID, "the part begins with <%s>, not <model>",
                           token_quote(span_of(element->name)).text);
    span core = span_head(element->namespace, sizeof reading->core - 1);
    memcpy(reading->core, core.start, span_size(core));
    if (!check_requirements(reading, text_of(element, "requiredextensions"), error))
        return false;
    span unit = text_of(element, "unit");
    for (size_t i = 0; reading->is_root && i < LENGTH_OF(units); i++)
        if (span_is(span_size(unit) > 0 ? unit : span_of("millimeter"), units[i].name))
            reading->contents->reader->mesh->unit = units[i].metres;
    return true;
}

static bool open_resource(part_reading *reading, const xml_element *element, resource_kind kind,
                          size_t first_row, octray_error *error) {
    package_resource *added = reading->open = APPEND(reading, resources, error);
    if (!added)
        return false;
    *added = (package_resource){.key.part = reading->part, .kind = kind, .rows.first = first_row};
    return read_index(element, "id", &added->key.id, error);
}

static bool read_object(part_reading *reading, const xml_element *element, octray_error *error) {
    package *contents = reading->contents;
    if (!open_resource(reading, element, RESOURCE_OBJECT, contents->vertices.count, error))
        return false;
    span name = text_of(element, "name");
    reading->open->triangles.first = contents->triangles.count;
    reading->open->components.first = contents->components.count;
    reading->open->name =
        arena_keep(&contents->names,
                   utf8_clean(name.start, span_size(name), contents->names.host, error), error);
    reading->inherited = (package_triangle){.property_id = OCTRAY_NO_VALUE};
    return reading->open->name &&
           read_optional_index(element, "pid", &reading->inherited.property_id, error) &&
           read_optional_index(element, "pindex", reading->inherited.properties, error);
}

static bool read_vertex(part_reading *reading, const xml_element *element, octray_error *error) {
    vec3 *vertex = APPEND(reading, vertices, error);
    reading->open->rows.count++;
    return vertex && reader_admit(reading->contents->reader, reading->open->rows.count, 0, error) &&
           read_number(element, "x", &vertex->x, error) &&
           read_number(element, "y", &vertex->y, error) &&
           read_number(element, "z", &vertex->z, error);
}

static bool read_properties(const xml_element *element, package_triangle *triangle,
                            octray_error *error) {
    uint32_t *rows = triangle->properties;
    bool has_more = element->attributes[6] != NULL; /* than its three vertices */
    if (has_more && (!read_optional_index(element, "pid", &triangle->property_id, error) ||
                     !read_optional_index(element, "p1", &rows[0], error)))
        return false;
    rows[1] = rows[2] = rows[0];
    return !has_more || (read_optional_index(element, "p2", &rows[1], error) &&
                         read_optional_index(element, "p3", &rows[2], error));
}

static bool read_triangle(part_reading *reading, const xml_element *element, octray_error *error) {
    static const char *const names[] = {"v1", "v2", "v3"};
    package_resource *object = reading->open;
    package_triangle *triangle = APPEND(reading, triangles, error);
    if (!triangle || !reader_admit(reading->contents->reader, 0, ++object->triangles.count, error))
        return false;
    *triangle = reading->inherited;
    for (size_t i = 0; i < 3; i++) {
        if (!read_index(element, names[i], &triangle->vertices[i], error))
            return false;
        if (triangle->vertices[i] >= object->rows.count)
            return octray_fail(error, OCTRAY_INVALID,
                               "the face uses vertex %u (counting from 0), but there are %zu",
                               triangle->vertices[i], object->rows.count);
    }
    return read_properties(element, triangle, error);
}

/* A part's name is a path from the package's root. */
static const bundle_entry *find_part(const part_reading *reading, span path, octray_error *error) {
    const bundle_entry *part = bundle_find(reading->contents->reader->bundle, "", path, error);
    if (!part)
        octray_error_set(error, OCTRAY_INVALID, "the part '%s' is needed, but %s",
                         token_quote(path).text, error->message);
    return part;
}

static bool read_component(part_reading *reading, const xml_element *element, octray_error *error) {
    package_component *component = APPEND(reading, components, error);
    if (!component)
        return false;
    reading->open->components.count++;
    span path = text_of(element, "path"), transform = text_of(element, "transform");
    *component = (package_component){.transform = affine_identity};
    component->key.part = span_size(path) > 0 ? find_part(reading, path, error) : reading->part;
    if (!component->key.part || !read_index(element, "objectid", &component->key.id, error))
        return false;
    if (span_size(transform) == 0)
        return true;
    double rows[12];
    if (!parse_numbers(transform.start, rows, LENGTH_OF(rows)))
        return fail_attribute(element, "transform", "twelve numbers", error);
    component->transform =
        (affine){vec3_load(rows), vec3_load(rows + 3), vec3_load(rows + 6), vec3_load(rows + 9)};
    return true;
}

/* Only the root part's counts. */
static bool read_build(part_reading *reading, const xml_element *element, octray_error *error) {
    (void)element, (void)error;
    if (!reading->is_root)
        return true;
    reading->open = &reading->contents->build;
    reading->open->components = (row_range){reading->contents->components.count, 0};
    return true;
}

static bool read_materials(part_reading *reading, const xml_element *element, octray_error *error) {
    return open_resource(reading, element, RESOURCE_MATERIALS,
                         reading->contents->reader->mesh->materials.count, error);
}

static bool read_base(part_reading *reading, const xml_element *element, octray_error *error) {
    octray_material *material =
        materials_add(reading->contents->reader, text_of(element, "name"), error);
    if (!material || !read_color(reading, element, "displaycolor", material->factor, error))
        return false;
    reading->open->rows.count++;
    for (size_t i = 0; i < 3; i++)
        material->factor[i] = (float)srgb_to_linear(material->factor[i]);
    material->alpha_mode = material->factor[3] < 1 ? OCTRAY_ALPHA_BLEND : OCTRAY_ALPHA_OPAQUE;
    return true;
}

static bool read_colors(part_reading *reading, const xml_element *element, octray_error *error) {
    return open_resource(reading, element, RESOURCE_COLORS, reading->contents->colors.count, error);
}

static bool read_color_row(part_reading *reading, const xml_element *element, octray_error *error) {
    float(*color)[4] = APPEND(reading, colors, error);
    reading->open->rows.count++;
    return color && read_color(reading, element, "color", *color, error);
}

static octray_wrap wrap_of(span style) {
    return span_is(style, "mirror")                            ? OCTRAY_WRAP_MIRROR
           : span_is(style, "clamp") || span_is(style, "none") ? OCTRAY_WRAP_CLAMP
                                                               : OCTRAY_WRAP_REPEAT;
}

static bool read_texture(part_reading *reading, const xml_element *element, octray_error *error) {
    mesh_reader *reader = reading->contents->reader;
    span path = text_of(element, "path");
    octray_material *material =
        open_resource(reading, element, RESOURCE_TEXTURE, 0, error)
            ? materials_add(reader, span_of(path_base_name(path.start)), error)
            : NULL;
    if (!material || !materials_find_picture(reader, "", path, &material->color, error))
        return false;
    reading->open->material = (int32_t)(material - reader->mesh->materials.items);
    material->color.wrap[0] = wrap_of(text_of(element, "tilestyleu"));
    material->color.wrap[1] = wrap_of(text_of(element, "tilestylev"));
    material->color.is_nearest = span_is(text_of(element, "filter"), "nearest");
    return true;
}

static bool read_uvs(part_reading *reading, const xml_element *element, octray_error *error) {
    return open_resource(reading, element, RESOURCE_UVS, reading->contents->uvs.count, error) &&
           read_index(element, "texid", &reading->open->texture_id, error);
}

static bool read_uv_row(part_reading *reading, const xml_element *element, octray_error *error) {
    float(*uv)[2] = APPEND(reading, uvs, error);
    double u, v;
    if (!uv || !read_number(element, "u", &u, error) || !read_number(element, "v", &v, error))
        return false;
    reading->open->rows.count++;
    (*uv)[0] = (float)u;
    (*uv)[1] = (float)v;
    return true;
}

static bool read_blend(part_reading *reading, const xml_element *element, octray_error *error) {
    return open_resource(reading, element, RESOURCE_UNREAD, 0, error);
}

static bool count_beam(part_reading *reading, const xml_element *element, octray_error *error) {
    (void)element, (void)error;
    reading->contents->beam_count++;
    return true;
}

enum {
    BUILD_DEPTH = 1,
    RESOURCE_DEPTH = 2,
    IN_NOTHING = -1,
};

static const struct element_rule {
    const char *name;
    size_t depth;
    int within;   /* the kind of the open resource */
    bool is_core; /* as extensions have elements of the same name */
    bool (*read)(part_reading *reading, const xml_element *element, octray_error *error);
} rules[] = {
    {"triangle", 5, RESOURCE_OBJECT, true, read_triangle},
    {"vertex", 5, RESOURCE_OBJECT, true, read_vertex},
    {"component", 4, RESOURCE_OBJECT, true, read_component},
    {"beam", 6, RESOURCE_OBJECT, false, count_beam},
    {"base", 3, RESOURCE_MATERIALS, true, read_base},
    {"color", 3, RESOURCE_COLORS, false, read_color_row},
    {"tex2coord", 3, RESOURCE_UVS, false, read_uv_row},
    {"item", 2, RESOURCE_OBJECT, true, read_component},
    {"object", RESOURCE_DEPTH, IN_NOTHING, true, read_object},
    {"basematerials", RESOURCE_DEPTH, IN_NOTHING, true, read_materials},
    {"colorgroup", RESOURCE_DEPTH, IN_NOTHING, false, read_colors},
    {"texture2d", RESOURCE_DEPTH, IN_NOTHING, false, read_texture},
    {"texture2dgroup", RESOURCE_DEPTH, IN_NOTHING, false, read_uvs},
    {"compositematerials", RESOURCE_DEPTH, IN_NOTHING, false, read_blend},
    {"multiproperties", RESOURCE_DEPTH, IN_NOTHING, false, read_blend},
    {"build", BUILD_DEPTH, IN_NOTHING, true, read_build},
};

static bool is_core(const part_reading *reading, span namespace) {
    return span_size(namespace) == strlen(reading->core) &&
           memcmp(namespace.start, reading->core, span_size(namespace)) == 0;
}

static bool read_element(void *context, const xml_element *element, octray_error *error) {
    part_reading *reading = context;
    if (element->depth == 0)
        return read_model(reading, element, error);
    bool is_in_build = reading->open == &reading->contents->build;
    if (element->depth <= (is_in_build ? BUILD_DEPTH : RESOURCE_DEPTH))
        reading->open = NULL;
    else if (is_in_build && element->depth > BUILD_DEPTH + 1)
        return true;
    int within = reading->open ? (int)reading->open->kind : IN_NOTHING;
    for (const struct element_rule *rule = rules; rule < rules + LENGTH_OF(rules); rule++)
        if (rule->depth == element->depth && rule->within == within &&
            strcmp(rule->name, element->name) == 0 &&
            (!rule->is_core || is_core(reading, element->namespace)))
            return rule->read(reading, element, error);
    return true;
}

static bool read_part(package *contents, bundle_entry *part, bool is_root, octray_error *error) {
    part_reading reading = {contents, part, is_root, .harmless_prefixes = " "};
    span text;
    return bundle_unpack(contents->reader->bundle, part, &text, error) &&
           (xml_read(text, &(xml_visitor){&reading, read_element, note_prefix},
                     contents->reader->host, error) ||
            fail_in_file(part->path, error));
}

static int compare_keys(const void *first, const void *second) {
    const resource_key *a = first, *b = second;
    return a->part != b->part ? (a->part < b->part ? -1 : 1) : (a->id > b->id) - (a->id < b->id);
}

static bool index_resources(package *contents, octray_error *error) {
    package_resource *all = contents->resources.items;
    if (all)
        qsort(all, contents->resources.count, sizeof *all, compare_keys);
    for (size_t i = 1; all && i < contents->resources.count; i++)
        if (compare_keys(&all[i - 1], &all[i]) == 0)
            return octray_fail(error, OCTRAY_INVALID, "%.120s: two resources have the id %u",
                               all[i].key.part->path, all[i].key.id);
    return true;
}

bool package_read(package *contents, mesh_reader *reader, bundle_entry *root, octray_error *error) {
    *contents =
        (package){reader, .build = {.key.part = root, .name = ""}, .names.host = reader->host};
    if (!read_part(contents, root, true, error))
        return false;
    bundle_entry *entries = reader->bundle->entries;
    for (size_t i = 0; i < contents->components.count; i++) {
        bundle_entry *part = &entries[contents->components.items[i].key.part - entries];
        if (!part->bytes && !read_part(contents, part, false, error))
            return false;
    }
    return index_resources(contents, error);
}

package_resource *package_find(const package *contents, resource_key key) {
    package_resource *all = contents->resources.items;
    return all ? bsearch(&key, all, contents->resources.count, sizeof *all, compare_keys) : NULL;
}

void package_finish(package *contents) {
    void *lists[] = {contents->resources.items, contents->vertices.items,
                     contents->triangles.items, contents->components.items,
                     contents->colors.items,    contents->uvs.items};
    for (size_t i = 0; i < LENGTH_OF(lists); i++)
        octray_free(contents->reader->host, lists[i]);
    arena_finish(&contents->names);
}
