/* Plain decimals are most of a JSON batch or an OBJ file, so they get a path of their own, which
 * takes two thirds of the library's time. Whatever it cannot prove right goes to the library. */
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "text/charconv.h"
#include "text/powers.h"

/* 2^63 / 10^n is `mantissa`, rounded down, over 2^`shift`. The mantissa's top bit is set. */
typedef struct reciprocal {
    uint64_t mantissa;
    int shift;
} reciprocal;

#define BITS_OF(number) (64 - __builtin_clzll(number))
#define RECIPROCAL(n, five)                                                                        \
    {(uint64_t)((((uint128)1 << (63 + BITS_OF(five))) - 1) / (five)), BITS_OF(five) + (n)},
static const reciprocal reciprocals[] = {FOR_POWERS_OF_FIVE(RECIPROCAL)};

/* The value of eight digits, one to a byte, the first in the lowest. */
static uint64_t join_digits(uint64_t digits) {
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return digits * (10000ULL << 32 | 1) >> 32;
}

/* Appends a run of digits to `*value`, eight at a time. Too many wrap around. */
static const char *append_digits(const char *at, const char *end, uint64_t *value) {
    for (; end - at >= 8; at += 8) {
        uint64_t digits;
        memcpy(&digits, at, sizeof digits);
        digits ^= EACH_BYTE * '0';
        uint64_t others = (digits | (digits + EACH_BYTE * (128 - 10))) & EACH_BYTE * 128;
        if (others) {
            int count = __builtin_ctzll(others) / 8;
            *value = *value * power_of_ten(count) + join_digits(digits << 8 << (56 - 8 * count));
            return at + count;
        }
        *value = *value * power_of_ten(8) + join_digits(digits);
    }
    for (; at < end && is_digit(*at); at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    return at;
}

/* One product brackets `digits` / 10^`places` to 62 bits. If both ends of the bracket round to the
 * same double, so does all between them (Lemire, "Number parsing at a gigabyte per second", 2021).
 */
static bool divide(uint64_t digits, int places, bool negative, double *value) {
    int lift = __builtin_clzll(digits | 1);
    const reciprocal *inverse = &reciprocals[places];
    int64_t below = (int64_t)((uint128)(digits << lift) * inverse->mantissa >> 66);
    uint64_t bits = (uint64_t)negative << 63 | (uint64_t)(1023 + 3 - lift - inverse->shift) << 52;
    double scale;
    memcpy(&scale, &bits, sizeof scale);
    *value = (double)below * scale;
    return (double)below == (double)(below + 2) || digits == 0;
}

const char *number_parse_plain(const char *text, const char *end, double *value) {
    bool negative = text < end && *text == '-';
    const char *first = text + negative, *at = first;
    uint64_t digits = 0;
    for (; at < end && is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if (at == first || ((*first == '0') & (at - first > 1)))
        return NULL;
    ptrdiff_t whole_length = at - first - (*first == '0');
    const char *fraction = at;
    if (at < end && *at == '.') {
        at = append_digits(++fraction, end, &digits);
        if (at == fraction)
            return NULL;
    }
    if (whole_length + (at - fraction) > MAX_POWER_OF_TEN)
        return NULL;
    if (at < end && (*at | 0x20) == 'e')
        return NULL;
    return divide(digits, (int)(at - fraction), negative, value) ? at : NULL;
}

const char *number_parse(const char *text, const char *end, double *value) {
    double plain;
    const char *stop = number_parse_plain(text, end, &plain);
    if (!stop)
        return charconv_parse(text, end, value);
    *value = plain;
    return stop;
}
