#include "catalog/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/file.h"

static bool write_version(int root, octray_error *error) {
    static const char text[] = LAYOUT_VERSION "\n";
    store_draft draft;
    draft_start(&draft, root, text, sizeof text - 1, NULL);
    bool ok = draft_publish(&draft, LAYOUT_VERSION_FILE, error) && folder_flush(root, ".", error);
    draft_finish(&draft);
    return ok;
}

static bool check_version(int root, octray_error *error) {
    size_t size;
    char *text = disk_read(root, LAYOUT_VERSION_FILE, &size, NULL, error);
    if (!text)
        return error->kind == OCTRAY_NOT_FOUND && write_version(root, error);
    text[strcspn(text, "\r\n")] = '\0';
    bool ok = strcmp(text, LAYOUT_VERSION) == 0 ||
              octray_fail(error, OCTRAY_UNSUPPORTED,
                          "its file \"" LAYOUT_VERSION_FILE "\" says \"%.40s\", but this release "
                          "reads only \"" LAYOUT_VERSION "\"",
                          text);
    octray_free(NULL, text);
    return ok;
}

bool store_init(disk_store *store, const char *directory, uint64_t bound, octray_error *error) {
    *store = (disk_store){.bound = bound, .usage_mutex = PTHREAD_MUTEX_INITIALIZER};
    store->root = folder_open_root(directory, error);
    if (store->root < 0 || !check_version(store->root, error))
        return octray_fail(error, error->kind, "the data directory %s cannot be used: %s",
                           directory, error->message);
    folder_keep_private(store->root, catalog_plural(CATALOG_MESH));
    folder_keep_private(store->root, catalog_plural(CATALOG_SCENE));
    folder_keep_private(store->root, LAYOUT_DRAFT_FOLDER);
    draft_sweep(store->root);
    return true;
}

void store_finish(disk_store *store) {
    if (store->root >= 0)
        close(store->root);
    pthread_mutex_destroy(&store->usage_mutex);
}

/* Writers hold this lock while they rename or unlink, so that a delete cannot take the file from
 * under an upload's summary, and two uploads cannot both take the last of the room. It goes when
 * the descriptor is closed, or its process dies. Returns -1 on failure. */
static int lock_store(const disk_store *store, const octray_host *host, octray_error *error) {
    static const struct timespec pause = {.tv_nsec = 500 * 1000};
    int lock = openat(store->root, LAYOUT_LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) {
        file_explain(error, "open the store's", LAYOUT_LOCK_FILE);
        return -1;
    }
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        bool taken = errno == EWOULDBLOCK || file_fail(error, "take the store's", LAYOUT_LOCK_FILE);
        if (!taken || !octray_keep_going(host, error)) {
            close(lock);
            return -1;
        }
        nanosleep(&pause, NULL);
    }
    return lock;
}

static bool fail_unknown(catalog_kind kind, const catalog_id *id, octray_error *error) {
    return octray_fail(error, OCTRAY_NOT_FOUND, "there is no %s %s; POST /%s adds one",
                       catalog_noun(kind), id->text, catalog_plural(kind));
}

static bool fail_damaged(disk_store *store, catalog_kind kind, const catalog_id *id,
                         const char *cause, octray_error *error) {
    atomic_fetch_add(&store->damaged, 1);
    return octray_fail(error, OCTRAY_DAMAGED,
                       "the stored %s %s is damaged: %s; upload it again to repair it",
                       catalog_noun(kind), id->text, cause);
}

bool store_has(const disk_store *store, catalog_kind kind, const catalog_id *id) {
    store_path path = layout_summary(kind, id);
    return faccessat(store->root, path.text, F_OK, 0) == 0;
}

static bool find_whole(const disk_store *store, catalog_kind kind, const catalog_id *id,
                       octray_error *error) {
    if (store_has(store, kind, id))
        return true;
    if (errno != ENOENT)
        return file_fail(error, "look up", id->text);
    catalog_kind other = kind == CATALOG_MESH ? CATALOG_SCENE : CATALOG_MESH;
    if (store_has(store, other, id))
        return octray_fail(error, OCTRAY_NOT_FOUND, "%s is a %s, not a %s", id->text,
                           catalog_noun(other), catalog_noun(kind));
    return fail_unknown(kind, id, error);
}

typedef struct prefix_search {
    catalog_id prefix, found;
} prefix_search;

static bool match_prefix(void *argument, int folder, const char *name, octray_error *error) {
    (void)folder;
    prefix_search *search = argument;
    catalog_id id;
    if (strncmp(name, search->prefix.text, strlen(search->prefix.text)) != 0 ||
        !layout_is_summary(name, &id))
        return true;
    /* A listing may give a name twice if it is replaced meanwhile. */
    if (search->found.text[0] && strcmp(search->found.text, id.text) != 0)
        return octray_fail(error, OCTRAY_INVALID, "%s is the start of both %s and %s",
                           search->prefix.text, search->found.text, id.text);
    search->found = id;
    return true;
}

