/* What a model's materials make of a spot on it. A texture has no effect while its picture is not
 * decoded, nor where the mesh has no finite UV for it. */
#ifndef GEOMETRY_MATERIALS_MATERIALS_H
#define GEOMETRY_MATERIALS_MATERIALS_H

#include <stdatomic.h>

#include "geometry/materials/texture.h"

/* What a model keeps beside its mesh's materials. It starts as zeros. */
typedef struct model_materials {
    const octray_mesh *mesh;
    bool *is_used;                        /* for each material: by some triangle */
    _Atomic(decoded_picture *) *pictures; /* NULL for each until it is needed */
    atomic_size_t decoded_bytes;
    bool has_mask; /* a used material may make holes */
} model_materials;

/* Fails if an index or a mode is out of range. `mesh` must stay where it is. */
bool model_materials_init(model_materials *self, const octray_mesh *mesh, const octray_host *host,
                          octray_error *error);
void model_materials_finish(model_materials *self, const octray_host *host);

/* Without the decoded pictures. */
size_t model_materials_bytes(const model_materials *self);

/* An index, or -1. */
static inline int32_t material_index_of(const octray_mesh *mesh, size_t triangle) {
    return mesh->materials.triangle_materials ? mesh->materials.triangle_materials[triangle] : -1;
}

/* Whether alpha can be below the material's cutoff, as far as can be told with no pixels. */
bool material_may_have_holes(const octray_mesh *mesh, const octray_material *material);

/* The texture that gives the material its alpha, or NULL: `opacity`, unless that is known to be
 * undecodable, and else a `color` that has alpha. */
const octray_texture *material_alpha_texture(const model_materials *self,
                                             const octray_material *material);

/* False only if the triangle has no hole. */
bool triangle_may_have_holes(const model_materials *self, size_t triangle);

/* For a spot on a triangle that may have holes. */
bool spot_is_hole(const model_materials *self, octray_spot spot);

/* The base colour in sRGB, and alpha, each from 0 to 1. */
void albedo_at(const model_materials *self, const octray_spot *spot, double albedo[4]);

#endif
