#include "catalog/id.h"

#include <ctype.h>

const char *catalog_noun(catalog_kind kind) {
    return kind == CATALOG_MESH ? "mesh" : "scene";
}

const char *catalog_plural(catalog_kind kind) {
    return kind == CATALOG_MESH ? "meshes" : "scenes";
}

catalog_digest catalog_digest_empty(void) {
    catalog_digest digest;
    SHA256_Init(&digest.state);
    return digest;
}

void catalog_digest_add(catalog_digest *digest, const void *bytes, size_t size) {
    SHA256_Update(&digest->state, bytes, size);
}

catalog_id catalog_digest_id(catalog_digest digest) {
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256_Final(hash, &digest.state);
    catalog_id id = {0};
    for (size_t i = 0; i < CATALOG_ID_LENGTH; i++)
        id.text[i] = "0123456789abcdef"[i % 2 ? hash[i / 2] % 16 : hash[i / 2] / 16];
    return id;
}

catalog_id catalog_id_of(const void *bytes, size_t size) {
    catalog_digest digest = catalog_digest_empty();
    catalog_digest_add(&digest, bytes, size);
    return catalog_digest_id(digest);
}

bool catalog_id_of_file(const void *bytes, size_t size, catalog_id *id, const octray_host *host,
                        octray_error *error) {
    static const size_t step = 1 << 20;
    catalog_digest digest = catalog_digest_empty();
    for (size_t done = 0; done < size; done += step) {
        if (done > 0 && !octray_keep_going(host, error))
            return false;
        catalog_digest_add(&digest, (const char *)bytes + done,
                           size - done < step ? size - done : step);
    }
    *id = catalog_digest_id(digest);
    return true;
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
