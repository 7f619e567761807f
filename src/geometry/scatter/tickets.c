/* Arrival times are uniform, so two rounds of dealing into equal bins all but sort them. */
#include <stdlib.h>
#include <string.h>

#include "geometry/scatter/points.h"

enum {
    TICKETS_PER_BIN = 2048,
    SLOTS_PER_BIN = 4096,
    /* Past this, times are far from uniform, and insertion would be quadratic. */
    MAX_TICKETS_PER_SLOT = 32,
};

/* Cuts a span of time into `count` equal parts. */
typedef struct ruler {
    double start, span;
    size_t count;
} ruler;

static size_t ruler_part(const ruler *r, double time) {
    double part = (time - r->start) / r->span * (double)(int64_t)r->count;
    return (size_t)(int64_t)clamp(part, 0, (double)(int64_t)(r->count - 1));
}

static bool is_before(const ticket *a, const ticket *b) {
    return a->time != b->time ? a->time < b->time : a->holder->point.id < b->holder->point.id;
}

static int compare_tickets(const void *a, const void *b) {
    return is_before(b, a) - is_before(a, b);
}

typedef struct dealt_tickets {
    ticket *items;
    size_t *ends; /* of each bin */
    ruler bins;
} dealt_tickets;

static void sort_bin(void *argument, size_t bin) {
    const dealt_tickets *dealt = argument;
    size_t first = bin > 0 ? dealt->ends[bin - 1] : 0, count = dealt->ends[bin] - first;
    ticket *items = dealt->items + first, unsorted[SLOTS_PER_BIN];
    double span = dealt->bins.span / (double)dealt->bins.count;
    ruler slots = {dealt->bins.start + span * (double)bin, span, count + 1};
    uint16_t starts[SLOTS_PER_BIN + 1] = {0};
    bool crowded = count >= SLOTS_PER_BIN;
    for (size_t i = 0; i < count && !crowded; i++)
        crowded = ++starts[ruler_part(&slots, items[i].time) + 1] > MAX_TICKETS_PER_SLOT;
    if (crowded) {
        qsort(items, count, sizeof *items, compare_tickets);
        return;
    }
    for (size_t slot = 1; slot <= count; slot++)
        starts[slot] += starts[slot - 1];
    memcpy(unsorted, items, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[starts[ruler_part(&slots, unsorted[i].time)]++] = unsorted[i];
    for (size_t i = 1; i < count; i++) {
        ticket moving = items[i];
        size_t place = i;
        for (; place > 0 && is_before(&moving, &items[place - 1]); place--)
            items[place] = items[place - 1];
        items[place] = moving;
    }
}

static void deal(dealt_tickets *dealt, const candidate_list *lists, size_t list_count) {
    for (const candidate_list *list = lists; list < lists + list_count; list++)
        for (size_t i = 0; i < list->count; i++)
            dealt->ends[ruler_part(&dealt->bins, list->items[i].time) + 1]++;
    for (size_t bin = 1; bin < dealt->bins.count; bin++)
        dealt->ends[bin] += dealt->ends[bin - 1];
    for (const candidate_list *list = lists; list < lists + list_count; list++)
        for (size_t i = 0; i < list->count; i++) {
            const candidate *c = &list->items[i];
            dealt->items[dealt->ends[ruler_part(&dealt->bins, c->time)]++] = (ticket){c->time, c};
        }
}

bool tickets_issue(ticket_list *tickets, const candidate_list *lists, size_t list_count,
                   octray_range times, const octray_host *host, octray_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < list_count; i++)
        count += lists[i].count;
    *tickets = (ticket_list){octray_allocate(host, count, sizeof(ticket), error), count};
    if (!tickets->items || count == 0)
        return tickets->items != NULL;
    ruler bins = {times.min, times.max - times.min, count / TICKETS_PER_BIN + 1};
    dealt_tickets dealt = {
        tickets->items, octray_allocate_zeroed(host, bins.count + 1, sizeof(size_t), error), bins};
    if (!dealt.ends)
        return false;
    deal(&dealt, lists, list_count);
    bool ok = octray_run(host, bins.count, sort_bin, &dealt, error);
    octray_free(host, dealt.ends);
    return ok;
}
