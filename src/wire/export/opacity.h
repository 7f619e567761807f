/* glTF keeps opacity only in the base colour's alpha, so a separate picture has to be merged in. */
#ifndef WIRE_EXPORT_OPACITY_H
#define WIRE_EXPORT_OPACITY_H

#include "wire/export/export.h"

/* Which of a material's two textures lends the merged picture its transform and its sampler: the
 * one that repeats less often. */
const octray_texture *opacity_base_of(const octray_material *material);

/* Sets `*png` to a block for `octray_free`. It is NULL if the colour texture will do as it is:
 * because it has that alpha already, or because the opacity's picture cannot be decoded. */
bool opacity_merge(const export_job *job, const octray_picture *pictures,
                   const octray_material *material, char **png, size_t *size, octray_error *error);

/* Whether two textures lay their pictures out alike. */
bool textures_align(const octray_texture *a, const octray_texture *b);

#endif
