#include "fuzz/host.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_BYTES = 64 << 20,
    MAX_POLLS = 2000,
};

static bool stopped(void *context) {
    return ++((fuzz_host *)context)->polls > MAX_POLLS;
}

static bool reserve(void *context, size_t bytes, octray_error *error) {
    fuzz_host *host = context;
    if (bytes > MAX_BYTES - host->held)
        return octray_fail(error, OCTRAY_NO_MEMORY, "the fuzzer refused %zu bytes", bytes);
    host->held += bytes;
    return true;
}

static void release(void *context, size_t bytes) {
    fuzz_host *host = context;
    fuzz_report(bytes > host->held ? "more was released than was reserved" : NULL);
    host->held -= bytes;
}

void fuzz_host_init(fuzz_host *host) {
    *host = (fuzz_host){.host = {host, NULL, stopped, reserve, release}};
}

void fuzz_report(const char *fault) {
    if (!fault)
        return;
    fprintf(stderr, "%s\n", fault);
    abort();
}
