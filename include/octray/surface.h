/* What the surface is like at given spots, in world space. The caller owns every array. Safe to
 * call from many threads on one view. */
#ifndef OCTRAY_SURFACE_H
#define OCTRAY_SURFACE_H

#include "octray/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where to write a row per spot. A NULL column costs nothing. A miss gives NaN and -1. */
typedef struct octray_surface_columns {
    double (*point)[3];
    double (*normal)[3];        /* unit; kept outward under a mirror */
    double (*smooth_normal)[3]; /* needs `octray_surface_prepare_smooth` */
    double (*barycentric)[3];
    double (*uv)[2];    /* NaN where the mesh has none */
    double (*color)[4]; /* NaN where the mesh has none */
    int32_t (*vertices)[3];
    int32_t *triangle, *face, *instance;
    int32_t *group;    /* into its mesh's group names, or -1 */
    int32_t *material; /* into its mesh's materials, or -1 */
    double (*uv1)[2];  /* NaN where the mesh has none */
    /* The base colour in sRGB, and alpha. Its textures need `octray_surface_prepare_albedo`. */
    double (*albedo)[4];
} octray_surface_columns;

/* Builds angle-weighted vertex normals for each model that needs and lacks them. They stay with
 * the model. */
bool octray_surface_prepare_smooth(const octray_view *view, const octray_host *host,
                                   octray_error *error);

/* Allocates nothing. */
void octray_surface_describe(const octray_view *view, const octray_spot *spots, size_t count,
                             const octray_surface_columns *columns);

#ifdef __cplusplus
}
#endif
#endif
