#include "text/utf8.h"

#include <string.h>

enum {
    BYTE_ORDER_MARK = 0xfeff,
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

typedef struct wide_encoding {
    size_t unit; /* in bytes; 0 for text that is not wide */
    bool big_endian;
} wide_encoding;

static uint32_t unit_at(const char *text, wide_encoding encoding) {
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding.unit; i++)
        unit = unit << 8 | (unsigned char)text[encoding.big_endian ? i : encoding.unit - 1 - i];
    return unit;
}

static bool is_plain(uint32_t unit) {
    return unit >= '\t' && unit < 0x7f;
}

static wide_encoding encoding_of(const char *text, size_t size) {
    /* UTF-32 goes first, because its little-endian mark starts with UTF-16's. */
    static const wide_encoding encodings[] = {{4, false}, {4, true}, {2, false}, {2, true}};
    for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
        wide_encoding encoding = encodings[i];
        uint32_t first = size >= encoding.unit ? unit_at(text, encoding) : 0;
        if (first == BYTE_ORDER_MARK || (size >= 2 * encoding.unit && is_plain(first) &&
                                         is_plain(unit_at(text + encoding.unit, encoding))))
            return encoding;
    }
    return (wide_encoding){0};
}

bool text_is_wide(const char *text, size_t size) {
    return encoding_of(text, size).unit > 0;
}

/* Reads one character and moves past it. */
static uint32_t decode_wide(const char **text, const char *end, wide_encoding encoding) {
    if ((size_t)(end - *text) < encoding.unit) {
        *text = end;
        return UTF8_REPLACEMENT;
    }
    uint32_t code = unit_at(*text, encoding);
    *text += encoding.unit;
    if (encoding.unit == 2 && end - *text >= 2 && utf16_join(&code, unit_at(*text, encoding)))
        *text += 2;
    return is_character(code) ? code : UTF8_REPLACEMENT;
}

char *text_narrow(const char *text, size_t size, size_t *length, const octray_host *host,
                  octray_error *error) {
    wide_encoding encoding = encoding_of(text, size);
    if (encoding.unit == 0) {
        octray_error_set(error, OCTRAY_MALFORMED, "the text is neither UTF-16 nor UTF-32");
        return NULL;
    }
    const char *end = text + size;
    if (unit_at(text, encoding) == BYTE_ORDER_MARK)
        text += encoding.unit;
    *length = 0;
    for (const char *at = text; at < end;)
        *length += encoded_length(decode_wide(&at, end, encoding));
    char *narrow = octray_allocate(host, *length + 1, 1, error), *out = narrow;
    if (!narrow)
        return NULL;
    while (text < end)
        out = utf8_encode(out, decode_wide(&text, end, encoding));
    *out = '\0';
    return narrow;
}
