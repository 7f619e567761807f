#include "catalog/store/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catalog/store/paths.h"

static bool write_version(blob_store *blobs, octray_error *error) {
    static const char text[] = STORE_VERSION "\n";
    staged_blob *staged = blobs_stage(blobs, text, sizeof text - 1, NULL, error);
    bool ok = staged && blobs_put(staged, STORE_VERSION_FILE, error) &&
              blobs_sync(blobs, STORE_VERSION_FILE, error);
    blobs_unstage(staged);
    return ok;
}

static bool check_version(blob_store *blobs, octray_error *error) {
    size_t size;
    char *text = blobs_get(blobs, STORE_VERSION_FILE, &size, NULL, error);
    if (!text)
        return error->kind == OCTRAY_NOT_FOUND && write_version(blobs, error);
    text[strcspn(text, "\r\n")] = '\0';
    bool ok = strcmp(text, STORE_VERSION) == 0 ||
              octray_fail(error, OCTRAY_UNSUPPORTED,
                          "its file \"" STORE_VERSION_FILE "\" says \"%.40s\", but this release "
                          "reads only \"" STORE_VERSION "\"",
                          text);
    octray_free(NULL, text);
    return ok;
}

bool store_init(item_store *store, const char *directory, uint64_t bound, octray_error *error) {
    *store = (item_store){blobs_open(directory, error), .bound = bound};
    if (!store->blobs || !check_version(store->blobs, error))
        return octray_fail(error, error->kind, "the data directory %s cannot be used: %s",
                           directory, error->message);
    blobs_tidy(store->blobs);
    return true;
}

void store_finish(item_store *store) {
    blobs_close(store->blobs);
}

static bool fail_unknown(catalog_kind kind, const catalog_id *id, octray_error *error) {
    return octray_fail(error, OCTRAY_NOT_FOUND, "there is no %s %s", catalog_noun(kind), id->text);
}

static bool fail_damaged(item_store *store, catalog_kind kind, const catalog_id *id,
                         const char *cause, octray_error *error) {
    atomic_fetch_add(&store->damaged, 1);
    return octray_fail(error, OCTRAY_DAMAGED,
                       "the stored %s %s is damaged: %s; upload it again to repair it",
                       catalog_noun(kind), id->text, cause);
}

bool store_has(const item_store *store, catalog_kind kind, const catalog_id *id) {
    return blobs_has(store->blobs, path_of_summary(kind, id).text, &(octray_error){0});
}

static bool find_whole(const item_store *store, catalog_kind kind, const catalog_id *id,
                       octray_error *error) {
    if (blobs_has(store->blobs, path_of_summary(kind, id).text, error))
        return true;
    if (error->kind != OCTRAY_NOT_FOUND)
        return false;
    static const char *const articles[CATALOG_KIND_COUNT] = {"a", "a", "an"};
    for (catalog_kind other = 0; other < CATALOG_KIND_COUNT; other++)
        if (other != kind && store_has(store, other, id))
            return octray_fail(error, OCTRAY_NOT_FOUND, "%s is %s %s, not %s %s", id->text,
                               articles[other], catalog_noun(other), articles[kind],
                               catalog_noun(kind));
    return fail_unknown(kind, id, error);
}

typedef struct prefix_search {
    catalog_id prefix, found;
} prefix_search;

static bool match_prefix(void *argument, const char *name, octray_error *error) {
    prefix_search *search = argument;
    catalog_id id;
    if (strncmp(name, search->prefix.text, strlen(search->prefix.text)) != 0 ||
        !is_summary_name(name, &id))
        return true;
    /* A listing may give a name twice if it is replaced meanwhile. */
    if (search->found.text[0] && strcmp(search->found.text, id.text) != 0)
        return octray_fail(error, OCTRAY_INVALID, "%s is the start of both %s and %s",
                           search->prefix.text, search->found.text, id.text);
    search->found = id;
    return true;
}

bool store_find(const item_store *store, catalog_kind kind, const char *text, catalog_id *id,
                octray_error *error) {
    if (!catalog_id_parse(text, id) || strlen(text) < CATALOG_SHORTEST_PREFIX)
        return octray_fail(error, OCTRAY_NOT_FOUND,
                           "there is no %s \"%.80s\": an ID is %d hexadecimal digits, of which "
                           "the first %d or more will do",
                           catalog_noun(kind), text, CATALOG_ID_LENGTH, CATALOG_SHORTEST_PREFIX);
    if (strlen(text) == CATALOG_ID_LENGTH)
        return find_whole(store, kind, id, error);

    prefix_search search = {.prefix = *id};
    store_path shard = path_of_shard(kind, shard_of(id));
    if (!blobs_list(store->blobs, shard.text, match_prefix, &search, error))
        return false;
    *id = search.found;
    return id->text[0] || fail_unknown(kind, &search.prefix, error);
}

