/* The route table. */
#ifndef SERVER_ROUTES_ROUTER_H
#define SERVER_ROUTES_ROUTER_H

#include "server/routes/call.h"

typedef enum route_access {
    ACCESS_PUBLIC, /* needs no token */
    ACCESS_READ,
    ACCESS_WRITE,
} route_access;

/* In place is on the network thread. */
typedef enum route_placement {
    ON_OWN_THREAD,
    IN_PLACE_IF_TINY, /* the route must heed its host, and `may_block` */
    IN_PLACE_ALWAYS,  /* with no host; only for GET */
} route_placement;

typedef struct server_route {
    const char *method, *path;
    route_handler *handle;
    route_access access;
    route_placement placement;
} server_route;

enum {
    ROUTE_MAX_ID = 255
};

extern const server_route server_routes[];
extern const size_t server_route_count;

typedef struct route_match {
    const server_route *route; /* NULL if none has both the path and the method */
    char id[ROUTE_MAX_ID + 1]; /* the path's {id}, or empty */
    char allow[40];            /* if there is no route: the path's methods, or empty */
} route_match;

/* HEAD goes where GET does, and a slash may end the path. */
void router_match(const char *method, const char *path, route_match *match);

/* For "did you mean". NULL if none is close. */
const char *router_nearest_path(const char *path);

#endif
