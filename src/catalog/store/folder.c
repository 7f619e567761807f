/* Blobs as files in a folder. A blob is written and flushed under a temporary name, and then
 * renamed into place. Usage is counted from the files themselves, so no crash, replica or restored
 * backup can put the figure out. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/store/blobs.h"
#include "catalog/store/paths.h"
#include "os/file.h"
#include "os/thread.h"

enum {
    WORTH_A_THREAD = 64 << 10,
    ABANDONED_SECONDS = 60 * 60,
};

typedef struct shard_usage {
    uint64_t bytes;
    struct timespec changed; /* the folder's time when it was counted, or zeros to count again */
} shard_usage;

struct blob_store {
    int root;
    pthread_mutex_t usage_mutex;
    shard_usage usage[CATALOG_KIND_COUNT][STORE_SHARD_COUNT];
};

struct staged_blob {
    int root;
    const void *bytes;
    size_t size;
    const octray_host *host; /* which may stop the writing */
    store_path path;
    pthread_t writer;
    bool writing; /* `writer` has yet to be joined */
    bool on_disk;
    octray_error error;
};

blob_store *blobs_open(const char *location, octray_error *error) {
    blob_store *blobs = octray_allocate_zeroed(NULL, 1, sizeof *blobs, error);
    if (blobs && (blobs->root = folder_open_root(location, error)) >= 0) {
        pthread_mutex_init(&blobs->usage_mutex, NULL);
        return blobs;
    }
    octray_free(NULL, blobs);
    return NULL;
}

void blobs_close(blob_store *blobs) {
    if (!blobs)
        return;
    close(blobs->root);
    pthread_mutex_destroy(&blobs->usage_mutex);
    octray_free(NULL, blobs);
}

static bool remove_if_abandoned(void *unused, int folder, const char *name, octray_error *error) {
    (void)unused, (void)error;
    struct stat facts;
    if (strcmp(strchrnul(name, '.'), STORE_TEMP_SUFFIX) == 0 &&
        fstatat(folder, name, &facts, 0) == 0 && time(NULL) - facts.st_mtime > ABANDONED_SECONDS)
        unlinkat(folder, name, 0);
    return true;
}

void blobs_tidy(blob_store *blobs) {
    for (catalog_kind kind = 0; kind < CATALOG_KIND_COUNT; kind++)
        folder_keep_private(blobs->root, catalog_plural(kind));
    folder_keep_private(blobs->root, STORE_TEMP_FOLDER);
    folder_walk(blobs->root, STORE_TEMP_FOLDER, remove_if_abandoned, NULL, &(octray_error){0});
}

char *blobs_get(const blob_store *blobs, const char *key, size_t *size, const octray_host *host,
                octray_error *error) {
    return file_read(blobs->root, key, SIZE_MAX, size, host, error);
}

bool blobs_has(const blob_store *blobs, const char *key, octray_error *error) {
    return faccessat(blobs->root, key, F_OK, 0) == 0 || file_fail_or_missing(error, "look up", key);
}

bool blobs_holds(const blob_store *blobs, const char *key, const void *bytes, size_t size,
                 const octray_host *host) {
    return file_holds(blobs->root, key, bytes, size, host);
}

typedef struct blob_listing {
    blob_visitor *visit;
    void *argument;
} blob_listing;

static bool visit_blob(void *argument, int folder, const char *name, octray_error *error) {
    (void)folder;
    const blob_listing *listing = argument;
    return listing->visit(listing->argument, name, error);
}

bool blobs_list(const blob_store *blobs, const char *prefix, blob_visitor *visit, void *argument,
                octray_error *error) {
    return folder_walk(blobs->root, prefix, visit_blob, &(blob_listing){visit, argument}, error);
}

bool blobs_remove(const blob_store *blobs, const char *key, octray_error *error) {
    return unlinkat(blobs->root, key, 0) == 0 || file_fail_or_missing(error, "remove", key);
}

/* The name is random because replicas in containers share their process IDs. */
static bool write_temporary(staged_blob *staged) {
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return file_fail(&staged->error, "name a file in", STORE_TEMP_FOLDER);
    snprintf(staged->path.text, sizeof staged->path.text,
             STORE_TEMP_FOLDER "/%016" PRIx64 STORE_TEMP_SUFFIX, random);
    return folder_make(staged->root, STORE_TEMP_FOLDER, &staged->error) &&
           file_write(staged->root, staged->path.text, staged->bytes, staged->size, staged->host,
                      &staged->error);
}

static void *run_writer(void *argument) {
    staged_blob *staged = argument;
    staged->on_disk = write_temporary(staged);
    return NULL;
}

