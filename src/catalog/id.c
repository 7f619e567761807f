#include "catalog/id.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>

const char *catalog_noun(catalog_kind kind) {
    return kind == CATALOG_MESH ? "mesh" : "scene";
}

const char *catalog_plural(catalog_kind kind) {
    return kind == CATALOG_MESH ? "meshes" : "scenes";
}

catalog_id catalog_id_of(const void *bytes, size_t size) {
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&hash);
    sha256_update(&hash, size, bytes);
    sha256_digest(&hash, sizeof digest, digest);
    catalog_id id = {0};
    base16_encode_update(id.text, sizeof digest, digest);
    return id;
}

bool catalog_id_parse(const char *text, catalog_id *id) {
    *id = (catalog_id){0};
    for (size_t i = 0; text[i]; i++) {
        if (i == CATALOG_ID_LENGTH || !isxdigit((unsigned char)text[i]))
            return false;
        id->text[i] = (char)tolower((unsigned char)text[i]);
    }
    return true;
}

bool catalog_id_parse_whole(const char *text, catalog_id *id) {
    return catalog_id_parse(text, id) && id->text[CATALOG_ID_LENGTH - 1] != '\0';
}
