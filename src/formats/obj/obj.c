/* Wavefront OBJ. The text is cut into blocks of whole statements. The workers tally each block, the
 * tallies are summed into each block's first rows, and the workers then decode the blocks. */
#include "formats/common/tokenizer.h"
#include "formats/obj/obj_groups.h"
#include "formats/obj/polypaint.h"
#include "formats/readers.h"

/* The first three define a row of the channel with the same number. */
typedef enum statement_kind {
    STATEMENT_POSITION = CHANNEL_POSITION,
    STATEMENT_UV = CHANNEL_UV,
    STATEMENT_NORMAL = CHANNEL_NORMAL,
    STATEMENT_FACE,
    STATEMENT_NAME,
    STATEMENT_LINE_OR_POINT,
    STATEMENT_FREE_FORM,
    STATEMENT_IGNORED,
    STATEMENT_UNKNOWN,
    STATEMENT_KINDS,
} statement_kind;

enum {
    INDEXED_CHANNELS = 3,
    COLORED_VERTEX_WORDS = 6,
};

static const struct keyword {
    const char *word;
    statement_kind kind;
} keywords[] = {
    {"v", STATEMENT_POSITION},      {"f", STATEMENT_FACE},          {"vt", STATEMENT_UV},
    {"vn", STATEMENT_NORMAL},       {"fo", STATEMENT_FACE},         {"g", STATEMENT_NAME},
    {"o", STATEMENT_NAME},          {"usemtl", STATEMENT_NAME},     {"mtllib", STATEMENT_NAME},
    {"l", STATEMENT_LINE_OR_POINT}, {"p", STATEMENT_LINE_OR_POINT}, {"curv", STATEMENT_FREE_FORM},
    {"surf", STATEMENT_FREE_FORM},
};

/* The rest of the specification's statements, and OpenSubdiv's tags. None changes a polygon. */
static const char *const ignored_keywords[] = {
    "s",        "vp",       "t",          "mg",        "cstype", "deg",   "bmat",
    "step",     "curv2",    "parm",       "trim",      "hole",   "scrv",  "sp",
    "end",      "con",      "bevel",      "lod",       "ctech",  "stech", "maplib",
    "c_interp", "d_interp", "shadow_obj", "trace_obj", "usemap",
};

static const char *const channel_nouns[INDEXED_CHANNELS] = {"vertex", "texture coordinate",
                                                            "normal"};

typedef struct obj_tally {
    size_t statements[STATEMENT_KINDS];
    polygon_list polygons;
    bool has_colors, has_polypaint;
    const char *first_unknown;
} obj_tally;

typedef struct obj_block {
    span text;
    obj_tally tally; /* of the block itself, and once summed, of the blocks before it */
} obj_block;

typedef struct obj_file {
    mesh_reader *reader;
    obj_block *blocks;
    size_t block_count;
    obj_tally total;
    obj_name *names;
    atomic_bool lacks_rows; /* faces refer to a channel that the file does not have */
} obj_file;

static statement_kind classify(span word) {
    for (size_t i = 0; i < LENGTH_OF(keywords); i++)
        if (span_is(word, keywords[i].word))
            return keywords[i].kind;
    for (size_t i = 0; i < LENGTH_OF(ignored_keywords); i++)
        if (span_is(word, ignored_keywords[i]))
            return STATEMENT_IGNORED;
    return STATEMENT_UNKNOWN;
}

static bool could_begin_a_number(char byte) {
    return is_digit(byte) || byte == '-' || byte == '+' || byte == '.';
}

bool looks_like_obj(span file) {
    for (tokenizer cursor = tokenizer_of(file); token_seek(&cursor); token_skip_line(&cursor)) {
        span word = token_take(&cursor);
        if ((span_is(word, "v") || span_is(word, "f")) && token_remains(&cursor) &&
            (could_begin_a_number(*cursor.at) || token_count(&cursor) == 3))
            return true;
    }
    return false;
}

/* Whether an unknown word could be a damaged statement, which must not be passed over: a lost
 * vertex would shift every index after it. */
