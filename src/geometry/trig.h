/* Sine and cosine from additions and multiplications alone. Unlike the C library's, they give the
 * same bits on every machine. */
#ifndef GEOMETRY_TRIG_H
#define GEOMETRY_TRIG_H

#include <math.h>
#include <stdint.h>

#define PI 3.14159265358979323846

typedef struct trig_pair {
    double sine, cosine;
} trig_pair;

/* Of any finite angle, in whole turns. Within 3e-16, and exact at every quarter turn. */
static inline trig_pair trig_of_turns(double turns) {
    double quarters = fabs(turns) < 0x1p52 ? 4 * (turns - (double)(int64_t)turns) : 0;
    int quadrant = (int)(quarters + 4.5);
    double x = (quarters - (quadrant - 4)) * (PI / 2);

    /* Taylor's series: within an eighth of a turn, the next terms are below rounding. */
    double square = x * x, sine = 1, cosine = 1;
#pragma GCC unroll 8
    for (int n = 16; n > 0; n -= 2) {
        sine = 1 - sine * (square * (1.0 / (n * (n + 1))));
        cosine = 1 - cosine * (square * (1.0 / (n * (n - 1))));
    }
    sine *= x;

    /* Subtracting from zero, unlike negating, never gives -0. */
    double sines[4] = {sine, cosine, 0 - sine, 0 - cosine};
    return (trig_pair){sines[quadrant & 3], sines[(quadrant + 1) & 3]};
}

static inline trig_pair trig_of_degrees(double degrees) {
    return trig_of_turns(degrees / 360);
}

#endif
