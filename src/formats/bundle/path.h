/* The paths by which a model's files name each other. */
#ifndef FORMATS_BUNDLE_PATH_H
#define FORMATS_BUNDLE_PATH_H

#include <stdbool.h>

/* In place: makes backslashes slashes, and drops empty parts, "." and "..", the last with the part
 * before it. So the result never leaves its root. */
void path_normalise(char *path);

/* In place. Unless `only` is NULL, it has the only bytes that may be escaped. %00 stays as it is.
 */
void path_decode_percents(char *path, const char *only);

/* What follows the last slash or backslash. */
const char *path_base_name(const char *path);

/* `extensions` are such as ".obj", in lower case, and end in NULL. */
bool path_has_extension(const char *path, const char *const *extensions);

#endif
