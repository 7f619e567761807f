/* A GLB's images, samplers and textures. Each is written once, when a material first needs it. */
#ifndef WIRE_EXPORT_GLB_TEXTURES_H
#define WIRE_EXPORT_GLB_TEXTURES_H

#include "base/arena.h"
#include "wire/export/glb_file.h"

enum {
    GLB_SAMPLER_KINDS = 3 * 3 * 2 * 7 /* two wrap modes, and two filters */
};

/* All but `name` and `file` start as zeros. */
typedef struct glb_image {
    const char *name;
    span file;
    struct glb_image *original; /* for a picture of a model: the first with the same bytes */
    bool is_written;
    uint32_t index;
    struct glb_texture *textures; /* that show it */
    struct glb_merge *merges;     /* that take their opacity from it */
} glb_image;

typedef struct glb_textures {
    glb_file *file;
    memory_arena arena;
    glb_image **images;                   /* for each model, one for each of its pictures */
    uint32_t samplers[GLB_SAMPLER_KINDS]; /* an index plus 1, or 0 */
} glb_textures;

/* Finish it on failure too. */
bool glb_textures_init(glb_textures *self, glb_file *file, const octray_scene_facts *scene);
void glb_textures_finish(glb_textures *self);

/* A texture as a material uses it. */
typedef struct glb_map {
    glb_image *image; /* NULL if there is none */
    octray_texture texture;
    bool v_runs_up; /* in the UVs that the texture's transform takes */
    int min_filter; /* OpenGL's code; any other number leaves it open */
} glb_map;

glb_map glb_map_of(const glb_textures *self, size_t model, const octray_mesh *mesh,
                   const octray_texture *texture);

/* The base colour's, with the material's opacity in its alpha. */
bool glb_map_of_color(glb_textures *self, size_t model, const octray_mesh *mesh,
                      const octray_material *material, glb_map *map);

/* Writes the members of a textureInfo into the open material. */
bool glb_put_map(glb_textures *self, const glb_map *map);

#endif
