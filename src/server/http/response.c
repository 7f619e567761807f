#include "server/http/response.h"

#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "text/number.h"

enum {
    /* A reply up to this size goes out with its headers, in one call. */
    LARGEST_COPIED = 32 << 10,
    /* A larger one of several pieces is copied out in blocks that stay in the CPU's cache. As an
     * iovec it could abort libmicrohttpd, which needs room for the list beside the request's
     * headers. */
    BLOCK_SIZE = 256 << 10,
    /* Unmapping a block takes up to a millisecond for each ten megabytes. */
    LARGEST_FREED_HERE = 32 << 20,
    MAX_HEADERS = WIRE_MAX_HEADERS + 16,
};

typedef struct header_list {
    struct header {
        const char *name, *value;
    } items[MAX_HEADERS];
    size_t count;
    char timing[PHASE_COUNT * (sizeof "compute;dur=, " + NUMBER_MAX_LENGTH)];
    char exposed[512];
} header_list;

static void add(header_list *headers, const char *name, const char *value) {
    if (value && *value)
        headers->items[headers->count++] = (struct header){name, value};
}

static void add_timing(header_list *headers, const double *seconds) {
    static const char *const phases[PHASE_COUNT] = {
        "queue;dur=", ", decode;dur=", ", compute;dur=", ", encode;dur="};
    char *out = headers->timing;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        int64_t microseconds = (int64_t)(seconds[phase] * 1e6 + 0.5);
        out = number_print_integer(stpcpy(out, phases[phase]), microseconds / 1000);
        *out++ = '.';
        for (int unit = 100; unit > 0; unit /= 10)
            *out++ = (char)('0' + microseconds / unit % 10);
    }
    *out = '\0';
    add(headers, "Server-Timing", headers->timing);
}

/* Lets the page read the reply, and every header that is listed so far. */
static void add_sharing(header_list *headers, const http_exchange *exchange) {
    text_writer names = writer_over(headers->exposed, sizeof headers->exposed);
    for (size_t i = 0; i < headers->count; i++)
        writer_print(&names, "%s%s", i > 0 ? ", " : "", headers->items[i].name);
    add(headers, "Access-Control-Allow-Origin", exchange->head.access.origin);
    add(headers, "Access-Control-Expose-Headers", headers->exposed);
    add(headers, "Timing-Allow-Origin", exchange->head.access.origin);
    if (strcmp(exchange->method, "OPTIONS") == 0) {
        add(headers, "Access-Control-Allow-Methods", exchange->match.allow);
        add(headers, "Access-Control-Allow-Headers", exchange->head.requested_headers);
        add(headers, "Access-Control-Allow-Private-Network", "true");
        add(headers, "Access-Control-Max-Age", "600");
    }
}

