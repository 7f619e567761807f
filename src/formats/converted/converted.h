/* The formats that the converter turns into a model of its own layout. */
#ifndef FORMATS_CONVERTED_CONVERTED_H
#define FORMATS_CONVERTED_CONVERTED_H

#include "formats/common/reader.h"

bool looks_like_fbx(span file);
bool read_fbx(mesh_reader *reader, octray_error *error);

bool looks_like_collada(span file);
bool read_collada(mesh_reader *reader, octray_error *error);

bool looks_like_draco(span file);
bool read_draco(mesh_reader *reader, octray_error *error);

#endif
