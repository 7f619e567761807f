/* octray through its public interface. Converting to and from its doubles counts in its time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"
#include "octray/rays.h"

enum {
    CHUNK = 4096 /* as in the daemon */
};

typedef struct caster {
    octray_model *model;
    octray_scene *scene;
    octray_view view;
    octray_ray rays[CHUNK];
    octray_spot spots[CHUNK];
    double distances[CHUNK];
    bool hits[CHUNK];
    int32_t counts[CHUNK];
    octray_crossings crossings;
} caster;

static void check(bool ok, const octray_error *error) {
    if (!ok) {
        (void)fprintf(stderr, "%s\n", error->message);
        abort();
    }
}

static void *allocate(size_t count, size_t size) {
    octray_error error;
    void *block = octray_allocate(NULL, count, size, &error);
    check(block, &error);
    return block;
}

static octray_scene *scene_of(const octray_model *model, const engine_input *input) {
    octray_error error;
    octray_instance *instances = allocate(input->instance_count, sizeof *instances);
    for (size_t i = 0; i < input->instance_count; i++) {
        double rows[12];
        for (size_t k = 0; k < 12; k++)
            rows[k] = input->matrices[i][k];
        instances[i].model = model;
        check(octray_transform_from_rows(&instances[i].transform, rows, &error), &error);
    }
    octray_scene *scene = octray_scene_create(instances, input->instance_count, NULL, &error);
    check(scene, &error);
    octray_free(NULL, instances);
    return scene;
}

static void *copy_of(const void *values, size_t bytes) {
    return memcpy(allocate(bytes, 1), values, bytes);
}

static const char hidden_name[] = "hidden";

static octray_groups group_of_first(size_t hidden, size_t triangle_count) {
    char *name = copy_of(hidden_name, sizeof hidden_name);
    uint32_t *parts = allocate(triangle_count, sizeof *parts);
    for (size_t i = 0; i < triangle_count; i++)
        parts[i] = i < hidden;
    return (octray_groups){copy_of(&name, sizeof name),
                           1,
                           parts,
                           2,
                           copy_of((uint32_t[]){0, 0, 1}, 3 * sizeof(uint32_t)),
                           copy_of((uint32_t[]){0}, sizeof(uint32_t))};
}

void *ours_build(const engine_input *input) {
    octray_mesh mesh = {.positions = allocate(input->vertex_count, sizeof *mesh.positions),
                        .vertex_count = input->vertex_count,
                        .triangles = allocate(input->triangle_count, sizeof *mesh.triangles),
                        .triangle_count = input->triangle_count};
    for (size_t i = 0; i < mesh.vertex_count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            mesh.positions[i][axis] = input->vertices[i][axis];
    memcpy(mesh.triangles, input->triangles, mesh.triangle_count * sizeof *mesh.triangles);
    if (input->hidden_triangles)
        mesh.groups = group_of_first(input->hidden_triangles, mesh.triangle_count);

    octray_error error;
    caster *self = allocate(1, sizeof *self);
    self->crossings = (octray_crossings){0};
    self->model = octray_model_create(&mesh, NULL, &error);
    check(self->model, &error);
    self->scene = input->instance_count ? scene_of(self->model, input) : NULL;
    octray_view_init(&self->view, self->scene ? self->scene : octray_model_scene(self->model));
    if (input->hidden_triangles)
        check(octray_view_hide_group(&self->view, hidden_name, NULL, &error), &error);
    const char *wanted = getenv("OCTRAY_ISA");
    for (octray_isa isa = 0; wanted && isa <= octray_isa_best(); isa++)
        if (strcmp(wanted, octray_isa_name(isa)) == 0)
            self->view.isa = isa;
    return self;
}

static void cast_crossings(caster *self, const octray_batch *batch, bool listed, engine_hit *hits) {
    if (listed) {
        octray_error error;
        self->crossings.count = 0;
        check(octray_cast_all(&self->view, batch, SIZE_MAX, &self->crossings, &error), &error);
        memset(self->counts, 0, sizeof self->counts);
        for (size_t i = 0; i < self->crossings.count; i++)
            self->counts[self->crossings.items[i].ray]++;
    } else {
        octray_cast_count(&self->view, batch, self->counts);
    }
    for (size_t i = 0; i < batch->count; i++)
        hits[i].distance = (float)self->counts[i];
}

static void cast_chunk(caster *self, const engine_job *job, size_t first) {
    size_t count = job->count - first < CHUNK ? job->count - first : CHUNK;
    const float(*rays)[6] = job->rays + first;
    engine_hit *hits = job->hits + first;
    for (size_t i = 0; i < count; i++) {
        const float *row = rays[i];
        self->rays[i] =
            (octray_ray){{row[0], row[1], row[2]}, {row[3], row[4], row[5]}, 0, INFINITY};
    }
    octray_batch batch = {.rays = self->rays,
                          .count = count,
                          .skip_self = job->skip_self,
                          .cull = job->cull_back ? OCTRAY_CULL_BACK : OCTRAY_CULL_NONE};
    if (job->count_crossings || job->list_crossings) {
        cast_crossings(self, &batch, job->list_crossings, hits);
        return;
    }
    if (job->any) {
        static const float distances[] = {INFINITY, 0};
        octray_cast_any(&self->view, &batch, self->hits);
        for (size_t i = 0; i < count; i++)
            hits[i].distance = distances[self->hits[i]];
        return;
    }
    octray_cast_closest(&self->view, &batch, self->spots, self->distances);
    for (size_t i = 0; i < count; i++)
        hits[i] = (engine_hit){(float)self->distances[i], (float)self->spots[i].u,
                               (float)self->spots[i].v, self->spots[i].triangle};
}

void ours_cast(void *built, const engine_job *job) {
    for (size_t first = 0; first < job->count; first += CHUNK)
        cast_chunk(built, job, first);
}

size_t ours_octree_bytes(void *built) {
    return octray_model_describe(((caster *)built)->model)->octree.bytes;
}

void ours_destroy(void *built) {
    octray_view_finish(&((caster *)built)->view, NULL);
    octray_free(NULL, ((caster *)built)->crossings.items);
    octray_scene_destroy(((caster *)built)->scene);
    octray_model_destroy(((caster *)built)->model);
    octray_free(NULL, built);
}
