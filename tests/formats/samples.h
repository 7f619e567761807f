/* Small files that between them use every feature of every reader. */
#ifndef FORMATS_SAMPLES_H
#define FORMATS_SAMPLES_H

#include "octray/mesh.h"

typedef struct sample_file {
    const char *name, *format;
    size_t triangle_count;
    bool declares_its_size; /* so a cut cannot pass for a smaller mesh */
    size_t size;
    char bytes[4096];
} sample_file;

/* False past the last one. */
bool sample_file_init(sample_file *sample, size_t index);

/* A bundle's sample lists its files, each as FILE_MARK, a path, a newline and the bytes, so that
 * damage reaches the readers behind the archive's checksums. This packs such a list, and copies
 * anything else. The block is for `free`, and has no room after it. */
#define FILE_MARK "\n== "
char *sample_as_upload(const char *bytes, size_t *size);

/* Reads a copy of the bytes that has no room after it, so that a sanitizer sees any overrun. Gives
 * NULL if the mesh or the error keeps every promise in the headers, and otherwise which it broke.
 * The mesh is the caller's, and is empty if the reading failed. */
const char *read_and_inspect(octray_mesh *mesh, const void *bytes, size_t size,
                             const octray_host *host, octray_error *error);

#endif