static bool is_debris(span word) {
    for (const char *at = word.start; at < word.end; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at >= 127)
            return true;
    span keyword = {word.start, word.start};
    while (keyword.end < word.end && !could_begin_a_number(*keyword.end) && *keyword.end != ',' &&
           *keyword.end != ';')
        keyword.end++;
    return span_size(keyword) == 0 ? is_digit(word.end[-1]) : classify(keyword) <= STATEMENT_FACE;
}

/* A path or a name may end in a backslash that continues nothing, so those end as names do. */
static void skip_statement(tokenizer *cursor, statement_kind kind) {
    if (kind >= STATEMENT_IGNORED || kind == STATEMENT_NAME)
        token_take_name(cursor);
    else
        token_count(cursor);
    if (cursor->at < cursor->end && *cursor->at == '#')
        token_skip_line(cursor);
}

static tokenizer statements_in(const obj_block *block) {
    return (tokenizer){block->text.start, block->text.end, .joins_lines = true};
}

static bool tally_block(void *argument, size_t index, octray_error *error) {
    const obj_file *file = argument;
    obj_tally tally = {.has_polypaint = has_polypaint(file->blocks[index].text)};
    for (tokenizer cursor = statements_in(&file->blocks[index]); token_seek(&cursor);) {
        tokenizer start = cursor;
        span keyword = token_take(&cursor);
        statement_kind kind = classify(keyword);
        tally.statements[kind]++;
        if (kind == STATEMENT_FACE)
            polygons_count(&tally.polygons, token_count(&cursor));
        else if (kind == STATEMENT_POSITION)
            tally.has_colors |= token_count(&cursor) >= COLORED_VERTEX_WORDS;
        else if (kind == STATEMENT_UNKNOWN && is_debris(keyword))
            return token_expected(file->reader, start, "a statement such as v or f", error);
        else if (kind == STATEMENT_UNKNOWN && !tally.first_unknown)
            tally.first_unknown = keyword.start;
        skip_statement(&cursor, kind);
    }
    file->blocks[index].tally = tally;
    return true;
}

/* The start of a line at or after `at` that does not continue the line before it. */
static const char *statement_boundary(span text, const char *at) {
    for (tokenizer cursor = {at, text.end, false}; cursor.at < text.end;) {
        const char *last = token_line_end(&cursor);
        token_skip_line(&cursor);
        last -= last < text.end && *last == '\n' && last[-1] == '\r';
        while (last > text.start && class_of(last[-1]) == BYTE_BLANK)
            last--;
        if (last == text.start || last[-1] != '\\')
            return cursor.at;
    }
    return text.end;
}

static bool cut_into_blocks(obj_file *file, octray_error *error) {
    span rest = file->reader->file;
    file->blocks = octray_allocate(file->reader->host, span_size(rest) / BLOCK_BYTES + 1,
                                   sizeof *file->blocks, error);
    while (file->blocks && rest.start < rest.end) {
        span text = {rest.start, statement_boundary(rest, span_head(rest, BLOCK_BYTES).end)};
        file->blocks[file->block_count++].text = text;
        rest.start = text.end;
    }
    return file->blocks != NULL;
}

static void sum_tallies(obj_file *file) {
    obj_tally *total = &file->total;
    for (obj_block *block = file->blocks; block < file->blocks + file->block_count; block++) {
        obj_tally own = block->tally;
        block->tally = *total;
        for (statement_kind kind = 0; kind < STATEMENT_KINDS; kind++)
            total->statements[kind] += own.statements[kind];
        polygons_count_all(&total->polygons, &own.polygons);
        total->has_colors |= own.has_colors;
        total->has_polypaint |= own.has_polypaint;
        total->first_unknown = total->first_unknown ? total->first_unknown : own.first_unknown;
    }
}

