#include "formats/common/polygons.h"

#include <stdatomic.h>

#include "formats/common/reader.h"
#include "formats/common/triangulate.h"

enum {
    BATCH_CORNERS = 1 << 14
};

/* Faces that one task splits, up to the next batch's first. */
typedef struct batch {
    size_t face, triangle;
} batch;

typedef struct splitting {
    const mesh_reader *reader;
    batch *batches;
    size_t batch_count, batch_capacity;
    size_t short_count;
    atomic_size_t tangled_count;
} splitting;

static uint32_t (**rows_of(octray_mesh *mesh, channel_kind channel))[3] {
    return channel == CHANNEL_POSITION ? &mesh->triangles : &attribute_of(mesh, channel)->corners;
}

bool polygons_allocate(mesh_reader *reader, const bool indexed[CHANNEL_COUNT],
                       octray_error *error) {
    polygon_list *polygons = &reader->polygons;
    /* A strip of one triangle and its restart have the most corners for a triangle: four. */
    if (!reader_admit(reader, polygons->count, polygons->triangle_count, error) ||
        !reader_admit(reader, 0, polygons->corner_count / 4, error))
        return false;
    if (polygons->mixed) {
        polygons->starts =
            octray_allocate(reader->host, polygons->count + 1, sizeof(uint32_t), error);
        if (!polygons->starts)
            return false;
        polygons_set_start(polygons, polygons->count, polygons->corner_count);
    }
    for (channel_kind channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (!indexed[channel])
            continue;
        polygons->corners[channel] =
            octray_allocate(reader->host, polygons->corner_count, sizeof(uint32_t), error);
        if (!polygons->corners[channel])
            return false;
    }
    return true;
}

static bool is_strip(const polygon_list *polygons, size_t face) {
    return face >= polygons->first_strip && face < polygons->strip_end;
}

/* Counts a strip's triangles, and writes their corners unless `triangles` is NULL. */
static size_t split_strip(const uint32_t *vertices, uint32_t count, uint32_t (*triangles)[3]) {
    size_t made = 0;
    for (uint32_t i = 0, run = 0; i < count; i++) {
        run = vertices[i] == STRIP_RESTART ? 0 : run + 1;
        if (run >= 3 && triangles) {
            bool flipped = run % 2 == 0;
            triangles[made][0] = i - 2 + flipped;
            triangles[made][1] = i - 1 - flipped;
            triangles[made][2] = i;
        }
        made += run >= 3;
    }
    return made;
}

static bool add_batch(splitting *job, batch added, octray_error *error) {
    if (!octray_grow(job->reader->host, &job->batches, &job->batch_capacity, job->batch_count + 1,
                     sizeof added, error))
        return false;
    job->batches[job->batch_count++] = added;
    return true;
}

static bool plan_batches(splitting *job, octray_error *error) {
    const polygon_list *polygons = &job->reader->polygons;
    size_t triangle = 0, batch_end = 0;
    for (size_t face = 0; face < polygons->count; face++) {
        uint32_t start = polygons->starts[face], count = polygons->starts[face + 1] - start;
        if (start >= batch_end) {
            batch_end = start + BATCH_CORNERS;
            if (!add_batch(job, (batch){face, triangle}, error))
                return false;
        }
        if (count < 3)
            job->short_count++;
        else if (is_strip(polygons, face))
            triangle += split_strip(polygons->corners[CHANNEL_POSITION] + start, count, NULL);
        else
            triangle += count - 2;
    }
    job->reader->mesh->triangle_count = triangle;
    return add_batch(job, (batch){polygons->count, triangle}, error);
}

static bool allocate_triangles(const mesh_reader *reader, octray_error *error) {
    octray_mesh *mesh = reader->mesh;
    if (!reader_admit(reader, 0, mesh->triangle_count, error))
        return false;
    for (channel_kind channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (!reader->polygons.corners[channel])
            continue;
        uint32_t(**rows)[3] = rows_of(mesh, channel);
        *rows = octray_allocate(reader->host, mesh->triangle_count, sizeof **rows, error);
        if (!*rows)
            return false;
    }
    mesh->faces = octray_allocate(reader->host, mesh->triangle_count, sizeof *mesh->faces, error);
    return mesh->faces != NULL;
}

/* Turns corners within a face into rows. The positions come last, as they overwrite the corners. */
static void look_up_corners(const mesh_reader *reader, size_t first, size_t end) {
    const polygon_list *polygons = &reader->polygons;
    octray_mesh *mesh = reader->mesh;
    for (int channel = CHANNEL_COUNT - 1; channel >= 0; channel--) {
        const uint32_t *corners = polygons->corners[channel];
        uint32_t(*rows)[3] = *rows_of(mesh, channel);
        for (size_t i = first; corners && i < end; i++)
            for (int k = 0; k < 3; k++)
                rows[i][k] = corners[polygons->starts[mesh->faces[i]] + mesh->triangles[i][k]];
    }
}

static bool split_batch(void *argument, size_t index, octray_error *error) {
    splitting *job = argument;
    const polygon_list *polygons = &job->reader->polygons;
    octray_mesh *mesh = job->reader->mesh;
    triangulator splitter = {.mesh = mesh, .host = job->reader->host};
    size_t triangle = job->batches[index].triangle;
    bool ok = true;
    for (size_t face = job->batches[index].face; ok && face < job->batches[index + 1].face;
         face++) {
        const uint32_t *vertices = polygons->corners[CHANNEL_POSITION] + polygons->starts[face];
        uint32_t count = polygons->starts[face + 1] - polygons->starts[face];
        size_t made = count > 2 ? count - 2 : 0;
        if (is_strip(polygons, face))
            made = split_strip(vertices, count, mesh->triangles + triangle);
        else if (made > 0)
            ok = triangulate_polygon(&splitter, vertices, count, mesh->triangles + triangle, error);
        while (made-- > 0)
            mesh->faces[triangle++] = (uint32_t)face;
    }
    if (ok)
        look_up_corners(job->reader, job->batches[index].triangle, triangle);
    job->tangled_count += splitter.tangled_count;
    outline_splitter_finish(&splitter);
    return ok;
}

bool polygons_triangulate(mesh_reader *reader, octray_error *error) {
    polygon_list *polygons = &reader->polygons;
    if (!polygons->mixed) {
        reader->mesh->triangle_count = polygons->count;
        for (channel_kind channel = 0; channel < CHANNEL_COUNT; channel++) {
            *rows_of(reader->mesh, channel) = (uint32_t(*)[3])polygons->corners[channel];
            polygons->corners[channel] = NULL;
        }
        return true;
    }
    splitting job = {.reader = reader};
    bool ok =
        plan_batches(&job, error) && allocate_triangles(reader, error) &&
        parallel_try(reader->host, job.batch_count - 1, split_batch, &job, error) &&
        reader_warn(reader, job.short_count, "face has", "faces have",
                    "fewer than three corners, and so no triangles", error) &&
        reader_warn(reader, job.tangled_count, "face has", "faces have",
                    "a tangled outline, and so triangles that may overlap or stray outside it",
                    error);
    octray_free(reader->host, job.batches);
    return ok;
}

void polygons_finish(polygon_list *polygons, const octray_host *host) {
    octray_free(host, polygons->starts);
    for (channel_kind channel = 0; channel < CHANNEL_COUNT; channel++)
        octray_free(host, polygons->corners[channel]);
    *polygons = (polygon_list){0};
}
