#include "wire/export/glb_meshes.h"

#include "base/parallel.h"
#include "wire/export/corners.h"
#include "wire/export/vertex_split.h"

enum {
    VERTICES_PER_TASK = 1 << 13
};

/* Runs that agree in the keys before `KEY_MATERIAL` are one object, and before `KEY_FIRST` one
 * primitive. The names are groups, or GLB_NONE. */
typedef enum run_key {
    KEY_NODE_NAME,
    KEY_MESH_NAME,
    KEY_MATERIAL, /* plus 1 */
    KEY_IS_BAKED,
    KEY_FIRST,
    KEY_COUNT,
} run_key;

/* Consecutive triangles of one part and material. */
typedef struct triangle_run {
    uint32_t keys[KEY_COUNT];
    uint32_t end;
} triangle_run;

typedef struct primitive_facts {
    size_t index_count, vertex_count;
    bool has_normals, has_uvs[2], has_colors, has_alpha;
    octray_box bounds; /* as it is stored */
} primitive_facts;

typedef struct mesh_writer {
    glb_file *file;
    glb_materials *materials;
    const glb_model *model;
    const octray_mesh *mesh;
    triangle_run *runs;
    size_t run_count, run_capacity;
    vertex_split split;
    uint32_t *places; /* for each of its rows: a vertex of the primitive plus 1, or 0 */
    /* The primitive that is being written. */
    primitive_facts facts;
    uint32_t *indices; /* corners at first, and then vertices */
    uint32_t *corners; /* one for each vertex */
    float *positions, *normals, *uvs[2], *colors;
} mesh_writer;

static int32_t material_of(const octray_mesh *mesh, size_t triangle) {
    return mesh->materials.triangle_materials ? mesh->materials.triangle_materials[triangle] : -1;
}

static bool is_finite_triangle(const octray_mesh *mesh, size_t triangle) {
    const uint32_t *vertices = mesh->triangles[triangle];
    return vec3_is_finite(vec3_add(
        vec3_add(vec3_load(mesh->positions[vertices[0]]), vec3_load(mesh->positions[vertices[1]])),
        vec3_load(mesh->positions[vertices[2]])));
}

/* A part lists its node, mesh and material, but without blanks and repeats. Returns whether it
 * names more than the material. */
static bool name_run(const octray_mesh *mesh, triangle_run *run) {
    const octray_groups *groups = &mesh->groups;
    uint32_t triangle = run->keys[KEY_FIRST], part = groups->triangle_parts[triangle];
    uint32_t first = groups->part_starts[part], end = groups->part_starts[part + 1];
    if (first == end)
        return false;
    int32_t material = material_of(mesh, triangle);
    if (material >= 0 &&
        strcmp(groups->names[groups->members[end - 1]], mesh->materials.items[material].name) == 0)
        end--;
    run->keys[KEY_NODE_NAME] = groups->members[first];
    run->keys[KEY_MESH_NAME] = groups->members[end > first ? end - 1 : first];
    return end > first;
}

static bool find_runs(mesh_writer *self) {
    const octray_mesh *mesh = self->mesh;
    const export_bake *bake = self->model->bake;
    const uint32_t *parts = mesh->groups.triangle_parts;
    bool has_texture = bake && span_size(bake->occlusion_png) > 0;
    /* An object may be named as its material is. But if several all are, those are materials. */
    bool has_objects = mesh->groups.name_count == 1;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        if (!keep_going_at(i, self->file->host, self->file->error))
            return false;
        if (!is_finite_triangle(mesh, i))
            continue;
        triangle_run *last = self->run_count > 0 ? &self->runs[self->run_count - 1] : NULL;
        if (last && last->end == i && material_of(mesh, i) == material_of(mesh, i - 1) &&
            (!parts || parts[i] == parts[i - 1])) {
            last->end++;
            continue;
        }
        bool is_baked = has_texture && (!bake->parts || !parts || bake->parts[parts[i]]);
        triangle_run run = {{GLB_NONE, GLB_NONE, material_of(mesh, i) + 1, is_baked, i}, i + 1};
        if (parts && self->model->by_object)
            has_objects |= name_run(mesh, &run);
        if (!octray_grow(self->file->host, &self->runs, &self->run_capacity, self->run_count + 1,
                         sizeof run, self->file->error))
            return false;
        self->runs[self->run_count++] = run;
    }
    for (size_t i = 0; i < self->run_count && !has_objects; i++)
        self->runs[i].keys[KEY_NODE_NAME] = self->runs[i].keys[KEY_MESH_NAME] = GLB_NONE;
    return true;
}

static run_key first_difference(const triangle_run *a, const triangle_run *b) {
    run_key key = 0;
    while (key < KEY_COUNT && a->keys[key] == b->keys[key])
        key++;
    return key;
}

static int compare_runs(const void *first, const void *second, void *context) {
    (void)context;
    const triangle_run *a = first, *b = second;
    run_key key = first_difference(a, b);
    return key == KEY_COUNT ? 0 : a->keys[key] < b->keys[key] ? -1 : 1;
}

