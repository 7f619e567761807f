/* The files that a model's file names, found without reading the model. */
#ifndef FORMATS_BUNDLE_REFERENCES_H
#define FORMATS_BUNDLE_REFERENCES_H

#include "base/span.h"
#include "octray/host.h"

/* `extensions` are those that such a file may have, as `path_has_extension` takes them, or NULL for
 * any. */
typedef bool reference_visitor(void *context, span name, const char *const *extensions,
                               octray_error *error);

/* The path's extension tells the kind: glTF, GLB, OBJ, MTL, COLLADA or FBX. Others name none. */
bool references_visit(const char *path, span file, reference_visitor *visit, void *context,
                      octray_error *error);

#endif
