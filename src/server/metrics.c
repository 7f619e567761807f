#include "server/metrics.h"

#include <math.h>

const double metrics_buckets[METRICS_BUCKET_COUNT] = {
    0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 25, 100, 250, INFINITY,
};

void metrics_count(server_metrics *metrics, const request_record *record) {
    route_metrics_row *row =
        &metrics->routes[record->route ? record->route - server_routes : ROUTE_COUNT];
    struct status_count *place = row->statuses, *last = place + METRICS_MAX_STATUSES - 1;
    while (place < last && place->status != 0 && place->status != record->status)
        place++;
    place->status = record->status;
    place->count++;

    size_t bucket = 0;
    while (record->seconds > metrics_buckets[bucket])
        bucket++;
    row->buckets[bucket]++;
    row->seconds += record->seconds;

    metrics->rays += record->rays;
    metrics->points += record->points;
    metrics->bytes_in += record->bytes_in;
    metrics->bytes_out += record->bytes_out;
}
