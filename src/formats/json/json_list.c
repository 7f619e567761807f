#include "formats/json/json_list.h"

enum {
    ITEMS_PER_BLOCK = 4096
};

static const size_t no_column = SIZE_MAX;

static bool add_block(json_list *list, const mesh_reader *reader, json_block block,
                      octray_error *error) {
    if (!octray_keep_going(reader->host, error) ||
        !octray_grow(reader->host, &list->blocks, &list->block_capacity, list->block_count + 1,
                     sizeof *list->blocks, error))
        return false;
    list->blocks[list->block_count++] = block;
    return true;
}

static size_t row_length(const json_index *index, json_scanner row) {
    if (!json_take(&row, '['))
        return 1;
    return json_index_advance(index, (json_position){.at = row.at}, SIZE_MAX, row.end).commas + 1;
}

bool json_list_index(json_list *list, const mesh_reader *reader, const json_index *index,
                     bool of_polygons, json_scanner *scanner) {
    json_next_byte(scanner);
    json_scanner whole = *scanner;
    list->start = scanner->at++;
    if (json_take(scanner, ']'))
        return true;
    list->has_rows = json_peek(scanner) == JSON_ARRAY || json_peek(scanner) == JSON_OBJECT;
    of_polygons &= list->has_rows;
    json_position next = {.at = scanner->at};
    while (next.depth >= 0 && next.at < scanner->end) {
        size_t item = next.commas;
        size_t number = of_polygons ? list->tally.corner_count : list->has_rows ? 3 * item : item;
        if (item % ITEMS_PER_BLOCK == 0 &&
            !add_block(list, reader, (json_block){next.at, item, number}, scanner->error))
            return false;
        scanner->at = next.at;
        if (of_polygons)
            polygons_count(&list->tally, row_length(index, *scanner));
        next = json_index_advance(index, next, item + (of_polygons ? 1 : ITEMS_PER_BLOCK),
                                  scanner->end);
    }
    if (!of_polygons)
        list->tally = polygons_of_triangles(next.commas + 1);
    scanner->at = next.at - (next.depth < 0);
    /* The list is not closed, and a strict reading finds the first fault. */
    return json_take(scanner, ']') || (json_skip(&whole) && json_expected(scanner, "']'"));
}

bool json_list_fail_at(const json_place *place, const mesh_reader *reader, octray_error *error) {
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
    return json_list_fail_at(place, job->reader, scanner->error);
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
        return json_list_fail_at(place, job->reader, scanner->error);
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
    return json_list_fail_at(place, job->reader, scanner->error);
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
    return json_list_fail_at(place, job->reader, scanner->error);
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
    return parallel_try(reader->host, list->block_count, read_block, &job, error);
}
