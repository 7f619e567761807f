#include "wire/request/text_layout.h"

#include "wire/request/text_cells.h"

enum {
    MOST_TITLE_LINES = 64, /* not counting comments and empty lines */
    VECTOR = 3,            /* so many numbers, or known names, are no accident */
};

typedef struct header_guess {
    span line;
    char separator;
    size_t known, count;
} header_guess;

typedef struct layout_search {
    const row_file *file;
    wire_rows *rows;
    const rows_source *source;
    char stated_separator; /* or NUL */
    header_guess plain, commented;
    span first_numbers; /* the first line that may be a row */
    span above;         /* the last line before that, unless it is a comment */
    const char *numbered_title;
} layout_search;

span text_line_at(span text, const char *at) {
    tokenizer cursor = tokenizer_of(span_head((span){at, text.end}, TEXT_MAX_LINE + 1));
    return (span){at, token_line_end(&cursor)};
}

/* Excel's "sep=;" */
static char stated_separator(span line) {
    line.start += span_begins(line, "\"");
    const char *after = span_after(line, "sep=");
    return after && after < line.end && words_count((span){after + 1, line.end}).all == 0 ? *after
                                                                                          : '\0';
}

static span without_comment(span line) {
    for (const char *at = line.start + 1; at < line.end; at++)
        if (*at == '#' && class_of(at[-1]) == BYTE_BLANK && line_comment((span){at, line.end}))
            return (span){line.start, at - 1};
    return line;
}

/* As in "0,25 0,5 2". */
static bool has_only_decimal_commas(span line) {
    size_t count = 0;
    cell_cursor cursor = cells_of(line, CELLS_BY_BLANKS);
    for (span word; cell_next(&cursor, &word); count++) {
        const char *comma = memchr(word.start, ',', span_size(word));
        if (comma && (comma == word.start || comma + 1 == word.end || !is_digit(comma[1]) ||
                      memchr(comma + 1, ',', word.end - comma - 1)))
            return false;
    }
    return count > 1;
}

static char separator_of(const layout_search *search, span row) {
    if (search->stated_separator)
        return search->stated_separator;
    for (const char *separator = ";|"; *separator; separator++)
        if (cells_count(row, *separator).all > 1)
            return *separator;
    if (cells_count(row, ',').all > 1 && !has_only_decimal_commas(row))
        return ',';
    /* Tabs may only be there to line the numbers up. */
    size_t by_tabs = cells_count(row, '\t').used;
    return by_tabs == cells_count(row, CELLS_BY_BLANKS).used ? '\t' : CELLS_BY_BLANKS;
}

static header_guess guess_header(const layout_search *search, span line) {
    const char stated[] = {search->stated_separator, '\0'};
    header_guess best = {0};
    for (const char *separator = *stated ? stated : ";|,\t "; *separator; separator++) {
        header_guess guess = {line, *separator, 0, cells_count(line, *separator).used};
        cell_cursor cursor = cells_of(line, *separator);
        span name;
        for (size_t i = 0; i < TEXT_MAX_COLUMNS && cell_next(&cursor, &name); i++)
            guess.known += column_find(search->rows, search->source, name).width == 1;
        if (guess.known > best.known)
            best = guess;
    }
    return best.known > 0 ? best : (header_guess){0};
}

static void consider_comment(layout_search *search, span words) {
    if (search->first_numbers.start || search->plain.known >= VECTOR)
        return;
    header_guess guess = guess_header(search, words);
    if (guess.known >= search->commented.known &&
        (guess.known >= VECTOR || 2 * guess.known > guess.count))
        search->commented = guess;
}

/* False once the rows have surely begun. */
static bool consider_line(layout_search *search, span line, word_counts words) {
    bool is_row = words.begins_with_number || 2 * words.numbers > words.all;
    if (is_row && !search->first_numbers.start)
        search->first_numbers = line;
    if (!search->first_numbers.start)
        search->above = line;
    if (words.numbers > 0 && !search->numbered_title)
        search->numbered_title = line.start;
    if ((words.numbers > 0 && search->plain.known >= VECTOR) ||
        (words.numbers >= VECTOR && words.numbers == words.all))
        return false;
    header_guess guess = guess_header(search, line);
    if (guess.known > 0 && guess.known >= search->plain.known)
        search->plain = guess;
    return true;
}

