/* The host for a request that is tried on the network thread. It has no workers and no budget, and
 * stops the work once that has taken half a millisecond. */
#ifndef SERVER_HTTP_IN_PLACE_H
#define SERVER_HTTP_IN_PLACE_H

#include "octray/host.h"

typedef struct in_place_turn {
    octray_host host;
    double watch_from; /* by `clock_seconds` */
    double cpu_limit;  /* by the thread's own clock; 0 until then */
    bool is_over;
} in_place_turn;

/* The turn must not move afterwards. */
void in_place_begin(in_place_turn *turn);

#endif
