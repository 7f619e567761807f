/* Release 0.1 took UTF-16 and UTF-32 with no byte order mark, or with broken characters. */
#include "catalog/migration.h"

#include "formats/read.h"
#include "text/encoding.h"

/* The file was read once, so what is dropped lies in a name or a comment. */
static char *convert(span *text, const char *encoding, const octray_host *host,
                     octray_error *error) {
    static const char lenient[] = "UTF-8//IGNORE";
    char *copy = encoding_convert(text, encoding, lenient, host, error);
    if (copy || error->kind != OCTRAY_MALFORMED)
        return copy;
    *text = span_head(*text, (size_t)error->offset); /* its last character is cut short */
    return encoding_convert(text, encoding, lenient, host, error);
}

bool migration_read_mesh(item_store *store, const catalog_id *id, span file, octray_mesh *mesh,
                         const char **format, const octray_host *host, octray_error *error) {
    const char *encoding =
        encoding_by_mark(file) ? encoding_by_mark(file) : encoding_by_zeros(file);
    if (!encoding || (error->kind != OCTRAY_MALFORMED && error->kind != OCTRAY_UNSUPPORTED))
        return false;
    size_t size;
    char *copy = store_read_copy(store, id, &size, host, error);
    if (!copy && (copy = convert(&file, encoding, host, error))) {
        size = span_size(file);
        /* A store that cannot be written just now still serves. */
        store_put_copy(store, id, copy, size, host, error);
    }
    bool ok = copy && mesh_read(mesh, format, (span){copy, copy + size},
                                &(read_options){.is_stored = true}, host, error);
    octray_free(host, copy);
    return ok;
}
