#include "server/http/in_place.h"

#include "base/clock.h"

enum {
    MOST_MEMORY = 256 << 10 /* which is not charged to the budget */
};

/* In seconds. A busy machine must not make a cheap request look costly, so most of the turn is CPU
 * time. Reading that takes a system call, which nearly all requests are spared. */
static const double unwatched = 100e-6, watched = 400e-6;

typedef struct turn {
    double watch_from; /* by `clock_seconds` */
    double cpu_limit;  /* by the thread's own clock; 0 until then */
    size_t reserved;
    bool is_over;
} turn;

static bool stopped(void *context) {
    turn *own = context;
    if (own->is_over || clock_seconds() < own->watch_from)
        return own->is_over;
    double used = clock_seconds_of(CLOCK_THREAD_CPUTIME_ID);
    if (own->cpu_limit == 0)
        own->cpu_limit = used + watched;
    return own->is_over = used > own->cpu_limit;
}

static bool reserve(void *context, size_t bytes, octray_error *error) {
    turn *own = context;
    own->is_over |= bytes > MOST_MEMORY - own->reserved;
    own->reserved += own->is_over ? 0 : bytes;
    return !own->is_over || octray_fail(error, OCTRAY_STOPPED, "the request needs a thread");
}

static void release(void *context, size_t bytes) {
    (void)context, (void)bytes;
}

bool in_place_try(const server_route *route, bool needs_gunzip, server_call *call, bool *ok,
                  octray_error *error) {
    if (route->placement == ON_OWN_THREAD || call->request.body_size > LARGEST_IN_PLACE ||
        needs_gunzip)
        return false;
    turn own = {.watch_from = clock_seconds() + unwatched};
    octray_host host = {&own, NULL, stopped, reserve, release};
    call->host = route->placement == IN_PLACE_ALWAYS ? NULL : &host;
    call->may_block = false;
    *ok = route->handle(call, error);
    call->host = NULL;
    if (*ok || (!own.is_over && error->kind != OCTRAY_STOPPED))
        return true;
    wire_reply_finish(&call->reply, NULL);
    return false;
}