static void list_headers(const http_connection *connection, header_list *headers) {
    const server_state *server = connection->http->server;
    const http_exchange *exchange = &connection->exchange;
    const wire_reply *reply = &exchange->call.reply;
    bool failed = exchange->problem.kind != PROBLEM_NONE;
    headers->count = 0;
    add(headers, "Content-Type", failed ? "application/problem+json" : reply->content_type);
    add(headers, "X-Request-Id", exchange->id);
    add_timing(headers, exchange->call.seconds);
    for (size_t i = 0; !failed && i < reply->header_count; i++)
        add(headers, reply->headers[i].name, reply->headers[i].value);
    if (!exchange->match.route)
        add(headers, "Allow", exchange->match.allow);
    if (exchange->status == MHD_HTTP_UNAUTHORIZED)
        add(headers, "WWW-Authenticate", "Bearer");
    if (exchange->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        add(headers, "Retry-After", "1");
    if (access_shares_with(&server->access, &exchange->head.access))
        add_sharing(headers, exchange);
    if (server->settings->cors_origins.count > 0)
        add(headers, "Vary", "Origin");
    add(headers, "X-Content-Type-Options", "nosniff");
}

static void free_apart(void *block) {
    octray_free(NULL, block);
}

static void free_piece(http_connection *connection, wire_piece *piece) {
    const octray_host *host = &connection->exchange.resources.host;
    size_t size = octray_block_size(piece->block);
    thread_job job = {free_apart, piece->block};
    octray_error ignored;
    if (size > LARGEST_FREED_HERE &&
        request_threads_start(&connection->http->threads, job, &ignored))
        host->release(host->context, size);
    else
        octray_free(host, piece->block);
    piece->block = NULL;
}

/* Frees each piece as soon as it has been copied out. */
static ssize_t read_reply(void *argument, uint64_t position, char *out, size_t capacity) {
    (void)position;
    http_connection *connection = argument;
    http_exchange *exchange = &connection->exchange;
    wire_reply *reply = &exchange->call.reply;
    size_t size = 0;
    while (size < capacity && exchange->sent_pieces < reply->piece_count) {
        wire_piece *piece = &reply->pieces[exchange->sent_pieces];
        size_t left = piece->size - exchange->sent_of_piece;
        size_t taken = left < capacity - size ? left : capacity - size;
        if (taken > 0)
            memcpy(out + size, piece->bytes + exchange->sent_of_piece, taken);
        size += taken;
        exchange->sent_of_piece += taken;
        if (taken == left) {
            free_piece(connection, piece);
            exchange->sent_pieces++;
            exchange->sent_of_piece = 0;
        }
    }
    connection->moved += size;
    return (ssize_t)size;
}

static void write_problem(http_exchange *exchange, char text[PROBLEM_MAX_SIZE]) {
    text_writer writer = writer_over(text, PROBLEM_MAX_SIZE);
    problem_write(&exchange->problem, &writer);
    exchange->status = problem_status(exchange->problem.kind);
    exchange->reply_size = writer.size;
}

static struct MHD_Response *create_response(http_connection *connection) {
    http_exchange *exchange = &connection->exchange;
    const server_call *call = &exchange->call;
    char text[LARGEST_COPIED];
    if (exchange->problem.kind != PROBLEM_NONE) {
        write_problem(exchange, text);
    } else {
        exchange->status = !call->reply.content_type ? MHD_HTTP_NO_CONTENT
                           : call->created           ? MHD_HTTP_CREATED
                                                     : MHD_HTTP_OK;
        for (size_t i = 0; i < call->reply.piece_count; i++)
            exchange->reply_size += call->reply.pieces[i].size;
        if (exchange->reply_size > sizeof text && call->reply.piece_count == 1)
            return MHD_create_response_from_buffer(
                exchange->reply_size, (void *)call->reply.pieces[0].bytes, MHD_RESPMEM_PERSISTENT);
        if (exchange->reply_size > sizeof text)
            return MHD_create_response_from_callback(exchange->reply_size, BLOCK_SIZE, read_reply,
                                                     connection, NULL);
        read_reply(connection, 0, text, sizeof text);
    }
    return MHD_create_response_from_buffer(exchange->reply_size, text, MHD_RESPMEM_MUST_COPY);
}

bool response_queue(http_connection *connection) {
    http_exchange *exchange = &connection->exchange;
    struct MHD_Response *response = create_response(connection);
    header_list headers;
    list_headers(connection, &headers);
    if (connection->http->draining)
        add(&headers, "Connection", "close");
    bool ok = response != NULL;
    for (size_t i = 0; ok && i < headers.count; i++)
        ok = MHD_add_response_header(response, headers.items[i].name, headers.items[i].value);
    ok = ok && MHD_queue_response(connection->handle, exchange->status, response);
    if (response)
        MHD_destroy_response(response);
    if (ok)
        return true;
    problem_refuse(&exchange->problem, PROBLEM_OVERLOADED, "there is no memory for the reply");
    response_send_last(connection);
    return false;
}

void response_send_last(http_connection *connection) {
    http_exchange *exchange = &connection->exchange;
    char body[PROBLEM_MAX_SIZE], message[2 * PROBLEM_MAX_SIZE], date[40];
    write_problem(exchange, body);
    header_list headers;
    list_headers(connection, &headers);
    strftime(date, sizeof date, "%a, %d %b %Y %T GMT",
             gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    add(&headers, "Date", date);

    text_writer writer = writer_over(message, sizeof message);
    writer_print(&writer, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Length: %zu\r\n",
                 exchange->status, problem_title(exchange->problem.kind), exchange->reply_size);
    for (const struct header *item = headers.items; item < headers.items + headers.count; item++)
        if (!strpbrk(item->value, "\r\n"))
            writer_print(&writer, "%s: %s\r\n", item->name, item->value);
    writer_print(&writer, "\r\n%s", strcmp(exchange->method, "HEAD") == 0 ? "" : body);
    /* The socket's buffer is empty unless the client reads nothing, and then nothing is lost. */
    send(connection->socket, message, writer.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    shutdown(connection->socket, SHUT_WR);
    linger_add(&connection->http->lingering, connection->socket);
}

void response_finish(http_connection *connection) {
    wire_reply *reply = &connection->exchange.call.reply;
    for (size_t i = connection->exchange.sent_pieces; i < reply->piece_count; i++)
        free_piece(connection, &reply->pieces[i]);
    wire_reply_finish(reply, NULL);
}
