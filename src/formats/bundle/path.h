/* The paths by which a model's files name each other. */
#ifndef FORMATS_BUNDLE_PATH_H
#define FORMATS_BUNDLE_PATH_H

#include "base/span.h"

enum {
    BUNDLE_MAX_PATH = 1024,
    PATH_RESOLVED_MAX = 3 * BUNDLE_MAX_PATH,
};

/* In place: makes backslashes slashes, and drops empty parts, "." and "..", the last with the part
 * before it. So the result never leaves its root. */
void path_normalise(char *path);

/* In place. Unless `only` is NULL, it has the only bytes that may be escaped. %00 stays as it is.
 */
void path_decode_percents(char *path, const char *only);

/* Writes the normalised path, as valid UTF-8, that the file `from` means by `name`. False if either
 * is too long. */
bool path_resolve(const char *from, span name, bool is_uri, char path[PATH_RESOLVED_MAX]);

/* What follows the last slash or backslash. */
const char *path_base_name(const char *path);

/* `extensions` are such as ".obj", in lower case, and end in NULL. */
bool path_has_extension(const char *path, const char *const *extensions);

/* Whether it ends as a file of a format that is read does. */
bool path_is_of_model(const char *path);

#endif
