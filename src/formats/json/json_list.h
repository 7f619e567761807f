/* A large JSON list of numbers, or of rows of numbers, read by all workers. */
#ifndef FORMATS_JSON_JSON_LIST_H
#define FORMATS_JSON_JSON_LIST_H

#include "formats/common/reader.h"
#include "json/index.h"
#include "json/scanner.h"

/* Items that one task reads. */
typedef struct json_block {
    const char *start;
    size_t first_item, first_number;
} json_block;

typedef struct json_list {
    const char *key;   /* NULL for a list that the document does not have */
    const char *start; /* the opening bracket */
    bool has_rows;
    polygon_list tally; /* each item as a face: a triangle, unless the list is of polygons */
    json_block *blocks; /* for `octray_free`, on failure too */
    size_t block_count, block_capacity;
} json_list;

/* Moves past the list that is next, counting only its commas and brackets. What lies between them
 * is checked when it is read. */
bool json_list_index(json_list *list, const mesh_reader *reader, const json_index *index,
                     bool of_polygons, json_scanner *scanner);

/* Where a number stands. In a flat list each is an item, and has no column. */
typedef struct json_place {
    const json_list *list;
    const char *at;
    size_t item, column;
    size_t number; /* within the whole list */
    bool is_named; /* the row is an object */
} json_place;

typedef struct json_sink {
    size_t least, most;   /* numbers in a row */
    const char *names[2]; /* a letter for each column, where a row may be an object; or NULL */
    bool (*store)(void *context, const json_place *place, double value, octray_error *error);
    void *context;
    bool takes_null; /* for NaN, which is how JavaScript writes it */
} json_sink;

bool json_list_read(const json_list *list, const mesh_reader *reader, const json_sink *sink,
                    octray_error *error);

/* Adds the place to an error that is filled, and is false. */
bool json_list_fail_at(const json_place *place, const mesh_reader *reader, octray_error *error);

#endif