static bool search_lines(layout_search *search, octray_error *error) {
    span text = search->file->bytes, line = text_line_at(text, text.start);
    search->stated_separator = stated_separator(line);
    const char *at = search->stated_separator ? line.end : text.start;
    for (size_t titles = 0, step = 0; at < text.end && titles < MOST_TITLE_LINES; step++) {
        line = text_line_at(text, at);
        at = line.end + (line.end < text.end);
        if (!keep_going_at(span_size(line) > 0 ? 0 : step, search->rows->input->host, error))
            return false;
        if (span_size(line) > TEXT_MAX_LINE)
            return text_refuse_long_line(search->file, line.start, error);
        const char *comment = line_comment(line);
        word_counts words = words_count(without_comment(line));
        if (comment)
            consider_comment(search, (span){comment, line.end});
        else if (words.all > 0 && (titles++, !consider_line(search, line, words)))
            break;
    }
    return true;
}

/* Gives the first line after `at` that has words and is no comment, or an empty one. */
static bool find_row(const layout_search *search, const char *at, span *row, octray_error *error) {
    span text = search->file->bytes;
    for (row_cursor cursor = {error, .at = at, .polled = at}; cursor.at < text.end;) {
        span line = text_line_at(text, cursor.at);
        *row = without_comment(line);
        if (!line_comment(line) && words_count(line).all > 0)
            return true;
        cursor.at = line.end + (line.end < text.end);
        if (!row_cursor_poll(&cursor, search->rows->input->host))
            return false;
    }
    *row = (span){text.end, text.end};
    return true;
}

static bool fits(span row, char separator, size_t count) {
    cell_counts cells = cells_count(row, separator);
    return cells.used <= count && count <= cells.all;
}

/* A comment or a sentence may only mention x, y and z, so it must have a word for each cell. The
 * header's separator need not be that of the rows: numpy.savetxt writes it as it is given. */
static bool try_header(const layout_search *search, const header_guess *guess, text_layout *layout,
                       octray_error *error) {
    span row;
    if (guess->known == 0 || layout->header.start)
        return true;
    if (!find_row(search, guess->line.end, &row, error))
        return false;
    char own = separator_of(search, row), separator = guess->separator;
    if (span_size(row) > 0 && fits(row, own, guess->count) &&
        (separator == CELLS_BY_BLANKS || !fits(row, separator, guess->count)))
        separator = own;
    bool is_prose = guess == &search->commented ||
                    (guess->separator == CELLS_BY_BLANKS && guess->known < guess->count);
    if (!is_prose || span_size(row) == 0 || fits(row, separator, guess->count))
        *layout = (text_layout){guess->line, guess->separator, row, guess->line.end, separator};
    return true;
}

/* A line of as many words as a row has cells is a header, though none of them is known. */
static void take_numbers(const layout_search *search, text_layout *layout) {
    span row = without_comment(search->first_numbers), above = search->above;
    char separator = separator_of(search, row);
    *layout = (text_layout){.first_row = row, .rows = row.start, .separator = separator};
    size_t count = above.start ? cells_count(above, separator).used : 0;
    if (count > 0 && fits(row, separator, count)) {
        layout->header = above;
        layout->header_separator = separator;
    }
}

static bool warn_of_skipped_lines(const layout_search *search, const text_layout *layout,
                                  octray_error *error) {
    span text = search->file->bytes;
    wire_input *input = search->rows->input;
    const char *first_read = layout->header.start ? layout->header.start : layout->rows;
    const header_guess *unused = search->plain.known > 0 ? &search->plain : &search->commented;
    if (search->numbered_title && search->numbered_title < first_read &&
        !wire_input_warn(input, error, "line %zu has numbers, but was skipped as a title",
                         span_line_at(text, search->numbered_title)))
        return false;
    return layout->header.start || unused->known < VECTOR ||
           wire_input_warn(input, error,
                           "line %zu is not a name for each column, so they were read in order",
                           span_line_at(text, unused->line.start));
}

bool text_layout_find(text_layout *layout, const row_file *file, wire_rows *rows,
                      const rows_source *source, octray_error *error) {
    layout_search search = {.file = file, .rows = rows, .source = source};
    *layout = (text_layout){0};
    if (!search_lines(&search, error) || !try_header(&search, &search.plain, layout, error) ||
        !try_header(&search, &search.commented, layout, error))
        return false;
    if (!layout->header.start && !search.first_numbers.start)
        return wire_refuse_unknown_body(error);
    if (!layout->header.start)
        take_numbers(&search, layout);
    return warn_of_skipped_lines(&search, layout, error);
}

bool text_refuse_long_line(const row_file *file, const char *line, octray_error *error) {
    octray_error_set(error, OCTRAY_MALFORMED, "a row may have %d bytes at most", TEXT_MAX_LINE);
    return row_file_blame(file, line, error);
}
