/* The JSON that describes a mesh or a scene. */
#ifndef CATALOG_SUMMARY_H
#define CATALOG_SUMMARY_H

#include "catalog/cache.h"
#include "formats/picture/picture.h"

/* Fills the summary's JSON, which the caller frees on failure too. */
bool summary_write(const catalog_entry *entry, const char *name, catalog_summary *summary,
                   const octray_host *host, octray_error *error);

/* The same for an image, whose ID `summary` has. */
bool summary_write_image(const picture_header *header, const char *name, catalog_summary *summary,
                         const octray_host *host, octray_error *error);

void summary_read_name(const catalog_summary *summary, char *name, size_t capacity);

#endif
