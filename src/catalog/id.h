/* How meshes and scenes are named: by the SHA-256 of their file. Plain values. */
#ifndef CATALOG_ID_H
#define CATALOG_ID_H

#include "octray/host.h"

#include <openssl/sha.h>
#include <stddef.h>

typedef enum catalog_kind {
    CATALOG_MESH,
    CATALOG_SCENE,
    CATALOG_KIND_COUNT,
} catalog_kind;

enum {
    CATALOG_ID_LENGTH = 64,
    CATALOG_SHORTEST_PREFIX = 12,
};

typedef struct catalog_id {
    char text[CATALOG_ID_LENGTH + 1]; /* lower-case hexadecimal digits, and then a NUL */
} catalog_id;

/* "mesh" or "scene", and "meshes" or "scenes". */
const char *catalog_noun(catalog_kind kind);
const char *catalog_plural(catalog_kind kind);

catalog_id catalog_id_of(const void *bytes, size_t size);

/* The same, for a file that may be large. Fails only if the host stops. */
bool catalog_id_of_file(const void *bytes, size_t size, catalog_id *id, const octray_host *host,
                        octray_error *error);

/* The same, for bytes that come in pieces. */
typedef struct catalog_digest {
    SHA256_CTX state;
} catalog_digest;

catalog_digest catalog_digest_empty(void);
void catalog_digest_add(catalog_digest *digest, const void *bytes, size_t size);
catalog_id catalog_digest_id(catalog_digest digest);

/* An ID that another thread is working out. All zeros is none. It means nothing once the host
 * that the work is for has stopped. */
typedef struct catalog_coming_id {
    void *context;
    const catalog_id *(*wait)(void *context);
} catalog_coming_id;

/* Reads an ID, or any start of one, in either letter case. False if `text` is anything else. */
bool catalog_id_parse(const char *text, catalog_id *id);

/* The same, but false for less than a whole ID. */
bool catalog_id_parse_whole(const char *text, catalog_id *id);

#endif