static bool allocate(obj_file *file, octray_error *error) {
    mesh_reader *reader = file->reader;
    const size_t *counts = file->total.statements;
    bool indexed[CHANNEL_COUNT] = {true, counts[CHANNEL_UV] > 0, counts[CHANNEL_NORMAL] > 0};
    reader->polygons = file->total.polygons;
    if (!polygons_allocate(reader, indexed, error) ||
        !reader_allocate_positions(reader, counts[CHANNEL_POSITION], error))
        return false;
    for (channel_kind channel = CHANNEL_UV; channel <= CHANNEL_NORMAL; channel++)
        if (indexed[channel] && !reader_allocate_attribute(reader, channel, counts[channel], error))
            return false;
    if (file->total.has_colors &&
        !reader_allocate_attribute(reader, CHANNEL_COLOR, counts[CHANNEL_POSITION], error))
        return false;
    file->names = octray_allocate(reader->host, counts[STATEMENT_NAME], sizeof *file->names, error);
    return file->names != NULL;
}

/* After a position may come a weight, which only curves use, or a colour. */
static bool decode_row(mesh_reader *reader, tokenizer *cursor, channel_kind channel, size_t row,
                       octray_error *error) {
    double values[] = {0, 0, 0, NAN, NAN, NAN, NAN};
    size_t least = channel == CHANNEL_UV ? 1 : 3, count = 0;
    while (count < least || (count < LENGTH_OF(values) && token_remains(cursor)))
        if (!token_number(reader, cursor, &values[count++], error))
            return false;
    if (channel != CHANNEL_POSITION) {
        attribute_store(reader->mesh, channel, row, values);
        return true;
    }
    if (count < COLORED_VERTEX_WORDS)
        values[3] = values[4] = NAN;
    if (reader->mesh->colors.values)
        attribute_store(reader->mesh, CHANNEL_COLOR, row, values + 3);
    memcpy(reader->mesh->positions[row], values, sizeof *reader->mesh->positions);
    return true;
}

/* Takes v, v/vt, v//vn or v/vt/vn. An index that is left out stays 0. */
static bool take_corner(tokenizer *cursor, int64_t indices[INDEXED_CHANNELS]) {
    for (channel_kind channel = 0; channel <= CHANNEL_NORMAL; channel++) {
        bool negative = cursor->at < cursor->end && *cursor->at == '-';
        bool has_sign = negative || (cursor->at < cursor->end && *cursor->at == '+');
        cursor->at += has_sign;
        uint64_t digits;
        if (!token_take_digits(cursor, &digits) && (has_sign || channel == CHANNEL_POSITION))
            return false;
        indices[channel] = negative ? -(int64_t)digits : (int64_t)digits;
        if (cursor->at == cursor->end || *cursor->at != '/')
            break;
        cursor->at++;
    }
    return token_ends_at(cursor, cursor->at);
}

static bool refuse_index(const obj_file *file, const obj_tally *so_far, const char *place,
                         channel_kind channel, int64_t index, octray_error *error) {
    const char *noun = channel_nouns[channel];
    if (index == 0)
        return reader_fail(file->reader, place, error, OCTRAY_INVALID,
                           "the face uses %s 0, but OBJ counts from 1", noun);
    return reader_fail(file->reader, place, error, OCTRAY_INVALID,
                       "the face uses %s %lld, but the file has %zu%s", noun, (long long)index,
                       (index < 0 ? so_far : &file->total)->statements[channel],
                       index < 0 ? " before it" : "");
}

static bool store_corner(obj_file *file, const obj_tally *so_far, const char *place,
                         const int64_t indices[INDEXED_CHANNELS], octray_error *error) {
    for (channel_kind channel = 0; channel <= CHANNEL_NORMAL; channel++) {
        uint32_t *corners = file->reader->polygons.corners[channel];
        int64_t index = indices[channel];
        if (!corners) {
            if (index != 0 && !atomic_load_explicit(&file->lacks_rows, memory_order_relaxed))
                file->lacks_rows = true;
            continue;
        }
        uint64_t row = index < 0 ? so_far->statements[channel] + index : (uint64_t)index - 1;
        if (row >= file->total.statements[channel] && (index != 0 || channel == CHANNEL_POSITION))
            return refuse_index(file, so_far, place, channel, index, error);
        corners[so_far->polygons.corner_count] = index == 0 ? OCTRAY_NO_VALUE : (uint32_t)row;
    }
    return true;
}

