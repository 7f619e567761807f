/* Getting valid UTF-8 out of whatever text arrives. */
#ifndef TEXT_UTF8_H
#define TEXT_UTF8_H

#include "octray/host.h"

enum {
    UTF8_MAX_LENGTH = 4,
    UTF8_REPLACEMENT = 0xfffd,
};

/* The length of the byte order mark that starts `text`: 3 or 0. */
size_t utf8_mark_length(const char *text, size_t size);

/* Writes one character and returns its end. A surrogate becomes U+FFFD. */
char *utf8_encode(char *out, uint32_t code);

/* Reads the character at `*text`, which is before `end`, and moves past it. A byte that starts no
 * valid character is taken as Latin-1, which is what old exporters mean by it. */
uint32_t utf8_decode(const char **text, const char *end);

/* A valid copy that ends in a NUL, for `octray_free`. A NUL within it becomes U+FFFD. */
char *utf8_clean(const char *text, size_t size, const octray_host *host, octray_error *error);

/* If `*code` and `second` are a surrogate pair, makes `*code` their character. */
bool utf16_join(uint32_t *code, uint32_t second);

#endif
