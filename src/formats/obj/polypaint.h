/* ZBrush's vertex colours: comments such as "#MRGB ffff0000ff00ff00", with eight hexadecimal digits
 * for each vertex, of which the first two are a mask. */
#ifndef FORMATS_OBJ_POLYPAINT_H
#define FORMATS_OBJ_POLYPAINT_H

#include "formats/common/reader.h"

bool has_polypaint(span text);

/* For a mesh that has its positions and no colours. */
bool polypaint_read(mesh_reader *reader, octray_error *error);

#endif
