/* Finds its way through a large JSON text without reading it. All workers first sum up the
 * brackets and commas of each block; after that the end of a list, its length and its n-th item are
 * found by jumping over blocks. It checks no syntax: on a malformed text its answers are wrong, but
 * lie within the text, and whoever reads there finds the fault. */
#ifndef JSON_INDEX_H
#define JSON_INDEX_H

#include "octray/host.h"

typedef struct json_index_block json_index_block;

typedef struct json_index {
    const char *text, *end;
    json_index_block *blocks; /* NULL for a text so short that walking it is quicker */
} json_index;

bool json_index_init(json_index *index, const char *text, size_t size, const octray_host *host,
                     octray_error *error);
void json_index_finish(json_index *index, const octray_host *host);

/* A place within a list or an object. Start one as `{.at = bracket + 1}`. */
typedef struct json_position {
    const char *at;
    size_t commas;   /* how many of the container's own have been passed */
    ptrdiff_t depth; /* below the container; -1 once its closing bracket has been passed */
    bool quoted;
} json_position;

/* Moves on until the container has closed, `commas` of its commas have been passed, or `limit` is
 * reached. To go on from a limit, it must not follow a backslash. */
json_position json_index_advance(const json_index *index, json_position place, size_t commas,
                                 const char *limit);

enum {
    JSON_ARRAY_MARKS = 32
};

/* A list whose items any thread can seek. */
typedef struct json_array_index {
    const json_index *index;
    size_t count;
    json_position marks[JSON_ARRAY_MARKS]; /* evenly spread, for seeks to start from */
    size_t mark_count;
} json_array_index;

/* For the list that runs from the bracket at `at` to just before `end`. */
void json_array_index_init(json_array_index *list, const json_index *index, const char *at,
                           const char *end);

/* Where the item starts, perhaps with white space. */
const char *json_array_index_seek(const json_array_index *list, size_t item);

#endif