typedef struct shard_listing {
    const catalog_id *after;
    const octray_host *host;
    catalog_id *ids;
    size_t count, capacity;
} shard_listing;

static bool collect_id(void *argument, const char *name, octray_error *error) {
    shard_listing *listing = argument;
    catalog_id id;
    if (!is_summary_name(name, &id) || strcmp(id.text, listing->after->text) <= 0)
        return true;
    if (!octray_grow(listing->host, &listing->ids, &listing->capacity, listing->count + 1,
                     sizeof id, error))
        return false;
    listing->ids[listing->count++] = id;
    return true;
}

static int compare_ids(const void *a, const void *b) {
    return strcmp(((const catalog_id *)a)->text, ((const catalog_id *)b)->text);
}

bool store_list(const item_store *store, catalog_kind kind, const catalog_id *after,
                catalog_id *ids, size_t capacity, size_t *count, const octray_host *host,
                octray_error *error) {
    shard_listing listing = {.after = after, .host = host};
    bool ok = true;
    for (size_t shard = shard_of(after);
         ok && shard < STORE_SHARD_COUNT && listing.count < capacity; shard++) {
        store_path path = path_of_shard(kind, shard);
        ok = octray_keep_going(host, error) &&
             blobs_list(store->blobs, path.text, collect_id, &listing, error);
    }
    *count = listing.count < capacity ? listing.count : capacity;
    if (listing.ids) {
        qsort(listing.ids, listing.count, sizeof *ids, compare_ids);
        memcpy(ids, listing.ids, *count * sizeof *ids);
    }
    octray_free(host, listing.ids);
    return ok;
}

/* The file was missing a moment ago. Only under the lock is that damage, and not a delete that an
 * upload has since undone. */
static char *read_missing_file(item_store *store, catalog_kind kind, const catalog_id *id,
                               size_t *size, const octray_host *host, octray_error *error) {
    int lock = blobs_lock(store->blobs, host, error);
    if (lock < 0)
        return NULL;
    store_path path = path_of_file(kind, id);
    char *bytes = blobs_get(store->blobs, path.text, size, host, error);
    if (!bytes && error->kind == OCTRAY_NOT_FOUND) {
        if (store_has(store, kind, id))
            fail_damaged(store, kind, id, "its file is missing", error);
        else
            fail_unknown(kind, id, error);
    }
    blobs_unlock(lock);
    return bytes;
}

void *store_read_file(item_store *store, catalog_kind kind, const catalog_id *id, size_t *size,
                      const octray_host *host, octray_error *error) {
    store_path path = path_of_file(kind, id);
    char *bytes = blobs_get(store->blobs, path.text, size, host, error);
    if (!bytes && error->kind == OCTRAY_NOT_FOUND)
        bytes = read_missing_file(store, kind, id, size, host, error);
    if (!bytes)
        return NULL;
    catalog_id actual;
    bool is_hashed = sha256_of_file(bytes, *size, &actual, host, error);
    if (is_hashed && compare_ids(&actual, id) == 0)
        return bytes;
    octray_free(host, bytes);
    if (is_hashed)
        fail_damaged(store, kind, id, "its file no longer has that SHA-256", error);
    return NULL;
}

/* On disk a summary is sealed with its own hash, in JSON whose parts have fixed places. */
#define SEAL_OPEN "{\"sha256\":\""
#define SEAL_MIDDLE "\",\"summary\":"
#define SEAL_CLOSE "}\n"

enum {
    SEAL_HEAD = sizeof(SEAL_OPEN SEAL_MIDDLE) - 1 + CATALOG_ID_LENGTH,
    SEAL_SIZE = SEAL_HEAD + sizeof SEAL_CLOSE - 1,
};

/* The last member of a stored summary. Nobody else sees it. */
#define REVISION_KEY ",\"revision\":"

static char *seal(const catalog_summary *summary, size_t *size, const octray_host *host,
                  octray_error *error) {
    size_t room = summary->json_size + SEAL_SIZE + sizeof REVISION_KEY + 16;
    char *sealed = octray_allocate(host, room, 1, error);
    if (!sealed)
        return NULL;
    char *json = sealed + SEAL_HEAD, *end = mempcpy(json, summary->json, summary->json_size - 1);
    end += snprintf(end, room - (size_t)(end - sealed), REVISION_KEY "%d}", STORE_SUMMARY_REVISION);
    catalog_id hash = sha256_of(json, (size_t)(end - json));
    char head[SEAL_HEAD + 1];
    snprintf(head, sizeof head, SEAL_OPEN "%s" SEAL_MIDDLE, hash.text);
    memcpy(sealed, head, SEAL_HEAD);
    *size = (size_t)(stpcpy(end, SEAL_CLOSE) - sealed);
    return sealed;
}

