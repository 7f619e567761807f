/* What the fuzz targets share. */
#ifndef FUZZ_HOST_H
#define FUZZ_HOST_H

#include "octray/host.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Bounds memory and work as the daemon's host does, but by counting, so that runs repeat. */
typedef struct fuzz_host {
    octray_host host;
    size_t held, polls;
} fuzz_host;

void fuzz_host_init(fuzz_host *host);

/* Aborts with the message, which libFuzzer then reports, unless that is NULL. */
void fuzz_report(const char *fault);

#endif
