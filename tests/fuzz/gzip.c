#include "fuzz/host.h"
#include "octray/formats.h"

enum {
    MAX_UNPACKED = 1 << 16
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_host host;
    fuzz_host_init(&host);
    octray_error error;
    size_t length = 0;
    char *unpacked = octray_gunzip(data, size, MAX_UNPACKED, &length, &host.host, &error);
    if (unpacked && (length > MAX_UNPACKED || unpacked[length] != '\0'))
        fuzz_report("the output is too long or has no final NUL");
    octray_free(&host.host, unpacked);
    fuzz_report(host.held > 0 ? "memory is still reserved" : NULL);
    return 0;
}
