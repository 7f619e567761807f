/* What a mesh's file says of its base colour and opacity. The mesh owns all of it. */
#ifndef OCTRAY_MATERIALS_H
#define OCTRAY_MATERIALS_H

#include "octray/host.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A PNG or JPEG file, not yet decoded. */
typedef struct octray_picture {
    char *name; /* valid UTF-8 */
    void *file;
    size_t file_size;
    uint32_t width, height;
    bool has_alpha;
} octray_picture;

typedef enum octray_wrap {
    OCTRAY_WRAP_REPEAT,
    OCTRAY_WRAP_CLAMP,
    OCTRAY_WRAP_MIRROR,
} octray_wrap;

typedef struct octray_texture {
    bool is_set;
    bool is_nearest; /* its filter, which is otherwise bilinear */
    uint32_t picture;
    uint32_t uv_set; /* 0 or 1 */
    /* From the mesh's (u, v, 1) to the picture, whose top left is (0, 0) and bottom right (1, 1).
     */
    double transform[2][3];
    octray_wrap wrap[2];
} octray_texture;

typedef enum octray_alpha_mode {
    OCTRAY_ALPHA_OPAQUE, /* alpha is 1 */
    OCTRAY_ALPHA_MASK,   /* a cut-out: rays pass where alpha is below `alpha_cutoff` */
    OCTRAY_ALPHA_BLEND,  /* solid to rays */
} octray_alpha_mode;

/* The base colour is the product of the factor, the texture and the vertex colour. */
typedef struct octray_material {
    char *name;           /* valid UTF-8; may be empty, or that of another */
    float factor[4];      /* linear red, green and blue, and alpha */
    octray_texture color; /* in sRGB */
    /* Takes the place of `color`'s alpha: its picture's alpha, or its grey if that is missing or
     * full throughout. */
    octray_texture opacity;
    octray_alpha_mode alpha_mode;
    float alpha_cutoff;
    /* No query reads these; they let a glTF material be written out whole. `gltf` is NULL, or its
     * JSON, in which each texture's "index" is a place in `maps`. */
    char *gltf;
    octray_texture *maps;
    size_t map_count;
} octray_material;

typedef struct octray_materials {
    octray_material *items;
    size_t count;
    octray_picture *pictures;
    size_t picture_count;
    int32_t *triangle_materials; /* an index or -1 for each; NULL when no triangle has one */
} octray_materials;

#ifdef __cplusplus
}
#endif
#endif
