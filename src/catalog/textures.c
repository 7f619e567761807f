#include "catalog/textures.h"

#include <stdio.h>

#include "catalog/entries.h"
#include "formats/common/reader.h"
#include "formats/picture/picture.h"
#include "octray/textures.h"

typedef struct texture_job {
    mesh_catalog *catalog;
    catalog_entry *entry;
    texture_faults *faults;
    bool has_turn, needs_turn;
} texture_job;

static octray_decoding decode(void *context, const octray_picture *picture, octray_raster *raster,
                              const octray_host *host, octray_error *error) {
    texture_job *job = context;
    if (!job->has_turn) {
        job->needs_turn = true;
        octray_error_set(error, OCTRAY_STOPPED, "the request needs a picture decoded");
        return OCTRAY_DECODING_FAILED;
    }
    /* One request's budget then need hold only one picture at a time. */
    cache_count_growth(&job->catalog->cache, job->entry, host);
    span file = {picture->file, (const char *)picture->file + picture->file_size};
    raster_header *decoded =
        picture_decode(&job->catalog->converter, CONVERT_TEXTURE, file, host, error);
    if (!decoded && is_fault_of_file(error))
        return OCTRAY_UNDECODABLE;
    if (!decoded) {
        octray_error cause = *error;
        snprintf(error->message, sizeof error->message, "decoding the picture '%.200s': %.280s",
                 picture->name, cause.message);
        return OCTRAY_DECODING_FAILED;
    }
    *raster = (octray_raster){decoded, (const uint8_t(*)[4])(decoded + 1), decoded->width,
                              decoded->height};
    return OCTRAY_DECODED;
}

static void note_fault(void *context, const octray_picture *picture, const char *reason) {
    texture_faults *faults = ((texture_job *)context)->faults;
    for (size_t i = 0; i < faults->count; i++)
        if (faults->items[i].picture == picture)
            return;
    if (faults->count < MOST_PICTURES_NAMED)
        faults->items[faults->count++] = (struct texture_fault){picture, reason};
    else
        faults->has_more = true;
}

static bool prepare(texture_job *job, octray_view *view, texture_needs needs,
                    const octray_host *host, octray_error *error) {
    octray_decoder decoder = {job, decode, note_fault};
    return (!needs.alpha || octray_view_prepare_alpha(view, &decoder, host, error)) &&
           (!needs.albedo || octray_surface_prepare_albedo(view, &decoder, host, error));
}

bool catalog_prepare_textures(mesh_catalog *catalog, catalog_entry *entry, octray_view *view,
                              texture_needs needs, bool may_block, texture_faults *faults,
                              const octray_host *host, octray_error *error) {
    *faults = (texture_faults){0};
    texture_job job = {catalog, entry, .faults = faults};
    if (prepare(&job, view, needs, host, error))
        return true;
    if (!job.needs_turn || !may_block || !cache_begin_growth(&catalog->cache, entry, host, error))
        return false;
    job.has_turn = true;
    bool ok = prepare(&job, view, needs, host, error);
    bool fits = cache_end_growth(&catalog->cache, entry, host);
    /* The entry's own bytes fill the budget, and so would on any other try. */
    if (!ok && !fits && error->kind == OCTRAY_NO_MEMORY)
        return octray_fail_limit(error, "memory",
                                 "the decoded textures do not fit in the cache, and the memory "
                                 "budget has no room for the rest");
    return ok;
}
