/* Counts of what the daemon has served. They belong to the network thread, and so need no lock. */
#ifndef SERVER_METRICS_H
#define SERVER_METRICS_H

#include "server/record.h"

enum {
    METRICS_BUCKET_COUNT = 16,
    METRICS_MAX_STATUSES = 24, /* more than the daemon has */
};

/* The latency histogram's upper bounds, in seconds. The last is infinite. */
extern const double metrics_buckets[METRICS_BUCKET_COUNT];

typedef struct route_metrics_row {
    struct status_count {
        unsigned status; /* 0 for a place that is still free */
        uint64_t count;
    } statuses[METRICS_MAX_STATUSES];
    uint64_t buckets[METRICS_BUCKET_COUNT]; /* not cumulative */
    double seconds;
} route_metrics_row;

/* Starts as zeros. */
typedef struct server_metrics {
    route_metrics_row routes[ROUTE_COUNT + 1]; /* the last is for requests that match none */
    uint64_t rays, points, bytes_in, bytes_out;
} server_metrics;

void metrics_count(server_metrics *metrics, const request_record *record);

#endif
