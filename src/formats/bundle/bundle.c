#include "formats/bundle/bundle.h"

#include <stdlib.h>
#include <strings.h>
#include <zip.h>

#include "text/utf8.h"

enum {
    BYTES_PER_STEP = 1 << 20,
    ENTRY_SIGNATURE_BYTES = 4,
};

bool looks_like_zip(span file) {
    return span_begins(file, "pk\3\4") || span_begins(file, "pk\5\6");
}

/* `path` is NULL for a fault of the whole archive. */
static bool fail_as_libzip(zip_error_t *cause, const char *path, octray_error *error) {
    int code = zip_error_code_zip(cause);
    octray_error_kind kind = code == ZIP_ER_MEMORY ? OCTRAY_NO_MEMORY
                             : code == ZIP_ER_COMPNOTSUPP || code == ZIP_ER_NOPASSWD ||
                                     code == ZIP_ER_ENCRNOTSUPP || code == ZIP_ER_MULTIDISK
                                 ? OCTRAY_UNSUPPORTED
                                 : OCTRAY_MALFORMED;
    if (path)
        return octray_fail(error, kind, "'%.200s' cannot be unpacked from the ZIP archive: %s",
                           path, zip_error_strerror(cause));
    return octray_fail(error, kind, "the ZIP archive cannot be opened: %s",
                       code == ZIP_ER_NOZIP ? "it has no directory at its end, so it is cut short"
                                            : zip_error_strerror(cause));
}

/* libzip takes memory for the whole directory before it can be asked how long that is. */
static bool check_entry_count(span file, octray_error *error) {
    size_t count = 0;
    for (const char *at = file.start;
         (at = memmem(at, (size_t)(file.end - at), "PK\1\2", ENTRY_SIGNATURE_BYTES)); at++)
        if (++count > BUNDLE_MAX_ENTRIES)
            return octray_fail_limit(error, "entries", "the ZIP archive has more than %d entries",
                                     BUNDLE_MAX_ENTRIES);
    return true;
}

static bool open_archive(file_bundle *bundle, span file, octray_error *error) {
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_buffer_create(file.start, span_size(file), 0, &cause);
    bundle->archive = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!bundle->archive) {
        zip_source_free(source);
        fail_as_libzip(&cause, NULL, error);
    }
    zip_error_fini(&cause);
    return bundle->archive != NULL;
}

/* What macOS and Windows leave in a folder. */
static bool is_litter(const char *path) {
    span name = span_of(path_base_name(path));
    return span_holds(span_of(path), "__MACOSX/") || span_begins(name, "._") ||
           span_is(name, ".ds_store") || span_is(name, "thumbs.db") || span_is(name, "desktop.ini");
}

static bool add_entry(file_bundle *bundle, const zip_stat_t *facts, octray_error *error) {
    if (strlen(facts->name) >= BUNDLE_MAX_PATH)
        return octray_fail_limit(error, "entries", "the path '%.80s...' has %d bytes or more",
                                 facts->name, BUNDLE_MAX_PATH);
    if (!*path_base_name(facts->name))
        return true;
    char *path =
        arena_keep(&bundle->arena,
                   utf8_clean(facts->name, strlen(facts->name), bundle->arena.host, error), error);
    if (!path)
        return false;
    path_normalise(path);
    if (!is_litter(path))
        bundle->entries[bundle->count++] = (bundle_entry){path, facts->index, .size = facts->size};
    return true;
}

