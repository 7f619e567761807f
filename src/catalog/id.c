#include "catalog/id.h"

#include <ctype.h>
#include <nettle/base16.h>

const char *catalog_noun(catalog_kind kind) {
    return kind == CATALOG_MESH ? "mesh" : "scene";
}

const char *catalog_plural(catalog_kind kind) {
    return kind == CATALOG_MESH ? "meshes" : "scenes";
}

catalog_digest catalog_digest_empty(void) {
    catalog_digest digest;
    sha256_init(&digest.state);
    return digest;
}

void catalog_digest_add(catalog_digest *digest, const void *bytes, size_t size) {
    sha256_update(&digest->state, size, bytes);
}

catalog_id catalog_digest_id(catalog_digest digest) {
    uint8_t hash[SHA256_DIGEST_SIZE];
    sha256_digest(&digest.state, sizeof hash, hash);
    catalog_id id = {0};
    base16_encode_update(id.text, sizeof hash, hash);
    return id;
}

catalog_id catalog_id_of(const void *bytes, size_t size) {
    catalog_digest digest = catalog_digest_empty();
    catalog_digest_add(&digest, bytes, size);
    return catalog_digest_id(digest);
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
