/* How meshes, scenes and images are named: by the SHA-256 of their file. Plain values. */
#ifndef CATALOG_ID_H
#define CATALOG_ID_H

#include "os/sha256.h"

typedef enum catalog_kind {
    CATALOG_MESH,
    CATALOG_SCENE,
    CATALOG_IMAGE,
    CATALOG_KIND_COUNT,
} catalog_kind;

enum {
    CATALOG_ID_LENGTH = SHA256_DIGITS,
    CATALOG_SHORTEST_PREFIX = 12,
};

typedef sha256_hex catalog_id;

/* Such as "mesh", and "meshes". */
const char *catalog_noun(catalog_kind kind);
const char *catalog_plural(catalog_kind kind);

/* Reads an ID, or any start of one, in either letter case. False if `text` is anything else. */
bool catalog_id_parse(const char *text, catalog_id *id);

/* The same, but false for less than a whole ID. */
bool catalog_id_parse_whole(const char *text, catalog_id *id);

#endif
