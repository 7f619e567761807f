/* How much of the sky a surface hides from given points. Everything is in world space, and the
 * caller owns every array. Safe to call from many threads on one view. Tasks use up to 256 kB of
 * stack. */
#ifndef OCTRAY_OCCLUSION_H
#define OCTRAY_OCCLUSION_H

#include "octray/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A point and the way that it faces. It may lie on the surface, on an edge or in a corner, and need
 * only do so as nearly as float32 can say: it is moved clear before its rays are cast. If its
 * normal is the surface's smooth one there, its own facet does not shade it. */
typedef struct octray_sensor {
    double point[3];
    double normal[3]; /* of any length; if it is zero, so are the answers */
} octray_sensor;

typedef struct octray_translucent_group {
    const char *name;
    double share; /* of light that passes each crossing, from 0 to 1 */
    /* Takes 1 less the albedo's alpha in its place, which needs `octray_surface_prepare_albedo`. */
    bool from_alpha;
} octray_translucent_group;

/* What lets light through in a view, which must outlive it unchanged. Other groups are opaque, and
 * a triangle in several of these has the least of their shares. */
typedef struct octray_transmittance octray_transmittance;

/* The error for an unknown name points at its place in `groups`. */
octray_transmittance *octray_transmittance_create(const octray_view *view,
                                                  const octray_translucent_group *groups,
                                                  size_t count, const octray_host *host,
                                                  octray_error *error);

/* `transmittance` may be NULL. */
void octray_transmittance_destroy(octray_transmittance *transmittance, const octray_host *host);

typedef struct octray_sky {
    size_t samples;      /* at least 1 */
    double max_distance; /* nothing beyond it blocks; may be infinite */
    /* NULL for directions spread over the hemisphere, as densely as their cosine to the normal.
     * Otherwise `samples` of them, toward the sources and of any length but zero. Those behind the
     * normal are blocked. */
    const double (*directions)[3];
    uint64_t seed;         /* for spread directions */
    const double *weights; /* of given directions, none negative; NULL for equal ones */
    bool cosine;           /* multiply those weights by the cosine, or by 0 behind the normal */
    double tolerance;      /* unless 0, how near a point must be to count as on the surface */
    /* NULL, or one made for the same view. Tasks then use up to 768 kB of stack. */
    const octray_transmittance *transmittance;
    double up[3]; /* for `sky_view`; of any length, and all zeros for +y */
} octray_sky;

/* Writes each sensor's blocked weight over its total weight, or 1 if it has no weight at all.
 * `bent_normals` may be NULL; each is the unit mean of the open directions, or the normal if there
 * are none. A sensor's answers do not depend on the other sensors, or on the host. Calls
 * `octray_surface_prepare_smooth`. */
bool octray_occlude(const octray_view *view, const octray_sky *sky, const octray_sensor *sensors,
                    size_t count, double *occlusion, double (*bent_normals)[3],
                    const octray_host *host, octray_error *error);

/* Where to write a row per sensor. Any may be NULL. */
typedef struct octray_sky_columns {
    double *occlusion;
    double (*bent_normals)[3];
    /* For spread directions: the cosine-weighted share that is open and above the horizon. */
    double *sky_view;
    /* For given ones: `(samples + 7) / 8` bytes a row, with a bit for each along which any light
     * comes, whatever its weight. The first direction has the first byte's highest bit. */
    uint8_t *visible;
} octray_sky_columns;

/* As `octray_occlude`, with a choice of columns. */
bool octray_measure_sky(const octray_view *view, const octray_sky *sky,
                        const octray_sensor *sensors, size_t count,
                        const octray_sky_columns *columns, const octray_host *host,
                        octray_error *error);

/* A scene's vertices are those of each instance in turn, hidden or not. */
size_t octray_count_vertices(const octray_scene *scene);

/* Makes sensors of `count` vertices from `first`, with unit normals: the file's, or angle-weighted
 * ones. A vertex of no triangle with an area gets a zero normal. `instances` may be NULL. */
bool octray_sense_vertices(const octray_view *view, size_t first, size_t count,
                           octray_sensor *sensors, int32_t *instances, const octray_host *host,
                           octray_error *error);

/* As `octray_occlude` on those sensors, but a vertex that is buried in another part gets the mean
 * over the surface of its triangles that is not. */
bool octray_occlude_vertices(const octray_view *view, const octray_sky *sky, size_t first,
                             size_t count, double *occlusion, double (*bent_normals)[3],
                             const octray_host *host, octray_error *error);

/* The same with a choice of columns, in which `occlusion` may not be NULL. `visible` is always
 * that of the vertex itself. */
bool octray_measure_vertex_sky(const octray_view *view, const octray_sky *sky, size_t first,
                               size_t count, const octray_sky_columns *columns,
                               const octray_host *host, octray_error *error);

#ifdef __cplusplus
}
#endif
#endif
