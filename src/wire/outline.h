/* Finds its way through a large JSON text without reading it. All workers first sum up the
 * brackets and commas of each block; after that the end of a list, its length and its n-th item are
 * found by jumping over blocks. It checks no syntax: on a malformed text its answers are wrong, but
 * lie within the text, and whoever reads there finds the fault. */
#ifndef WIRE_OUTLINE_H
#define WIRE_OUTLINE_H

#include "octray/host.h"

typedef struct outline_block outline_block;

typedef struct json_outline {
    const char *text, *end;
    outline_block *blocks; /* NULL for a text so short that walking it is quicker */
} json_outline;

bool outline_init(json_outline *outline, const char *text, size_t size, const octray_host *host,
                  octray_error *error);
void outline_finish(json_outline *outline, const octray_host *host);

/* A place within a list or an object. Start one as `{.at = bracket + 1}`. */
typedef struct outline_place {
    const char *at;
    size_t commas;   /* how many of the container's own have been passed */
    ptrdiff_t depth; /* below the container; -1 once its closing bracket has been passed */
    bool quoted;
} outline_place;

/* Moves on until the container has closed, `commas` of its commas have been passed, or `limit` is
 * reached. To go on from a limit, it must not follow a backslash. */
outline_place outline_advance(const json_outline *outline, outline_place place, size_t commas,
                              const char *limit);

enum {
    OUTLINE_MARKS = 32
};

/* A list whose items any thread can seek. */
typedef struct outline_list {
    const json_outline *outline;
    size_t count;
    outline_place marks[OUTLINE_MARKS]; /* evenly spread, for seeks to start from */
    size_t mark_count;
} outline_list;

/* For the list that runs from the bracket at `at` to just before `end`. */
void outline_list_init(outline_list *list, const json_outline *outline, const char *at,
                       const char *end);

/* Where the item starts, perhaps with white space. */
const char *outline_list_seek(const outline_list *list, size_t index);

#endif