/* Takes the revision off the summary. */
static void unstamp(catalog_summary *summary) {
    char *last = strrchr(summary->json, ',');
    bool has_revision = last && strncmp(last, REVISION_KEY, strlen(REVISION_KEY)) == 0;
    summary->is_stale =
        !has_revision || strtol(last + strlen(REVISION_KEY), NULL, 10) < STORE_SUMMARY_REVISION;
    if (has_revision)
        summary->json_size = (size_t)(stpcpy(last, "}") - summary->json);
}

static bool is_sealed(const char *sealed, size_t size, const catalog_id *id) {
    if (size < SEAL_SIZE)
        return false;
    catalog_id hash = sha256_of(sealed + SEAL_HEAD, size - SEAL_SIZE);
    char start[SEAL_HEAD + sizeof "{\"id\":\"" + CATALOG_ID_LENGTH];
    snprintf(start, sizeof start, SEAL_OPEN "%s" SEAL_MIDDLE "{\"id\":\"%s", hash.text, id->text);
    return strncmp(sealed, start, strlen(start)) == 0 &&
           strcmp(sealed + size - strlen(SEAL_CLOSE), SEAL_CLOSE) == 0;
}

bool store_read_summary(item_store *store, catalog_kind kind, catalog_summary *summary,
                        const octray_host *host, octray_error *error) {
    store_path path = path_of_summary(kind, &summary->id);
    size_t size;
    char *sealed = blobs_get(store->blobs, path.text, &size, host, error);
    if (!sealed)
        return error->kind == OCTRAY_NOT_FOUND && fail_unknown(kind, &summary->id, error);
    if (!is_sealed(sealed, size, &summary->id)) {
        octray_free(host, sealed);
        return fail_damaged(store, kind, &summary->id, "its summary fails its check", error);
    }
    summary->json_size = size - SEAL_SIZE;
    summary->json = memmove(sealed, sealed + SEAL_HEAD, summary->json_size);
    summary->json[summary->json_size] = '\0';
    unstamp(summary);
    return true;
}

static bool sync_item(const item_store *store, catalog_kind kind, const catalog_id *id,
                      octray_error *error) {
    return blobs_sync(store->blobs, path_of_file(kind, id).text, error);
}

bool store_keeps(const item_store *store, catalog_kind kind, const catalog_id *id,
                 const void *bytes, size_t size, const octray_host *host) {
    return blobs_holds(store->blobs, path_of_file(kind, id).text, bytes, size, host) &&
           sync_item(store, kind, id, &(octray_error){0});
}

bool store_check_room(item_store *store, catalog_kind kind, const catalog_id *id, uint64_t size,
                      octray_error *error) {
    if (store->bound == 0 || store_has(store, kind, id))
        return true;
    /* A kill between two renames leaves a file with no summary. */
    uint64_t used, replaced;
    if (!blobs_measure(store->blobs, path_of_file(kind, id).text, &used, &replaced, error))
        return false;
    if (size <= replaced || used + size - replaced <= store->bound)
        return true;
    octray_error_set(error, OCTRAY_DISK_FULL,
                     "the store has no room for %" PRIu64 " more bytes: it holds %" PRIu64
                     " of its %" PRIu64,
                     size - replaced, used, store->bound);
    error->limit = "store";
    return false;
}

/* The summary goes first, so that a reader never finds one without its file. */
static bool unlink_item(const item_store *store, catalog_kind kind, const catalog_id *id,
                        octray_error *error) {
    bool listed = blobs_remove(store->blobs, path_of_summary(kind, id).text, error);
    if (!listed && error->kind != OCTRAY_NOT_FOUND)
        return false;
    octray_error ignored;
    blobs_remove(store->blobs, path_of_file(kind, id).text, &ignored);
    blobs_remove(store->blobs, path_of_copy(kind, id).text, &ignored);
    return listed || fail_unknown(kind, id, error);
}

/* Puts the file and its summary, of `size` bytes together. The caller holds the lock, so that a
 * delete cannot take the file from under the summary, nor two uploads the last of the room. */
