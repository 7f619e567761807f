/* CSV, TSV, XYZ and their like as rows. */
#include <stdarg.h>
#include <stdio.h>

#include "wire/request/text_cells.h"
#include "wire/request/text_layout.h"

enum {
    ROWS_PER_MARK = 64
};

typedef struct text_rows {
    row_file file; /* first, so that the callbacks can find the rest */
    const octray_host *host;
    char separator;
    named_column *columns;
    size_t column_count;
    const char **marks; /* where every ROWS_PER_MARK-th row starts */
    bool has_decimal_commas;
    span mark_example; /* the number that settled that, if one had to */
} text_rows;

static bool OCTRAY_PRINTF(4, 5) fail_at(const text_rows *text, const char *place,
                                        octray_error *error, const char *format, ...) {
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    octray_error_set(error, OCTRAY_INVALID, "%s", message);
    return row_file_blame(&text->file, place, error);
}

/* "#12" at the start of a whole row is its label, if the first column is not one of numbers. */
static bool is_comment(const text_rows *text, span line) {
    const char *words = line_comment(line);
    return words &&
           (text->columns[0].slot >= 0 || words == line.end || class_of(*words) == BYTE_BLANK ||
            cells_count(line, text->separator).used != text->column_count);
}

/* Moves to the start of the next row, or to the end. Counts the lines that have only separators. */
static bool skip_to_row(const text_rows *text, row_cursor *cursor, size_t *empty_count) {
    span bytes = text->file.bytes;
    while (row_cursor_poll(cursor, text->host)) {
        if (cursor->at == bytes.end || is_digit(*cursor->at) || *cursor->at == '-')
            return true;
        if (is_line_break(*cursor->at)) {
            cursor->at++;
            continue;
        }
        span line = text_line_at(bytes, cursor->at);
        cell_counts cells = cells_count(line, text->separator);
        if (span_size(line) > TEXT_MAX_LINE || (cells.used > 0 && !is_comment(text, line)))
            return true;
        *empty_count += cells.used == 0 && cells.all > 1;
        cursor->at = line.end;
    }
    return false;
}

static cell_cursor cells_at(const text_rows *text, const char *row) {
    return cells_of(span_head((span){row, text->file.bytes.end}, TEXT_MAX_LINE + 1),
                    text->separator);
}

/* Moves past a row, which is a line unless quotes hold a line break. */
static bool skip_row(const text_rows *text, row_cursor *cursor) {
    span row = text_line_at(text->file.bytes, cursor->at);
    if (memchr(row.start, '"', span_size(row))) {
        cell_cursor cells = cells_at(text, row.start);
        for (span cell; cell_next(&cells, &cell);) {
        }
        if (cells.is_broken) {
            octray_error_set(cursor->error, OCTRAY_MALFORMED,
                             "a cell begins with a quote, and does not end with one");
            return row_file_blame(&text->file, cells.at, cursor->error);
        }
        row.end = cells.at;
    }
    cursor->at = row.end;
    return span_size(row) <= TEXT_MAX_LINE ||
           text_refuse_long_line(&text->file, row.start, cursor->error);
}

static bool seek(const row_file *file, size_t row, row_cursor *cursor) {
    const text_rows *text = (const text_rows *)file;
    cursor->reader.file = file->bytes;
    cursor->at = cursor->polled = text->marks[row / ROWS_PER_MARK];
    for (size_t left = row % ROWS_PER_MARK, empty_count = 0; left > 0; left--)
        if (!skip_row(text, cursor) || !skip_to_row(text, cursor, &empty_count))
            return false;
    return true;
}

static bool fail_cell(const text_rows *text, size_t column, span cell, const char *complaint,
                      octray_error *error) {
    span name = text->columns[column].name;
    char label[sizeof(quotation) + sizeof " ()"] = "";
    if (name.start)
        snprintf(label, sizeof label, " (%s)", token_quote(name).text);
    return fail_at(text, cell.start, error, "'%s' in column %zu%s %s", token_quote(cell).text,
                   column + 1, label, complaint);
}

