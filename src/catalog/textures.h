/* The textures of cached meshes: decoded when a query first needs them, and charged to the cache
 * from then on. */
#ifndef CATALOG_TEXTURES_H
#define CATALOG_TEXTURES_H

#include "catalog/catalog.h"

enum {
    MOST_PICTURES_NAMED = 4
};

typedef struct texture_needs {
    bool alpha, albedo; /* as `octray_view_prepare_alpha` and `octray_surface_prepare_albedo` */
} texture_needs;

/* The first pictures that were needed and cannot be decoded. Valid while the entry is held. */
typedef struct texture_faults {
    struct texture_fault {
        const octray_picture *picture;
        const char *reason;
    } items[MOST_PICTURES_NAMED];
    size_t count;
    bool has_more;
} texture_faults;

/* `view` is of the entry's scene. Callers that need the same mesh's pictures take turns, so each is
 * decoded once. Unless it `may_block`, a picture that is not decoded yet gives OCTRAY_STOPPED. */
bool catalog_prepare_textures(mesh_catalog *catalog, catalog_entry *entry, octray_view *view,
                              texture_needs needs, bool may_block, texture_faults *faults,
                              const octray_host *host, octray_error *error);

#endif
