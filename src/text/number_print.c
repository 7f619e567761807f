/* Numbers of everyday size are printed here, and the rest by the library. With the library alone, a
 * JSON batch of rays takes a fifth longer from end to end. The method is Giulietti's ("The
 * Schubfach way to render doubles", 2020). In this range a power of five fits in one word, so all
 * of its arithmetic is exact. */
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "text/number.h"

typedef unsigned __int128 uint128;

static const uint64_t powers_of_five[] = {1,
                                          5,
                                          25,
                                          125,
                                          625,
                                          3125,
                                          15625,
                                          78125,
                                          390625,
                                          1953125,
                                          9765625,
                                          48828125,
                                          244140625,
                                          1220703125,
                                          6103515625,
                                          30517578125,
                                          152587890625,
                                          762939453125,
                                          3814697265625,
                                          19073486328125,
                                          95367431640625,
                                          476837158203125,
                                          2384185791015625,
                                          11920928955078125};

static uint64_t power_of_ten(int exponent) {
    return powers_of_five[exponent] << exponent;
}

/* Below this, an exponent is shorter than the zeros. */
static const double least_plain = 1e-5;

enum {
    WORD_DIGITS = 8,
    WORD_LIMIT = 100000000,
};

/* The eight digits of `value`, one to a byte, the first in the lowest. Each step halves every group
 * of digits at once, dividing by a product and a shift. */
static uint64_t split_digits(uint64_t value) {
    uint64_t high = (uint32_t)value / 10000;
    uint64_t groups = high | (value - high * 10000) << 32;
    high = (groups * 10486 >> 20) & 0x0000007f0000007f;
    groups = high | (groups - high * 100) << 16;
    high = (groups * 103 >> 10) & 0x000f000f000f000f;
    return high | (groups - high * 10) << 8;
}

static void put_digits(char *out, uint64_t digits) {
    digits |= 0x0101010101010101U * '0';
    memcpy(out, &digits, sizeof digits);
}

static inline char *put_whole(char *out, uint64_t value) {
    if (value < 10) {
        *out = (char)('0' + value);
        return out + 1;
    }
    if (value >= WORD_LIMIT)
        return number_print_any_integer(out, (int64_t)value);
    uint64_t digits = split_digits(value);
    int zeros = __builtin_ctzll(digits) / 8;
    put_digits(out, digits >> 8 * zeros);
    return out + WORD_DIGITS - zeros;
}

/* How many digits come before the zeros that end a word. */
static int digits_kept(uint64_t digits) {
    return (70 - __builtin_clzll(digits << 1 | 1)) / 8;
}

/* Writes the point and `places` digits, less the zeros that end them. All but one of the digits
 * that are not leading zeros fit in `words` words: 1 or 2. */
static inline char *put_fraction(char *out, uint64_t fraction, int places, int words) {
    int spare = words * WORD_DIGITS - places, lead = spare < 0 ? -spare : 0;
    fraction *= power_of_ten(spare + lead);
    uint64_t high = fraction / WORD_LIMIT, last = split_digits(fraction % WORD_LIMIT);
    put_digits(out, 0);
    out[lead] = (char)('0' + (words == 2 ? high / WORD_LIMIT : high));
    *out = '.';
    out += 1 + lead;
    put_digits(out + (words - 1) * WORD_DIGITS, last);
    if (words == 1)
        return out + digits_kept(last);
    uint64_t first = split_digits(high % WORD_LIMIT);
    put_digits(out, first);
    return last ? out + WORD_DIGITS + digits_kept(last) : out + digits_kept(first);
}

/* The digits of `mantissa` / 2^`bits` to `*places` places: the fewest for which the gap between
 * neighbouring floats is at least 1. That gap is below 10, so at most one multiple of ten reads
 * back as the same float, and if none does, the nearest whole number is as short as any. */
static uint64_t shortest_digits(uint64_t mantissa, int bits, int *places) {
    *places = (bits * 1233 >> 12) + 1;                               /* 1233 / 2^12 is log10(2) */
    uint64_t gap = powers_of_five[*places] << (60 + *places - bits); /* in units of 2^-60 */
    uint128 exact = (uint128)(mantissa << 4) * gap;
    uint64_t lowest = (uint64_t)((uint128)((mantissa << 4) - 8) * gap >> 64);
    uint64_t tens = (uint64_t)((uint128)((mantissa << 4) + 8) * gap >> 64) / 10 * 10;
    uint64_t nearest = (uint64_t)(exact >> 64);
    nearest += (uint64_t)exact > (1ULL << 63) - (nearest & 1);
    return nearest + ((tens - nearest) & -(uint64_t)(tens > lowest));
}

/* For a float with `precision` bits, from `least_plain` to 2^`precision` in size. */
static inline __attribute__((always_inline)) char *put_plain(char *out, double value,
                                                             int precision) {
    *out = '-';
    out += value < 0;
    value = fabs(value);
    int64_t whole = (int64_t)value;
    out = put_whole(out, (uint64_t)whole);
    if ((double)whole == value)
        return out;
    uint64_t raw;
    memcpy(&raw, &value, sizeof raw);
    uint64_t mantissa = (raw << 11 | 1ULL << 63) >> (64 - precision);
    int places;
    uint64_t digits = shortest_digits(mantissa, 1022 + precision - (int)(raw >> 52), &places);
    digits -= (uint64_t)whole * power_of_ten(places);
    return put_fraction(out, digits, places, precision > FLT_MANT_DIG ? 2 : 1);
}

char *number_print_double(char *out, double value) {
    return fabs(value) >= least_plain && fabs(value) < 0x1p53 ? put_plain(out, value, DBL_MANT_DIG)
                                                              : number_print_any_double(out, value);
}

char *number_print_float(char *out, float value) {
    return fabsf(value) >= least_plain && fabsf(value) < 0x1p24F
               ? put_plain(out, value, FLT_MANT_DIG)
               : number_print_any_float(out, value);
}

char *number_print_integer(char *out, int64_t value) {
    return value >= 0 ? put_whole(out, (uint64_t)value) : number_print_any_integer(out, value);
}
