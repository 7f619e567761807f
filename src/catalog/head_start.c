#include "catalog/head_start.h"

#include "base/clock.h"

enum {
    WORTH_A_HEAD_START = 1 << 20
};

/* The builder's host is its owner's, but it also stops once the head start is dropped. */
static bool stopped(void *context) {
    const head_start *start = context;
    return atomic_load_explicit(&start->dropped, memory_order_relaxed) ||
           start->host->stopped(start->host->context);
}

typedef struct droppable_task {
    head_start *start;
    octray_task *task;
    void *argument;
} droppable_task;

static void run_unless_stopped(void *argument, size_t index) {
    const droppable_task *own = argument;
    if (!stopped(own->start))
        own->task(own->argument, index);
}

static void run(void *context, size_t count, octray_task *task, void *argument) {
    head_start *start = context;
    start->host->run(start->host->context, count, run_unless_stopped,
                     &(droppable_task){start, task, argument});
}

static bool reserve(void *context, size_t bytes, octray_error *error) {
    const head_start *start = context;
    return start->host->reserve(start->host->context, bytes, error);
}

static void release(void *context, size_t bytes) {
    const head_start *start = context;
    start->host->release(start->host->context, bytes);
}

static void *build(void *argument) {
    head_start *start = argument;
    const octray_host host = {start, run, stopped, reserve, release};
    start->built = mesh_build(&start->file, &start->content, &host, &start->error);
    return NULL;
}

void head_start_begin(head_start *start, const item_file *file, const octray_host *host) {
    *start = (head_start){.file = *file, .host = host, .content.started = clock_seconds()};
    bool is_shared = host && host->run && host->stopped && host->reserve && host->release;
    if (file->kind != CATALOG_MESH || file->size < WORTH_A_HEAD_START || !is_shared ||
        atomic_exchange(&file->catalog->has_head_start, true))
        return;
    start->running = pthread_create(&start->builder, NULL, build, start) == 0;
    if (!start->running)
        atomic_store(&file->catalog->has_head_start, false);
}

static void join_builder(head_start *start) {
    pthread_join(start->builder, NULL);
    start->running = false;
    atomic_store(&start->file.catalog->has_head_start, false);
}

bool head_start_claim(void *argument, cache_content *content, const octray_host *host,
                      octray_error *error) {
    (void)host;
    head_start *start = argument;
    join_builder(start);
    *content = start->content;
    if (!start->built)
        *error = start->error;
    return start->built;
}

void head_start_drop(head_start *start) {
    if (!start->running)
        return;
    atomic_store(&start->dropped, true);
    join_builder(start);
    octray_model_destroy(start->content.model);
}
