/* What can be refused before any work is done. For the network thread only. */
#ifndef SERVER_HTTP_ADMISSION_H
#define SERVER_HTTP_ADMISSION_H

#include "server/http/connection.h"

/* Checks all that the headers tell, and reads the encoding and the query string. A failure fills
 * the exchange's problem. */
bool admission_check_headers(http_connection *connection);

/* Fails if the workers have as many requests as they may. */
bool admission_check_queue(const server_state *server, octray_error *error);

#endif
