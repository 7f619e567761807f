/* Every crossing of every ray: gathered as the kernel finds them, then put in order. */
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "geometry/rays/cast.h"

enum {
    SLICE = 1024,        /* rays gathered at once */
    FIRST_TRIM = 65536,  /* crossings held before those past `max_hits` are first dropped */
    INSERTION_SORT = 24, /* crossings of one ray */
};

typedef struct placed_crossing {
    octray_crossing crossing;
    double place;
} placed_crossing;

typedef struct crossing_list {
    placed_crossing *items;
    size_t count, capacity;
} crossing_list;

typedef struct collector {
    crossing_list found, sorted;
    size_t ray_count, max_hits, trim_at;
    const octray_host *host;
    octray_error *error;
    bool failed;
} collector;

static int compare_crossings(const void *first, const void *second, void *unused) {
    (void)unused;
    const placed_crossing *a = first, *b = second;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    octray_spot one = a->crossing.spot, other = b->crossing.spot;
    if (one.instance != other.instance)
        return one.instance < other.instance ? -1 : 1;
    return (one.triangle > other.triangle) - (one.triangle < other.triangle);
}

static void sort_one_ray(placed_crossing *items, size_t count, const octray_host *host) {
    if (count > INSERTION_SORT) {
        sort_until_stopped(items, count, sizeof *items, compare_crossings, NULL, host);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        placed_crossing item = items[i];
        size_t place = i;
        for (; place > 0 && compare_crossings(&item, &items[place - 1], NULL) < 0; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static bool make_room(collector *self, crossing_list *list, size_t count) {
    self->failed = self->failed || !octray_grow(self->host, &list->items, &list->capacity, count,
                                                sizeof *list->items, self->error);
    return !self->failed;
}

/* Leaves each ray's nearest `max_hits` in `found`, in order. */
static void sort_and_trim(collector *self) {
    crossing_list *found = &self->found;
    if (found->count == 0 || host_has_stopped(self->host) ||
        !make_room(self, &self->sorted, found->count))
        return;
    size_t starts[SLICE + 2];
    memset(starts, 0, (self->ray_count + 2) * sizeof *starts);
    for (size_t i = 0; i < found->count; i++)
        starts[found->items[i].crossing.ray + 2]++;
    for (size_t ray = 0; ray < self->ray_count; ray++)
        starts[ray + 2] += starts[ray + 1];
    for (size_t i = 0; i < found->count; i++)
        self->sorted.items[starts[found->items[i].crossing.ray + 1]++] = found->items[i];

    found->count = 0;
    for (size_t ray = 0; ray < self->ray_count; ray++) {
        placed_crossing *items = self->sorted.items + starts[ray];
        size_t count = starts[ray + 1] - starts[ray];
        if (count > INSERTION_SORT && host_has_stopped(self->host))
            return;
        sort_one_ray(items, count, self->host);
        for (size_t i = 0; i < count && i < self->max_hits; i++)
            found->items[found->count++] = items[i];
    }
}

static void collector_add(collector *into, octray_crossing crossing, double place) {
    if (into->found.count == into->trim_at) {
        sort_and_trim(into);
        into->trim_at = FIRST_TRIM + 2 * into->found.count;
    }
    if (make_room(into, &into->found, into->found.count + 1))
        into->found.items[into->found.count++] = (placed_crossing){crossing, place};
}

static bool add_slice(collector *self, const octray_view *view, const octray_batch *batch,
                      size_t first, octray_crossings *crossings) {
    octray_batch slice = batch_slice(batch, first, SLICE);
    self->ray_count = slice.count;
    self->found.count = 0;
    self->trim_at = FIRST_TRIM;
    cast_run(&(cast){view, &slice, CAST_ALL, .add_crossing = collector_add, .collector = self});

    sort_and_trim(self);
    if (self->failed || !octray_keep_going(self->host, self->error) ||
        !octray_grow(self->host, &crossings->items, &crossings->capacity,
                     crossings->count + self->found.count, sizeof *crossings->items, self->error))
        return false;
    for (size_t i = 0; i < self->found.count; i++) {
        crossings->items[crossings->count] = self->found.items[i].crossing;
        crossings->items[crossings->count++].ray += first;
    }
    return true;
}

bool octray_cast_all(const octray_view *view, const octray_batch *batch, size_t max_hits,
                     octray_crossings *crossings, octray_error *error) {
    collector self = {.max_hits = max_hits, .host = batch->host, .error = error};
    bool ok = true;
    for (size_t first = 0; ok && first < batch->count; first += SLICE)
        ok = add_slice(&self, view, batch, first, crossings);
    octray_free(batch->host, self.found.items);
    octray_free(batch->host, self.sorted.items);
    return ok;
}
