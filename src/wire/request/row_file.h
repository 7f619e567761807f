/* Rows that came as text or as a PLY file. Opening one reads its header and finds its rows. Any
 * number of threads then decode runs of them, each with a cursor of its own. */
#ifndef WIRE_REQUEST_ROW_FILE_H
#define WIRE_REQUEST_ROW_FILE_H

#include "formats/common/reader.h"
#include "wire/request/columns.h"

/* Set the error, and leave the rest zero. */
typedef struct row_cursor {
    octray_error *error;
    mesh_reader reader; /* for the tokenizer, which notes there how numbers are written */
    const char *at, *polled;
} row_cursor;

/* One row, by slot. Only the slots that the source fills are set. */
typedef struct row_values {
    double numbers[ROWS_MAX_WIDTH];
    unsigned empty; /* a bit for each that is NaN because its cell is empty */
} row_values;

struct row_file {
    span bytes;
    bool is_text; /* places are lines, not offsets */
    /* Moves to the start of a row. */
    bool (*seek)(const row_file *file, size_t row, row_cursor *cursor);
    bool (*next)(const row_file *file, row_cursor *cursor, row_values *values);
};

/* Each opens the input's file as the source, and keeps memory until the input is closed. */
bool text_rows_open(wire_rows *rows, rows_source *source, octray_error *error);
bool ply_rows_open(wire_rows *rows, rows_source *source, octray_error *error);

/* Asks the host whether to go on, once for each block of bytes that the cursor passes. */
static inline bool row_cursor_poll(row_cursor *cursor, const octray_host *host) {
    if (cursor->at - cursor->polled < BLOCK_BYTES)
        return true;
    cursor->polled = cursor->at;
    return octray_keep_going(host, cursor->error);
}

/* Puts a place before the message of an error that the file caused. It is false. */
static inline bool row_file_blame(const row_file *file, const char *place, octray_error *error) {
    if (error->kind != OCTRAY_MALFORMED && error->kind != OCTRAY_INVALID)
        return false;
    octray_error fault = *error;
    size_t offset = place - file->bytes.start;
    size_t number =
        file->is_text ? reader_line(&(mesh_reader){.file = file->bytes}, place) : offset;
    octray_error_set(error, fault.kind, "%s %zu: %s", file->is_text ? "line" : "byte", number,
                     fault.message);
    *(file->is_text ? &error->line : &error->offset) = (int64_t)number;
    memcpy(error->pointer, fault.pointer, sizeof fault.pointer);
    return false;
}

#endif