/* The end of the sorted runs that agree with `first` in all keys before `key`. */
static const triangle_run *end_of_alike(const mesh_writer *self, const triangle_run *first,
                                        run_key key) {
    const triangle_run *end = first + 1;
    while (end < self->runs + self->run_count && first_difference(first, end) >= key)
        end++;
    return end;
}

static void survey_corner(mesh_writer *self, uint32_t corner) {
    const octray_mesh *mesh = self->mesh;
    primitive_facts *facts = &self->facts;
    double uv[2];
    facts->has_normals = facts->has_normals || is_direction(corner_own_normal(mesh, corner));
    for (uint32_t set = 0; set < 2; set++)
        facts->has_uvs[set] = facts->has_uvs[set] || corner_uv(mesh, set, corner, true, uv);
    const float *color = octray_corner_values(mesh, &mesh->colors, 4, corner / 3, corner % 3);
    if (color) {
        facts->has_alpha |= color[3] < 1;
        facts->has_colors |= color[0] < 1 || color[1] < 1 || color[2] < 1 || color[3] < 1;
    }
    self->indices[facts->index_count++] = corner;
}

static bool list_corners(mesh_writer *self, const triangle_run *run, const triangle_run *end) {
    self->facts =
        (primitive_facts){.has_colors = bake_has_corners(self->model->bake), .bounds = box_empty()};
    for (; run < end; run++)
        for (uint32_t corner = 3 * run->keys[KEY_FIRST]; corner < 3 * run->end; corner++) {
            if (!keep_going_at(self->facts.index_count, self->file->host, self->file->error))
                return false;
            survey_corner(self, corner);
        }
    return true;
}

static vec3 stored_position(const mesh_writer *self, uint32_t corner) {
    const octray_mesh *mesh = self->mesh;
    float_frame frame = self->model->frame;
    vec3 point = vec3_load(mesh->positions[mesh->triangles[corner / 3][corner % 3]]);
    return vec3_scale(vec3_sub(point, frame.origin), 1 / frame.scale);
}

/* Among smooth triangles, one with no normals stays flat, and so cannot share its vertices. */
static bool number_vertices(mesh_writer *self) {
    primitive_facts *facts = &self->facts;
    const uint32_t *rows = (const uint32_t *)self->split.faces;
    for (size_t i = 0; i < facts->index_count; i++) {
        if (!keep_going_at(i, self->file->host, self->file->error))
            return false;
        uint32_t corner = self->indices[i], *place = &self->places[rows[corner]];
        if (*place == 0 ||
            (facts->has_normals && !is_direction(corner_own_normal(self->mesh, corner)))) {
            self->corners[facts->vertex_count++] = corner;
            *place = (uint32_t)facts->vertex_count;
            facts->bounds = box_with(facts->bounds, stored_position(self, corner));
        }
        self->indices[i] = *place - 1;
    }
    for (size_t i = 0; i < facts->vertex_count; i++)
        self->places[rows[self->corners[i]]] = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        facts->bounds.min[axis] = (float)facts->bounds.min[axis];
        facts->bounds.max[axis] = (float)facts->bounds.max[axis];
    }
    return true;
}

static void write_vertices(void *argument, size_t first, size_t end) {
    const mesh_writer *self = argument;
    for (size_t i = first; i < end; i++) {
        uint32_t corner = self->corners[i];
        double values[4];
        vec3_store(values, stored_position(self, corner));
        glb_store_row(self->positions, i, values, 3);
        if (self->normals) {
            vec3_store(values, corner_normal(self->mesh, corner));
            glb_store_row(self->normals, i, values, 3);
        }
        for (uint32_t set = 0; set < 2 && self->uvs[set]; set++) {
            corner_uv(self->mesh, set, corner, true, values);
            glb_store_row(self->uvs[set], i, values, 2);
        }
        if (self->colors) {
            corner_color(self->mesh, self->model->bake, corner, values);
            glb_store_row(self->colors, i, values, 3 + self->facts.has_alpha);
        }
    }
}

static bool put_attributes(mesh_writer *self, text_writer *out) {
    const primitive_facts *facts = &self->facts;
    const struct {
        const char *name;
        bool is_needed;
        size_t width;
        float **values;
    } attributes[] = {
        {"POSITION", true, 3, &self->positions},
        {"NORMAL", facts->has_normals, 3, &self->normals},
        /* glTF allows no gap in the sets. */
        {"TEXCOORD_0", facts->has_uvs[0] || facts->has_uvs[1], 2, &self->uvs[0]},
        {"TEXCOORD_1", facts->has_uvs[1], 2, &self->uvs[1]},
        {"COLOR_0", facts->has_colors, 3 + facts->has_alpha, &self->colors},
    };
    json_open(out, "attributes", '{');
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        glb_accessor accessor = {GLB_VERTEX_DATA, GLB_FLOAT, attributes[i].width,
                                 facts->vertex_count, i == 0 ? &facts->bounds : NULL};
        uint32_t index;
        *attributes[i].values = NULL;
        if (!attributes[i].is_needed)
            continue;
        if (!(*attributes[i].values = glb_add_accessor(self->file, &accessor, &index)))
            return false;
        json_put_integer(out, attributes[i].name, index);
    }
    json_close(out, '}');
    if (facts->vertex_count > VERTICES_PER_TASK)
        return octray_run_ranges(self->file->host, facts->vertex_count, VERTICES_PER_TASK,
                                 write_vertices, self, self->file->error);
    write_vertices(self, 0, facts->vertex_count); /* sooner than a worker wakes */
    return true;
}

