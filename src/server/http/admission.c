#include "server/http/admission.h"

#include <string.h>

#include "server/http/in_place.h"

static bool check_route(http_exchange *exchange) {
    const route_match *match = &exchange->match;
    if (match->route)
        return true;
    if (match->allow[0])
        return problem_refuse(&exchange->problem, PROBLEM_WRONG_METHOD, "%s takes %s, but not %s",
                              exchange->path, match->allow, exchange->method);
    const char *nearest = router_nearest_path(exchange->path);
    if (!nearest)
        return problem_refuse(&exchange->problem, PROBLEM_NOT_FOUND,
                              "there is no route %s; /openapi.json lists all", exchange->path);
    return problem_refuse(&exchange->problem, PROBLEM_NOT_FOUND,
                          "there is no route %s; the nearest is %s, and /openapi.json lists all",
                          exchange->path, nearest);
}

bool admission_check_queue(const server_state *server, octray_error *error) {
    if (server->queue_length < server->settings->max_queue)
        return true;
    octray_error_set(error, OCTRAY_NO_MEMORY, "the queue is full, with %zu requests",
                     server->queue_length);
    error->limit = "queue";
    return false;
}

bool admission_check_headers(http_connection *connection) {
    server_state *server = connection->http->server;
    http_exchange *exchange = &connection->exchange;
    server_problem *problem = &exchange->problem;
    const server_route *route = exchange->match.route;
    if (exchange->head.framing_fault) {
        octray_error_set(&problem->error, OCTRAY_MALFORMED, "%s", exchange->head.framing_fault);
        return problem_classify(problem);
    }
    if (!access_check_page(&server->access, &exchange->head.access, problem))
        return false;
    /* A browser's preflight carries no token. */
    if (strcmp(exchange->method, "OPTIONS") == 0 && exchange->match.allow[0])
        return true;
    if (!check_route(exchange) ||
        !access_check_token(&server->access, &exchange->head.access, route->access, problem))
        return false;
    exchange->body.ignored = strcmp(route->method, "POST") != 0;
    return (headers_read_encoding(&exchange->head, &exchange->gzipped, &problem->error) &&
            headers_read_parameters(connection->handle, &exchange->call.request, &problem->error) &&
            body_admit(&exchange->body, &exchange->resources.host, &problem->error) &&
            (exchange->body.declared <= LARGEST_IN_PLACE ||
             admission_check_queue(server, &problem->error))) ||
           problem_classify(problem);
}
