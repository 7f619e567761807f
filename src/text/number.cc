#include "text/number.h"

#include <charconv>
#include <cmath>
#include <limits>

namespace {

/* from_chars reports too large and too small alike; the first digit's place tells them apart. */
bool is_above_one(const char *text, const char *end) {
    long place = 0;
    bool past_point = false, past_zeros = false;
    for (; text < end && *text != 'e' && *text != 'E'; text++) {
        past_point |= *text == '.';
        past_zeros |= *text >= '1' && *text <= '9';
        place += past_point ? -(!past_zeros && *text == '0') : past_zeros;
    }
    if (text == end)
        return place > 0;
    text += text[1] == '+' ? 2 : 1;
    int exponent = 0;
    if (std::from_chars(text, end, exponent).ec != std::errc())
        return *text != '-';
    return place + exponent > 0;
}

/* Everyday sizes have no exponent, even where one would be shorter. */
template <typename real> char *print_real(char *out, real value) {
    constexpr real exact = 1ULL << std::numeric_limits<real>::digits;
    char *end = out + NUMBER_MAX_LENGTH;
    return std::abs(value) >= 1e-5 && std::abs(value) < exact
               ? std::to_chars(out, end, value, std::chars_format::fixed).ptr
               : std::to_chars(out, end, value).ptr;
}

} // namespace

const char *number_parse(const char *text, const char *end, double *value) {
    if (end - text > 1 && text[0] == '+' && text[1] != '-')
        text++;
    auto [stop, problem] = std::from_chars(text, end, *value);
    if (problem == std::errc::invalid_argument)
        return nullptr;
    if (problem == std::errc::result_out_of_range)
        *value = std::copysign(is_above_one(text, stop) ? HUGE_VAL : 0.0, *text == '-' ? -1 : 1);
    return stop;
}

char *number_print_double(char *out, double value) {
    return print_real(out, value);
}

char *number_print_float(char *out, float value) {
    return print_real(out, value);
}

char *number_print_integer(char *out, int64_t value) {
    return std::to_chars(out, out + NUMBER_MAX_LENGTH, value).ptr;
}
