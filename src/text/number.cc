#include "text/number.h"

#include <charconv>

/* A JSON batch of rays takes a tenth longer with the standard library's copy of it. */
#include <fast_float/fast_float.h>

const char *number_parse(const char *text, const char *end, double *value) {
    if (end - text > 1 && text[0] == '+' && text[1] != '-')
        text++;
    auto [stop, problem] = fast_float::from_chars(text, end, *value);
    return problem == std::errc::invalid_argument ? nullptr : stop;
}

char *number_print_any_double(char *out, double value) {
    return std::to_chars(out, out + NUMBER_MAX_LENGTH, value).ptr;
}

char *number_print_any_float(char *out, float value) {
    return std::to_chars(out, out + NUMBER_MAX_LENGTH, value).ptr;
}

char *number_print_any_integer(char *out, int64_t value) {
    return std::to_chars(out, out + NUMBER_MAX_LENGTH, value).ptr;
}