static int compare_entries(const void *first, const void *second) {
    const bundle_entry *a = first, *b = second;
    int order = strcasecmp(path_base_name(a->path), path_base_name(b->path));
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

bool bundle_open(file_bundle *bundle, span file, size_t max_size, const octray_host *host,
                 octray_error *error) {
    *bundle = (file_bundle){.arena.host = host, .model = ""};
    if (!check_entry_count(file, error) || !open_archive(bundle, file, error))
        return false;
    size_t count = (size_t)zip_get_num_entries(bundle->archive, 0), room = max_size;
    bundle->entries = arena_allocate(&bundle->arena, count, sizeof *bundle->entries, error);
    if (!bundle->entries)
        return false;
    for (size_t i = 0; i < count; i++) {
        zip_stat_t facts;
        if (zip_stat_index(bundle->archive, i, 0, &facts) != 0)
            return fail_as_libzip(zip_get_error(bundle->archive), NULL, error);
        if (facts.size >= room)
            return octray_fail_limit(error, "body",
                                     "the ZIP archive unpacks to more than %zu bytes", max_size);
        room -= facts.size;
        if (!add_entry(bundle, &facts, error))
            return false;
    }
    qsort(bundle->entries, bundle->count, sizeof *bundle->entries, compare_entries);
    return true;
}

void bundle_close(file_bundle *bundle) {
    zip_discard(bundle->archive);
    arena_finish(&bundle->arena);
}

/* An equal path fits best, then one in another case, and then the one whose end agrees longest. */
static size_t measure_fit(const char *path, const char *wanted) {
    if (strcasecmp(path, wanted) == 0)
        return SIZE_MAX - (strcmp(path, wanted) != 0);
    size_t parts = 0, a = strlen(path), b = strlen(wanted);
    while (a > 0 && b > 0 && strncasecmp(&path[a - 1], &wanted[b - 1], 1) == 0) {
        a--, b--;
        parts += (a == 0 || path[a - 1] == '/') && (b == 0 || wanted[b - 1] == '/');
    }
    return parts;
}

typedef struct match {
    bundle_entry *best, *rival;
    size_t fit;
} match;

static void match_path(const file_bundle *bundle, const char *wanted, match *found) {
    const char *base = path_base_name(wanted);
    bundle_entry *entry = bundle->entries, *end = entry + bundle->count;
    for (bundle_entry *high = end; entry < high;) {
        bundle_entry *middle = entry + (high - entry) / 2;
        if (strcasecmp(path_base_name(middle->path), base) < 0)
            entry = middle + 1;
        else
            high = middle;
    }
    for (; entry < end && strcasecmp(path_base_name(entry->path), base) == 0; entry++) {
        size_t fit = measure_fit(entry->path, wanted);
        if (fit > found->fit)
            *found = (match){entry, NULL, fit};
        else if (fit == found->fit && entry != found->best)
            found->rival = entry;
    }
}

bundle_entry *bundle_find(const file_bundle *bundle, const char *from, span name,
                          octray_error *error) {
    match found = {0};
    char wanted[PATH_RESOLVED_MAX];
    for (int is_uri = 0; bundle && is_uri < 2; is_uri++)
        if (path_resolve(from ? from : bundle->model, name, is_uri, wanted))
            match_path(bundle, wanted, &found);
    if (found.best && !found.rival)
        return found.best;
    if (found.best)
        octray_error_set(error, OCTRAY_INVALID, "it could be '%.120s' or '%.120s'",
                         found.best->path, found.rival->path);
    else
        octray_error_set(error, OCTRAY_INVALID, "%s",
                         bundle ? "it is not among the files"
                                : "it was not sent; upload the model with its files, as a ZIP or "
                                  "a form");
    return NULL;
}

/* The checksum is tested only by a read at the end, so one byte more is asked for. */
static bool read_entry(const file_bundle *bundle, const bundle_entry *entry, zip_file_t *stream,
                       char *bytes, octray_error *error) {
    size_t done = 0;
    for (zip_int64_t got = 1; got > 0 && done <= entry->size; done += (size_t)got) {
        size_t left = entry->size + 1 - done;
        if (!octray_keep_going(bundle->arena.host, error))
            return false;
        got = zip_fread(stream, bytes + done, left < BYTES_PER_STEP ? left : BYTES_PER_STEP);
        if (got < 0)
            return fail_as_libzip(zip_file_get_error(stream), entry->path, error);
    }
    bytes[entry->size] = '\0';
    return done == entry->size ||
           octray_fail(error, OCTRAY_MALFORMED,
                       "'%.200s' is not of the size that the ZIP archive states", entry->path);
}

bool bundle_unpack(file_bundle *bundle, bundle_entry *entry, span *bytes, octray_error *error) {
    if (!entry->bytes) {
        char *block = arena_allocate(&bundle->arena, entry->size + 1, 1, error);
        if (!block)
            return false;
        zip_file_t *stream = zip_fopen_index(bundle->archive, entry->index, 0);
        if (!stream)
            return fail_as_libzip(zip_get_error(bundle->archive), entry->path, error);
        bool ok = read_entry(bundle, entry, stream, block, error);
        zip_fclose(stream);
        if (!ok)
            return false;
        entry->bytes = block;
    }
    *bytes = (span){entry->bytes, entry->bytes + entry->size};
    return true;
}