static bool fail_mixed_marks(const text_rows *text, size_t column, span cell, octray_error *error) {
    char complaint[256];
    snprintf(complaint, sizeof complaint,
             "may mark decimals or thousands, since '%s' on line %zu has a decimal %s; write all "
             "numbers with one decimal mark, and none for thousands",
             token_quote(text->mark_example).text,
             span_line_at(text->file.bytes, text->mark_example.start),
             text->has_decimal_commas ? "comma" : "point");
    return fail_cell(text, column, cell, complaint, error);
}

/* Sets `*has_comment` if one follows the number. */
static bool parse_cell(row_cursor *cursor, span cell, double *number, bool *has_comment) {
    octray_error ignored;
    tokenizer word = tokenizer_of(cell);
    if (!token_number(&cursor->reader, &word, number, &ignored) || token_remains(&word))
        return false;
    *has_comment = word.at < word.end;
    return !*has_comment || class_of(word.at[-1]) == BYTE_BLANK;
}

static bool read_cell(const text_rows *text, row_cursor *cursor, size_t column, span cell,
                      row_values *values, bool *has_comment) {
    int slot = text->columns[column].slot;
    double *number = &values->numbers[slot];
    if (!text->has_decimal_commas && number_parse(cell.start, cell.end, number) == cell.end)
        return true;
    if (span_size(cell) == 0 || (!is_digit(cell.end[-1]) && cell_is_missing(cell))) {
        *number = NAN;
        values->empty |= (unsigned)!span_is(cell, "nan") << slot;
        return true;
    }
    if (!parse_cell(cursor, cell, number, has_comment))
        return fail_cell(text, column, cell, "is not a number", cursor->error);
    const number_notation *seen = &cursor->reader.notation;
    bool is_mixed = text->has_decimal_commas ? seen->has_points
                                             : seen->has_decimal_commas || seen->first_doubtful;
    return !is_mixed || !text->mark_example.start ||
           fail_mixed_marks(text, column, cell, cursor->error);
}

static bool fail_cell_count(const text_rows *text, const char *row, size_t count,
                            octray_error *error) {
    bool may_be_split = text->separator == ',' && count > text->column_count;
    return fail_at(text, row, error, "the row has %zu cell%s, but the table has %zu columns%s",
                   count, count == 1 ? "" : "s", text->column_count,
                   may_be_split ? "; a cell with a comma in it needs quotes" : "");
}

static bool next(const row_file *file, row_cursor *cursor, row_values *values) {
    const text_rows *text = (const text_rows *)file;
    size_t count = 0, used = 0;
    if (!skip_to_row(text, cursor, &(size_t){0}))
        return false;
    cell_cursor cells = cells_at(text, cursor->at);
    bool in_comment = false;
    for (span cell; cell_next(&cells, &cell);) {
        in_comment |= count >= text->column_count && span_begins(cell, "#");
        if (in_comment)
            continue;
        if (count < text->column_count && text->columns[count].slot >= 0 &&
            !read_cell(text, cursor, count, cell, values, &in_comment))
            return false;
        count++;
        used = span_size(cell) > 0 ? count : used;
    }
    if (count < text->column_count || used > text->column_count)
        return fail_cell_count(text, cursor->at, count < text->column_count ? count : used,
                               cursor->error);
    cursor->at = cells.at;
    return true;
}

static bool add_columns(wire_rows *rows, text_rows *text, size_t count, const char *line,
                        octray_error *error) {
    if (count > TEXT_MAX_COLUMNS)
        return fail_at(text, line, error, "a table may have %d columns at most", TEXT_MAX_COLUMNS);
    text->column_count = count;
    text->columns = arena_allocate(&rows->input->arena, count, sizeof *text->columns, error);
    for (size_t i = 0; text->columns && i < count; i++)
        text->columns[i] = (named_column){.width = 1, .slot = -1};
    return text->columns != NULL;
}

