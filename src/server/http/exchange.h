/* A request's way from its headers to its reply. For the network thread only. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "server/http/connection.h"

/* The headers are complete, some of the body has come, and all of it has. Each is false if the
 * connection must be closed. */
bool exchange_begin(http_connection *connection, const char *method, const char *target);
bool exchange_receive(http_connection *connection, const char *bytes, size_t size);
bool exchange_answer(http_connection *connection);

/* Takes back a connection that came through the server's pipe. */
void exchange_resume(http_connection *connection);

/* Asks the work to stop. The client is told `reason`, unless the work was as good as done. */
void exchange_stop(http_connection *connection, problem_kind reason);

/* Counts and logs the request, and frees what it holds. */
void exchange_end(http_connection *connection, bool delivered);

#endif
