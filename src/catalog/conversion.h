/* What the converter makes of a mesh's file is kept beside it, so that its answers do not change
 * with a library's version. Private to the catalog. */
#ifndef CATALOG_CONVERSION_H
#define CATALOG_CONVERSION_H

#include "catalog/store/store.h"

/* Set the first three, and leave the rest zero. */
typedef struct kept_conversion {
    item_store *store;
    const file_converter *converter;
    const catalog_id *stored; /* the mesh, or NULL if it is not stored yet */
    char *copy;               /* of a mesh that is not stored yet, for `octray_free` */
    size_t size;
} kept_conversion;

/* For a stored mesh it gives the kept copy, and makes that again if it is lost. */
file_converter conversion_keeper(kept_conversion *kept);

#endif
