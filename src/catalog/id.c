#include "catalog/id.h"

#include <ctype.h>

const char *catalog_noun(catalog_kind kind) {
    static const char *const nouns[CATALOG_KIND_COUNT] = {"mesh", "scene", "image"};
    return nouns[kind];
}

const char *catalog_plural(catalog_kind kind) {
    static const char *const plurals[CATALOG_KIND_COUNT] = {"meshes", "scenes", "images"};
    return plurals[kind];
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
