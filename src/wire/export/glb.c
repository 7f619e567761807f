/* The nodes of a GLB: a lone mesh's objects, or a scene's instances, under one root. */
#include <float.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "wire/export/corners.h"
#include "wire/export/glb_meshes.h"
#include "wire/export/trs.h"

/* How far past 0 or 1 an unwrapper's rounding leaves a UV. */
static const double uv_rounding = 1e-5;

typedef struct glb_writer {
    glb_file file;
    glb_materials materials;
    text_writer children; /* the root's */
} glb_writer;

static bool writer_init(glb_writer *self, const export_job *job, const octray_scene *scene,
                        octray_error *error) {
    *self = (glb_writer){.children = writer_growing(job->host, error)};
    return glb_file_init(&self->file, job, error) &&
           glb_materials_init(&self->materials, &self->file, octray_scene_describe(scene));
}

static void writer_finish(glb_writer *self) {
    octray_free(self->file.host, self->children.text);
    glb_materials_finish(&self->materials);
    glb_file_finish(&self->file);
}

static bool differ(const double *a, const double *b, size_t count) {
    while (count > 0 && a[count - 1] == b[count - 1])
        count--;
    return count > 0;
}

/* Leaves the node open. `mesh` may be GLB_NONE. */
static text_writer *open_node(glb_file *file, const char *name, const node_trs *trs, uint32_t mesh,
                              uint32_t *index) {
    node_trs plain = trs_identity();
    text_writer *out = glb_open_item(file, GLB_NODES, name, index);
    if (mesh != GLB_NONE)
        json_put_integer(out, "mesh", mesh);
    if (differ(trs->translation, plain.translation, 3))
        json_put_numbers(out, "translation", trs->translation, 3);
    if (differ(trs->rotation, plain.rotation, 4))
        json_put_numbers(out, "rotation", trs->rotation, 4);
    if (differ(trs->scale, plain.scale, 3))
        json_put_numbers(out, "scale", trs->scale, 3);
    return out;
}

static uint32_t add_leaf(glb_file *file, const char *name, const node_trs *trs, uint32_t mesh) {
    uint32_t index;
    json_close(open_node(file, name, trs, mesh, &index), '}');
    return index;
}

static bool add_root(glb_writer *self, const node_trs *trs) {
    uint32_t root;
    text_writer *out = open_node(&self->file, self->file.job->name, trs, GLB_NONE, &root);
    if (self->children.size > 0) {
        json_open(out, "children", '[');
        writer_append(out, self->children.text, self->children.size);
        json_close(out, ']');
    }
    json_close(out, '}');
    json_put_integer(&self->file.lists[GLB_ROOTS], NULL, root);
    return !self->children.failed;
}

/* From a lone mesh's stored coordinates to glTF's, which are metres with y up. */
static bool place_lone_mesh(const glb_model *model, node_trs *trs, octray_error *error) {
    vec3 up = vec3_load(model->mesh->up);
    double unit = model->mesh->unit > 0 ? model->mesh->unit : 1;
    *trs = trs_identity();
    if (up.x != 0 || up.z != 0 || up.y < 0) {
        /* The half-way quaternion. Straight down, any level axis will do. */
        vec3 turn = vec3_direction(up.x != 0 || up.z != 0 ? (vec3){-up.z, up.x, 1 + up.y}
                                                          : (vec3){1, 0, 0});
        memcpy(trs->rotation, (double[4]){turn.x, 0, turn.y, turn.z}, sizeof trs->rotation);
    }
    octray_transform upright;
    if (!octray_transform_from_parts(&upright, trs->scale, trs->rotation, trs->translation, error))
        return false;
    vec3_store(trs->translation, vec3_scale(point_to_world(&upright, model->frame.origin), unit));
    vec3_store(trs->scale, vec3_scale((vec3){1, 1, 1}, unit * model->frame.scale));
    return (vec3_is_finite(vec3_load(trs->translation)) && isfinite(trs->scale[0])) ||
           octray_fail(error, OCTRAY_INVALID, "the mesh's unit of %g metres is out of range", unit);
}

/* Clamping keeps an island at the picture's edge from taking on the opposite edge. */
static bool choose_baked_wrap(const glb_file *file, const glb_model *model, octray_wrap *wrap) {
    const export_bake *bake = model->bake;
    const uint32_t *parts = model->mesh->groups.triangle_parts;
    *wrap = OCTRAY_WRAP_CLAMP;
    for (uint32_t corner = 0; corner < 3 * model->mesh->triangle_count; corner++) {
        double uv[2];
        if (!keep_going_at(corner, file->host, file->error))
            return false;
        corner_uv(model->mesh, bake->uv_set, corner, true, uv);
        if ((!bake->parts || !parts || bake->parts[parts[corner / 3]]) &&
            (min_double(uv[0], uv[1]) < -uv_rounding || max_double(uv[0], uv[1]) > 1 + uv_rounding))
            *wrap = OCTRAY_WRAP_REPEAT;
    }
    return true;
}

