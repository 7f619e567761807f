/* The C++ library's conversions, which handle every number. See text/number.h for the contracts. */
#ifndef TEXT_CHARCONV_H
#define TEXT_CHARCONV_H

#include "text/number.h"

#ifdef __cplusplus
extern "C" {
#endif

const char *charconv_parse(const char *text, const char *end, double *value);
char *charconv_print_double(char *out, double value);
char *charconv_print_float(char *out, float value);
char *charconv_print_integer(char *out, int64_t value);

#ifdef __cplusplus
}
#endif
#endif
