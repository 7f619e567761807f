/* Where equal points mostly come close together, each task first links those that a small cache
 * still remembers. All workers then insert the rest into one hash table, whose slots keep the
 * lowest index that reached them. The table's layout depends on timing; the result does not. */
#include "geometry/solid/weld.h"

#include <stdatomic.h>

#include "math/position_hash.h"

enum {
    GRAIN = 1 << 15, /* a place within a task fits in 16 bits */
    CACHE_BITS = 14,
    BATCH = 32,            /* points whose slots are fetched from memory at the same time */
    LOOKAHEAD = 4 * BATCH, /* the same, counting the linked points between them */
};

static const uint32_t vacant = UINT32_MAX;

typedef struct welding {
    point_soup soup;
    uint32_t *firsts; /* until the last pass, the point that one is linked to, or else its slot */
    bool *is_linked;
    atomic_size_t unlinked_count;
    _Atomic uint32_t *slots;
    size_t slot_count;
    uint32_t index_mask; /* a slot's other bits are of the hash, and spare most comparisons */
} welding;

/* A NaN that equalled nothing would take a slot of its own behind every earlier one. */
static inline bool is_same(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static inline bool is_at(const welding *job, size_t index, vec3 position) {
    vec3 other = soup_position(job->soup, index);
    return is_same(other.x, position.x) && is_same(other.y, position.y) &&
           is_same(other.z, position.z);
}

/* Cheaper than a good hash, which the cache does not need: a collision only loses a link. */
static size_t cache_line_of(vec3 position) {
    double blend = position.x + M_E * position.y + M_PI * position.z;
    uint64_t bits;
    memcpy(&bits, &blend, sizeof bits);
    return random_key(bits) >> (64 - CACHE_BITS);
}

static void link_near_repeats(void *argument, size_t first, size_t end) {
    welding *job = argument;
    uint16_t recent[1 << CACHE_BITS] = {0};
    size_t unlinked_count = 0;
    for (size_t i = first; i < end; i++) {
        vec3 position = soup_position(job->soup, i);
        uint16_t *line = &recent[cache_line_of(position)];
        bool is_linked = i > first && is_at(job, first + *line, position);
        *line = is_linked ? *line : (uint16_t)(i - first);
        job->firsts[i] = first + *line;
        job->is_linked[i] = is_linked;
        unlinked_count += !is_linked;
    }
    job->unlinked_count += unlinked_count;
}

static void clear_slots(void *argument, size_t first, size_t end) {
    const welding *job = argument;
    memset((void *)&job->slots[first], 0xff, (end - first) * sizeof *job->slots);
}

static size_t home_of(const welding *job, uint64_t hash) {
    return (hash >> 32) * job->slot_count >> 32;
}

static size_t insert(const welding *job, uint32_t index, vec3 position, uint64_t hash) {
    uint32_t mask = job->index_mask, entry = ((uint32_t)hash & ~mask) | index;
    for (size_t slot = home_of(job, hash);; slot = slot + 1 < job->slot_count ? slot + 1 : 0) {
        uint32_t held = atomic_load_explicit(&job->slots[slot], memory_order_relaxed);
        while (held == vacant || ((held ^ entry) <= mask && is_at(job, held & mask, position)))
            if (held < entry || atomic_compare_exchange_weak(&job->slots[slot], &held, entry))
                return slot;
    }
}

static void insert_points(void *argument, size_t first, size_t end) {
    const welding *job = argument;
    /* A seed that no file can know keeps crafted positions from sharing a slot. */
    uint64_t seed = (uintptr_t)job->slots;
    while (first < end) {
        size_t count = 0, indices[BATCH] = {0};
        uint64_t hashes[BATCH];
        vec3 positions[BATCH];
        for (; first < end && count < BATCH; first++) {
            indices[count] = first;
            count += !job->is_linked[first];
        }
        for (size_t i = 0; i < count; i++) {
            positions[i] = soup_position(job->soup, indices[i]);
            hashes[i] = position_hash(positions[i], seed);
            __builtin_prefetch((const void *)&job->slots[home_of(job, hashes[i])]);
        }
        for (size_t i = 0; i < count; i++)
            job->firsts[indices[i]] = insert(job, indices[i], positions[i], hashes[i]);
    }
}

static void follow_links(void *argument, size_t first, size_t end) {
    const welding *job = argument;
    for (size_t i = first; i < end; i++) {
        if (i + LOOKAHEAD < end)
            __builtin_prefetch(
                (const void *)&job
                    ->slots[job->is_linked[i + LOOKAHEAD] ? 0 : job->firsts[i + LOOKAHEAD]]);
        uint32_t next = job->firsts[i];
        job->firsts[i] = job->is_linked[i] ? job->firsts[next] : job->slots[next] & job->index_mask;
    }
}

bool weld_points(point_soup soup, size_t count, bool repeats_are_near, uint32_t *firsts,
                 const octray_host *host, octray_error *error) {
    welding job = {soup, firsts, octray_allocate_zeroed(host, count, sizeof(bool), error),
                   .unlinked_count = repeats_are_near ? 0 : count};
    job.index_mask = UINT32_MAX >> __builtin_clz((uint32_t)count | 1);
    if (job.is_linked && (!repeats_are_near ||
                          octray_run_ranges(host, count, GRAIN, link_near_repeats, &job, error))) {
        size_t roomy = 2 * job.unlinked_count;
        job.slot_count = roomy < UINT32_MAX ? roomy : UINT32_MAX;
        job.slots = octray_allocate(host, job.slot_count, sizeof *job.slots, error);
    }
    bool ok = job.slots &&
              octray_run_ranges(host, job.slot_count, 16 * GRAIN, clear_slots, &job, error) &&
              octray_run_ranges(host, count, GRAIN, insert_points, &job, error) &&
              octray_run_ranges(host, count, GRAIN, follow_links, &job, error);
    octray_free(host, (void *)job.slots);
    octray_free(host, job.is_linked);
    return ok;
}