static bool offer_occlusion(glb_writer *self, const glb_model *model, glb_image *image) {
    octray_wrap wrap;
    if (!model->bake || span_size(model->bake->occlusion_png) == 0)
        return true;
    if (!choose_baked_wrap(&self->file, model, &wrap))
        return false;
    *image = (glb_image){"occlusion", .file = model->bake->occlusion_png};
    self->materials.occlusion = (glb_map){image, .texture = {.uv_set = model->bake->uv_set,
                                                             .transform = {{1, 0, 0}, {0, 1, 0}},
                                                             .wrap = {wrap, wrap}}};
    return true;
}

/* With nothing for a root to do, the objects stand alone, as they did in their source. */
static bool add_objects(glb_writer *self, const glb_model *model, const glb_object *objects,
                        size_t count) {
    node_trs root, plain = trs_identity();
    if (!place_lone_mesh(model, &root, self->file.error))
        return false;
    bool needs_root = differ(root.translation, plain.translation, 3) ||
                      differ(root.rotation, plain.rotation, 4) || root.scale[0] != 1;
    for (size_t i = 0; i < count; i++)
        json_put_integer(needs_root ? &self->children : &self->file.lists[GLB_ROOTS], NULL,
                         add_leaf(&self->file, objects[i].name, &plain, objects[i].mesh));
    return !needs_root || add_root(self, &root);
}

bool export_mesh_glb(const export_job *job, const octray_model *model, const export_bake *bake,
                     octray_error *error) {
    glb_model lone = {octray_model_mesh(model), job->name, bake,
                      float_frame_of(octray_model_describe(model)->bounds), .by_object = true};
    glb_writer self;
    glb_image occlusion;
    glb_object *objects = NULL;
    size_t count;
    bool ok = writer_init(&self, job, octray_model_scene(model), error) &&
              offer_occlusion(&self, &lone, &occlusion) &&
              glb_materials_begin_model(&self.materials, 0, lone.mesh) &&
              glb_write_meshes(&self.materials, &lone, &objects, &count) &&
              add_objects(&self, &lone, objects, count) && glb_file_complete(&self.file);
    octray_free(job->host, objects);
    writer_finish(&self);
    return ok;
}

/* One model's instances for EXT_mesh_gpu_instancing. Engines take the winding from the node alone,
 * so mirrored ones have a node of their own, which holds the mirror. */
typedef struct gpu_batch {
    size_t count, written;
    float *translations, *rotations, *scales;
} gpu_batch;

typedef struct scene_model {
    const octray_model *model;
    const char *name;
    float_frame frame;
    uint32_t mesh;
    gpu_batch batches[2]; /* plain, and mirrored */
} scene_model;

typedef struct scene_writer {
    glb_writer glb;
    const octray_scene_facts *facts;
    export_instancing instancing;
    vec3 origin;
    scene_model *models; /* in order of address */
} scene_writer;

static int compare_models(const void *first, const void *second) {
    uintptr_t a = (uintptr_t)((const scene_model *)first)->model;
    uintptr_t b = (uintptr_t)((const scene_model *)second)->model;
    return (a > b) - (a < b);
}

static scene_model *find_model(const scene_writer *self, const octray_model *model) {
    return bsearch(&(scene_model){.model = model}, self->models, self->facts->model_count,
                   sizeof *self->models, compare_models);
}

static bool write_models(scene_writer *self, const export_mesh_name *names) {
    glb_file *file = &self->glb.file;
    size_t count = self->facts->model_count;
    if (!(self->models = octray_allocate(file->host, count, sizeof *self->models, file->error)))
        return false;
    for (size_t i = 0; i < count; i++)
        self->models[i] = (scene_model){names[i].model, names[i].name, .mesh = GLB_NONE};
    qsort(self->models, count, sizeof *self->models, compare_models);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        scene_model *own = find_model(self, self->facts->models[i]);
        own->frame = float_frame_of(octray_model_describe(own->model)->bounds);
        glb_model whole = {octray_model_mesh(own->model), own->name, .frame = own->frame};
        glb_object *objects = NULL;
        size_t written;
        ok = glb_materials_begin_model(&self->glb.materials, i, whole.mesh) &&
             glb_write_meshes(&self->glb.materials, &whole, &objects, &written);
        if (ok && written > 0)
            own->mesh = objects->mesh;
        octray_free(file->host, objects);
    }
    return ok;
}

typedef struct placement {
    scene_model *model;
    node_trs outer, inner;
    bool is_sheared;
    gpu_batch *batch; /* or NULL */
} placement;

static bool fits_float(const node_trs *trs) {
    vec3 scale = vec3_abs(vec3_load(trs->scale));
    double least = min_double(min_double(scale.x, scale.y), scale.z);
    return max_double(vec3_max_abs(vec3_load(trs->translation)), vec3_max_abs(scale)) < FLT_MAX &&
           (least == 0 || least > FLT_MIN);
}

