/* PLY and glTF have one normal, UV and colour to a vertex. So a vertex whose corners differ gets
 * further rows, which follow those of all the vertices. */
#ifndef WIRE_EXPORT_VERTEX_SPLIT_H
#define WIRE_EXPORT_VERTEX_SPLIT_H

#include "octray/mesh.h"
#include "wire/message.h"

typedef struct split_row {
    uint32_t vertex;  /* among all instances' */
    int32_t instance; /* -1 if no triangle uses it */
    uint32_t corner;  /* three times a triangle, plus 0, 1 or 2 */
    uint32_t next;    /* of the same vertex, or 0 */
} split_row;

typedef struct vertex_split {
    split_row *rows;
    size_t row_count, capacity;
    char *faces; /* for each triangle, `face_size` bytes that end in its three rows */
    size_t face_size, face_count;
    size_t next_vertex;
    int32_t next_instance;
    char header[96]; /* a PLY's lines for the faces */
} vertex_split;

/* Corners are told apart by the mesh's normals, first UVs and colours, and by what is set here. */
typedef struct split_source {
    const octray_mesh *mesh;
    bool with_uvs1;
    const float (*baked)[3]; /* NULL, or values for each corner */
    bool is_mirrored;        /* its triangles are then wound the other way, to face outward */
} split_source;

/* The counts are over all instances. With `as_ply`, the faces are a PLY's records, and otherwise
 * bare rows. `split` starts as zeros; finish it on failure too. */
bool vertex_split_init(vertex_split *split, size_t vertex_count, size_t triangle_count, bool as_ply,
                       const octray_host *host, octray_error *error);
void vertex_split_finish(vertex_split *split, const octray_host *host);

/* Adds the next instance's triangles. */
bool vertex_split_add(vertex_split *split, const split_source *source, const octray_host *host,
                      octray_error *error);

/* Hands the faces over to the reply. */
bool vertex_split_append_faces(vertex_split *split, wire_reply *reply, const octray_host *host,
                               octray_error *error);

#endif
