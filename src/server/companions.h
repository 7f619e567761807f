/* A model that is named on the command line goes into the store with the files that it names. */
#ifndef SERVER_COMPANIONS_H
#define SERVER_COMPANIONS_H

#include "octray/host.h"

/* Returns a block for `octray_free`: the file, or a bundle if any of its companions is in its
 * folder or below. Nothing outside that folder, and nothing hidden, is ever taken. The Python
 * client gathers by the same rules, so that both give one ID. More than `max_size` bytes passes the
 * limit "body". */
char *companions_read(const char *path, size_t max_size, size_t *size, octray_error *error);

#endif
