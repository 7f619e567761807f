/* How far the running bakes have got, by their requests' IDs. Any thread may use it. */
#ifndef SERVER_RUNTIME_PROGRESS_H
#define SERVER_RUNTIME_PROGRESS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

/* Its owner keeps it, and the ID, in place until it is withdrawn. */
typedef struct progress_entry {
    const char *request_id;
    atomic_size_t done, total;
    LIST_ENTRY(progress_entry) link;
} progress_entry;

typedef struct progress_list {
    pthread_mutex_t mutex;
    LIST_HEAD(, progress_entry) entries;
} progress_list;

#define PROGRESS_LIST_EMPTY                                                                        \
    { .mutex = PTHREAD_MUTEX_INITIALIZER }

void progress_add(progress_list *list, progress_entry *entry);
void progress_withdraw(progress_list *list, progress_entry *entry);

/* False if no entry has that ID. */
bool progress_read(progress_list *list, const char *request_id, size_t *done, size_t *total);

#endif
