/* Decoding the pictures that a query needs, and finding the triangles that have holes. */
#include <string.h>

#include "base/parallel.h"
#include "geometry/scene/view.h"

enum {
    TRIANGLES_PER_TASK = 32 * CUTOUTS_PER_WORD /* so that no two write one word */
};

typedef bool model_preparer(const octray_model *model, const octray_decoder *decoder,
                            const octray_host *host, octray_error *error);

/* An undecodable picture is one too, with its fault in place of pixels. */
static decoded_picture *decode(const octray_picture *picture, const octray_decoder *decoder,
                               const octray_host *host, octray_error *error) {
    octray_raster raster = {0};
    octray_decoding outcome = decoder->decode(decoder->context, picture, &raster, host, error);
    if (outcome == OCTRAY_DECODING_FAILED)
        return NULL;
    bool is_decoded = outcome == OCTRAY_DECODED;
    size_t fault_length = is_decoded ? 0 : strlen(error->message);
    decoded_picture *made = octray_allocate_zeroed(host, 1, sizeof *made + fault_length + 1, error);
    if (made && !is_decoded) {
        memcpy(made->fault, error->message, fault_length);
        return made;
    }
    if (made) {
        made->raster = raster;
        made->has_alpha = picture->has_alpha;
        if (decoded_picture_prepare(made, host, error))
            return made;
    }
    octray_free(host, made);
    octray_free(host, is_decoded ? raster.block : NULL);
    return NULL;
}

/* `texture` may be NULL. */
static bool need_picture(const octray_model *model, const octray_texture *texture,
                         const octray_decoder *decoder, const octray_host *host,
                         octray_error *error) {
    if (!texture || !texture->is_set)
        return true;
    model = model->source ? model->source : model;
    const octray_picture *picture = &model->mesh.materials.pictures[texture->picture];
    _Atomic(decoded_picture *) *slot = &model->materials.pictures[texture->picture];
    decoded_picture *kept = *slot;
    if (!kept) {
        decoded_picture *made = decode(picture, decoder, host, error);
        if (!made)
            return false;
        if (atomic_compare_exchange_strong(slot, &kept, made)) {
            atomic_fetch_add((atomic_size_t *)&model->materials.decoded_bytes,
                             octray_block_size(made) + octray_block_size(made->raster.block));
            kept = made;
        } else {
            decoded_picture_destroy(made, host);
        }
    }
    if (!kept->raster.pixels && decoder->warn)
        decoder->warn(decoder->context, picture, kept->fault);
    return true;
}

/* Only once `opacity` has been tried is it known whether `color` must stand in. */
static bool need_alpha_of(const octray_model *model, const octray_material *material,
                          const octray_decoder *decoder, const octray_host *host,
                          octray_error *error) {
    if (!need_picture(model, &material->opacity, decoder, host, error))
        return false;
    return material_alpha_texture(&model->materials, material) != &material->color ||
           need_picture(model, &material->color, decoder, host, error);
}

typedef struct cutout_job {
    const octray_model *model;
    cutout_table *table;
} cutout_job;

static void find_cutouts(void *argument, size_t first, size_t end) {
    const cutout_job *job = argument;
    for (size_t i = first; i < end; i++)
        job->table->words[i / CUTOUTS_PER_WORD] |=
            (uint64_t)triangle_may_have_holes(&job->model->materials, i) << i % CUTOUTS_PER_WORD;
}

static void *build_cutouts(const octray_model *model, const octray_host *host,
                           octray_error *error) {
    size_t count = model->mesh.triangle_count;
    cutout_job job = {model, octray_allocate_zeroed(host, 1, cutout_table_bytes(count), error)};
    if (!job.table ||
        !octray_run_ranges(host, count, TRIANGLES_PER_TASK, find_cutouts, &job, error)) {
        octray_free(host, job.table);
        return NULL;
    }
    for (size_t i = 0; i < count && !job.table->materials; i += CUTOUTS_PER_WORD)
        if (job.table->words[i / CUTOUTS_PER_WORD])
            job.table->materials = &model->materials;
    return job.table;
}

static bool prepare_cutouts(const octray_model *model, const octray_decoder *decoder,
                            const octray_host *host, octray_error *error) {
    if (!model->materials.has_mask)
        return true;
    for (size_t i = 0; i < model->mesh.materials.count; i++) {
        const octray_material *material = &model->mesh.materials.items[i];
        /* With a factor below the cutoff it is all hole, whatever its pictures show. */
        bool needs_pixels = model->materials.is_used[i] &&
                            material_may_have_holes(&model->mesh, material) &&
                            material->factor[3] >= material->alpha_cutoff;
        if (!keep_going_at(i, host, error) ||
            (needs_pixels && !need_alpha_of(model, material, decoder, host, error)))
            return false;
    }
    return model_need_table(model, MODEL_CUTOUTS, build_cutouts, host, error) != NULL;
}

static bool prepare_albedo(const octray_model *model, const octray_decoder *decoder,
                           const octray_host *host, octray_error *error) {
    for (size_t i = 0; i < model->mesh.materials.count; i++) {
        const octray_material *material = &model->mesh.materials.items[i];
        if (!model->materials.is_used[i])
            continue;
        if (!keep_going_at(i, host, error) ||
            !need_picture(model, &material->color, decoder, host, error) ||
            (material->alpha_mode != OCTRAY_ALPHA_OPAQUE &&
             !need_picture(model, &material->opacity, decoder, host, error)))
            return false;
    }
    return true;
}

static bool prepare_shown_models(const octray_view *view, model_preparer *prepare,
                                 const octray_decoder *decoder, const octray_host *host,
                                 octray_error *error) {
    const octray_scene_facts *scene = &view->scene->facts;
    bool *is_shown = NULL, ok = true;
    if (view->hidden_instances) {
        is_shown = octray_allocate_zeroed(host, scene->model_count, sizeof *is_shown, error);
        ok = is_shown != NULL;
        for (size_t i = 0; ok && i < scene->instance_count; i++) {
            is_shown[view->scene->model_indices[i]] |= !view->hidden_instances[i];
            ok = keep_going_at(i, host, error);
        }
    }
    for (size_t m = 0; ok && m < scene->model_count; m++)
        ok = keep_going_at(m, host, error) &&
             ((is_shown && !is_shown[m]) || prepare(scene->models[m], decoder, host, error));
    octray_free(host, is_shown);
    return ok;
}

bool octray_view_prepare_alpha(octray_view *view, const octray_decoder *decoder,
                               const octray_host *host, octray_error *error) {
    if (!view->scene->has_mask)
        return true;
    if (!prepare_shown_models(view, prepare_cutouts, decoder, host, error))
        return false;
    for (size_t m = 0; m < view->scene->facts.model_count && !view->alpha; m++)
        view->alpha = model_cutouts(view->scene->facts.models[m]) != NULL;
    return true;
}

bool octray_surface_prepare_albedo(const octray_view *view, const octray_decoder *decoder,
                                   const octray_host *host, octray_error *error) {
    return prepare_shown_models(view, prepare_albedo, decoder, host, error);
}

size_t octray_model_texture_bytes(const octray_model *model) {
    return model->materials.decoded_bytes;
}
