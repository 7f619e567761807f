/* Tells a file's format from its bytes, and does what comes before and after any reader. */
#include "formats/formats.h"

#include "formats/common/tokenizer.h"
#include "formats/converted/converted.h"
#include "formats/readers.h"
#include "text/encoding.h"
#include "text/utf8.h"

enum {
    PROBE_BYTES = 512
};

typedef enum file_coding {
    CODING_BINARY,
    CODING_TEXT,
    CODING_EITHER, /* the reader sets `is_text` from the header */
} file_coding;

typedef struct mesh_format {
    const char *name;
    file_coding coding;
    bool (*matches)(span file);
    format_reader *read;
} mesh_format;

/* The surest signs come first. A binary STL may begin with anything, and an OBJ has no header. */
static const mesh_format formats[] = {
    {"stl", CODING_BINARY, is_exactly_binary_stl, read_binary_stl},
    {"glb", CODING_BINARY, looks_like_glb, read_glb},
    {"ply", CODING_EITHER, looks_like_ply, read_ply},
    {"fbx", CODING_BINARY, looks_like_fbx, read_fbx},
    {"dae", CODING_BINARY, looks_like_collada, read_collada},
    {"drc", CODING_BINARY, looks_like_draco, read_draco},
    {NULL, CODING_BINARY, looks_unsupported, refuse_unsupported},
    {"off", CODING_EITHER, looks_like_off, read_off},
    {"stl", CODING_BINARY, looks_like_empty_stl, read_binary_stl},
    {"stl", CODING_TEXT, looks_like_text_stl, read_text_stl},
    {"gltf", CODING_TEXT, looks_like_gltf, read_gltf},
    {"json", CODING_TEXT, looks_like_json, read_json},
    {"obj", CODING_TEXT, looks_like_obj, read_obj},
    {"stl", CODING_BINARY, looks_like_binary_stl, read_binary_stl},
};

static span without_mark(span file) {
    return (span){file.start + utf8_mark_length(file.start, span_size(file)), file.end};
}

/* Text has no NUL, but some programs pad a text STL's name with them. */
static bool seems_to_be_text(span text) {
    span probe = span_head(text, PROBE_BYTES);
    return !memchr(probe.start, 0, span_size(probe)) ||
           (span_begins(probe, "solid") && span_holds(probe, "outer loop"));
}

/* Sets the reader's file to what the format's reader should see. Text that was UTF-16 can be of a
 * foreign kind, but not of a binary format. */
static const mesh_format *recognise(mesh_reader *reader, span file, bool was_wide) {
    span text = text_trim(without_mark(file));
    bool is_text = seems_to_be_text(text);
    const span views[] = {
        [CODING_BINARY] = file, [CODING_TEXT] = text, [CODING_EITHER] = without_mark(file)};
    for (const mesh_format *format = formats; format < formats + LENGTH_OF(formats); format++) {
        reader->file = views[format->coding];
        reader->is_text = format->coding != CODING_BINARY;
        bool is_possible =
            format->coding == CODING_TEXT ? is_text : !was_wide || reader->is_text || !format->name;
        if (is_possible && format->matches(reader->file))
            return format;
    }
    reader->file = is_text ? text : file;
    reader->is_text = is_text;
    return NULL;
}

static bool complete(mesh_reader *reader, octray_error *error) {
    octray_mesh *mesh = reader->mesh;
    if (!check_decimal_commas(reader, error) ||
        (!mesh->triangles && !polygons_triangulate(reader, error)))
        return false;
    if (mesh->triangle_count == 0 && mesh->vertex_count > 0 && reader->polygons.count == 0)
        return reader_refuse_points(error);
    if (mesh->triangle_count == 0)
        return octray_fail(error, OCTRAY_INVALID,
                           "the file has no face with three or more corners");
    attributes_tidy(mesh, reader->host);
    return groups_assign(reader, error) && materials_assign(reader, error);
}

/* Puts the place of a fault before its message, unless the JSON scanner has done so. */
static void name_the_place(const mesh_reader *reader, octray_error *error) {
    if (error->offset < 0 || error->line >= 0)
        return;
    octray_error fault = *error;
    if (reader->is_text) {
        size_t line = reader_line(reader, reader->file.start + fault.offset);
        octray_error_set(error, fault.kind, "line %zu: %s", line, fault.message);
        error->line = (int64_t)line;
    } else {
        octray_error_set(error, fault.kind, "byte %zu: %s", (size_t)fault.offset, fault.message);
        error->offset = fault.offset;
    }
    memcpy(error->pointer, fault.pointer, sizeof fault.pointer);
}

/* The usual cause of a text file with no lines is how it was sent. */
static void suggest_lost_line_breaks(const mesh_reader *reader, octray_error *error) {
    tokenizer cursor = tokenizer_of(reader->file);
    if (error->kind != OCTRAY_MALFORMED || !reader->is_text || looks_like_json(reader->file) ||
        token_line_end(&cursor) < cursor.end || token_count(&cursor) == 1 ||
        cursor.end == reader->file.start)
        return;
    int64_t line = error->line;
    octray_error_set(error, error->kind, "%s; the text has no line breaks", error->message);
    error->line = line;
}

bool formats_read_with(mesh_reader *reader, format_reader *read, octray_error *error) {
    bool ok = read(reader, error) && complete(reader, error);
    if (!ok) {
        name_the_place(reader, error);
        suggest_lost_line_breaks(reader, error);
        octray_mesh_finish(reader->mesh, reader->host);
    }
    polygons_finish(&reader->polygons, reader->host);
    groups_finish(&reader->groups, reader->host);
    materials_finish(&reader->materials, reader->host);
    return ok;
}

bool formats_read_file(mesh_reader reader, const char **format, span file, octray_error *error) {
    const octray_host *host = reader.host;
    if (span_size(file) == 0)
        return octray_fail(error, OCTRAY_MALFORMED, "the file is empty");
    const mesh_format *found = recognise(&reader, file, false);
    char *narrow = NULL;
    if (!found && !encoding_to_utf8(&file, &narrow, host, error))
        return false;
    if (narrow)
        found = recognise(&reader, file, true);
    bool ok = formats_read_with(&reader, found ? found->read : refuse_unknown, error);
    if (!ok && narrow)
        error->offset = -1; /* it counts bytes of the copy */
    octray_free(host, narrow);
    *format = ok && found ? found->name : NULL;
    return ok;
}