static bool publish(item_store *store, catalog_kind kind, staged_blob *file, staged_blob *sealed,
                    uint64_t size, catalog_summary *summary, const octray_host *host,
                    octray_error *error) {
    const catalog_id *id = &summary->id;
    catalog_summary stored = {.id = *id};
    bool sound = store_read_summary(store, kind, &stored, host, error);
    if (sound) {
        octray_free(host, summary->json);
        *summary = stored;
    } else if (error->kind != OCTRAY_NOT_FOUND && error->kind != OCTRAY_DAMAGED) {
        return false;
    }
    summary->created = !sound && error->kind == OCTRAY_NOT_FOUND;

    bool ok = store_check_room(store, kind, id, size, error) &&
              blobs_put(file, path_of_file(kind, id).text, error) &&
              (sound || blobs_put(sealed, path_of_summary(kind, id).text, error)) &&
              sync_item(store, kind, id, error);
    octray_error ignored;
    if (!ok && summary->created)
        unlink_item(store, kind, id, &ignored);
    return ok;
}

bool store_add(item_store *store, catalog_kind kind, staged_blob *file, size_t file_size,
               catalog_summary *summary, const octray_host *host, octray_error *error) {
    size_t size;
    char *text = seal(summary, &size, host, error);
    if (!text)
        return false;
    blobs_tidy(store->blobs);
    staged_blob *sealed = blobs_stage(store->blobs, text, size, NULL, error);
    bool written = sealed && blobs_await(file, error) && blobs_await(sealed, error);
    int lock = written ? blobs_lock(store->blobs, host, error) : -1;
    bool ok =
        lock >= 0 && publish(store, kind, file, sealed, file_size + size, summary, host, error);
    blobs_unlock(lock);
    blobs_unstage(sealed);
    octray_free(host, text);
    return ok;
}

/* The caller holds the lock. The item may have been deleted meanwhile, or even added anew. */
static bool replace_if_stale(item_store *store, catalog_kind kind, const catalog_id *id,
                             staged_blob *sealed, const octray_host *host, octray_error *error) {
    catalog_summary stored = {.id = *id};
    if (!store_read_summary(store, kind, &stored, host, error))
        return false;
    octray_free(host, stored.json);
    store_path path = path_of_summary(kind, id);
    return !stored.is_stale || blobs_put(sealed, path.text, error);
}

bool store_renew_summary(item_store *store, catalog_kind kind, const catalog_summary *summary,
                         const octray_host *host, octray_error *error) {
    size_t size;
    char *text = seal(summary, &size, host, error);
    if (!text)
        return false;
    staged_blob *sealed = blobs_stage(store->blobs, text, size, NULL, error);
    int lock = sealed && blobs_await(sealed, error) ? blobs_lock(store->blobs, host, error) : -1;
    bool ok = lock >= 0 && replace_if_stale(store, kind, &summary->id, sealed, host, error);
    blobs_unlock(lock);
    blobs_unstage(sealed);
    octray_free(host, text);
    return ok;
}

bool store_remove(const item_store *store, catalog_kind kind, const catalog_id *id,
                  const octray_host *host, octray_error *error) {
    int lock = blobs_lock(store->blobs, host, error);
    if (lock < 0)
        return false;
    bool ok = unlink_item(store, kind, id, error);
    blobs_unlock(lock);
    return ok && sync_item(store, kind, id, error);
}

/* On disk a copy follows a line that holds its SHA-256. */
enum {
    COPY_HEAD = SHA256_DIGITS + 1
};

void *store_read_copy(const item_store *store, const catalog_id *id, size_t *size,
                      const octray_host *host, octray_error *error) {
    char *bytes = blobs_get(store->blobs, path_of_copy(CATALOG_MESH, id).text, size, host, error);
    sha256_hex hash;
    if (bytes && *size >= COPY_HEAD &&
        sha256_of_file(bytes + COPY_HEAD, *size - COPY_HEAD, &hash, host, error) &&
        memcmp(bytes, hash.text, SHA256_DIGITS) == 0)
        return memmove(bytes, bytes + COPY_HEAD, (*size -= COPY_HEAD) + 1);
    octray_free(host, bytes);
    return NULL;
}

bool store_put_copy(item_store *store, const catalog_id *id, const void *bytes, size_t size,
                    const octray_host *host, octray_error *error) {
    sha256_hex hash;
    char *sealed = sha256_of_file(bytes, size, &hash, host, error)
                       ? octray_allocate(host, COPY_HEAD + size, 1, error)
                       : NULL;
    if (!sealed)
        return false;
    memcpy(stpcpy(stpcpy(sealed, hash.text), "\n"), bytes, size);
    staged_blob *staged = blobs_stage(store->blobs, sealed, COPY_HEAD + size, host, error);
    int lock = staged && blobs_await(staged, error) ? blobs_lock(store->blobs, host, error) : -1;
    bool ok = lock >= 0 && find_whole(store, CATALOG_MESH, id, error) &&
              blobs_put(staged, path_of_copy(CATALOG_MESH, id).text, error);
    blobs_unlock(lock);
    blobs_unstage(staged);
    octray_free(host, sealed);
    return ok;
}
