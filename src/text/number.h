/* Decimal numbers to and from text: exact, fast, and blind to the locale. */
#ifndef TEXT_NUMBER_H
#define TEXT_NUMBER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    NUMBER_MAX_LENGTH = 32
};

/* Reads a number at `text`, not past `end`, and returns where it stops, or NULL if there is none.
 * Takes a sign, ".5", "1.", "inf" and "nan". Too large gives infinity, and too small zero. */
const char *number_parse(const char *text, const char *end, double *value);

/* Each writes the shortest text that reads back as `value`, with no NUL, and returns its end.
 * `out` has room for NUMBER_MAX_LENGTH bytes. */
char *number_print_double(char *out, double value);
char *number_print_float(char *out, float value);
char *number_print_integer(char *out, int64_t value);

#ifdef __cplusplus
}
#endif
#endif
