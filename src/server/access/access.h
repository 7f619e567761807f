/* Who may ask: by the name that they know the daemon by, the web page that they ask from, and their
 * token. */
#ifndef SERVER_ACCESS_ACCESS_H
#define SERVER_ACCESS_ACCESS_H

#include "server/access/tokens.h"
#include "server/http/problem.h"
#include "server/settings.h"

typedef struct access_policy {
    const server_settings *settings;
    bool loopback;    /* the daemon listens only there */
    token_set tokens; /* empty if none is needed */
} access_policy;

/* A request's headers of these names, each NULL if it is absent. */
typedef struct access_headers {
    const char *host, *origin, *referer, *authorization;
    const char *fetch_site, *fetch_destination; /* Sec-Fetch-Site and Sec-Fetch-Dest */
} access_headers;

/* Refuses a foreign web page, whether it asks from its own origin or has pointed its name at this
 * machine (DNS rebinding). */
bool access_check_page(const access_policy *policy, const access_headers *headers,
                       server_problem *problem);

/* Whether the request comes from an origin that --cors-origin lists. */
bool access_shares_with(const access_policy *policy, const access_headers *headers);

bool access_check_token(const access_policy *policy, const access_headers *headers,
                        route_access needed, server_problem *problem);

#endif
