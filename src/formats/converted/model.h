#ifndef FORMATS_CONVERTED_MODEL_H
#define FORMATS_CONVERTED_MODEL_H

#include "formats/common/reader.h"

/* Reads a model in the layout of `layout.h`, and flattens its instances into the reader's mesh. */
bool read_converted_model(mesh_reader *reader, span bytes, octray_error *error);

#endif
