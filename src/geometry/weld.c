/* All workers insert into one hash table, whose slots keep the lowest index that reached them. The
 * layout depends on timing; the result does not. */
#include "geometry/weld.h"

#include <stdatomic.h>

enum {
    GRAIN = 1 << 15,
    BATCH = 32, /* points whose slots are fetched from memory at the same time */
};

static const uint32_t vacant = UINT32_MAX;

typedef struct welding {
    const void *source;
    position_getter *get;
    uint32_t *firsts; /* each point's slot, until the last pass */
    _Atomic uint32_t *slots;
    size_t slot_count;
} welding;

static void clear_slots(void *argument, size_t first, size_t end) {
    const welding *job = argument;
    memset((void *)&job->slots[first], 0xff, (end - first) * sizeof *job->slots);
}

static bool is_at(const welding *job, uint32_t index, vec3 position) {
    vec3 other = job->get(job->source, index);
    return other.x == position.x && other.y == position.y && other.z == position.z;
}

static size_t insert(const welding *job, uint32_t index, vec3 position, size_t slot) {
    for (;; slot = slot + 1 < job->slot_count ? slot + 1 : 0) {
        uint32_t held = atomic_load_explicit(&job->slots[slot], memory_order_relaxed);
        while (held == vacant || is_at(job, held, position))
            if (held < index || atomic_compare_exchange_weak(&job->slots[slot], &held, index))
                return slot;
    }
}

static void insert_points(void *argument, size_t first, size_t end) {
    const welding *job = argument;
    /* A seed that no file can know keeps crafted positions from sharing a slot. */
    uint64_t seed = (uintptr_t)job->slots;
    for (; first < end; first += BATCH) {
        size_t count = end - first < BATCH ? end - first : BATCH, homes[BATCH];
        vec3 positions[BATCH];
        for (size_t i = 0; i < count; i++) {
            positions[i] = job->get(job->source, first + i);
            homes[i] = (position_hash(positions[i], seed) >> 32) * job->slot_count >> 32;
            __builtin_prefetch((const void *)&job->slots[homes[i]]);
        }
        for (size_t i = 0; i < count; i++)
            job->firsts[first + i] = insert(job, first + i, positions[i], homes[i]);
    }
}

static void read_slots(void *argument, size_t first, size_t end) {
    const welding *job = argument;
    for (size_t i = first; i < end; i++)
        job->firsts[i] = atomic_load_explicit(&job->slots[job->firsts[i]], memory_order_relaxed);
}

bool weld_positions(const void *source, position_getter *get, size_t count, uint32_t *firsts,
                    const octray_host *host, octray_error *error) {
    size_t roomy = count + count / 4 + 1;
    welding job = {source, get, firsts, NULL, roomy < UINT32_MAX ? roomy : UINT32_MAX};
    job.slots = octray_allocate(host, job.slot_count, sizeof *job.slots, error);
    bool ok = job.slots &&
              octray_run_ranges(host, job.slot_count, 16 * GRAIN, clear_slots, &job, error) &&
              octray_run_ranges(host, count, GRAIN, insert_points, &job, error) &&
              octray_run_ranges(host, count, GRAIN, read_slots, &job, error);
    octray_free(host, (void *)job.slots);
    return ok;
}
