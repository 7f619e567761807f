/* KHR_draco_mesh_compression. */
#ifndef FORMATS_CONVERTED_GLTF_DRACO_H
#define FORMATS_CONVERTED_GLTF_DRACO_H

#include "formats/gltf/document.h"

/* If the primitive is compressed, loads its accessors with what it unpacks to. */
bool gltf_unpack_draco(gltf_document *document, const cJSON *primitive);

#endif
