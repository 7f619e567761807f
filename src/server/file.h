#ifndef SERVER_FILE_H
#define SERVER_FILE_H

#include "octray/host.h"

/* Reads a file that the command line names, which may be a pipe. Returns a block for `octray_free`
 * that holds `*size` bytes and then a NUL. More than `max_size` bytes is OCTRAY_TOO_LARGE. The
 * error does not name the file. */
char *file_read(const char *path, size_t max_size, size_t *size, octray_error *error);

#endif
