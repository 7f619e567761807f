/* A triangle mesh as its file gave it. It owns every array, each from `octray_allocate`; all
 * zeros is an empty mesh. Any number of threads may read one that nobody changes. */
#ifndef OCTRAY_MESH_H
#define OCTRAY_MESH_H

#include "octray/materials.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Values that vary over the surface. */
typedef struct octray_attribute {
    float *values; /* `count` rows, or NULL when the mesh has none */
    size_t count;
    uint32_t (*corners)[3]; /* each triangle's rows; NULL when there is a row per vertex */
} octray_attribute;

/* In `corners`: the file gave this corner no value. */
#define OCTRAY_NO_VALUE UINT32_MAX

/* A triangle can be in several named groups at once (an object, a group and a material), so it
 * points at a part, and a part lists its groups. A part's list may be empty; its first entry is
 * what the field `group` reports. */
typedef struct octray_groups {
    char **names; /* distinct, valid UTF-8 */
    size_t name_count;
    uint32_t *triangle_parts; /* NULL when the mesh has no groups */
    size_t part_count;
    uint32_t *part_starts; /* `part_count + 1` offsets into `members` */
    uint32_t *members;     /* indices into `names` */
} octray_groups;

typedef struct octray_mesh {
    double (*positions)[3];
    size_t vertex_count;
    uint32_t (*triangles)[3];
    size_t triangle_count;
    uint32_t *faces;          /* each triangle's polygon in the file; NULL when it is its own */
    octray_attribute normals; /* 3 to a row, of any length */
    octray_attribute uvs;     /* 2 to a row */
    octray_attribute colors;  /* 4 to a row: red, green, blue and alpha, from 0 to 1 */
    octray_groups groups;
    char **warnings; /* valid UTF-8 */
    size_t warning_count;
    /* glTF's conventions. Otherwise colours are in sRGB, and v runs up a picture. */
    bool colors_are_linear, v_runs_down;
    octray_attribute uvs1; /* the second UV set */
    octray_materials materials;
    char *name;   /* valid UTF-8, or NULL */
    double unit;  /* in metres, or 0 if the file declares none */
    double up[3]; /* a unit vector, or zeros if the file declares none */
} octray_mesh;

/* An attribute's `width` values at a triangle's corner, or NULL if the file gave none. */
static inline const float *octray_corner_values(const octray_mesh *mesh,
                                                const octray_attribute *attribute, size_t width,
                                                size_t triangle, size_t corner) {
    if (!attribute->values)
        return NULL;
    uint32_t row = (attribute->corners ? attribute->corners : mesh->triangles)[triangle][corner];
    return row == OCTRAY_NO_VALUE ? NULL : attribute->values + row * width;
}

/* Fills `mesh` with copies of the arrays, three numbers to a row. */
bool octray_mesh_init(octray_mesh *mesh, const double *positions, size_t vertex_count,
                      const uint32_t *triangles, size_t triangle_count, const octray_host *host,
                      octray_error *error);

/* Frees what the mesh owns and leaves it empty. */
void octray_mesh_finish(octray_mesh *mesh, const octray_host *host);

/* Appends a warning. */
bool octray_mesh_warn(octray_mesh *mesh, const octray_host *host, octray_error *error,
                      const char *format, ...) OCTRAY_PRINTF(4, 5);

size_t octray_mesh_bytes(const octray_mesh *mesh);

/* Sets `parts[p]` for each part in the group `name`; `parts` has `part_count` entries. False if
 * there is no such group. */
bool octray_mesh_mark_group(const octray_mesh *mesh, const char *name, bool *parts);

/* Sets `*closed` to whether the surface has no border: with vertices that only rounding parts
 * taken as one, every edge has an even number of triangles, or has without the repeated ones. */
bool octray_mesh_is_closed(const octray_mesh *mesh, bool *closed, const octray_host *host,
                           octray_error *error);

#ifdef __cplusplus
}
#endif
#endif
