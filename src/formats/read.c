/* Finds the model in an upload, which may be an archive, and reads it. */
#include "formats/read.h"

#include "formats/bundle/path.h"
#include "formats/formats.h"
#include "formats/readers.h"
#include "text/utf8.h"
#include "text/writer.h"

enum {
    MOST_PATHS_LISTED = 8,
    MOST_ARCHIVE_DEPTH = 2, /* a 3MF file in a ZIP */
};

/* Three vertices for each triangle must still have 32-bit indices. */
static const size_t most_triangles = UINT32_MAX / 4 - 1;

/* The library has no setting for it. */
static const size_t default_max_size = (size_t)4 << 30;

static const char *const companion_extensions[] = {
    ".bin", ".mtl", ".png", ".jpg", ".jpeg", ".tga",  ".tif", ".tiff", ".bmp",  ".dds",  ".exr",
    ".hdr", ".gif", ".psd", ".txt", ".md",   ".html", ".pdf", ".url",  ".webp", ".ktx2", NULL};

static bool could_be_model(const char *path) {
    return !path_has_extension(path, companion_extensions);
}

static bool is_any_file(const char *path) {
    return path != NULL;
}

typedef struct selection {
    bundle_entry *first;
    size_t count;
    char paths[400];
} selection;

static selection select_entries(const file_bundle *bundle, bool (*is_wanted)(const char *path)) {
    selection found = {0};
    text_writer writer = writer_over(found.paths, sizeof found.paths);
    for (bundle_entry *entry = bundle->entries; entry < bundle->entries + bundle->count; entry++) {
        if (!is_wanted(entry->path))
            continue;
        found.first = found.first ? found.first : entry;
        if (found.count < MOST_PATHS_LISTED)
            writer_print(&writer, "%s'%s'", found.count ? ", " : "", entry->path);
        else if (found.count == MOST_PATHS_LISTED)
            writer_print(&writer, ", ...");
        found.count++;
    }
    return found;
}

/* With no name that is a model's, a lone file of unknown kind is tried, or refused by its kind. */
static bundle_entry *choose_model(const file_bundle *bundle, octray_error *error) {
    selection found = select_entries(bundle, path_is_of_model);
    if (found.count > 1) {
        octray_error_set(error, OCTRAY_INVALID,
                         "the files hold %zu models, and each needs an upload of its own: %s",
                         found.count, found.paths);
        return NULL;
    }
    if (found.count == 0)
        found = select_entries(bundle, could_be_model);
    if (found.count == 1)
        return found.first;
    found = select_entries(bundle, is_any_file);
    octray_error_set(error, OCTRAY_INVALID,
                     "no file is named as a model, such as .obj or .gltf: %s",
                     found.count ? found.paths : "the archive is empty");
    return NULL;
}

static bool read_upload(mesh_reader reader, const char **format, span file, size_t depth,
                        octray_error *error);

static bool read_bundle(mesh_reader reader, const char **format, size_t depth,
                        octray_error *error) {
    bool is_3mf = looks_like_3mf(reader.bundle);
    if (is_3mf || looks_like_heightmap(reader.bundle)) {
        reader.file = span_of("");
        if (!formats_read_with(&reader, is_3mf ? read_3mf : read_heightmap, error))
            return false;
        *format = is_3mf ? "3mf" : "heightmap";
        return true;
    }
    bundle_entry *model = choose_model(reader.bundle, error);
    span file;
    if (!model || !bundle_unpack(reader.bundle, model, &file, error))
        return false;
    reader.bundle->model = model->path;
    return read_upload(reader, format, file, depth, error) || fail_in_file(model->path, error);
}

static bool read_upload(mesh_reader reader, const char **format, span file, size_t depth,
                        octray_error *error) {
    if (!looks_like_zip(file) || is_exactly_binary_stl(file))
        return formats_read_file(reader, format, file, error);
    if (depth == MOST_ARCHIVE_DEPTH)
        return octray_fail(error, OCTRAY_UNSUPPORTED,
                           "archives lie more than %d deep in each other; unpack them", (int)depth);
    file_bundle bundle;
    reader.bundle = &bundle;
    bool ok = bundle_open(&bundle, file, reader.max_size, reader.host, error) &&
              read_bundle(reader, format, depth + 1, error);
    bundle_close(&bundle);
    return ok;
}

/* A warning may quote a file's bytes, or be cut short within a character. */
static bool clean_warnings(octray_mesh *mesh, const octray_host *host, octray_error *error) {
    for (size_t i = 0; i < mesh->warning_count; i++) {
        char *clean = utf8_clean(mesh->warnings[i], strlen(mesh->warnings[i]), host, error);
        if (!clean)
            return false;
        octray_free(host, mesh->warnings[i]);
        mesh->warnings[i] = clean;
    }
    return true;
}

bool mesh_read(octray_mesh *mesh, const char **format, span file, const read_options *options,
               const octray_host *host, octray_error *error) {
    bool is_unbounded = options->is_stored || options->max_triangles > most_triangles;
    mesh_reader reader = {
        .max_triangles = is_unbounded ? most_triangles : options->max_triangles,
        .max_size = options->is_stored ? SIZE_MAX : options->max_size,
        .converter = options->converter,
        .host = host,
        .mesh = mesh,
    };
    *mesh = (octray_mesh){0};
    *format = NULL;
    bool ok = read_upload(reader, format, file, 0, error);
    if (!ok && options->is_stored && is_fault_of_file(error)) {
        octray_error cause = *error;
        reader.is_unposed = true;
        ok = read_upload(reader, format, file, 0, error) &&
             octray_mesh_warn(mesh, host, error,
                              "skins, morphs and hidden nodes are ignored: %.400s", cause.message);
    }
    if (ok && clean_warnings(mesh, host, error))
        return true;
    octray_mesh_finish(mesh, host);
    return false;
}

bool octray_mesh_read(octray_mesh *mesh, const char **format, const void *bytes, size_t size,
                      size_t max_triangles, const octray_host *host, octray_error *error) {
    span file = size > 0 ? (span){bytes, (const char *)bytes + size} : span_of("");
    return mesh_read(mesh, format, file,
                     &(read_options){max_triangles, .max_size = default_max_size}, host, error);
}