static bool name_columns(wire_rows *rows, rows_source *source, text_rows *text,
                         const text_layout *layout, octray_error *error) {
    span header = layout->header;
    if (!add_columns(rows, text, cells_count(header, layout->header_separator).used, header.start,
                     error))
        return false;
    cell_cursor cells = cells_of(header, layout->header_separator);
    for (size_t i = 0; i < text->column_count; i++)
        if (!cell_next(&cells, &text->columns[i].name))
            text->columns[i].name = (span){cells.at, cells.end};
    return columns_match_all(rows, source, text->columns, text->column_count, error) ||
           row_file_blame(&text->file, header.start, error);
}

/* Whether the cells are 0, 1, 2 and so on, which is what pandas calls columns with no names. */
static bool counts_from_zero(cell_cursor cells) {
    size_t count = 0;
    for (span cell; cell_next(&cells, &cell); count++) {
        char digits[NUMBER_MAX_LENGTH] = "";
        *number_print_integer(digits, (int64_t)count) = '\0';
        if (!span_is(cell, digits))
            return false;
    }
    return count > 1;
}

/* With no header, the columns are those of a plain row, after the index that pandas writes. */
static bool number_columns(wire_rows *rows, rows_source *source, text_rows *text,
                           text_layout *layout, octray_error *error) {
    span row = layout->first_row, corner;
    cell_cursor cells = cells_of(row, text->separator), rest = cells;
    cell_counts found = cells_count(row, text->separator);
    bool has_index = found.used == source->plain_width + 1 && cell_next(&rest, &corner) &&
                     span_size(corner) == 0 && counts_from_zero(rest);
    size_t count = source->plain_width + has_index;
    if (found.used > count || found.all < count) {
        char buffer[256];
        text_writer header = writer_over(buffer, sizeof buffer);
        columns_write_plain(rows, source, &header);
        return fail_at(text, row.start, error,
                       "the rows have %zu column%s and no header, but %zu are read; add a header "
                       "with a name for each column, and these among them: %s",
                       found.used, found.used == 1 ? "" : "s", source->plain_width, buffer);
    }
    if (!add_columns(rows, text, count, row.start, error))
        return false;
    source->filled = 0;
    for (size_t i = 0; i < source->plain_width; i++) {
        text->columns[i + has_index].slot = source->slots[i];
        source->filled |= 1U << source->slots[i];
    }
    layout->rows = has_index ? row.end : layout->rows;
    return !counts_from_zero(cells) || text->separator == CELLS_BY_BLANKS ||
           wire_input_warn(rows->input, error,
                           "line %zu was read as a row; if pandas wrote it as the header, save "
                           "with header=False",
                           span_line_at(text->file.bytes, row.start));
}

static bool mark_rows(wire_input *input, text_rows *text, const char *start, size_t *count,
                      octray_error *error) {
    row_cursor cursor = {error, .at = start, .polled = start};
    size_t capacity = 0, empty_count = 0, above = 0, between = 0;
    bool ok;
    for (*count = 0;
         (ok = skip_to_row(text, &cursor, &empty_count)) && cursor.at < text->file.bytes.end;
         ++*count) {
        size_t mark = *count / ROWS_PER_MARK;
        if (*count % ROWS_PER_MARK == 0) {
            ok = octray_grow(text->host, &text->marks, &capacity, mark + 1, sizeof *text->marks,
                             error);
            if (!ok)
                break;
            text->marks[mark] = cursor.at;
        }
        above = *count == 0 ? empty_count : above;
        between = empty_count - above;
        ok = skip_row(text, &cursor);
        if (!ok)
            break;
    }
    return (!text->marks || arena_keep(&input->arena, (void *)text->marks, error)) && ok &&
           (between == 0 ||
            wire_input_warn(input, error,
                            "%zu %s of empty cells %s skipped, so later rows have moved up",
                            between, between == 1 ? "row" : "rows", between == 1 ? "was" : "were"));
}

