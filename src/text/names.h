/* Lists of names that end in NULL: keys, fields, flags. */
#ifndef TEXT_NAMES_H
#define TEXT_NAMES_H

#include <stddef.h>

/* The place of `name` in `names`, or -1. */
int names_find(const char *const *names, const char *name);

/* The name that takes the fewest edits to reach from `name`, for "did you mean". NULL only for an
 * empty list. */
const char *names_nearest(const char *const *names, const char *name);

/* Writes "a, b or c", or as much of it as fits, and returns `out`. */
const char *names_list(const char *const *names, char *out, size_t capacity);

#endif
