/* Decimal numbers to and from text: exact, and blind to the locale. */
#ifndef TEXT_NUMBER_H
#define TEXT_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    NUMBER_MAX_LENGTH = 40
};

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* Reads a number at `text`, not past `end`, and returns where it stops, or NULL if there is none.
 * Takes a sign, ".5", "1.", "inf" and "nan". Too large gives infinity, and too small zero. */
const char *number_parse(const char *text, const char *end, double *value);

/* Each writes the fewest digits that read back as `value`, with no NUL, and returns their end. It
 * may use all of NUMBER_MAX_LENGTH bytes at `out`, and keeps 24 at most. */
char *number_print_double(char *out, double value);
char *number_print_float(char *out, float value);
char *number_print_integer(char *out, int64_t value);

/* The C++ library's, to which those leave the unusual sizes. */
char *number_print_any_double(char *out, double value);
char *number_print_any_float(char *out, float value);
char *number_print_any_integer(char *out, int64_t value);

#ifdef __cplusplus
}
#endif
#endif
