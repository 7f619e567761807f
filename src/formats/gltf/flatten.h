/* Making one mesh of all that a glTF scene places. */
#ifndef FORMATS_GLTF_FLATTEN_H
#define FORMATS_GLTF_FLATTEN_H

#include "formats/gltf/nodes.h"

bool gltf_flatten(gltf_document *document, const gltf_scene *scene);

#endif
