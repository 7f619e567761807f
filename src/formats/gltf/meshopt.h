/* EXT_meshopt_compression. */
#ifndef FORMATS_GLTF_MESHOPT_H
#define FORMATS_GLTF_MESHOPT_H

#include "formats/gltf/document.h"

/* Replaces `bytes` with what they unpack to. `packing` is the view's extension object. */
bool gltf_unpack_meshopt(gltf_document *document, const cJSON *packing, span *bytes);

#endif