/* No query meets a singular instance, so it shrinks to a point. */
static placement place_instance(const scene_writer *self, size_t index) {
    const octray_instance *instance = &self->facts->instances[index];
    const octray_transform *transform = &instance->transform;
    placement placed = {find_model(self, instance->model), .outer = trs_identity()};
    float_frame frame = placed.model->frame;
    placed.is_sheared =
        !transform->singular && trs_decompose(transform->linear, &placed.outer, &placed.inner);
    vec3_store(placed.outer.scale,
               vec3_scale(vec3_load(placed.outer.scale), transform->singular ? 0 : frame.scale));
    vec3_store(placed.outer.translation,
               vec3_sub(point_to_world(transform, frame.origin), self->origin));
    if (self->instancing == EXPORT_GPU && !placed.is_sheared && fits_float(&placed.outer) &&
        placed.model->mesh != GLB_NONE)
        placed.batch = &placed.model->batches[transform->mirrored];
    return placed;
}

static void add_instance_node(scene_writer *self, const placement *placed) {
    glb_file *file = &self->glb.file;
    uint32_t node, mesh = placed->model->mesh;
    text_writer *out = open_node(file, placed->model->name, &placed->outer,
                                 placed->is_sheared ? GLB_NONE : mesh, &node);
    if (placed->is_sheared) {
        json_open(out, "children", '[');
        json_put_integer(out, NULL, node + 1);
        json_close(out, ']');
    }
    json_close(out, '}');
    if (placed->is_sheared)
        add_leaf(file, NULL, &placed->inner, mesh);
    json_put_integer(&self->glb.children, NULL, node);
}

static bool add_batch_node(scene_writer *self, scene_model *model, bool is_mirrored) {
    static const char extension[] = "EXT_mesh_gpu_instancing";
    glb_file *file = &self->glb.file;
    gpu_batch *batch = &model->batches[is_mirrored];
    const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    float **columns[] = {&batch->translations, &batch->rotations, &batch->scales};
    node_trs trs = trs_identity();
    trs.scale[0] = is_mirrored ? -1 : 1;
    uint32_t node, index;
    text_writer *out = open_node(file, model->name, &trs, model->mesh, &node);
    json_open(out, "extensions", '{');
    json_open(out, extension, '{');
    json_open(out, "attributes", '{');
    for (size_t i = 0; i < 3; i++) {
        glb_accessor accessor = {GLB_PLAIN_DATA, GLB_FLOAT, i == 1 ? 4 : 3, .count = batch->count};
        if (!(*columns[i] = glb_add_accessor(file, &accessor, &index)))
            return false;
        json_put_integer(out, names[i], index);
    }
    for (size_t depth = 0; depth < 4; depth++)
        json_close(out, '}');
    json_put_integer(&self->glb.children, NULL, node);
    /* Without it, an engine would show one instance of each mesh and report nothing. */
    glb_declare_extension(file, GLB_EXTENSIONS_USED, extension);
    glb_declare_extension(file, GLB_EXTENSIONS_REQUIRED, extension);
    return true;
}

static bool add_to_batch(scene_writer *self, size_t index, placement *placed) {
    const octray_transform *transform = &self->facts->instances[index].transform;
    gpu_batch *batch = placed->batch;
    node_trs *trs = &placed->outer;
    if (batch->written == 0 && !add_batch_node(self, placed->model, transform->mirrored))
        return false;
    if (transform->mirrored) {
        octray_transform unmirrored = *transform;
        for (size_t column = 0; column < 3; column++)
            unmirrored.linear[0][column] = -transform->linear[0][column];
        trs_decompose(unmirrored.linear, trs, &placed->inner);
        vec3_store(trs->scale, vec3_scale(vec3_load(trs->scale), placed->model->frame.scale));
        trs->translation[0] = -trs->translation[0];
    }
    glb_store_row(batch->translations, batch->written, trs->translation, 3);
    glb_store_row(batch->rotations, batch->written, trs->rotation, 4);
    glb_store_row(batch->scales, batch->written++, trs->scale, 3);
    return true;
}

static bool add_instances(scene_writer *self) {
    const glb_file *file = &self->glb.file;
    for (size_t i = 0; self->instancing == EXPORT_GPU && i < self->facts->instance_count; i++) {
        gpu_batch *batch = place_instance(self, i).batch;
        if (!keep_going_at(i, file->host, file->error))
            return false;
        if (batch)
            batch->count++;
    }
    for (size_t i = 0; i < self->facts->instance_count; i++) {
        placement placed = place_instance(self, i);
        if (!keep_going_at(i, file->host, file->error) ||
            (placed.batch && !add_to_batch(self, i, &placed)))
            return false;
        if (!placed.batch)
            add_instance_node(self, &placed);
    }
    node_trs root = trs_identity();
    vec3_store(root.translation, self->origin);
    return add_root(&self->glb, &root);
}

bool export_scene_glb(const export_job *job, const octray_scene *scene,
                      const export_mesh_name *names, export_instancing instancing,
                      octray_error *error) {
    const octray_scene_facts *facts = octray_scene_describe(scene);
    scene_writer self = {
        .facts = facts, .instancing = instancing, .origin = float_frame_of(facts->bounds).origin};
    bool ok = writer_init(&self.glb, job, scene, error) && write_models(&self, names) &&
              add_instances(&self) && glb_file_complete(&self.glb.file);
    octray_free(job->host, self.models);
    writer_finish(&self.glb);
    return ok;
}
