/* Models as files that engines open. Each function gives the reply its body and its content type,
 * on the request's own thread, and copies all that it needs. */
#ifndef WIRE_EXPORT_EXPORT_H
#define WIRE_EXPORT_EXPORT_H

#include "formats/converter.h"
#include "octray/scene.h"
#include "wire/message.h"

typedef struct export_job {
    wire_reply *reply;
    const file_converter *converter; /* for pictures that glTF cannot take as they are */
    const char *name;                /* the model's, or NULL */
    const octray_host *host;
} export_job;

/* What a bake adds to a mesh: a texture, or values at its corners. */
typedef struct export_bake {
    span occlusion_png; /* empty if there is no texture */
    uint32_t uv_set;
    const bool *parts; /* NULL, or which of the mesh's parts the texture is for */
    /* NULL, or linear red, green and blue for each corner of each triangle. */
    const float (*corners)[3];
    /* The corners are the share of light that arrives, and so multiply the mesh's own colours.
     * Otherwise they are data, which takes their place. Both are clamped to 0 to 1. */
    bool is_light;
} export_bake;

/* `bake` may be NULL. */
bool export_mesh_glb(const export_job *job, const octray_model *model, const export_bake *bake,
                     octray_error *error);
bool export_mesh_ply(const export_job *job, const octray_model *model, const export_bake *bake,
                     octray_error *error);

typedef enum export_instancing {
    EXPORT_NODES,
    EXPORT_GPU, /* EXT_mesh_gpu_instancing */
} export_instancing;

typedef struct export_mesh_name {
    const octray_model *model;
    const char *name; /* or NULL */
} export_mesh_name;

/* `names` has each of the scene's distinct models, in any order. */
bool export_scene_glb(const export_job *job, const octray_scene *scene,
                      const export_mesh_name *names, export_instancing instancing,
                      octray_error *error);

typedef enum export_pixels {
    EXPORT_GREY = 1,
    EXPORT_RGB = 3,
    EXPORT_RGBA = 4,
} export_pixels;

/* Rows run from the top, and values are of 8 or 16 `bits`, in the machine's byte order. Nothing is
 * said of their gamma. Returns a block for `octray_free`. */
char *export_png(const void *values, size_t width, size_t height, export_pixels pixels,
                 unsigned bits, size_t *size, const octray_host *host, octray_error *error);

#endif
