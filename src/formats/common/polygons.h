/* A file's faces, of any number of corners, on their way to being triangles. */
#ifndef FORMATS_COMMON_POLYGONS_H
#define FORMATS_COMMON_POLYGONS_H

#include "formats/common/attributes.h"

typedef struct mesh_reader mesh_reader;

/* As a vertex of a triangle strip, begins a new strip. */
#define STRIP_RESTART UINT32_MAX

typedef struct polygon_list {
    size_t count, corner_count;
    size_t triangle_count;         /* leaves out the strips */
    bool mixed;                    /* some face is not a triangle */
    size_t first_strip, strip_end; /* the faces that are triangle strips */
    uint32_t *starts;              /* each face's first corner, then the count; NULL unless mixed */
    uint32_t *corners[CHANNEL_COUNT]; /* each corner's row; NULL where rows follow the vertices */
} polygon_list;

static inline polygon_list polygons_of_triangles(size_t count) {
    return (polygon_list){.count = count, .corner_count = 3 * count, .triangle_count = count};
}

/* Tallies one more face. */
static inline void polygons_count(polygon_list *polygons, size_t corner_count) {
    polygons->count++;
    polygons->corner_count += corner_count;
    polygons->triangle_count += corner_count > 2 ? corner_count - 2 : 0;
    polygons->mixed |= corner_count != 3;
}

/* Tallies the faces that `more` has tallied. */
static inline void polygons_count_all(polygon_list *polygons, const polygon_list *more) {
    polygons->count += more->count;
    polygons->corner_count += more->corner_count;
    polygons->triangle_count += more->triangle_count;
    polygons->mixed |= more->mixed;
}

static inline void polygons_set_start(const polygon_list *polygons, size_t face, size_t corner) {
    if (polygons->starts)
        polygons->starts[face] = (uint32_t)corner;
}

/* Makes room for the faces tallied, within the limit, with rows for the channels `indexed`. */
bool polygons_allocate(mesh_reader *reader, const bool indexed[CHANNEL_COUNT], octray_error *error);

/* Gives the mesh its triangles, its faces and its attributes' corners. */
bool polygons_triangulate(mesh_reader *reader, octray_error *error);

void polygons_finish(polygon_list *polygons, const octray_host *host);

#endif
