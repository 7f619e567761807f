/* Several files as one ZIP archive. Its SHA-256 is their ID, so its bytes may never change: they
 * are what Python's `zipfile` writes for a plain `ZipInfo`, and depend on no library's version. */
#ifndef FORMATS_BUNDLE_PACK_H
#define FORMATS_BUNDLE_PACK_H

#include "base/span.h"
#include "octray/host.h"

/* The file of a bundle that makes it a heightmap. */
#define HEIGHTMAP_SETTINGS "heightmap.json"

typedef struct named_file {
    const char *path; /* valid UTF-8, normalised, and shorter than BUNDLE_MAX_PATH */
    span bytes;
} named_file;

/* Sorts the files by path, and returns a block for `octray_free`. */
char *bundle_pack(named_file *files, size_t count, size_t *size, const octray_host *host,
                  octray_error *error);

#endif
