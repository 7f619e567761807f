#include "text/utf8.h"

#include <string.h>

enum {
    LAST_CHARACTER = 0x10ffff,
};

static bool is_character(uint32_t code) {
    return code <= LAST_CHARACTER && (code < 0xd800 || code > 0xdfff);
}

static int encoded_length(uint32_t code) {
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

size_t utf8_mark_length(const char *text, size_t size) {
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

char *utf8_encode(char *out, uint32_t code) {
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (!is_character(code))
        code = UTF8_REPLACEMENT;
    int tail = encoded_length(code) - 1;
    *out++ = (char)(leads[tail] | code >> 6 * tail);
    while (tail-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * tail & 0x3f));
    return out;
}

uint32_t utf8_decode(const char **text, const char *end) {
    unsigned char lead = *(*text)++;
    int tail = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (tail == 0 || lead >= 0xf8 || end - *text < tail)
        return lead;
    uint32_t code = lead & (0x3f >> tail);
    for (int i = 0; i < tail; i++) {
        if (((*text)[i] & 0xc0) != 0x80)
            return lead;
        code = code << 6 | ((*text)[i] & 0x3f);
    }
    if (!is_character(code) || encoded_length(code) != tail + 1)
        return lead;
    *text += tail;
    return code;
}

char *utf8_clean(const char *text, size_t size, const octray_host *host, octray_error *error) {
    const char *end = text + size;
    size_t length = 0;
    for (const char *at = text; at < end;) {
        uint32_t code = utf8_decode(&at, end);
        length += encoded_length(code ? code : UTF8_REPLACEMENT);
    }
    char *clean = octray_allocate(host, length + 1, 1, error), *out = clean;
    if (!clean)
        return NULL;
    while (text < end) {
        uint32_t code = utf8_decode(&text, end);
        out = utf8_encode(out, code ? code : UTF8_REPLACEMENT);
    }
    *out = '\0';
    return clean;
}

bool utf16_join(uint32_t *code, uint32_t second) {
    if (*code >> 10 != 0xd800 >> 10 || second >> 10 != 0xdc00 >> 10)
        return false;
    *code = 0x10000 + ((*code & 0x3ff) << 10 | (second & 0x3ff));
    return true;
}
