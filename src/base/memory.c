#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "octray/host.h"

enum {
    ALIGNMENT = 64,
    HUGE_PAGE = 2 << 20,
};

/* Stands just before each block. */
typedef struct header {
    size_t size;
    size_t shift; /* from what malloc returned to the block */
} header;

static const size_t overhead = sizeof(header) + ALIGNMENT;

static header header_of(const void *block) {
    return block ? ((const header *)block)[-1] : (header){0};
}

/* Huge pages save most page faults on a fresh buffer and most TLB misses in a tree. The advice
 * covers whole pages on both sides, so that the mapping stays in one piece and can be remapped. */
static void advise_huge_pages(char *start, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    if (size >= HUGE_PAGE)
        madvise(start - lead, size + lead, MADV_HUGEPAGE);
#endif
}

static void release(const octray_host *host, size_t bytes) {
    if (host && host->release && bytes > 0)
        host->release(host->context, bytes);
}

void *octray_reallocate(const octray_host *host, void *block, size_t count, size_t size,
                        octray_error *error) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - overhead) {
        octray_error_set(error, OCTRAY_TOO_LARGE, "%zu items of %zu bytes cannot fit in memory",
                         count, size);
        return NULL;
    }
    header old = header_of(block);
    size_t growth = bytes > old.size ? bytes - old.size : 0;
    if (growth > 0 && host && host->reserve && !host->reserve(host->context, growth, error))
        return NULL;

    char *start = realloc(block ? (char *)block - old.shift : NULL, bytes + overhead);
    if (!start) {
        release(host, growth);
        octray_error_set(error, OCTRAY_NO_MEMORY, "there is no memory for %zu bytes", bytes);
        return NULL;
    }
    advise_huge_pages(start, bytes + overhead);
    size_t shift = sizeof(header) + (0 - ((uintptr_t)start + sizeof(header))) % ALIGNMENT;
    if (block && shift != old.shift)
        memmove(start + shift, start + old.shift, bytes - growth);
    header *placed = (header *)(start + shift);
    placed[-1] = (header){bytes, shift};
    release(host, old.size + growth - bytes);
    return placed;
}

void *octray_allocate(const octray_host *host, size_t count, size_t size, octray_error *error) {
    return octray_reallocate(host, NULL, count, size, error);
}

void *octray_allocate_zeroed(const octray_host *host, size_t count, size_t size,
                             octray_error *error) {
    void *block = octray_allocate(host, count, size, error);
    return block ? memset(block, 0, count * size) : NULL;
}

bool octray_grow(const octray_host *host, void *array, size_t *capacity, size_t needed, size_t size,
                 octray_error *error) {
    if (needed <= *capacity)
        return true;
    size_t count = needed / 2 > *capacity ? needed : 2 * *capacity + 8;
    void *block;
    memcpy(&block, array, sizeof block);
    block = octray_reallocate(host, block, count, size, error);
    if (!block)
        return false;
    memcpy(array, &block, sizeof block);
    *capacity = count;
    return true;
}

void octray_free(const octray_host *host, void *block) {
    if (!block)
        return;
    header found = header_of(block);
    free((char *)block - found.shift);
    release(host, found.size);
}

size_t octray_block_size(const void *block) {
    return header_of(block).size;
}
