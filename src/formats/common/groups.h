/* Named groups of faces, as a reader meets them. */
#ifndef FORMATS_COMMON_GROUPS_H
#define FORMATS_COMMON_GROUPS_H

#include "base/span.h"
#include "octray/mesh.h"

typedef struct mesh_reader mesh_reader;

#define NO_GROUP UINT32_MAX

/* What it takes to build the mesh's own `groups`. */
typedef struct group_list {
    uint32_t *slots; /* a hash table of indices into the names */
    size_t slot_count;
    uint32_t *first_faces; /* of each part */
    size_t name_capacity, face_capacity, start_capacity, member_capacity;
} group_list;

/* Finds the group of this name, or adds it. An empty name gives NO_GROUP. */
bool groups_intern(mesh_reader *reader, span name, uint32_t *group, octray_error *error);

/* The same, but a name that is not there gives NO_GROUP. */
bool groups_find(const mesh_reader *reader, span name, uint32_t *group, octray_error *error);

/* Puts the faces from `first_face` on, up to that of the next call, in these groups alone. Repeats
 * and NO_GROUP are passed over. */
bool groups_begin_part(mesh_reader *reader, size_t first_face, const uint32_t *groups, size_t count,
                       octray_error *error);

/* Once the mesh has its triangles, gives each one its part. */
bool groups_assign(mesh_reader *reader, octray_error *error);

void groups_finish(group_list *list, const octray_host *host);

#endif
