/* A borrowed run of bytes. */
#ifndef BASE_SPAN_H
#define BASE_SPAN_H

#include <stdbool.h>
#include <string.h>

typedef struct span {
    const char *start, *end;
} span;

static inline size_t span_size(span bytes) {
    return bytes.end - bytes.start;
}

static inline span span_of(const char *text) {
    return (span){text, text + strlen(text)};
}

/* At most the first `size` bytes. */
static inline span span_head(span bytes, size_t size) {
    return (span){bytes.start, span_size(bytes) < size ? bytes.end : bytes.start + size};
}

/* Where `word` ends if the bytes begin with it, or else NULL. This and the next two ignore the case
 * of ASCII letters in the bytes; `word` is in lower case. */
static inline const char *span_after(span bytes, const char *word) {
    const char *at = bytes.start;
    for (; *word; at++, word++)
        if (at == bytes.end || (*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) != *word)
            return NULL;
    return at;
}

static inline bool span_begins(span bytes, const char *word) {
    return span_after(bytes, word) != NULL;
}

static inline bool span_is(span bytes, const char *word) {
    return span_after(bytes, word) == bytes.end;
}

static inline bool span_holds(span bytes, const char *text) {
    return memmem(bytes.start, span_size(bytes), text, strlen(text)) != NULL;
}

/* Of `place`, counted from 1. A line ends in LF, CRLF or CR. */
static inline size_t span_line_at(span text, const char *place) {
    size_t line = 1;
    for (const char *at = text.start; at < place; at++)
        line += *at == '\n' || (*at == '\r' && (at + 1 == text.end || at[1] != '\n'));
    return line;
}

#endif
