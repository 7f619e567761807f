/* Takes the place of glibc's allocation functions, for the libraries too. The kernel holds the
 * process to a limit on its data. When an allocation meets that limit, the daemon is asked to raise
 * it out of the request's budget, so a job holds what it needs and none of these returns NULL. */
#include <stdlib.h>

#include "convert/channel.h"

enum {
    LEAST_STEP = 1 << 20
};

void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

/* Part of a large block may fit under the limit already, so it is asked for in steps. */
static void make_room_for(size_t size) {
    channel_ask_for_memory(size / 8 > LEAST_STEP ? size / 8 : LEAST_STEP);
}

void *realloc(void *ptr, size_t size) {
    void *moved;
    while (!(moved = glibc_realloc(ptr, size)) && (size > 0 || !ptr))
        make_room_for(size);
    return moved;
}

void *malloc(size_t size) {
    void *block;
    while (!(block = glibc_realloc(NULL, size)))
        make_room_for(size);
    return block;
}

void *calloc(size_t nmemb, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(nmemb, size, &bytes))
        bytes = SIZE_MAX;
    void *block;
    while (!(block = glibc_calloc(1, bytes)))
        make_room_for(bytes);
    return block;
}

void *aligned_alloc(size_t alignment, size_t size) {
    void *block;
    while (!(block = glibc_memalign(alignment, size)))
        make_room_for(size);
    return block;
}

int posix_memalign(void **memptr, size_t alignment, size_t size) {
    *memptr = aligned_alloc(alignment, size);
    return 0;
}
