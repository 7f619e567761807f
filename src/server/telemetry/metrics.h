/* Counts of what the daemon has served. They belong to the network thread, and so need no lock. */
#ifndef SERVER_TELEMETRY_METRICS_H
#define SERVER_TELEMETRY_METRICS_H

#include <math.h>

#include "server/telemetry/request_record.h"

enum {
    METRICS_BUCKET_COUNT = 16,
    METRICS_MAX_STATUSES = 24, /* more than the daemon has */
};

/* The latency histogram's upper bounds, in seconds. The last is infinite. */
static const double metrics_buckets[METRICS_BUCKET_COUNT] = {
    0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 25, 100, 250, INFINITY,
};

typedef struct route_metrics_row {
    const server_route *route; /* or NULL */
    struct status_count {
        unsigned status; /* 0 for a place that is still free */
        uint64_t count;
    } statuses[METRICS_MAX_STATUSES];
    uint64_t buckets[METRICS_BUCKET_COUNT]; /* not cumulative */
    double seconds;
} route_metrics_row;

typedef struct server_metrics {
    route_metrics_row *rows; /* one for each route, and then one for requests that match none */
    size_t row_count;
    uint64_t rays, points, bytes_in, bytes_out;
} server_metrics;

bool metrics_init(server_metrics *metrics, octray_error *error);
void metrics_finish(server_metrics *metrics);

void metrics_count(server_metrics *metrics, const request_record *record);

#endif
