#include "server/http/hasher.h"

#include "base/parallel.h"
#include "os/thread.h"

enum {
    STEP = 256 << 10
};

struct body_hasher {
    const char *bytes;
    size_t size;
    const octray_host *host;
    pthread_t thread;
    bool joined;
    catalog_id id;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    size_t arrived;
    size_t wanted; /* by the thread, for its next step */
    bool abandoned;
};

static bool await_bytes(body_hasher *hasher, size_t wanted) {
    pthread_mutex_lock(&hasher->lock);
    hasher->wanted = wanted;
    while (hasher->arrived < wanted && !hasher->abandoned)
        pthread_cond_wait(&hasher->changed, &hasher->lock);
    bool go_on = !hasher->abandoned;
    pthread_mutex_unlock(&hasher->lock);
    return go_on;
}

static void *follow(void *argument) {
    body_hasher *hasher = argument;
    catalog_digest digest = catalog_digest_empty();
    for (size_t done = 0; done < hasher->size; done += STEP) {
        size_t step = hasher->size - done < STEP ? hasher->size - done : STEP;
        if (!await_bytes(hasher, done + step) || host_has_stopped(hasher->host))
            return NULL;
        catalog_digest_add(&digest, hasher->bytes + done, step);
    }
    hasher->id = catalog_digest_id(digest);
    return NULL;
}

body_hasher *hasher_create(const char *bytes, size_t size, const octray_host *host) {
    octray_error ignored;
    body_hasher *hasher = octray_allocate(NULL, 1, sizeof *hasher, &ignored);
    if (!hasher)
        return NULL;
    *hasher = (body_hasher){.bytes = bytes, .size = size, .host = host};
    pthread_mutex_init(&hasher->lock, NULL);
    pthread_cond_init(&hasher->changed, NULL);
    if (thread_start(&hasher->thread, "hasher", follow, hasher, &ignored))
        return hasher;
    hasher->joined = true;
    hasher_destroy(hasher);
    return NULL;
}

void hasher_advance(body_hasher *hasher, size_t arrived) {
    pthread_mutex_lock(&hasher->lock);
    hasher->arrived = arrived;
    if (arrived >= hasher->wanted)
        pthread_cond_signal(&hasher->changed);
    pthread_mutex_unlock(&hasher->lock);
}

static const catalog_id *wait_for_id(void *context) {
    body_hasher *hasher = context;
    if (!hasher->joined)
        pthread_join(hasher->thread, NULL);
    hasher->joined = true;
    return &hasher->id;
}

catalog_coming_id hasher_result(body_hasher *hasher) {
    return (catalog_coming_id){hasher, wait_for_id};
}

void hasher_destroy(body_hasher *hasher) {
    if (!hasher)
        return;
    pthread_mutex_lock(&hasher->lock);
    hasher->abandoned = true;
    pthread_cond_signal(&hasher->changed);
    pthread_mutex_unlock(&hasher->lock);
    wait_for_id(hasher);
    pthread_cond_destroy(&hasher->changed);
    pthread_mutex_destroy(&hasher->lock);
    octray_free(NULL, hasher);
}
