#include "formats/bundle/references.h"

#include "formats/bundle/path.h"
#include "formats/common/scalar.h"
#include "formats/obj/mtl.h"
#include "formats/readers.h"
#include "text/encoding.h"
#include "text/utf8.h"
#include "json/scanner.h"

enum {
    GLB_JSON_SIZE_AT = 12,
    GLB_JSON_AT = 20,
};

static const char *const pictures[] = {".png", ".jpg", ".jpeg", NULL};
static const char *const libraries[] = {".mtl", NULL};

typedef struct listing {
    reference_visitor *visit;
    void *context;
    octray_error *error;
} listing;

static bool list_uris(const listing *job, span file) {
    static const char key[] = "\"uri\"";
    if (looks_like_glb(file) && span_size(file) >= GLB_JSON_AT)
        file = span_head((span){file.start + GLB_JSON_AT, file.end},
                         load_32(file.start + GLB_JSON_SIZE_AT, false));
    for (const char *at; (at = memmem(file.start, span_size(file), key, strlen(key)));) {
        file.start = at + strlen(key);
        json_scanner scanner = json_scan(file.start, span_size(file), &(octray_error){0});
        char uri[BUNDLE_MAX_PATH];
        size_t length;
        if (json_take(&scanner, ':') && json_peek(&scanner) == JSON_STRING &&
            !span_begins((span){scanner.at, scanner.end}, "\"data:") &&
            json_read_string(&scanner, uri, sizeof uri, &length) && length < sizeof uri &&
            !job->visit(job->context, span_of(uri), NULL, job->error))
            return false;
    }
    return true;
}

static bool list_libraries(const listing *job, span file) {
    for (tokenizer cursor = tokenizer_of(file); token_seek(&cursor); token_skip_line(&cursor)) {
        if (!span_is(token_take(&cursor), "mtllib"))
            continue;
        for (span names = token_take_name(&cursor); names.start < names.end;)
            if (!job->visit(job->context, mtl_take_library(&names), libraries, job->error))
                return false;
    }
    return true;
}

static bool list_maps(const listing *job, span file) {
    for (tokenizer cursor = tokenizer_of(file); token_seek(&cursor); token_skip_line(&cursor)) {
        span keyword = token_take(&cursor);
        bool is_map = span_begins(keyword, "map_") || span_is(keyword, "bump") ||
                      span_is(keyword, "norm") || span_is(keyword, "disp");
        if (is_map && !job->visit(job->context, mtl_take_map(&cursor, NULL), pictures, job->error))
            return false;
    }
    return true;
}

/* In XML and in either kind of FBX, one of these bytes stands on each side of a path. */
static bool bounds_path(char byte) {
    return (unsigned char)byte < ' ' || byte == '"' || byte == '<' || byte == '>';
}

static bool list_pictures(const listing *job, span file) {
    for (const char *dot = file.start; (dot = memchr(dot, '.', (size_t)(file.end - dot))); dot++) {
        span name = {dot, NULL};
        for (const char *const *extension = pictures; !name.end && *extension; extension++)
            name.end = span_after((span){dot, file.end}, *extension);
        if (!name.end)
            continue;
        while (name.start > file.start && dot - name.start < BUNDLE_MAX_PATH &&
               !bounds_path(name.start[-1]))
            name.start--;
        while (*name.start == ' ')
            name.start++;
        if (!job->visit(job->context, name, pictures, job->error))
            return false;
    }
    return true;
}

static const struct {
    const char *extensions[3];
    bool (*list)(const listing *job, span file);
} kinds[] = {
    {{".gltf", ".glb"}, list_uris},
    {{".obj"}, list_libraries},
    {{".mtl"}, list_maps},
    {{".dae", ".fbx"}, list_pictures},
};

bool references_visit(const char *path, span file, reference_visitor *visit, void *context,
                      octray_error *error) {
    size_t kind = 0;
    while (kind < LENGTH_OF(kinds) && !path_has_extension(path, kinds[kind].extensions))
        kind++;
    if (kind == LENGTH_OF(kinds))
        return true;
    char *narrow = NULL;
    if (encoding_by_mark(file) && !encoding_to_utf8(&file, &narrow, NULL, error))
        return is_fault_of_file(error); /* which its reader will name */
    file.start += utf8_mark_length(file.start, span_size(file));
    bool ok = kinds[kind].list(&(listing){visit, context, error}, file);
    octray_free(NULL, narrow);
    return ok;
}
