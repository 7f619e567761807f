/* An OBJ file's groups, objects and materials. All become groups, and the last materials too. */
#ifndef FORMATS_OBJ_OBJ_GROUPS_H
#define FORMATS_OBJ_OBJ_GROUPS_H

#include "formats/common/reader.h"

/* A g, o, usemtl or mtllib statement. */
typedef struct obj_name {
    span keyword, text;
    size_t next_face;
} obj_name;

/* Takes the statements in the file's order. A name that no face follows is left out. */
bool obj_make_groups(mesh_reader *reader, const obj_name *names, size_t count, octray_error *error);

#endif
