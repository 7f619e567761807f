/* The viewer and the OpenAPI document, which embed.py compiles into the daemon. */
#ifndef VIEWER_EMBEDDED_FILES_H
#define VIEWER_EMBEDDED_FILES_H

#include <stddef.h>

typedef struct embedded_file {
    const char *name, *content_type;
    const unsigned char *bytes;
    size_t size;
} embedded_file;

/* Ends with an entry that has no name. */
extern const embedded_file embedded_files[];

#endif
