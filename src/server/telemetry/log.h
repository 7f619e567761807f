/* The log: a line of JSON for each request. A thread of its own writes it, so that a slow or stuck
 * reader costs lines and never holds up a request. */
#ifndef SERVER_TELEMETRY_LOG_H
#define SERVER_TELEMETRY_LOG_H

#include "server/telemetry/request_record.h"

typedef struct request_log request_log;

request_log *log_create(int descriptor, octray_error *error);

/* Writes what is left, if the reader takes it. `log` may be NULL. */
void log_destroy(request_log *log);

/* These never wait. One thread at a time may call them. */
void log_request(request_log *log, const request_record *record);
void log_notice(request_log *log, const char *message);

/* The number of lines that there was no room for. */
uint64_t log_dropped(const request_log *log);

#endif
