#include "formats/bundle/path.h"

#include <ctype.h>
#include <stdlib.h>

#include "text/utf8.h"

void path_normalise(char *path) {
    char *out = path;
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/\\");
        const char *next = part + length + (part[length] != '\0');
        if (span_is((span){part, part + length}, "..")) {
            char *slash = memrchr(path, '/', (size_t)(out - path));
            out = slash ? slash : path;
        } else if (length > 1 || (length == 1 && *part != '.')) {
            if (out > path)
                *out++ = '/';
            out = (char *)memmove(out, part, length) + length;
        }
        part = next;
    }
    *out = '\0';
}

void path_decode_percents(char *path, const char *only) {
    for (const char *in = path; *in; in++) {
        bool escaped =
            in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        long byte = escaped ? strtol((const char[]){in[1], in[2], '\0'}, NULL, 16) : 0;
        escaped = byte != 0 && (!only || strchr(only, (int)byte));
        *path++ = (char)(escaped ? byte : *in);
        in += escaped ? 2 : 0;
    }
    *path = '\0';
}

bool path_resolve(const char *from, span name, bool is_uri, char path[PATH_RESOLVED_MAX]) {
    size_t folder_length = (size_t)(path_base_name(from) - from);
    if (folder_length >= BUNDLE_MAX_PATH || span_size(name) >= BUNDLE_MAX_PATH)
        return false;
    char own[BUNDLE_MAX_PATH], *out = mempcpy(path, from, folder_length);
    *(char *)mempcpy(own, name.start, span_size(name)) = '\0';
    if (is_uri)
        path_decode_percents(own, NULL);
    for (span rest = span_of(own); rest.start < rest.end;)
        out = utf8_encode(out, utf8_decode(&rest.start, rest.end));
    *out = '\0';
    path_normalise(path);
    return true;
}

const char *path_base_name(const char *path) {
    for (const char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    return path;
}

bool path_has_extension(const char *path, const char *const *extensions) {
    const char *dot = strrchr(path, '.');
    for (; dot && *extensions; extensions++)
        if (span_is(span_of(dot), *extensions))
            return true;
    return false;
}

bool path_is_of_model(const char *path) {
    static const char *const extensions[] = {".obj", ".stl", ".ply", ".off", ".glb", ".gltf",
                                             ".fbx", ".dae", ".drc", ".3mf", NULL};
    return path_has_extension(path, extensions);
}
