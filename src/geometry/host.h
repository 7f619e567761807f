#ifndef GEOMETRY_HOST_H
#define GEOMETRY_HOST_H

#include "octray/host.h"

/* For work that has no error to fill. `host` may be NULL. */
static inline bool host_has_stopped(const octray_host *host) {
    return host && host->stopped && host->stopped(host->context);
}

#endif
