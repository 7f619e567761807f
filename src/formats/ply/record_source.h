/* Taking values from the body of a PLY or OFF file, whether it is text or binary. */
#ifndef FORMATS_PLY_RECORD_SOURCE_H
#define FORMATS_PLY_RECORD_SOURCE_H

#include "formats/common/tokenizer.h"
#include "formats/ply/records.h"

typedef enum record_coding {
    RECORDS_LITTLE_ENDIAN,
    RECORDS_BIG_ENDIAN,
    RECORDS_IN_LINES, /* text with a line for each record, as nearly all programs write it */
    RECORDS_IN_WORDS, /* text whose line breaks mean nothing, as the formats allow */
} record_coding;

typedef struct record_source {
    mesh_reader *reader;
    tokenizer cursor;
    record_coding coding;
    octray_error *error;
} record_source;

static inline bool source_is_text(const record_source *source) {
    return source->coding >= RECORDS_IN_LINES;
}

static inline size_t source_left(const record_source *source) {
    return source->cursor.end - source->cursor.at;
}

static inline bool source_truncated(const record_source *source) {
    return reader_fail(source->reader, source->cursor.end, source->error, OCTRAY_MALFORMED,
                       "the file is truncated");
}

static inline bool source_text_value(record_source *source, scalar_type type, double *value) {
    tokenizer *cursor = &source->cursor;
    if (source->coding == RECORDS_IN_WORDS)
        token_seek(cursor);
    if (type < SCALAR_FLOAT32 && token_remains(cursor)) {
        tokenizer ahead = *cursor;
        uint64_t digits;
        if (token_take_digits(&ahead, &digits) && token_ends_at(&ahead, ahead.at)) {
            cursor->at = ahead.at;
            *value = (double)(int64_t)digits;
            return true;
        }
    }
    return token_number(source->reader, cursor, value, source->error);
}

static inline bool source_value(record_source *source, scalar_type type, double *value) {
    if (source_is_text(source))
        return source_text_value(source, type, value);
    if (source_left(source) < scalar_size(type))
        return source_truncated(source);
    *value = scalar_load(source->cursor.at, type, source->coding == RECORDS_BIG_ENDIAN);
    source->cursor.at += scalar_size(type);
    return true;
}

/* How many values the property has here. The file has at least a byte for each. */
static inline bool source_length(record_source *source, const record_property *property,
                                 size_t *length) {
    tokenizer start = source->cursor;
    if (property->shape != SHAPE_LIST) {
        *length = property->shape == SHAPE_SCALAR ? 1 : token_count(&start);
        return true;
    }
    double count;
    if (!source_value(source, property->count_type, &count))
        return false;
    if (count > (double)(int64_t)source_left(source))
        return reader_fail(source->reader, start.at, source->error, OCTRAY_MALFORMED,
                           "a list of %.0f values runs past the end, so the file is truncated",
                           count);
    if (!(count >= 0) || (double)(int64_t)count != count)
        return reader_fail(source->reader, start.at, source->error, OCTRAY_MALFORMED,
                           "a list cannot have %g values", count);
    *length = (int64_t)count;
    return true;
}

static inline bool source_skip(record_source *source, scalar_type type, size_t count) {
    tokenizer *cursor = &source->cursor;
    if (!source_is_text(source)) {
        if (source_left(source) < count * scalar_size(type))
            return source_truncated(source);
        cursor->at += count * scalar_size(type);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        if (!(source->coding == RECORDS_IN_WORDS ? token_seek(cursor) : token_remains(cursor)))
            return token_expected(source->reader, *cursor, "a number", source->error);
        token_take(cursor);
    }
    return true;
}

static inline bool source_begin_record(record_source *source) {
    return !source_is_text(source) || token_seek(&source->cursor) || source_truncated(source);
}

static inline void source_end_record(record_source *source) {
    if (source->coding == RECORDS_IN_LINES)
        source->cursor.at = token_line_end(&source->cursor);
}

#endif