/* A sheet often ends in its sums. Nothing but the label tells them from a point. */
static bool warn_of_totals(wire_input *input, const text_rows *text, size_t count,
                           octray_error *error) {
    row_cursor cursor = {.error = error};
    if (!seek(&text->file, count - 1, &cursor))
        return false;
    cell_cursor cells = cells_at(text, cursor.at);
    span label;
    return !cell_next(&cells, &label) || !(span_begins(label, "total") || span_is(label, "sum")) ||
           wire_input_warn(input, error, "line %zu begins with '%s', but was read as a row",
                           span_line_at(text->file.bytes, cursor.at), token_quote(label).text);
}

/* Reads on until a number has a decimal point, or a comma that cannot mark thousands. */
static bool find_decimal_mark(text_rows *text, size_t count, size_t *column, row_cursor *cursor) {
    const number_notation *seen = &cursor->reader.notation;
    if (!seek(&text->file, 0, cursor))
        return false;
    for (size_t row = 0; row < count; row++) {
        cell_cursor cells = cells_at(text, cursor->at);
        span cell;
        for (size_t i = 0; i < text->column_count && cell_next(&cells, &cell); i++) {
            if (text->columns[i].slot < 0 || !parse_cell(cursor, cell, &(double){0}, &(bool){0}))
                continue;
            bool is_settled = seen->has_points || seen->has_decimal_commas;
            if (is_settled || seen->first_doubtful == cell.start) {
                text->mark_example = cell;
                *column = i;
            }
            if (is_settled)
                return true;
        }
        if (!skip_row(text, cursor) || !skip_to_row(text, cursor, &(size_t){0}))
            return false;
    }
    return true;
}

/* All numbers share one decimal mark. Semicolons between cells are the sign of decimal commas. */
static bool settle_decimal_mark(wire_input *input, text_rows *text, size_t count,
                                octray_error *error) {
    row_cursor cursor = {.error = error};
    const number_notation *seen = &cursor.reader.notation;
    size_t column = 0;
    if (!find_decimal_mark(text, count, &column, &cursor))
        return false;
    text->has_decimal_commas = text->mark_example.start && !seen->has_points;
    if (!text->has_decimal_commas || seen->has_decimal_commas || text->separator == ';')
        return true;
    if (text->separator == ',')
        return fail_cell(text, column, text->mark_example,
                         "may mark decimals or thousands; write numbers with no commas", error);
    return wire_input_warn(input, error,
                           "commas, as in '%s' on line %zu, were read as decimal commas",
                           token_quote(text->mark_example).text,
                           span_line_at(text->file.bytes, text->mark_example.start));
}

static bool open_text(wire_rows *rows, rows_source *source, text_rows *text, octray_error *error) {
    text_layout layout;
    if (!text_layout_find(&layout, &text->file, rows, source, error))
        return false;
    text->separator = layout.separator;
    if (!(layout.header.start ? name_columns(rows, source, text, &layout, error)
                              : number_columns(rows, source, text, &layout, error)) ||
        !mark_rows(rows->input, text, layout.rows, &source->count, error))
        return false;
    if (source->count > 0)
        return settle_decimal_mark(rows->input, text, source->count, error) &&
               warn_of_totals(rows->input, text, source->count, error);
    return layout.rows < text->file.bytes.end || words_count(layout.header).numbers == 0 ||
           fail_at(text, layout.rows, error, "the header has numbers in it, and no rows follow");
}

bool text_rows_open(wire_rows *rows, rows_source *source, octray_error *error) {
    wire_input *input = rows->input;
    text_rows *text = arena_allocate(&input->arena, 1, sizeof *text, error);
    if (!text)
        return false;
    span bytes = text_trim(input->file);
    *text = (text_rows){{bytes, true, seek, next}, .host = input->host};
    source->file = &text->file;
    if (open_text(rows, source, text, error))
        return true;
    if (error->line == 1 && !span_holds(bytes, "\n") && !span_holds(bytes, "\r")) {
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length,
                 "; the text has no line breaks, which curl -d drops and --data-binary keeps");
    }
    return false;
}
