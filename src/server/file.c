#include "server/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    LEAST_READ = 64 << 10
};

static bool read_all(FILE *file, size_t max_size, char **bytes, size_t *size, octray_error *error) {
    size_t capacity = 0;
    *size = 0;
    do {
        if (!octray_grow(NULL, bytes, &capacity, *size + LEAST_READ, 1, error))
            return false;
        *size += fread(*bytes + *size, 1, capacity - *size - 1, file);
        if (ferror(file))
            return octray_fail(error, OCTRAY_SYSTEM, "%s", strerror(errno));
        if (*size > max_size)
            return octray_fail(error, OCTRAY_TOO_LARGE, "it has more than %zu bytes", max_size);
    } while (!feof(file));
    (*bytes)[*size] = '\0';
    return true;
}

char *file_read(const char *path, size_t max_size, size_t *size, octray_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        octray_error_set(error, OCTRAY_SYSTEM, "%s", strerror(errno));
        return NULL;
    }
    char *bytes = NULL;
    if (!read_all(file, max_size, &bytes, size, error)) {
        octray_free(NULL, bytes);
        bytes = NULL;
    }
    fclose(file);
    return bytes;
}
