#include "text/encoding.h"

#include <iconv.h>

enum {
    STEP = 1 << 20 /* bytes written between looks at the host */
};

static bool begins(span text, const char *bytes, size_t size) {
    return span_size(text) >= size && memcmp(text.start, bytes, size) == 0;
}

const char *encoding_by_mark(span text) {
    if (begins(text, "\xff\xfe\0\0", 4) || begins(text, "\0\0\xfe\xff", 4))
        return "UTF-32";
    return begins(text, "\xff\xfe", 2) || begins(text, "\xfe\xff", 2) ? "UTF-16" : NULL;
}

const char *encoding_by_zeros(span text) {
    /* Two ASCII characters in each, with "a" for a byte of theirs and "0" for a zero. */
    static const char *const signs[][2] = {{"a000a000", "UTF-32LE"},
                                           {"000a000a", "UTF-32BE"},
                                           {"a0a0", "UTF-16LE"},
                                           {"0a0a", "UTF-16BE"}};
    char shape[9] = "";
    for (size_t i = 0; i < span_size(span_head(text, 8)); i++) {
        unsigned char byte = text.start[i];
        shape[i] = byte == 0 ? '0' : byte >= '\t' && byte < 0x7f ? 'a' : '?';
    }
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (span_begins(span_of(shape), signs[i][0]))
            return signs[i][1];
    return NULL;
}

char *encoding_convert(span *text, const char *from, const char *to, const octray_host *host,
                       octray_error *error) {
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1) {
        octray_error_set(error, OCTRAY_NO_MEMORY, "cannot load the converter for %s", from);
        return NULL;
    }
    char *copy = NULL, *in = (char *)text->start;
    size_t left = span_size(*text), size = 0, capacity = 0;
    bool ok;
    do {
        size_t room = left < STEP ? 2 * left : STEP;
        ok = octray_keep_going(host, error) &&
             octray_grow(host, &copy, &capacity, size + room + 1, 1, error);
        if (!ok)
            break;
        char *out = copy + size, *before = in;
        if (iconv(converter, &in, &left, &out, &room) == (size_t)-1 && in == before)
            ok = octray_fail_at_offset(error, in - text->start, OCTRAY_MALFORMED,
                                       "the text is not valid %s at byte %td", from,
                                       in - text->start);
        size = (size_t)(out - copy);
        *out = '\0';
    } while (ok && left > 0);
    iconv_close(converter);
    if (ok)
        *text = (span){copy, copy + size};
    else
        octray_free(host, copy);
    return ok ? copy : NULL;
}

bool encoding_to_utf8(span *text, char **copy, const octray_host *host, octray_error *error) {
    const char *marked = encoding_by_mark(*text), *unmarked = encoding_by_zeros(*text);
    *copy = marked ? encoding_convert(text, marked, "UTF-8", host, error) : NULL;
    if (marked)
        return *copy != NULL;
    return !unmarked ||
           octray_fail(error, OCTRAY_UNSUPPORTED,
                       "the text is %s with no byte order mark; save it as UTF-8", unmarked);
}
