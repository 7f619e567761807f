/* Text with a byte order mark is in the encoding that the mark names. Any other text is UTF-8. */
#ifndef TEXT_ENCODING_H
#define TEXT_ENCODING_H

#include "base/span.h"
#include "octray/host.h"

/* iconv's name for text that has the mark of UTF-16 or UTF-32, or else NULL. */
const char *encoding_by_mark(span text);

/* The same for text that lacks its mark, by the zeros in its first characters. Such text is
 * refused by that name. Rule out binary formats first. */
const char *encoding_by_zeros(span text);

/* Converts `*text` to UTF-8, which iconv knows as `to`. Returns a block for `octray_free`, which
 * holds the new `*text` and a NUL. */
char *encoding_convert(span *text, const char *from, const char *to, const octray_host *host,
                       octray_error *error);

/* Makes `*text` UTF-8. `*copy` is then the block that holds it, or NULL if it was so already. */
bool encoding_to_utf8(span *text, char **copy, const octray_host *host, octray_error *error);

#endif
