/* octray through its public interface. Converting to and from its doubles counts in its time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"
#include "octray/rays.h"

enum {
    CHUNK = 1024 /* as in the daemon */
};

typedef struct caster {
    octray_model *model;
    octray_scene *scene;
    octray_view view;
    octray_ray rays[CHUNK];
    octray_spot spots[CHUNK];
    double distances[CHUNK];
    bool hits[CHUNK];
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

void *ours_build(const engine_input *input) {
    octray_mesh mesh = {.positions = allocate(input->vertex_count, sizeof *mesh.positions),
                        .vertex_count = input->vertex_count,
                        .triangles = allocate(input->triangle_count, sizeof *mesh.triangles),
                        .triangle_count = input->triangle_count};
    for (size_t i = 0; i < mesh.vertex_count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            mesh.positions[i][axis] = input->vertices[i][axis];
    memcpy(mesh.triangles, input->triangles, mesh.triangle_count * sizeof *mesh.triangles);

    octray_error error;
    caster *self = allocate(1, sizeof *self);
    self->model = octray_model_create(&mesh, NULL, &error);
    check(self->model, &error);
    self->scene = input->instance_count ? scene_of(self->model, input) : NULL;
    octray_view_init(&self->view, self->scene ? self->scene : octray_model_scene(self->model));
    const char *wanted = getenv("OCTRAY_ISA");
    for (octray_isa isa = 0; wanted && isa <= octray_isa_best(); isa++)
        if (strcmp(wanted, octray_isa_name(isa)) == 0)
            self->view.isa = isa;
    return self;
}

static void cast_chunk(caster *self, const float (*rays)[6], size_t count, bool any,
                       engine_hit *hits) {
    for (size_t i = 0; i < count; i++) {
        const float *row = rays[i];
        self->rays[i] =
            (octray_ray){{row[0], row[1], row[2]}, {row[3], row[4], row[5]}, 0, INFINITY};
    }
    octray_batch batch = {.rays = self->rays, .count = count};
    if (any) {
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
        cast_chunk(built, job->rays + first,
                   job->count - first < CHUNK ? job->count - first : CHUNK, job->any,
                   job->hits + first);
}

size_t ours_octree_bytes(void *built) {
    return octray_model_describe(((caster *)built)->model)->octree.bytes;
}

void ours_destroy(void *built) {
    octray_scene_destroy(((caster *)built)->scene);
    octray_model_destroy(((caster *)built)->model);
    octray_free(NULL, built);
}