static bool put_indices(const mesh_writer *self, text_writer *out) {
    size_t count = self->facts.index_count;
    bool is_short = self->facts.vertex_count <= UINT16_MAX; /* which itself ends a strip */
    glb_accessor accessor = {GLB_INDEX_DATA, is_short ? GLB_UINT16 : GLB_UINT32, 1, .count = count};
    uint32_t index;
    uint16_t *room = glb_add_accessor(self->file, &accessor, &index);
    if (!room)
        return false;
    for (size_t i = 0; is_short && i < count; i++)
        room[i] = (uint16_t)self->indices[i];
    if (!is_short)
        memcpy(room, self->indices, count * sizeof *self->indices);
    json_put_integer(out, "indices", index);
    return true;
}

static bool put_primitive(mesh_writer *self, const triangle_run *first, const triangle_run *end,
                          text_writer *out) {
    json_open(out, NULL, '{');
    if (!list_corners(self, first, end) || !number_vertices(self) || !put_attributes(self, out) ||
        !put_indices(self, out))
        return false;
    glb_material_use use = {(int32_t)first->keys[KEY_MATERIAL] - 1,
                            {self->facts.has_uvs[0], self->facts.has_uvs[1]},
                            first->keys[KEY_IS_BAKED]};
    uint32_t material;
    if (!glb_need_material(self->materials, use, &material))
        return false;
    json_put_integer(out, "material", material);
    json_close(out, '}');
    return !out->failed;
}

static const char *name_of(const mesh_writer *self, uint32_t group) {
    return group == GLB_NONE ? self->model->name : self->mesh->groups.names[group];
}

static bool write_object(mesh_writer *self, const triangle_run *run, const triangle_run *end,
                         glb_object *object) {
    object->name = name_of(self, run->keys[KEY_NODE_NAME]);
    text_writer *out = glb_open_item(self->file, GLB_MESHES,
                                     name_of(self, run->keys[KEY_MESH_NAME]), &object->mesh);
    json_open(out, "primitives", '[');
    for (const triangle_run *next; run < end; run = next) {
        next = end_of_alike(self, run, KEY_FIRST);
        if (!put_primitive(self, run, next, out))
            return false;
    }
    json_close(out, ']');
    json_close(out, '}');
    return true;
}

static bool prepare(mesh_writer *self) {
    const octray_mesh *mesh = self->mesh;
    const octray_host *host = self->file->host;
    octray_error *error = self->file->error;
    const export_bake *bake = self->model->bake;
    split_source source = {mesh, .with_uvs1 = true, .baked = bake ? bake->corners : NULL};
    if (!vertex_split_init(&self->split, mesh->vertex_count, mesh->triangle_count, false, host,
                           error) ||
        !vertex_split_add(&self->split, &source, host, error) || !find_runs(self))
        return false;
    if (self->run_count > 1)
        sort_until_stopped(self->runs, self->run_count, sizeof *self->runs, compare_runs, NULL,
                           host);
    size_t corner_count = 3 * mesh->triangle_count;
    return octray_keep_going(host, error) &&
           (self->places =
                octray_allocate_zeroed(host, self->split.row_count, sizeof(uint32_t), error)) &&
           (self->indices = octray_allocate(host, corner_count, sizeof(uint32_t), error)) &&
           (self->corners = octray_allocate(host, corner_count, sizeof(uint32_t), error));
}

bool glb_write_meshes(glb_materials *materials, const glb_model *model, glb_object **objects,
                      size_t *count) {
    glb_file *file = materials->textures.file;
    mesh_writer self = {file, materials, model, .mesh = model->mesh};
    size_t capacity = 0;
    *objects = NULL;
    *count = 0;
    bool ok = prepare(&self);
    for (size_t first = 0; ok && first < self.run_count;) {
        const triangle_run *end = end_of_alike(&self, &self.runs[first], KEY_MATERIAL);
        ok = octray_grow(file->host, objects, &capacity, *count + 1, sizeof **objects,
                         file->error) &&
             write_object(&self, &self.runs[first], end, &(*objects)[(*count)++]);
        first = end - self.runs;
    }
    vertex_split_finish(&self.split, file->host);
    octray_free(file->host, self.runs);
    octray_free(file->host, self.places);
    octray_free(file->host, self.indices);
    octray_free(file->host, self.corners);
    return ok;
}
