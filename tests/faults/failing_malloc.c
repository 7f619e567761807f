/* Linked into a copy of the daemon, this stands in for malloc in the whole process, libraries
 * included. A test steers it through the file that OCTRAY_FAULTS names, which both map. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct fault_control {
    _Atomic int64_t countdown; /* the allocation that takes it to zero fails */
    _Atomic int64_t lasting;   /* if set, so do all that follow */
    _Atomic int64_t live;      /* blocks that have not been freed */
} fault_control;

/* The real allocator: a sanitizer's if there is one, so that it still checks every block. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__libc_realloc(void *block, size_t size);
void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *block);
__attribute__((weak)) void *__interceptor_realloc(void *block, size_t size);
__attribute__((weak)) void *__interceptor_calloc(size_t count, size_t size);
__attribute__((weak)) void __interceptor_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier) */

/* These run before any sanitizer is ready. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

static fault_control unattached, *control = &unattached;
static _Thread_local bool exempt;

__attribute__((constructor)) static void attach(void) {
    const char *path = getenv("OCTRAY_FAULTS");
    int file = path ? open(path, O_RDWR) : -1;
    fault_control *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED)
        abort();
    close(file);
    control = shared;
}

/* A sanitizer calls this as each thread starts, and gives up if it cannot allocate. */
UNCHECKED int pthread_getattr_np(pthread_t th, pthread_attr_t *attr) {
    exempt = true;
    int (*real)(pthread_t, pthread_attr_t *) = dlsym(RTLD_NEXT, "pthread_getattr_np");
    int result = real(th, attr);
    exempt = false;
    return result;
}

UNCHECKED static bool must_fail(void) {
    if (exempt)
        return false;
    int64_t left = --control->countdown;
    bool failing = left == 0 || (left < 0 && control->lasting);
    if (failing)
        errno = ENOMEM;
    return failing;
}

UNCHECKED void *realloc(void *ptr, size_t size) {
    if (must_fail())
        return NULL;
    void *moved = (__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(ptr, size);
    control->live += !ptr && moved;
    return moved;
}

UNCHECKED void *calloc(size_t nmemb, size_t size) {
    if (must_fail())
        return NULL;
    void *block = (__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(nmemb, size);
    control->live += block != NULL;
    return block;
}

/* The compiler would turn a plain `realloc(NULL, size)` back into this very function. */
UNCHECKED void *malloc(size_t size) {
    void *volatile none = NULL;
    return realloc(none, size);
}

UNCHECKED void free(void *ptr) {
    control->live -= ptr != NULL;
    (__interceptor_free ? __interceptor_free : __libc_free)(ptr);
}
