#ifndef SERVER_TELEMETRY_REQUEST_RECORD_H
#define SERVER_TELEMETRY_REQUEST_RECORD_H

#include "server/http/problem.h"
#include "server/routes/router.h"

/* What the log and the metrics learn of a request that has ended. */
typedef struct request_record {
    const char *id, *client, *method, *path;
    const server_route *route; /* or NULL */
    unsigned status;
    const server_problem *problem;
    bool cut_short; /* the client did not take the whole reply */
    double seconds;
    size_t bytes_in, bytes_out; /* of the bodies */
    uint64_t rays, points;
} request_record;

#endif
