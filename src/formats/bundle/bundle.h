/* The files that came with a model, as a ZIP archive in memory. A name that one of them mentions is
 * looked up here and nowhere else. One thread at a time. */
#ifndef FORMATS_BUNDLE_BUNDLE_H
#define FORMATS_BUNDLE_BUNDLE_H

#include "base/arena.h"
#include "formats/bundle/path.h"

enum {
    BUNDLE_MAX_ENTRIES = 10000,
};

typedef struct bundle_entry {
    const char *path; /* as `path_normalise` leaves it */
    size_t index;     /* in the archive */
    size_t size;
    const char *bytes; /* NULL until it is unpacked */
    bool is_tried_as_picture;
    uint32_t picture;
} bundle_entry;

typedef struct file_bundle {
    struct zip *archive;
    bundle_entry *entries; /* without folders and systems' litter; sorted by base name */
    size_t count;
    const char *model; /* the path of the file that is being read */
    memory_arena arena;
} file_bundle;

bool looks_like_zip(span file);

/* Entries that add up to more than `max_size` pass the limit "body". Close it on failure too. */
bool bundle_open(file_bundle *bundle, span file, size_t max_size, const octray_host *host,
                 octray_error *error);
void bundle_close(file_bundle *bundle);

/* The entry that the file `from`, or the model if that is NULL, means by `name`: a path or a URI,
 * perhaps in another letter case or from another machine. Fails with OCTRAY_INVALID if there is
 * none, if several fit equally, or if `bundle` is NULL. */
bundle_entry *bundle_find(const file_bundle *bundle, const char *from, span name,
                          octray_error *error);

/* The bytes live as long as the bundle, and a NUL follows them. */
bool bundle_unpack(file_bundle *bundle, bundle_entry *entry, span *bytes, octray_error *error);

#endif
