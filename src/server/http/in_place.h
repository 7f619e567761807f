/* Whether a request runs on the network thread. Handing a tiny one to another thread would cost
 * more than answering it, so it is tried here first, and dropped if it turns out not to be tiny. */
#ifndef SERVER_HTTP_IN_PLACE_H
#define SERVER_HTTP_IN_PLACE_H

#include "server/routes/router.h"

enum {
    LARGEST_IN_PLACE = 4 << 10 /* bytes of a body */
};

/* False if the request needs a thread of its own, and then holds nothing. Otherwise `*ok` is what
 * the route said. */
bool in_place_try(const server_route *route, bool needs_gunzip, server_call *call, bool *ok,
                  octray_error *error);

#endif
