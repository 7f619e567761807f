/* Files that an earlier release stored, and that an upload may no longer be. */
#ifndef CATALOG_MIGRATION_H
#define CATALOG_MIGRATION_H

#include "base/span.h"
#include "catalog/store/store.h"

/* For a stored mesh that has failed with `error`: reads it from the converted copy beside it, if
 * that is the cure. Makes the copy if it is missing. The file itself never changes. */
bool migration_read_mesh(item_store *store, const catalog_id *id, span file, octray_mesh *mesh,
                         const char **format, const octray_host *host, octray_error *error);

#endif
