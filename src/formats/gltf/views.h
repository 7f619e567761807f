/* A glTF file's bytes: its buffers, and the views that slice or unpack them. Each is loaded when
 * it is first needed, so those of animations are never touched. */
#ifndef FORMATS_GLTF_VIEWS_H
#define FORMATS_GLTF_VIEWS_H

#include "formats/gltf/document.h"

typedef struct gltf_view {
    span bytes;
    size_t stride; /* 0 where items are packed */
} gltf_view;

/* The view that `object` names as its bufferView, or NULL on failure. */
const gltf_view *gltf_load_view(gltf_document *document, const cJSON *object);

/* A data URI, which is decoded in place and so only once, or a file of the bundle. */
bool gltf_load_uri(gltf_document *document, const cJSON *uri, span *bytes);

#endif
