#include "formats/converted/converted.h"

#include "formats/common/tokenizer.h"
#include "formats/converted/model.h"
#include "text/encoding.h"
#include "text/utf8.h"

enum {
    PROBE_BYTES = 4096
};

/* Whether the text begins with `start`, after white space, and has `mark` soon after. Text in a
 * wide encoding is seen without its zeros. */
static bool text_opens_with(span file, const char *start, const char *mark) {
    char copy[PROBE_BYTES];
    span head = span_head(file, PROBE_BYTES);
    head.start += utf8_mark_length(head.start, span_size(head));
    if (encoding_by_mark(head)) {
        size_t size = 0;
        for (const char *at = head.start; at < head.end; at++)
            if (*at != 0 && (uint8_t)*at < 0xfe)
                copy[size++] = *at;
        head = (span){copy, copy + size};
    }
    while (head.start < head.end &&
           (class_of(*head.start) == BYTE_BLANK || is_line_break(*head.start)))
        head.start++;
    return span_begins(head, start) && span_holds(head, mark);
}

static bool convert(mesh_reader *reader, conversion_kind kind, const char *name,
                    octray_error *error) {
    const file_converter *converter = &reader->converter;
    if (!converter->run)
        return octray_fail(error, OCTRAY_UNSUPPORTED,
                           "this is %s file, which only the daemon reads; export it as GLB, OBJ, "
                           "PLY or STL",
                           name);
    span file = reader->file;
    char *narrow = NULL;
    if (encoding_by_mark(file) && !encoding_to_utf8(&file, &narrow, reader->host, error))
        return false;
    size_t size;
    char *model = converter->run(converter->context, kind, file, &size, reader->host, error);
    octray_free(reader->host, narrow);
    bool ok = model && read_converted_model(reader, (span){model, model + size}, error);
    octray_free(reader->host, model);
    return ok;
}

bool looks_like_fbx(span file) {
    return span_begins(file, "kaydara fbx binary") || text_opens_with(file, "; fbx", "") ||
           text_opens_with(file, ";", "FBXHeaderExtension") ||
           text_opens_with(file, "fbxheaderextension", "");
}

bool read_fbx(mesh_reader *reader, octray_error *error) {
    return convert(reader, CONVERT_FBX, "an FBX", error);
}

bool looks_like_collada(span file) {
    return text_opens_with(file, "<", "<COLLADA");
}

bool read_collada(mesh_reader *reader, octray_error *error) {
    return convert(reader, CONVERT_COLLADA, "a COLLADA", error);
}

bool looks_like_draco(span file) {
    return span_begins(file, "draco\1") || span_begins(file, "draco\2");
}

bool read_draco(mesh_reader *reader, octray_error *error) {
    return convert(reader, CONVERT_DRACO, "a Draco", error);
}
