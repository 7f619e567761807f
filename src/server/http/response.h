/* An exchange's reply, or its problem, as HTTP. */
#ifndef SERVER_HTTP_RESPONSE_H
#define SERVER_HTTP_RESPONSE_H

#include "server/http/connection.h"

/* For a request that has been read to its end. False if the connection must be closed. */
bool response_queue(http_connection *connection);

/* Sends the problem while the body is still coming, which libmicrohttpd cannot, straight to the
 * socket. The connection must be closed afterwards. */
void response_send_last(http_connection *connection);

/* Frees what is left of the reply. */
void response_finish(http_connection *connection);

#endif
