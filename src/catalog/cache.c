#include "catalog/cache.h"

#include <string.h>
#include <time.h>

#include "catalog/clock.h"

/* How often a thread that waits for a build asks whether its own caller has left. */
static const long patience_nanoseconds = 10 * 1000 * 1000;
static const long nanoseconds_per_second = 1000 * 1000 * 1000;

void cache_init(entry_cache *cache, size_t capacity) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&cache->build_ended, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&cache->mutex, NULL);
    cache->statistics.cache_size = capacity;
}

/* The link that points at the entry, or the NULL that ends its bucket. */
static catalog_entry **link_to(entry_cache *cache, catalog_kind kind, const catalog_id *id) {
    size_t bucket = 0;
    for (size_t i = 0; i < CACHE_BUCKET_DIGITS; i++)
        bucket = 16 * bucket + (size_t)(id->text[i] - (id->text[i] <= '9' ? '0' : 'a' - 10));
    catalog_entry **link = &cache->buckets[bucket];
    while (*link && ((*link)->kind != kind || strcmp((*link)->id.text, id->text) != 0))
        link = &(*link)->next;
    return link;
}

static void leave_order(entry_cache *cache, catalog_entry *entry) {
    *(entry->newer ? &entry->newer->older : &cache->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry->newer;
}

static void join_order(entry_cache *cache, catalog_entry *entry) {
    entry->newer = NULL;
    entry->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = entry;
    cache->newest = entry;
}

static void hold(entry_cache *cache, catalog_entry *entry) {
    entry->references++;
    leave_order(cache, entry);
    join_order(cache, entry);
}

static void unlist(entry_cache *cache, catalog_entry *entry) {
    if (!entry->listed)
        return;
    *link_to(cache, entry->kind, &entry->id) = entry->next;
    leave_order(cache, entry);
    entry->listed = false;
}

static void let_go(entry_cache *cache, catalog_entry *entry);

/* For an entry that nobody uses. */
static void retire(entry_cache *cache, catalog_entry *entry) {
    cache->statistics.evictions += entry->listed;
    cache->statistics.cache_bytes -= entry->charge;
    cache->statistics.cache_entries -= entry->charge > 0;
    unlist(cache, entry);
    entry->next = cache->doomed;
    cache->doomed = entry;
    for (size_t i = 0; i < entry->content.mesh_count; i++)
        let_go(cache, entry->content.meshes[i]);
}

static void let_go(entry_cache *cache, catalog_entry *entry) {
    if (--entry->references == 0 && (!entry->listed || entry->charge == 0))
        retire(cache, entry);
}

static catalog_entry *oldest_unused(const entry_cache *cache) {
    catalog_entry *entry = cache->oldest;
    while (entry && entry->references > 0)
        entry = entry->newer;
    return entry;
}

/* Evicts down to the bound and unlocks. Freeing a large model takes long, so it comes last. */
static void trim_and_unlock(entry_cache *cache) {
    const catalog_statistics *now = &cache->statistics;
    for (catalog_entry *old; now->cache_bytes > now->cache_size && (old = oldest_unused(cache));)
        retire(cache, old);
    catalog_entry *doomed = cache->doomed;
    cache->doomed = NULL;
    pthread_mutex_unlock(&cache->mutex);

    while (doomed) {
        catalog_entry *entry = doomed;
        doomed = entry->next;
        octray_scene_destroy(entry->content.scene);
        octray_model_destroy(entry->content.model);
        octray_free(NULL, entry->content.meshes);
        octray_free(NULL, entry);
    }
}

void cache_finish(entry_cache *cache) {
    pthread_mutex_lock(&cache->mutex);
    cache->statistics.cache_size = 0;
    trim_and_unlock(cache);
    pthread_mutex_destroy(&cache->mutex);
    pthread_cond_destroy(&cache->build_ended);
}

static size_t own_bytes(const catalog_entry *entry) {
    const cache_content *content = &entry->content;
    return sizeof *entry + octray_block_size(content->meshes) +
           (content->model ? octray_model_describe(content->model)->bytes
                           : octray_scene_describe(content->scene)->bytes);
}

/* What could never fit, with the meshes that it needs, is not charged, and so pushes nothing else
 * out. It is shared while it is in use, and freed afterwards. */
static size_t charge_for(const entry_cache *cache, const catalog_entry *entry) {
    size_t needed = own_bytes(entry);
    for (size_t i = 0; i < entry->content.mesh_count; i++)
        needed += own_bytes(entry->content.meshes[i]);
    return needed <= cache->statistics.cache_size ? own_bytes(entry) : 0;
}

/* Takes over the caller's reference, and gives it back if the build succeeds. */
static catalog_entry *run_build(entry_cache *cache, catalog_entry *entry, cache_builder *build,
                                void *argument, const octray_host *host, octray_error *error) {
    entry->content.started = clock_seconds();
    bool ok = build(argument, &entry->content, host, error);
    double seconds = clock_seconds() - entry->content.started;

    pthread_mutex_lock(&cache->mutex);
    entry->state = ok ? ENTRY_READY : ENTRY_FAILED;
    if (!ok) {
        unlist(cache, entry);
        let_go(cache, entry);
    } else if (entry->id.text[0]) {
        entry->charge = charge_for(cache, entry);
        cache->statistics.cache_bytes += entry->charge;
        cache->statistics.cache_entries += entry->charge > 0;
        cache->statistics.builds++;
        cache->statistics.built_bytes += own_bytes(entry);
        cache->statistics.build_seconds += seconds;
    }
    pthread_cond_broadcast(&cache->build_ended);
    trim_and_unlock(cache);
    return ok ? entry : NULL;
}

/* Fails only if the host stops. */
static bool wait_for_build(entry_cache *cache, const catalog_entry *entry, const octray_host *host,
                           octray_error *error) {
    while (entry->state == ENTRY_BUILDING) {
        if (!octray_keep_going(host, error))
            return false;
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += patience_nanoseconds;
        until.tv_sec += until.tv_nsec / nanoseconds_per_second;
        until.tv_nsec %= nanoseconds_per_second;
        pthread_cond_timedwait(&cache->build_ended, &cache->mutex, &until);
    }
    return true;
}

static catalog_entry *create_entry(catalog_kind kind, const catalog_id *id, octray_error *error) {
    catalog_entry *entry = octray_allocate(NULL, 1, sizeof *entry, error);
    if (entry)
        *entry = (catalog_entry){.kind = kind, .id = *id, .references = 1};
    return entry;
}

catalog_entry *cache_acquire(entry_cache *cache, catalog_kind kind, const catalog_id *id,
                             cache_builder *build, void *argument, const octray_host *host,
                             octray_error *error) {
    pthread_mutex_lock(&cache->mutex);
    catalog_entry *entry;
    while ((entry = *link_to(cache, kind, id))) {
        hold(cache, entry);
        bool ended = wait_for_build(cache, entry, host, error);
        bool ready = entry->state == ENTRY_READY;
        cache->statistics.hits += ready;
        if (!ready)
            let_go(cache, entry);
        if (ready || !ended) {
            trim_and_unlock(cache);
            return ready ? entry : NULL;
        }
    }
    entry = create_entry(kind, id, error);
    if (entry) {
        *link_to(cache, kind, id) = entry;
        join_order(cache, entry);
        entry->listed = true;
        cache->statistics.misses++;
    }
    trim_and_unlock(cache);
    return entry ? run_build(cache, entry, build, argument, host, error) : NULL;
}

catalog_entry *cache_find(entry_cache *cache, catalog_kind kind, const catalog_id *id) {
    pthread_mutex_lock(&cache->mutex);
    catalog_entry *entry = *link_to(cache, kind, id);
    bool ready = entry && entry->state == ENTRY_READY;
    if (ready)
        hold(cache, entry);
    cache->statistics.hits += ready;
    pthread_mutex_unlock(&cache->mutex);
    return ready ? entry : NULL;
}

catalog_entry *cache_build_unlisted(entry_cache *cache, cache_builder *build, void *argument,
                                    const octray_host *host, octray_error *error) {
    catalog_entry *entry = create_entry(CATALOG_SCENE, &(catalog_id){0}, error);
    return entry ? run_build(cache, entry, build, argument, host, error) : NULL;
}

void cache_release(entry_cache *cache, catalog_entry *entry) {
    if (!entry)
        return;
    pthread_mutex_lock(&cache->mutex);
    let_go(cache, entry);
    trim_and_unlock(cache);
}

void cache_forget(entry_cache *cache, catalog_kind kind, const catalog_id *id) {
    pthread_mutex_lock(&cache->mutex);
    catalog_entry *entry = *link_to(cache, kind, id);
    if (entry) {
        unlist(cache, entry);
        if (entry->references == 0)
            retire(cache, entry);
    }
    trim_and_unlock(cache);
}

catalog_statistics cache_measure(entry_cache *cache) {
    pthread_mutex_lock(&cache->mutex);
    catalog_statistics statistics = cache->statistics;
    pthread_mutex_unlock(&cache->mutex);
    return statistics;
}
