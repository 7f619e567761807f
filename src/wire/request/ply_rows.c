/* The vertices of a PLY file as rows. Its other elements are passed over. */
#include "formats/ply/ply.h"
#include "formats/ply/record_index.h"
#include "wire/request/row_file.h"

typedef struct ply_rows {
    row_file file; /* first, so that the callbacks can find the rest */
    const octray_host *host;
    record_coding coding;
    record_element vertices;
    const named_column *columns; /* one for each property */
    const record_block *blocks;  /* those of the vertices */
    size_t block_count;
} ply_rows;

/* What a CSV reply calls the properties that PLY has customary names for. */
static const char *const column_names[ROLE_CORNERS] = {
    [ROLE_X] = "point_x",     [ROLE_Y] = "point_y",    [ROLE_Z] = "point_z",
    [ROLE_U] = "uv_u",        [ROLE_V] = "uv_v",       [ROLE_NX] = "normal_x",
    [ROLE_NY] = "normal_y",   [ROLE_NZ] = "normal_z",  [ROLE_RED] = "color_r",
    [ROLE_GREEN] = "color_g", [ROLE_BLUE] = "color_b", [ROLE_ALPHA] = "color_a",
};

/* The record reader leaves the place of a fault in the error's offset. */
static bool blame(const row_file *file, octray_error *error) {
    return error->offset >= 0 && row_file_blame(file, file->bytes.start + error->offset, error);
}

/* With no `values`, it only moves past the record. */
static bool read_record(const ply_rows *ply, record_source *source, row_values *values) {
    if (!source_begin_record(source))
        return false;
    size_t count = values || ply->coding != RECORDS_IN_LINES ? ply->vertices.property_count : 0;
    for (size_t i = 0, length; i < count; i++) {
        const record_property *property = &ply->vertices.properties[i];
        int slot = ply->columns[i].slot;
        if (!(values && slot >= 0 ? source_value(source, property->type, &values->numbers[slot])
                                  : source_length(source, property, &length) &&
                                        source_skip(source, property->type, length)))
            return false;
    }
    source_end_record(source);
    return true;
}

static record_source source_at(const ply_rows *ply, row_cursor *cursor) {
    return (record_source){
        &cursor->reader, {cursor->at, ply->file.bytes.end, false}, ply->coding, cursor->error};
}

static bool seek(const row_file *file, size_t row, row_cursor *cursor) {
    const ply_rows *ply = (const ply_rows *)file;
    const record_block *block = ply->blocks;
    for (size_t left = ply->block_count; left > 1; left -= left / 2)
        block += block[left / 2].first_row <= row ? left / 2 : 0;
    cursor->reader.file = file->bytes;
    cursor->at = cursor->polled = block->start + (row - block->first_row) * block->stride;
    record_source source = source_at(ply, cursor);
    for (size_t passed = block->first_row; block->stride == 0 && passed < row; passed++)
        if (!read_record(ply, &source, NULL))
            return blame(file, cursor->error);
    if (file->is_text)
        token_seek(&source.cursor);
    cursor->at = source.cursor.at;
    return true;
}

static bool next(const row_file *file, row_cursor *cursor, row_values *values) {
    const ply_rows *ply = (const ply_rows *)file;
    const number_notation *notation = &cursor->reader.notation;
    record_source source = source_at(ply, cursor);
    if (!read_record(ply, &source, values) ||
        (notation->first_doubtful && notation->has_points &&
         !check_decimal_commas(&cursor->reader, cursor->error)))
        return blame(file, cursor->error);
    cursor->at = source.cursor.at;
    return row_cursor_poll(cursor, ply->host);
}

static bool match_properties(wire_rows *rows, rows_source *source, ply_rows *ply,
                             octray_error *error) {
    memory_arena *arena = &rows->input->arena;
    size_t count = ply->vertices.property_count;
    named_column *columns = arena_allocate(arena, count, sizeof *columns, error);
    record_property *kept = columns ? arena_allocate(arena, count, sizeof *kept, error) : NULL;
    if (!kept)
        return false;
    for (size_t i = 0; i < count; i++) {
        kept[i] = ply->vertices.properties[i];
        const char *customary = kept[i].role < ROLE_CORNERS ? column_names[kept[i].role] : NULL;
        columns[i] = (named_column){customary ? span_of(customary) : kept[i].name,
                                    .width = kept[i].shape == SHAPE_SCALAR};
    }
    ply->vertices.properties = kept;
    ply->columns = columns;
    return columns_match_all(rows, source, columns, count, error);
}

static bool find_blocks(wire_input *input, ply_rows *ply, const ply_header *header,
                        octray_error *error) {
    record_index survey = {0};
    if (!index_records(&survey, header->reader, &header->layout, error)) {
        octray_free(input->host, survey.blocks);
        return blame(&ply->file, error);
    }
    if (survey.blocks && !arena_keep(&input->arena, survey.blocks, error))
        return false;
    ply->coding = survey.coding;
    for (size_t i = survey.block_count; survey.blocks && i-- > 0;)
        if (survey.blocks[i].element->kind == ELEMENT_VERTICES) {
            ply->blocks = &survey.blocks[i];
            ply->block_count++;
        }
    return survey.bytes_left_over <= (ply->file.is_text ? 0 : HARMLESS_PADDING) ||
           wire_input_warn(input, error,
                           "%zu bytes follow what the PLY header declares, and may hold rows that "
                           "it left out",
                           survey.bytes_left_over);
}

bool ply_rows_open(wire_rows *rows, rows_source *source, octray_error *error) {
    wire_input *input = rows->input;
    ply_rows *ply = arena_allocate(&input->arena, 1, sizeof *ply, error);
    if (!ply)
        return false;
    mesh_reader reader = {.file = input->file, .is_text = true, .host = input->host};
    ply_header header;
    bool has_header = ply_read_header(&header, &reader, error);
    *ply = (ply_rows){{reader.file, reader.is_text, seek, next}, .host = input->host};
    if (!has_header)
        return blame(&ply->file, error);
    for (size_t i = 0; i < header.layout.element_count; i++)
        if (span_is(header.elements[i].name, "vertex") && ply->vertices.count == 0)
            ply->vertices = header.elements[i];
    if (ply->vertices.property_count == 0)
        return octray_fail(error, OCTRAY_INVALID, "the PLY file has no vertices to take as rows");
    source->file = &ply->file;
    source->count = ply->vertices.count;
    return match_properties(rows, source, ply, error) && find_blocks(input, ply, &header, error);
}
