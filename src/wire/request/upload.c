#include "wire/request/upload.h"

#include <stdio.h>

#include "formats/bundle/bundle.h"
#include "formats/bundle/pack.h"
#include "formats/bundle/path.h"
#include "text/utf8.h"

typedef struct upload_form {
    wire_upload *upload;
    named_file *files;
    size_t count, capacity, field_count;
    span field, name, heightmap;
    memory_arena paths;
} upload_form;

static bool add_file(upload_form *form, const char *path, span content, octray_error *error) {
    const octray_host *host = form->paths.host;
    if (form->count == BUNDLE_MAX_ENTRIES)
        return octray_fail_limit(error, "entries", "the form has more than %d files",
                                 BUNDLE_MAX_ENTRIES);
    char *clean = arena_keep(&form->paths, utf8_clean(path, strlen(path), host, error), error);
    if (!clean || !octray_grow(host, &form->files, &form->capacity, form->count + 1,
                               sizeof *form->files, error))
        return false;
    path_normalise(clean);
    form->files[form->count++] = (named_file){clean, content};
    return true;
}

/* The part "heightmap" may come as a file too, and so may the picture. */
static bool is_heightmap_settings(const form_part *part) {
    return strcmp(part->field, "heightmap") == 0 &&
           (!part->is_file || span_begins(part->content, "{") ||
            path_has_extension(part->file_name, (const char *[]){".json", NULL}));
}

static bool take_part(void *context, const form_part *part, octray_error *error) {
    upload_form *form = context;
    char *name = form->upload->name;
    if (span_size(part->content) == 0 && !part->file_name[0])
        return true; /* an input that was left blank */
    if (is_heightmap_settings(part)) {
        form->heightmap = part->content;
    } else if (part->is_file) {
        if (!*name || path_is_of_model(part->file_name))
            snprintf(name, sizeof form->upload->name, "%s", path_base_name(part->file_name));
        return add_file(form, part->file_name, part->content, error);
    } else if (strcmp(part->field, "name") == 0) {
        form->name = part->content;
    } else {
        form->field = part->content;
        form->field_count++;
    }
    return true;
}

/* A form with no file but one other field, as `curl -F 'mesh=<FILE'` sends, means that field. */
static bool choose_bytes(upload_form *form, octray_error *error) {
    if (form->count == 0 && form->field_count == 1 &&
        !add_file(form, "picture", form->field, error))
        return false;
    if (form->heightmap.start && !add_file(form, HEIGHTMAP_SETTINGS, form->heightmap, error))
        return false;
    if (form->count == 0)
        return octray_fail(error, OCTRAY_INVALID, "the form holds no file; send one");
    wire_upload *upload = form->upload;
    upload->bytes = form->files[0].bytes.start;
    upload->size = span_size(form->files[0].bytes);
    if (form->count == 1)
        return true;
    for (size_t i = 0; i < form->count; i++)
        if (!*form->files[i].path)
            return octray_fail(error, OCTRAY_INVALID, "each of a form's files needs a file name");
    upload->bytes = upload->bundle =
        bundle_pack(form->files, form->count, &upload->size, form->paths.host, error);
    return upload->bundle != NULL;
}

bool wire_read_upload(const wire_request *request, wire_upload *upload, const octray_host *host,
                      octray_error *error) {
    *upload = (wire_upload){.bytes = request->body, .size = request->body_size};
    upload_form form = {upload, .paths.host = host};
    bool is_form;
    bool ok = wire_visit_form(request, take_part, &form, &is_form, error) &&
              (!is_form || choose_bytes(&form, error));
    if (form.name.start)
        snprintf(upload->name, sizeof upload->name, "%.*s",
                 (int)span_size(span_head(form.name, WIRE_MAX_NAME)), form.name.start);
    octray_free(host, form.files);
    arena_finish(&form.paths);
    return ok;
}
