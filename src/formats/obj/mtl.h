/* An OBJ file's material libraries. A fault in one costs a warning, never the geometry. */
#ifndef FORMATS_OBJ_MTL_H
#define FORMATS_OBJ_MTL_H

#include "formats/common/tokenizer.h"

/* Takes the next name off what follows mtllib. Names may hold spaces, so one ends only in .mtl. */
span mtl_take_library(span *names);

/* Takes what follows a keyword such as map_Kd, and gives the picture's name. Unless `texture` is
 * NULL, the options before the name are applied to it. */
span mtl_take_map(tokenizer *cursor, octray_texture *texture);

/* Fills the mesh's materials from the libraries that one mtllib statement names. `group_materials`
 * has the material of each group's name, or NO_MATERIAL. */
bool mtl_read(mesh_reader *reader, span names, const int32_t *group_materials, octray_error *error);

#endif
