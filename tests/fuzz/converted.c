/* Fuzzes the readers of the converter's output. An input is laid over a sound output with XOR, so
 * that even an empty corpus gets past the counts; its first byte chooses which. */
#include "convert/outputs.h"
#include "fuzz/host.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sample_file output = size > 0 && data[0] % 2 ? primitives_output() : model_output();
    for (size_t i = 0; i + 1 < size && i < sizeof output.bytes; i++) {
        output.bytes[i] = (char)(output.bytes[i] ^ data[i + 1]);
        output.size += i == output.size;
    }
    fuzz_host host;
    fuzz_host_init(&host);
    octray_mesh mesh;
    octray_error error;
    fuzz_report(read_output(&mesh, output.bytes, output.size, &host.host, &error));
    octray_mesh_finish(&mesh, &host.host);
    fuzz_report(host.held > 0 ? "memory is still reserved" : NULL);
    return 0;
}
