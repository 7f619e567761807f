#include "catalog/draft.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"

enum {
    WORTH_A_THREAD = 64 << 10,
    ABANDONED_SECONDS = 60 * 60,
};

/* The name is random because replicas in containers share their process IDs. */
static bool write_draft(store_draft *draft) {
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return file_fail(&draft->error, "name a file in", LAYOUT_DRAFT_FOLDER);
    snprintf(draft->path.text, sizeof draft->path.text,
             LAYOUT_DRAFT_FOLDER "/%016" PRIx64 LAYOUT_DRAFT_SUFFIX, random);
    return folder_make(draft->root, LAYOUT_DRAFT_FOLDER, &draft->error) &&
           file_write(draft->root, draft->path.text, draft->bytes, draft->size, draft->host,
                      &draft->error);
}

static void *run_writer(void *argument) {
    store_draft *draft = argument;
    draft->on_disk = write_draft(draft);
    return NULL;
}

void draft_start(store_draft *draft, int root, const void *bytes, size_t size,
                 const octray_host *host) {
    *draft = (store_draft){.root = root, .bytes = bytes, .size = size, .host = host};
    draft->writing =
        size >= WORTH_A_THREAD && pthread_create(&draft->writer, NULL, run_writer, draft) == 0;
    if (!draft->writing)
        run_writer(draft);
}

static void join_writer(store_draft *draft) {
    if (draft->writing)
        pthread_join(draft->writer, NULL);
    draft->writing = false;
}

bool draft_wait(store_draft *draft, octray_error *error) {
    join_writer(draft);
    if (!draft->on_disk)
        *error = draft->error;
    return draft->on_disk;
}

bool draft_publish(store_draft *draft, const char *path, octray_error *error) {
    if (!draft_wait(draft, error))
        return false;
    if (renameat(draft->root, draft->path.text, draft->root, path) != 0)
        return file_fail(error, "create", path);
    draft->on_disk = false;
    return true;
}

void draft_finish(store_draft *draft) {
    join_writer(draft);
    if (draft->on_disk)
        unlinkat(draft->root, draft->path.text, 0);
    draft->on_disk = false;
}

static bool remove_if_abandoned(void *unused, int folder, const char *name, octray_error *error) {
    (void)unused, (void)error;
    struct stat facts;
    if (strcmp(strchrnul(name, '.'), LAYOUT_DRAFT_SUFFIX) == 0 &&
        fstatat(folder, name, &facts, 0) == 0 && time(NULL) - facts.st_mtime > ABANDONED_SECONDS)
        unlinkat(folder, name, 0);
    return true;
}

void draft_sweep(int root) {
    octray_error ignored;
    folder_walk(root, LAYOUT_DRAFT_FOLDER, remove_if_abandoned, NULL, &ignored);
}
