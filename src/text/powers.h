/* What reading and printing decimals share. */
#ifndef TEXT_POWERS_H
#define TEXT_POWERS_H

#include <stdint.h>

typedef unsigned __int128 uint128;

#define EACH_BYTE 0x0101010101010101U

/* The largest that fits in 64 bits. */
enum {
    MAX_POWER_OF_TEN = 19,
};

// clang-format off
#define FOR_POWERS_OF_FIVE(X) \
    X(0, 1U) X(1, 5U) X(2, 25U) X(3, 125U) X(4, 625U) X(5, 3125U) X(6, 15625U) X(7, 78125U) \
    X(8, 390625U) X(9, 1953125U) X(10, 9765625U) X(11, 48828125U) X(12, 244140625U) \
    X(13, 1220703125U) X(14, 6103515625U) X(15, 30517578125U) X(16, 152587890625U) \
    X(17, 762939453125U) X(18, 3814697265625U) X(19, 19073486328125U) X(20, 95367431640625U) \
    X(21, 476837158203125U) X(22, 2384185791015625U) X(23, 11920928955078125U) \
    X(24, 59604644775390625U) X(25, 298023223876953125U) X(26, 1490116119384765625U) \
    X(27, 7450580596923828125U)
// clang-format on

static inline uint64_t power_of_five(int exponent) {
#define POWER(n, five) five,
    static const uint64_t powers[] = {FOR_POWERS_OF_FIVE(POWER)};
#undef POWER
    return powers[exponent];
}

static inline uint64_t power_of_ten(int exponent) {
    return power_of_five(exponent) << exponent;
}

#endif
