#include "server/telemetry/metrics.h"

bool metrics_init(server_metrics *metrics, octray_error *error) {
    *metrics = (server_metrics){.row_count = server_route_count + 1};
    metrics->rows = octray_allocate_zeroed(NULL, metrics->row_count, sizeof *metrics->rows, error);
    for (size_t i = 0; metrics->rows && i < server_route_count; i++)
        metrics->rows[i].route = &server_routes[i];
    return metrics->rows != NULL;
}

void metrics_finish(server_metrics *metrics) {
    octray_free(NULL, metrics->rows);
}

void metrics_count(server_metrics *metrics, const request_record *record) {
    route_metrics_row *row =
        &metrics
             ->rows[record->route ? (size_t)(record->route - server_routes) : server_route_count];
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
