/* cmocka, with the headers that it needs first, and checks that it lacks. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* Defines a test that needs no state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* The abort is never reached; it tells static analysis that a failed check ends the test. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_near(actual, expected, tolerance)                                                   \
    require(fabs((double)(actual) - (double)(expected)) <= (tolerance),                            \
            "%s is %.17g, not %.17g within %g", #actual, (double)(actual), (double)(expected),     \
            (double)(tolerance))

/* For a call that fills `error` when it gives false or NULL. */
#define assert_ok(call, error) require(call, "%s failed: %s", #call, (error).message)

#endif
