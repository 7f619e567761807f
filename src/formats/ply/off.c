/* The header of Geomview's OFF: [ST][C][N][4][n]OFF [BINARY], the dimension if n, and the counts.
 */
#include "formats/common/tokenizer.h"
#include "formats/ply/records.h"
#include "formats/readers.h"

typedef struct off_keyword {
    bool has_uvs, has_colors, has_normals, has_weights, has_dimension;
    bool colors_come_first; /* MeshLab writes NCOFF, and then each colour before its normal */
} off_keyword;

/* Stops after "OFF", because ModelNet's files have their first count joined to it. */
static bool take_keyword(tokenizer *cursor, off_keyword *keyword) {
    *keyword = (off_keyword){0};
    tokenizer ahead = *cursor;
    span word = token_take(&ahead);
    for (; word.start < word.end && !span_begins(word, "off"); word.start++) {
        if (span_begins(word, "st")) {
            keyword->has_uvs = true;
            word.start++;
        } else if (span_begins(word, "c")) {
            keyword->has_colors = true;
            keyword->colors_come_first = keyword->has_normals;
        } else if (span_begins(word, "noff") && memcmp(word.start, "nOFF", 4) == 0) {
            keyword->has_dimension = true;
        } else if (span_begins(word, "n")) {
            keyword->has_normals = true;
        } else if (span_begins(word, "4")) {
            keyword->has_weights = true;
        } else {
            return false;
        }
    }
    if (span_size(word) < 3 || (span_size(word) > 3 && !is_digit(word.start[3])))
        return false;
    cursor->at = word.start + 3;
    return true;
}

static bool take_count(tokenizer *cursor, uint64_t *count) {
    return token_remains(cursor) && token_take_digits(cursor, count) &&
           token_ends_at(cursor, cursor->at);
}

/* The keyword is optional. Without it, three counts must lead to the line of a face. */
static bool has_bare_counts(tokenizer cursor) {
    uint64_t vertices, faces, edges, corners;
    if (!take_count(&cursor, &vertices) || !take_count(&cursor, &faces) ||
        !take_count(&cursor, &edges) || token_remains(&cursor) || vertices < 3 || faces == 0)
        return false;
    for (; vertices > 0 && token_seek(&cursor); vertices--)
        token_skip_line(&cursor);
    return token_seek(&cursor) && take_count(&cursor, &corners) && corners >= 3 &&
           token_count(&cursor) >= corners;
}

bool looks_like_off(span file) {
    tokenizer cursor = tokenizer_of(file);
    off_keyword keyword;
    return token_seek(&cursor) && (take_keyword(&cursor, &keyword) || has_bare_counts(cursor));
}

static bool read_count(mesh_reader *reader, tokenizer *cursor, const char *what, size_t *count,
                       octray_error *error) {
    if (reader->is_text) {
        token_seek(cursor);
        return token_whole_number(reader, cursor, what, count, error);
    }
    if (cursor->end - cursor->at < 4)
        return reader_fail(reader, cursor->end, error, OCTRAY_MALFORMED,
                           "the file is truncated before %s", what);
    *count = load_32(cursor->at, true);
    cursor->at += 4;
    return true;
}

/* The count of edges means nothing, and some programs leave it out. */
static bool skip_edge_count(mesh_reader *reader, tokenizer *cursor, octray_error *error) {
    tokenizer ahead = *cursor;
    size_t count;
    if (reader->is_text && !token_remains(&ahead) && token_seek(&ahead) && token_count(&ahead) > 1)
        return true;
    return read_count(reader, cursor, "the count of edges", &count, error);
}

static void add_scalars(record_element *element, property_role first, size_t count) {
    for (size_t i = 0; i < count; i++)
        element->properties[element->property_count++] =
            (record_property){first == ROLE_NONE ? first : first + i, .type = SCALAR_FLOAT32};
}

/* A colour should have four numbers, but in text may have three, or be one index into a map. */
static void add_color(record_element *element, const mesh_reader *reader, tokenizer body,
                      size_t columns_after) {
    if (reader->is_text && columns_after == 0) {
        element->properties[element->property_count++] =
            (record_property){ROLE_COLOR, SHAPE_REST_OF_LINE, .type = SCALAR_FLOAT32};
        return;
    }
    size_t others = element->property_count + columns_after;
    size_t words = reader->is_text && token_seek(&body) ? token_count(&body) : 0;
    if (words == others + 1)
        add_scalars(element, ROLE_NONE, 1);
    else
        add_scalars(element, ROLE_RED, words == others + 3 ? 3 : 4);
}

static void describe_vertices(record_element *vertices, const mesh_reader *reader,
                              off_keyword keyword, size_t dimension, tokenizer body) {
    size_t normal_columns = keyword.has_normals ? dimension : 0, uv_columns = 2 * keyword.has_uvs;
    add_scalars(vertices, ROLE_X, dimension);
    add_scalars(vertices, ROLE_W, keyword.has_weights);
    if (keyword.colors_come_first)
        add_color(vertices, reader, body, normal_columns + uv_columns);
    add_scalars(vertices, ROLE_NX, normal_columns);
    if (keyword.has_colors && !keyword.colors_come_first)
        add_color(vertices, reader, body, uv_columns);
    add_scalars(vertices, ROLE_U, uv_columns);
}

bool read_off(mesh_reader *reader, octray_error *error) {
    tokenizer cursor = tokenizer_of(reader->file);
    off_keyword keyword;
    token_seek(&cursor);
    if (!take_keyword(&cursor, &keyword))
        keyword = (off_keyword){0};
    tokenizer ahead = cursor;
    reader->is_text = !span_is(token_take(&ahead), "binary");
    if (reader->is_text)
        cursor.end = reader->file.end = text_trim(reader->file).end;
    else
        token_skip_line(&cursor);

    record_property vertex_properties[ROLE_ALPHA];
    record_property face_properties[] = {
        {ROLE_CORNERS, SHAPE_LIST, SCALAR_INT32, .count_type = SCALAR_INT32},
        {ROLE_COLOR, reader->is_text ? SHAPE_REST_OF_LINE : SHAPE_LIST, SCALAR_FLOAT32,
         .count_type = SCALAR_INT32},
    };
    record_element elements[] = {
        {span_of("vertex"), ELEMENT_VERTICES, 0, vertex_properties, 0},
        {span_of("face"), ELEMENT_FACES, 0, face_properties, LENGTH_OF(face_properties)},
    };
    size_t dimension = 3;
    if (keyword.has_dimension && !read_count(reader, &cursor, "the dimension", &dimension, error))
        return false;
    if (dimension != 2 && dimension != 3)
        return reader_fail(reader, cursor.at, error, OCTRAY_INVALID,
                           "the vertices have %zu dimensions, and only 2 or 3 can be read",
                           dimension);
    if (!read_count(reader, &cursor, "the count of vertices", &elements[0].count, error) ||
        !read_count(reader, &cursor, "the count of faces", &elements[1].count, error) ||
        !skip_edge_count(reader, &cursor, error))
        return false;
    describe_vertices(&elements[0], reader, keyword, dimension, cursor);
    record_layout layout = {elements, LENGTH_OF(elements), cursor.at, .big_endian = true};
    return records_read(reader, &layout, error);
}
