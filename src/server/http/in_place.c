#include "server/http/in_place.h"

#include "base/clock.h"

/* In seconds. A busy machine must not make a cheap request look costly, so most of the turn is CPU
 * time. Reading that takes a system call, which nearly all requests are spared. */
static const double unwatched = 100e-6, watched = 400e-6;

static bool stopped(void *context) {
    in_place_turn *turn = context;
    if (turn->is_over || clock_seconds() < turn->watch_from)
        return turn->is_over;
    double used = clock_seconds_of(CLOCK_THREAD_CPUTIME_ID);
    if (turn->cpu_limit == 0)
        turn->cpu_limit = used + watched;
    return turn->is_over = used > turn->cpu_limit;
}

void in_place_begin(in_place_turn *turn) {
    *turn = (in_place_turn){{turn, .stopped = stopped}, .watch_from = clock_seconds() + unwatched};
}
