#ifndef OS_SHA256_H
#define OS_SHA256_H

#include "octray/host.h"

enum {
    SHA256_DIGITS = 64
};

typedef struct sha256_hex {
    char text[SHA256_DIGITS + 1]; /* lower-case hexadecimal digits, and then a NUL */
} sha256_hex;

sha256_hex sha256_of(const void *bytes, size_t size);

/* The same, for a file that may be large. Fails only if the host stops. */
bool sha256_of_file(const void *bytes, size_t size, sha256_hex *hash, const octray_host *host,
                    octray_error *error);

#endif
