/* Takes the items of `layout.h` from the converter's output. Once a cursor is broken it gives zeros
 * and empty lists, so one check after a run of takes is enough. */
#ifndef FORMATS_CONVERTED_CURSOR_H
#define FORMATS_CONVERTED_CURSOR_H

#include "base/span.h"
#include "formats/common/scalar.h"
#include "formats/converted/layout.h"
#include "octray/error.h"

typedef struct layout_cursor {
    span rest;
    bool is_broken;
} layout_cursor;

typedef struct layout_list {
    const char *items;
    size_t count;
} layout_list;

static inline bool cursor_expect(layout_cursor *cursor, bool condition) {
    cursor->is_broken |= !condition;
    return !cursor->is_broken;
}

static inline layout_list cursor_items(layout_cursor *cursor, size_t count, size_t size) {
    layout_list list = {cursor->rest.start, 0};
    if (cursor_expect(cursor, size == 0 || count <= span_size(cursor->rest) / size)) {
        list.count = count;
        cursor->rest.start += count * size;
    }
    return list;
}

static inline uint32_t cursor_u32(layout_cursor *cursor) {
    layout_list one = cursor_items(cursor, 1, sizeof(uint32_t));
    return one.count ? load_32(one.items, false) : 0;
}

static inline uint32_t cursor_below(layout_cursor *cursor, size_t end) {
    uint32_t value = cursor_u32(cursor);
    return cursor_expect(cursor, value < end) ? value : 0;
}

static inline void cursor_copy(layout_cursor *cursor, void *values, size_t size) {
    layout_list one = cursor_items(cursor, 1, size);
    if (one.count)
        memcpy(values, one.items, size);
    else
        memset(values, 0, size);
}

/* The count of a list whose items each take at least `least_size` bytes. */
static inline size_t cursor_count(layout_cursor *cursor, size_t least_size) {
    return cursor_below(cursor, span_size(cursor->rest) / least_size + 1);
}

static inline layout_list cursor_list(layout_cursor *cursor, size_t item_size) {
    return cursor_items(cursor, cursor_u32(cursor), item_size);
}

static inline span cursor_bytes(layout_cursor *cursor) {
    layout_list bytes = cursor_list(cursor, 1);
    return (span){bytes.items, bytes.items + bytes.count};
}

static inline uint32_t list_u32(layout_list list, size_t index) {
    return load_32(list.items + sizeof(uint32_t) * index, false);
}

static inline bool cursor_check(const layout_cursor *cursor, octray_error *error) {
    return !cursor->is_broken ||
           octray_fail(error, OCTRAY_INVALID, "what the converter made of the file is damaged");
}

static inline bool cursor_open(layout_cursor *cursor, span output, uint32_t magic,
                               octray_error *error) {
    *cursor = (layout_cursor){output, false};
    cursor_expect(cursor, cursor_u32(cursor) == magic);
    uint32_t version = cursor_u32(cursor);
    return cursor_check(cursor, error) &&
           (version == MODEL_VERSION ||
            octray_fail(error, OCTRAY_UNSUPPORTED,
                        "the file was converted to layout %u, which this release does not read",
                        version));
}

#endif
