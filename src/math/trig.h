/* Trigonometry from the four basic operations alone. Unlike the C library's, it gives the same bits
 * on every machine. */
#ifndef MATH_TRIG_H
#define MATH_TRIG_H

#include <math.h>
#include <stdint.h>

#define PI 3.14159265358979323846
#define GOLDEN_TURN 0.3819660112501051 /* the golden angle, whose multiples spread most evenly */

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

/* As atan2, in radians and within 1e-15; 0 for the origin. */
static inline double trig_angle(double y, double x) {
    double across = fabs(x), up = fabs(y);
    if (across + up == 0)
        return 0;
    /* Turn the point back by 0, 1 or 2 eighths, to within a sixteenth of a turn of the axis. */
    static const double tan_sixteenth = 0.41421356237309505;
    int eighths = (up > tan_sixteenth * across) + (tan_sixteenth * up > across);
    double rises[3] = {up, up - across, -across}, runs[3] = {across, up + across, up};
    double slope = rises[eighths] / runs[eighths];

    /* Gregory's series, with its positive and negative terms summed side by side. */
    double square = slope * slope, fourth = square * square, added = 0, taken = 0;
#pragma GCC unroll 9
    for (int n = 33; n > 0; n -= 4) {
        added = added * fourth + 1.0 / n;
        taken = taken * fourth + 1.0 / (n + 2);
    }
    double angle = eighths * (PI / 4) + slope * (added - taken * square);
    return copysign(x < 0 ? PI - angle : angle, y);
}

#endif