bool store_find(const disk_store *store, catalog_kind kind, const char *text, catalog_id *id,
                octray_error *error) {
    if (!catalog_id_parse(text, id) || strlen(text) < CATALOG_SHORTEST_PREFIX)
        return octray_fail(error, OCTRAY_NOT_FOUND,
                           "there is no %s \"%.80s\": an ID is %d hexadecimal digits, of which "
                           "the first %d or more will do",
                           catalog_noun(kind), text, CATALOG_ID_LENGTH, CATALOG_SHORTEST_PREFIX);
    if (strlen(text) == CATALOG_ID_LENGTH)
        return find_whole(store, kind, id, error);

    prefix_search search = {.prefix = *id};
    store_path shard = layout_shard(kind, layout_shard_of(id));
    if (!folder_walk(store->root, shard.text, match_prefix, &search, error))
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

static bool collect_id(void *argument, int folder, const char *name, octray_error *error) {
    (void)folder;
    shard_listing *listing = argument;
    catalog_id id;
    if (!layout_is_summary(name, &id) || strcmp(id.text, listing->after->text) <= 0)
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

bool store_list(const disk_store *store, catalog_kind kind, const catalog_id *after,
                catalog_id *ids, size_t capacity, size_t *count, const octray_host *host,
                octray_error *error) {
    shard_listing listing = {.after = after, .host = host};
    bool ok = true;
    for (size_t shard = layout_shard_of(after);
         ok && shard < LAYOUT_SHARD_COUNT && listing.count < capacity; shard++) {
        store_path path = layout_shard(kind, shard);
        ok = octray_keep_going(host, error) &&
             folder_walk(store->root, path.text, collect_id, &listing, error);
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
static char *read_missing_file(disk_store *store, catalog_kind kind, const catalog_id *id,
                               size_t *size, const octray_host *host, octray_error *error) {
    int lock = lock_store(store, host, error);
    if (lock < 0)
        return NULL;
    store_path path = layout_file(kind, id);
    char *bytes = disk_read(store->root, path.text, size, host, error);
    if (!bytes && error->kind == OCTRAY_NOT_FOUND) {
        if (store_has(store, kind, id))
            fail_damaged(store, kind, id, "its file is missing", error);
        else
            fail_unknown(kind, id, error);
    }
    close(lock);
    return bytes;
}

void *store_read_file(disk_store *store, catalog_kind kind, const catalog_id *id, size_t *size,
                      const octray_host *host, octray_error *error) {
    store_path path = layout_file(kind, id);
    char *bytes = disk_read(store->root, path.text, size, host, error);
    if (!bytes && error->kind == OCTRAY_NOT_FOUND)
        bytes = read_missing_file(store, kind, id, size, host, error);
    if (!bytes)
        return NULL;
    catalog_id actual;
    bool is_hashed = catalog_id_of_file(bytes, *size, &actual, host, error);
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
    end +=
        snprintf(end, room - (size_t)(end - sealed), REVISION_KEY "%d}", LAYOUT_SUMMARY_REVISION);
    catalog_id hash = catalog_id_of(json, (size_t)(end - json));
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
        !has_revision || strtol(last + strlen(REVISION_KEY), NULL, 10) < LAYOUT_SUMMARY_REVISION;
    if (has_revision)
        summary->json_size = (size_t)(stpcpy(last, "}") - summary->json);
}

static bool is_sealed(const char *sealed, size_t size, const catalog_id *id) {
    if (size < SEAL_SIZE)
        return false;
    catalog_id hash = catalog_id_of(sealed + SEAL_HEAD, size - SEAL_SIZE);
    char start[SEAL_HEAD + sizeof "{\"id\":\"" + CATALOG_ID_LENGTH];
    snprintf(start, sizeof start, SEAL_OPEN "%s" SEAL_MIDDLE "{\"id\":\"%s", hash.text, id->text);
    return strncmp(sealed, start, strlen(start)) == 0 &&
           strcmp(sealed + size - strlen(SEAL_CLOSE), SEAL_CLOSE) == 0;
}

bool store_read_summary(disk_store *store, catalog_kind kind, catalog_summary *summary,
                        const octray_host *host, octray_error *error) {
    store_path path = layout_summary(kind, &summary->id);
    size_t size;
    char *sealed = disk_read(store->root, path.text, &size, host, error);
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

/* Whoever made the folders above the shard may have died before flushing them. Flushing a folder
 * that has not changed costs little. */
static bool flush_shard(const disk_store *store, catalog_kind kind, const catalog_id *id,
                        octray_error *error) {
    store_path shard = layout_shard(kind, layout_shard_of(id));
    return folder_flush(store->root, shard.text, error) &&
           folder_flush(store->root, catalog_plural(kind), error) &&
           folder_flush(store->root, ".", error);
}

bool store_keeps(const disk_store *store, catalog_kind kind, const catalog_id *id,
                 const void *bytes, size_t size, const octray_host *host) {
    store_path path = layout_file(kind, id);
    octray_error ignored;
    return file_holds(store->root, path.text, bytes, size, host) &&
           flush_shard(store, kind, id, &ignored);
}

bool store_check_room(disk_store *store, catalog_kind kind, const catalog_id *id, uint64_t size,
                      octray_error *error) {
    if (store->bound == 0 || store_has(store, kind, id))
        return true;
    uint64_t used;
    pthread_mutex_lock(&store->usage_mutex);
    bool ok = usage_measure(&store->usage, store->root, &used, error);
    pthread_mutex_unlock(&store->usage_mutex);
    if (!ok)
        return false;

    /* A kill between two renames leaves a file with no summary. */
    store_path file = layout_file(kind, id);
    uint64_t replaced = file_size(store->root, file.text);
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
static bool unlink_item(const disk_store *store, catalog_kind kind, const catalog_id *id,
                        octray_error *error) {
    store_path file = layout_file(kind, id), summary = layout_summary(kind, id);
    bool listed = unlinkat(store->root, summary.text, 0) == 0;
    if (!listed && errno != ENOENT)
        return file_fail(error, "remove", summary.text);
    unlinkat(store->root, file.text, 0);
    return listed || fail_unknown(kind, id, error);
}

/* Renames the drafts into place. The caller holds the lock. */
static bool publish(disk_store *store, catalog_kind kind, store_draft *file, store_draft *sealed,
                    catalog_summary *summary, const octray_host *host, octray_error *error) {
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

    store_path shard = layout_shard(kind, layout_shard_of(id));
    store_path file_path = layout_file(kind, id), summary_path = layout_summary(kind, id);
    bool ok = store_check_room(store, kind, id, file->size + sealed->size, error) &&
              folder_make(store->root, catalog_plural(kind), error) &&
              folder_make(store->root, shard.text, error) &&
              draft_publish(file, file_path.text, error) &&
              (sound || draft_publish(sealed, summary_path.text, error)) &&
              flush_shard(store, kind, id, error);
    octray_error ignored;
    if (!ok && summary->created)
        unlink_item(store, kind, id, &ignored);
    return ok;
}

bool store_add(disk_store *store, catalog_kind kind, store_draft *file, catalog_summary *summary,
               const octray_host *host, octray_error *error) {
    size_t size;
    char *text = seal(summary, &size, host, error);
    if (!text)
        return false;
    draft_sweep(store->root);
    store_draft sealed;
    draft_start(&sealed, store->root, text, size, NULL);
    bool written = draft_wait(file, error) && draft_wait(&sealed, error);
    int lock = written ? lock_store(store, host, error) : -1;
    bool ok = lock >= 0 && publish(store, kind, file, &sealed, summary, host, error);
    if (lock >= 0)
        close(lock);
    draft_finish(&sealed);
    octray_free(host, text);
    return ok;
}

/* The caller holds the lock. The item may have been deleted meanwhile, or even added anew. */
static bool replace_if_stale(disk_store *store, catalog_kind kind, const catalog_id *id,
                             store_draft *sealed, const octray_host *host, octray_error *error) {
    catalog_summary stored = {.id = *id};
    if (!store_read_summary(store, kind, &stored, host, error))
        return false;
    octray_free(host, stored.json);
    store_path path = layout_summary(kind, id);
    return !stored.is_stale || draft_publish(sealed, path.text, error);
}

bool store_renew_summary(disk_store *store, catalog_kind kind, const catalog_summary *summary,
                         const octray_host *host, octray_error *error) {
    size_t size;
    char *text = seal(summary, &size, host, error);
    if (!text)
        return false;
    store_draft sealed;
    draft_start(&sealed, store->root, text, size, NULL);
    int lock = draft_wait(&sealed, error) ? lock_store(store, host, error) : -1;
    bool ok = lock >= 0 && replace_if_stale(store, kind, &summary->id, &sealed, host, error);
    if (lock >= 0)
        close(lock);
    draft_finish(&sealed);
    octray_free(host, text);
    return ok;
}

bool store_remove(const disk_store *store, catalog_kind kind, const catalog_id *id,
                  const octray_host *host, octray_error *error) {
    int lock = lock_store(store, host, error);
    if (lock < 0)
        return false;
    bool ok = unlink_item(store, kind, id, error);
    close(lock);
    return ok && flush_shard(store, kind, id, error);
}