static bool decode_face(obj_file *file, obj_tally *so_far, tokenizer *cursor, octray_error *error) {
    mesh_reader *reader = file->reader;
    size_t face = so_far->statements[STATEMENT_FACE], count = 0;
    polygons_set_start(&reader->polygons, face, so_far->polygons.corner_count);
    int parts = 0, parts_before = 0;
    for (; token_remains(cursor); count++, so_far->polygons.corner_count++) {
        tokenizer start = *cursor;
        int64_t indices[INDEXED_CHANNELS] = {0};
        if (!take_corner(cursor, indices))
            return token_expected(reader, start, "a corner such as 1, 1/2, 1//3 or 1/2/3", error);
        if (!store_corner(file, so_far, start.at, indices, error))
            return false;
        parts_before = parts;
        parts = (indices[CHANNEL_UV] != 0) + (indices[CHANNEL_NORMAL] != 0);
    }
    /* OBJ has no counts and no closing word, so an unfinished last face is the one sign of a cut.
     */
    tokenizer rest = {cursor->at, reader->file.end, false};
    return (count >= 3 && parts >= parts_before) || token_seek(&rest) ||
           reader_fail(reader, cursor->at, error, OCTRAY_MALFORMED,
                       "the file ends within a face, so it is truncated");
}

static bool decode_block(void *argument, size_t index, octray_error *error) {
    obj_file *file = argument;
    obj_tally so_far = file->blocks[index].tally;
    for (tokenizer cursor = statements_in(&file->blocks[index]); token_seek(&cursor);) {
        span keyword = token_take(&cursor);
        statement_kind kind = classify(keyword);
        size_t row = so_far.statements[kind];
        if (kind < STATEMENT_FACE &&
            !decode_row(file->reader, &cursor, (channel_kind)kind, row, error))
            return false;
        if (kind == STATEMENT_FACE && !decode_face(file, &so_far, &cursor, error))
            return false;
        if (kind == STATEMENT_NAME)
            file->names[row] =
                (obj_name){keyword, token_take_name(&cursor), so_far.statements[STATEMENT_FACE]};
        so_far.statements[kind]++;
        skip_statement(&cursor, kind);
    }
    return true;
}

static bool report_what_was_skipped(const obj_file *file, octray_error *error) {
    const mesh_reader *reader = file->reader;
    const size_t *counts = file->total.statements;
    if (counts[STATEMENT_FACE] == 0 && counts[STATEMENT_FREE_FORM] > 0)
        return octray_fail(error, OCTRAY_UNSUPPORTED,
                           "the OBJ file holds only free-form (NURBS) curves or surfaces; export "
                           "it again as a polygon mesh");
    if (!reader_warn(reader, counts[STATEMENT_LINE_OR_POINT], "line or point was",
                     "lines and points were", "skipped", error) ||
        !reader_warn(reader, counts[STATEMENT_FREE_FORM], "free-form curve or surface was",
                     "free-form curves and surfaces were", "skipped", error))
        return false;
    if (file->lacks_rows &&
        !octray_mesh_warn(reader->mesh, reader->host, error,
                          "faces refer to texture coordinates or normals, but the file has none"))
        return false;
    if (!file->total.first_unknown)
        return true;
    tokenizer cursor = {file->total.first_unknown, reader->file.end, false};
    return octray_mesh_warn(reader->mesh, reader->host, error,
                            "unknown statements were skipped: %zu in all, from '%s' on line %zu",
                            counts[STATEMENT_UNKNOWN], token_quote(token_take(&cursor)).text,
                            reader_line(reader, file->total.first_unknown));
}

bool read_obj(mesh_reader *reader, octray_error *error) {
    obj_file file = {.reader = reader};
    bool ok = cut_into_blocks(&file, error) &&
              parallel_try(reader->host, file.block_count, tally_block, &file, error);
    if (ok)
        sum_tallies(&file);
    ok = ok && allocate(&file, error) &&
         parallel_try(reader->host, file.block_count, decode_block, &file, error) &&
         obj_make_groups(reader, file.names, file.total.statements[STATEMENT_NAME], error) &&
         (!file.total.has_polypaint || file.total.has_colors || polypaint_read(reader, error)) &&
         report_what_was_skipped(&file, error);
    octray_free(reader->host, file.blocks);
    octray_free(reader->host, file.names);
    return ok;
}
