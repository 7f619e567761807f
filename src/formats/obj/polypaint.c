#include "formats/obj/polypaint.h"

#include <ctype.h>
#include <stdlib.h>

#include "formats/common/tokenizer.h"

enum {
    DIGITS = 8
};

/* Moves past the next mark. */
static bool seek_mark(tokenizer *cursor) {
    while ((cursor->at = memchr(cursor->at, '#', (size_t)(cursor->end - cursor->at)))) {
        const char *after = span_after((span){++cursor->at, cursor->end}, "mrgb");
        if (after && after < cursor->end && class_of(*after) == BYTE_BLANK) {
            cursor->at = after;
            return true;
        }
    }
    return false;
}

bool has_polypaint(span text) {
    tokenizer cursor = tokenizer_of(text);
    return seek_mark(&cursor);
}

static bool take_color(span *word, double color[4]) {
    char digits[DIGITS + 1] = "";
    for (size_t i = 0; i < DIGITS; i++) {
        if (word->start == word->end || !isxdigit((unsigned char)*word->start))
            return false;
        digits[i] = *word->start++;
    }
    unsigned long bits = strtoul(digits, NULL, 16);
    for (size_t i = 0; i < 3; i++)
        color[i] = (double)(bits >> (16 - 8 * i) & UINT8_MAX) / UINT8_MAX;
    color[3] = 1;
    return true;
}

bool polypaint_read(mesh_reader *reader, octray_error *error) {
    octray_mesh *mesh = reader->mesh;
    if (!reader_allocate_attribute(reader, CHANNEL_COLOR, mesh->vertex_count, error))
        return false;
    size_t count = 0;
    for (tokenizer cursor = tokenizer_of(reader->file); seek_mark(&cursor);) {
        span word = token_take(&cursor);
        for (double color[4]; take_color(&word, color); count++) {
            if (!keep_going_at(count, reader->host, error))
                return false;
            if (count < mesh->vertex_count)
                attribute_store(mesh, CHANNEL_COLOR, count, color);
        }
    }
    if (count == mesh->vertex_count)
        return true;
    octray_free(reader->host, mesh->colors.values);
    mesh->colors = (octray_attribute){0};
    return octray_mesh_warn(mesh, reader->host, error,
                            "the #MRGB colours are left out: there are %zu for %zu vertices", count,
                            mesh->vertex_count);
}
