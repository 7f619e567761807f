/* KHR_texture_transform. Integer UVs cannot hold their own scale, so programs that quantise them
 * put it in the material's textures. On real UVs it is the artist's tiling. */
#ifndef FORMATS_GLTF_TEXTURE_TRANSFORM_H
#define FORMATS_GLTF_TEXTURE_TRANSFORM_H

#include "formats/gltf/document.h"

/* Takes (u, v, 1) to u and to v. */
typedef struct gltf_uv_transform {
    double rows[2][3];
} gltf_uv_transform;

/* Of a material's use of a texture, which may be NULL. */
int gltf_uv_set_of(const cJSON *use);
bool gltf_read_uv_transform(gltf_document *document, const cJSON *use,
                            gltf_uv_transform *transform);

/* That of the material's first texture on the UV set, or the identity. NULL on failure. */
const gltf_uv_transform *gltf_load_uv_transform(gltf_document *document, gltf_entry *material,
                                                int set);

/* What is left of `whole` for UVs that `done` has been applied to. */
gltf_uv_transform gltf_uv_transform_after(const gltf_uv_transform *whole,
                                          const gltf_uv_transform *done);

/* NULL stands for the identity. */
bool gltf_uv_transforms_agree(const gltf_uv_transform *a, const gltf_uv_transform *b);

static inline void gltf_transform_uv(const gltf_uv_transform *transform, double uv[2]) {
    double u = uv[0], v = uv[1];
    for (size_t i = 0; i < 2; i++)
        uv[i] = transform->rows[i][0] * u + transform->rows[i][1] * v + transform->rows[i][2];
}

#endif
