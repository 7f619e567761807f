/* A mesh as a binary PLY, whose vertices and triangles keep their indices. */
#include "wire/export/corners.h"
#include "wire/export/frame.h"
#include "wire/export/vertex_split.h"
#include "wire/reply/encode.h"

enum {
    ROWS_PER_TASK = 2048,
    ROWS_PER_TABLE = 128,
    MOST_NUMBERS_IN_ROW = 16,
};

typedef struct ply_writer {
    const octray_mesh *mesh;
    const export_bake *bake;
    vertex_split split;
    reply_format layout;
    char *records;
} ply_writer;

static void describe_corner(const ply_writer *self, uint32_t corner, wire_table *table, size_t i) {
    const export_bake *bake = self->bake;
    const octray_surface_columns *columns = &table->surface;
    if (columns->normal)
        vec3_store(columns->normal[i], corner_normal(self->mesh, corner));
    if (columns->uv)
        corner_uv(self->mesh, 0, corner, false, columns->uv[i]);
    if (columns->color) {
        corner_color(self->mesh, bake, corner, columns->color[i]);
        for (size_t k = 0; k < 3 && (!bake_has_corners(bake) || bake->is_light); k++)
            columns->color[i][k] = srgb_from_linear(columns->color[i][k]);
    }
    if (table->occlusion && bake_has_corners(bake)) {
        const float *light = bake->corners[corner];
        table->occlusion[i] = 1 - clamp(((double)light[0] + light[1] + light[2]) / 3, 0, 1);
    }
}

static void write_records(void *argument, size_t first, size_t end) {
    const ply_writer *self = argument;
    char *out = self->records + first * wire_ply.row_size(&self->layout);
    for (; first < end; first += ROWS_PER_TABLE) {
        /* A vertex that no triangle uses keeps these zeros. */
        double memory[ROWS_PER_TABLE * MOST_NUMBERS_IN_ROW] = {0};
        wire_table table;
        wire_table_init(&table, &self->layout,
                        end - first < ROWS_PER_TABLE ? end - first : ROWS_PER_TABLE, memory);
        for (size_t i = 0; i < table.row_count; i++) {
            const split_row *row = &self->split.rows[first + i];
            vec3_store(table.surface.point[i], vec3_load(self->mesh->positions[row->vertex]));
            if (row->instance >= 0)
                describe_corner(self, row->corner, &table, i);
        }
        out = wire_ply.rows(&self->layout, &table, out);
    }
}

static reply_format choose_layout(const octray_model *model, const export_bake *bake) {
    const octray_mesh *mesh = octray_model_mesh(model);
    float_frame frame = float_frame_of(octray_model_describe(model)->bounds);
    reply_format layout = {WIRE_PLY, .precision = float_frame_is_plain(frame) ? WIRE_ALL_FLOAT32
                                                                              : WIRE_BY_FIELD};
    reply_format_add(&layout, "point");
    if (mesh->colors.values || bake_has_corners(bake))
        reply_format_add(&layout, "color");
    if (mesh->normals.values)
        reply_format_add(&layout, "normal");
    if (mesh->uvs.values)
        reply_format_add(&layout, "uv");
    if (bake_has_corners(bake) && bake->is_light)
        reply_format_add(&layout, "occlusion");
    return layout;
}

static bool write_vertices(const export_job *job, ply_writer *self, octray_error *error) {
    size_t count = self->split.row_count, size = wire_ply.row_size(&self->layout);
    wire_heading heading = {.ply_elements = self->split.header};
    return wire_begin_reply(job->reply, &self->layout, &heading, count, job->host, error) &&
           (self->records = octray_allocate(job->host, count, size, error)) &&
           wire_reply_append(job->reply, (wire_piece){self->records, count * size, self->records},
                             job->host, error) &&
           octray_run_ranges(job->host, count, ROWS_PER_TASK, write_records, self, error);
}

bool export_mesh_ply(const export_job *job, const octray_model *model, const export_bake *bake,
                     octray_error *error) {
    const octray_mesh *mesh = octray_model_mesh(model);
    ply_writer self = {mesh, bake, .layout = choose_layout(model, bake)};
    split_source source = {mesh, .baked = bake ? bake->corners : NULL};
    bool ok = vertex_split_init(&self.split, mesh->vertex_count, mesh->triangle_count, true,
                                job->host, error) &&
              vertex_split_add(&self.split, &source, job->host, error) &&
              write_vertices(job, &self, error) &&
              vertex_split_append_faces(&self.split, job->reply, job->host, error);
    vertex_split_finish(&self.split, job->host);
    return ok;
}
