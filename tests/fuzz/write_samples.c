/* Writes the sample files into the current directory, as the fuzzers' first inputs. */
#include <stdio.h>
#include <stdlib.h>

#include "formats/samples.h"

int main(void) {
    sample_file sample;
    for (size_t i = 0; sample_file_init(&sample, i); i++) {
        FILE *file = fopen(sample.name, "wb");
        bool written = file && fwrite(sample.bytes, sample.size, 1, file) == 1;
        if ((file && fclose(file) != 0) || !written) {
            perror(sample.name);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