staged_blob *blobs_stage(blob_store *blobs, const void *bytes, size_t size, const octray_host *host,
                         octray_error *error) {
    staged_blob *staged = octray_allocate(NULL, 1, sizeof *staged, error);
    if (!staged)
        return NULL;
    *staged = (staged_blob){.root = blobs->root, .bytes = bytes, .size = size, .host = host};
    staged->writing = size >= WORTH_A_THREAD &&
                      thread_start(&staged->writer, "writer", run_writer, staged, error);
    if (!staged->writing)
        run_writer(staged);
    return staged;
}

bool blobs_await(staged_blob *staged, octray_error *error) {
    if (staged->writing)
        pthread_join(staged->writer, NULL);
    staged->writing = false;
    if (!staged->on_disk)
        *error = staged->error;
    return staged->on_disk;
}

/* The key's first `length` bytes. */
static store_path prefix_of(const char *key, ptrdiff_t length) {
    store_path prefix;
    snprintf(prefix.text, sizeof prefix.text, "%.*s", (int)length, key);
    return prefix;
}

bool blobs_put(staged_blob *staged, const char *key, octray_error *error) {
    if (!blobs_await(staged, error))
        return false;
    for (const char *slash = key; (slash = strchr(slash + 1, '/'));)
        if (!folder_make(staged->root, prefix_of(key, slash - key).text, error))
            return false;
    if (renameat(staged->root, staged->path.text, staged->root, key) != 0)
        return file_fail(error, "create", key);
    staged->on_disk = false;
    return true;
}

void blobs_unstage(staged_blob *staged) {
    if (staged && blobs_await(staged, &(octray_error){0}))
        unlinkat(staged->root, staged->path.text, 0);
    octray_free(NULL, staged);
}

/* Whoever made the folders above may have died before flushing them. Flushing a folder that has not
 * changed costs little. */
bool blobs_sync(const blob_store *blobs, const char *key, octray_error *error) {
    for (const char *slash = strchr(key, '\0'); (slash = memrchr(key, '/', slash - key));)
        if (!folder_flush(blobs->root, prefix_of(key, slash - key).text, error))
            return false;
    return folder_flush(blobs->root, ".", error);
}

int blobs_lock(const blob_store *blobs, const octray_host *host, octray_error *error) {
    static const struct timespec pause = {.tv_nsec = 500 * 1000};
    int lock = openat(blobs->root, STORE_LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) {
        file_explain(error, "open the store's", STORE_LOCK_FILE);
        return -1;
    }
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        bool taken = errno == EWOULDBLOCK || file_fail(error, "take the store's", STORE_LOCK_FILE);
        if (!taken || !octray_keep_going(host, error)) {
            close(lock);
            return -1;
        }
        nanosleep(&pause, NULL);
    }
    return lock;
}

void blobs_unlock(int lock) {
    if (lock >= 0)
        close(lock);
}

/* A folder that changed within the last tick of its file system's clock could change again and keep
 * its time. The kernel's tick is at most 10 ms, but some file systems keep only even seconds. */
static bool has_settled(struct timespec changed) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age =
        (double)(now.tv_sec - changed.tv_sec) + 1e-9 * (double)(now.tv_nsec - changed.tv_nsec);
    return age > (changed.tv_nsec != 0 ? 0.03 : 3);
}

static bool add_size(void *total, int folder, const char *name, octray_error *error) {
    (void)error;
    *(uint64_t *)total += file_size(folder, name);
    return true;
}

static bool refresh(shard_usage *shard, int root, const char *path, octray_error *error) {
    struct stat facts;
    if (fstatat(root, path, &facts, 0) != 0) {
        *shard = (shard_usage){0};
        return errno == ENOENT || file_fail(error, "measure", path);
    }
    if (facts.st_ctim.tv_sec == shard->changed.tv_sec &&
        facts.st_ctim.tv_nsec == shard->changed.tv_nsec && shard->changed.tv_sec != 0)
        return true;

    bool settled = has_settled(facts.st_ctim);
    *shard = (shard_usage){0};
    if (!folder_walk(root, path, add_size, &shard->bytes, error))
        return false;
    if (settled)
        shard->changed = facts.st_ctim;
    return true;
}

bool blobs_measure(blob_store *blobs, const char *key, uint64_t *total, uint64_t *own,
                   octray_error *error) {
    bool ok = true;
    *total = 0;
    pthread_mutex_lock(&blobs->usage_mutex);
    for (catalog_kind kind = 0; kind < CATALOG_KIND_COUNT; kind++)
        for (size_t index = 0; ok && index < STORE_SHARD_COUNT; index++) {
            shard_usage *shard = &blobs->usage[kind][index];
            ok = refresh(shard, blobs->root, path_of_shard(kind, index).text, error);
            *total += shard->bytes;
        }
    pthread_mutex_unlock(&blobs->usage_mutex);
    *own = file_size(blobs->root, key);
    return ok;
}
