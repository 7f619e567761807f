#include "server/runtime/progress.h"

#include <string.h>

void progress_add(progress_list *list, progress_entry *entry) {
    pthread_mutex_lock(&list->mutex);
    LIST_INSERT_HEAD(&list->entries, entry, link);
    pthread_mutex_unlock(&list->mutex);
}

void progress_withdraw(progress_list *list, progress_entry *entry) {
    pthread_mutex_lock(&list->mutex);
    LIST_REMOVE(entry, link);
    pthread_mutex_unlock(&list->mutex);
}

bool progress_read(progress_list *list, const char *request_id, size_t *done, size_t *total) {
    pthread_mutex_lock(&list->mutex);
    const progress_entry *entry = LIST_FIRST(&list->entries);
    while (entry && strcmp(entry->request_id, request_id) != 0)
        entry = LIST_NEXT(entry, link);
    if (entry) {
        *done = entry->done;
        *total = entry->total;
    }
    pthread_mutex_unlock(&list->mutex);
    return entry != NULL;
}
