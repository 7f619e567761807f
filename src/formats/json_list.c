#include "formats/json_list.h"

static const size_t no_column = SIZE_MAX;

static bool add_block(json_list *list, const mesh_reader *reader, const char *start,
                      octray_error *error) {
    if (!octray_keep_going(reader->host, error) ||
        !octray_grow(reader->host, &list->blocks, &list->block_capacity, list->block_count + 1,
                     sizeof *list->blocks, error))
        return false;
    list->blocks[list->block_count++] =
        (json_block){start, list->tally.count, list->tally.corner_count};
    return true;
}

static const char *closing_quote(const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && end - at > 1;
    return at;
}

/* The comma or bracket that ends the item at `at`, or else `end`. */
static const char *pass_item(const char *at, const char *end, size_t *commas) {
    static const bool is_mark[256] = {
        ['['] = true, [']'] = true, ['{'] = true, ['}'] = true, [','] = true, ['"'] = true};
    for (size_t depth = 0; at < end; at += at < end) {
        if (!is_mark[(unsigned char)*at])
            continue;
        if (*at == '"')
            at = closing_quote(at, end);
        else if (*at == '[' || *at == '{')
            depth++;
        else if (depth == 0)
            break;
        else if (*at == ',')
            ++*commas;
        else
            depth--;
    }
    return at;
}

bool json_list_survey(json_list *list, const mesh_reader *reader, json_scanner *scanner) {
    json_next_byte(scanner);
    json_scanner whole = *scanner;
    list->start = scanner->at++;
    if (json_take(scanner, ']'))
        return true;
    list->has_rows = json_peek(scanner) == JSON_ARRAY || json_peek(scanner) == JSON_OBJECT;
    for (const char *block = NULL;; scanner->at++) {
        if (!block || scanner->at - block >= BLOCK_BYTES) {
            block = scanner->at;
            if (!add_block(list, reader, block, scanner->error))
                return false;
        }
        size_t commas = 0;
        scanner->at = pass_item(scanner->at, scanner->end, &commas);
        polygons_count(&list->tally, commas + 1);
        if (scanner->at == scanner->end || *scanner->at != ',')
            break;
    }
    /* The list is not closed, and a strict reading finds the first fault. */
    return json_take(scanner, ']') || (json_skip(&whole) && json_expected(scanner, "']'"));
}

bool json_list_blame(const json_place *place, const mesh_reader *reader, octray_error *error) {
    octray_error_point_at(error, "/%s/%zu", place->list->key, place->item);
    if (place->list->has_rows && place->column != no_column && !place->is_named)
        octray_error_point_at(error, "%s/%zu", error->pointer, place->column);
    octray_error fault = *error;
    octray_error_set(error, fault.kind, "%s: %s", fault.pointer, fault.message);
    octray_error_point_at(error, "%s", fault.pointer);
    error->offset = place->at - reader->file.start;
    return false;
}

typedef struct list_reading {
    const json_list *list;
    const mesh_reader *reader;
    const json_sink *sink;
} list_reading;

static bool refuse_kind(const list_reading *job, json_scanner *scanner, const json_place *place,
                        const char *wanted) {
    json_kind kind = json_peek(scanner);
    if (!json_skip(scanner))
        return false;
    octray_error_set(scanner->error, OCTRAY_INVALID, "expected %s, but found %s", wanted,
                     json_kind_name(kind));
    return json_list_blame(place, job->reader, scanner->error);
}

static bool read_number(const list_reading *job, json_scanner *scanner, json_place *place) {
    double value = NAN;
    json_kind kind = json_peek(scanner);
    place->at = scanner->at;
    if (kind != JSON_NUMBER && !(kind == JSON_NULL && job->sink->takes_null))
        return refuse_kind(job, scanner, place, "a number");
    if (!(kind == JSON_NULL ? json_skip(scanner) : json_read_number(scanner, &value)))
        return false;
    if (!job->sink->store(job->sink->context, place, value, scanner->error))
        return json_list_blame(place, job->reader, scanner->error);
    place->number++;
    return true;
}

static size_t column_named(const json_sink *sink, const char *key) {
    for (size_t i = 0; i < LENGTH_OF(sink->names) && sink->names[i]; i++) {
        const char *letter = key[0] && !key[1] ? strchr(sink->names[i], key[0]) : NULL;
        if (letter)
            return letter - sink->names[i];
    }
    return no_column;
}

static bool read_object(const list_reading *job, json_scanner *scanner, json_place *place) {
    const json_sink *sink = job->sink;
    unsigned seen = 0, needed = (1U << sink->least) - 1;
    bool is_clean = true;
    for (json_cursor member = json_enter(scanner); is_clean && json_next(scanner, &member);) {
        place->column = column_named(sink, member.key);
        is_clean = place->column != no_column && !(seen >> place->column & 1);
        if (is_clean && !read_number(job, scanner, place))
            return false;
        seen |= is_clean ? 1U << place->column : 0;
    }
    if (scanner->failed || (is_clean && (seen & needed) == needed))
        return !scanner->failed;
    octray_error_set(scanner->error, OCTRAY_INVALID,
                     "expected the keys that the letters '%.*s' name, each once", (int)sink->least,
                     sink->names[0]);
    return json_list_blame(place, job->reader, scanner->error);
}

static bool read_row(const list_reading *job, json_scanner *scanner, json_place *place) {
    const json_sink *sink = job->sink;
    place->column = no_column;
    place->is_named = json_peek(scanner) == JSON_OBJECT;
    if (place->is_named && sink->names[0])
        return read_object(job, scanner, place);
    if (json_peek(scanner) != JSON_ARRAY)
        return refuse_kind(job, scanner, place, "a list of numbers");
    json_cursor column = json_enter(scanner);
    while (json_next(scanner, &column)) {
        place->column = column.index;
        if (column.index < sink->most ? !read_number(job, scanner, place) : !json_skip(scanner))
            return false;
    }
    if (scanner->failed || (column.index >= sink->least && column.index <= sink->most))
        return !scanner->failed;
    place->column = no_column;
    bool is_short = column.index < sink->least;
    octray_error_set(scanner->error, OCTRAY_INVALID, "expected %s%zu numbers, but found %zu",
                     sink->least == sink->most ? ""
                     : is_short                ? "at least "
                                               : "at most ",
                     is_short ? sink->least : sink->most, column.index);
    return json_list_blame(place, job->reader, scanner->error);
}

static bool read_block(void *argument, size_t index, octray_error *error) {
    const list_reading *job = argument;
    const json_list *list = job->list;
    const json_block *block = &list->blocks[index];
    size_t end = index + 1 < list->block_count ? block[1].first_item : list->tally.count;
    json_scanner scanner = json_scan(job->reader->file.start, span_size(job->reader->file), error);
    scanner.at = block->start;
    json_place place = {list, .item = block->first_item, .number = block->first_number};
    for (; place.item < end; place.item++) {
        json_next_byte(&scanner);
        place.at = scanner.at;
        if (!(list->has_rows ? read_row : read_number)(job, &scanner, &place))
            return false;
        if (!json_take(&scanner, place.item + 1 < list->tally.count ? ',' : ']'))
            return json_expected(&scanner, "',' or ']'");
    }
    return true;
}

bool json_list_read(const json_list *list, const mesh_reader *reader, const json_sink *sink,
                    octray_error *error) {
    list_reading job = {list, reader, sink};
    return reader_run(reader, list->block_count, read_block, &job, error);
}
