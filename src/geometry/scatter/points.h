/* Points on their way into a scatter, and those that made it. */
#ifndef SCATTER_POINTS_H
#define SCATTER_POINTS_H

#include "math/vec3.h"
#include "octray/scatter.h"

typedef struct scatter_point {
    octray_spot spot;
    int64_t id;
} scatter_point;

typedef struct point_list {
    scatter_point *items;
    size_t count, capacity;
} point_list;

typedef struct candidate {
    scatter_point point;
    vec3 position;
    double time; /* of its arrival, divided by the weight there */
} candidate;

typedef struct candidate_list {
    candidate *items;
    size_t count, capacity;
} candidate_list;

/* A candidate's place in the order of arrival. */
typedef struct ticket {
    double time;
    const candidate *holder;
} ticket;

typedef struct ticket_list {
    ticket *items;
    size_t count;
} ticket_list;

/* Fills `tickets` with one for each candidate in the lists, by time and then by ID. They
 * arrived within `times`. The caller
 * frees the tickets, on failure too. */
bool tickets_issue(ticket_list *tickets, const candidate_list *lists, size_t list_count,
                   octray_range times, const octray_host *host, octray_error *error);

#endif
