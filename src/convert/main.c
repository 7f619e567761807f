/* octray-convert runs the large parsers for octrayd, one file to a process. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "convert/channel.h"
#include "convert/conversions.h"
#include "convert/sandbox.h"
#include "formats/converter.h"

static conversion *const conversions[CONVERSION_COUNT] = {
    [CONVERT_FBX] = convert_fbx,         [CONVERT_COLLADA] = convert_collada,
    [CONVERT_DRACO] = convert_draco,     [CONVERT_DRACO_PRIMITIVES] = convert_draco_primitives,
    [CONVERT_TEXTURE] = convert_texture, [CONVERT_HEIGHTS] = convert_heights,
};

int main(int count, char **arguments) {
    if (count > 1 || isatty(STDIN_FILENO)) {
        fprintf(stderr, "%s " OCTRAY_VERSION " is run by octrayd, and belongs beside it.\n",
                arguments[0]);
        return EXIT_NO_DAEMON;
    }
    int failure = sandbox_enter();
    conversion_job job = channel_receive_job();
    if (failure)
        give_up(OCTRAY_SYSTEM, CONVERTER_NAME " cannot confine itself with seccomp: %s",
                strerror(failure));
    if (job.version != PROTOCOL_VERSION || job.kind >= CONVERSION_COUNT)
        give_up(OCTRAY_SYSTEM, CONVERTER_NAME " is of another release than the running daemon");
    char *input = malloc(job.input_size + 1);
    channel_receive_input(input, job.input_size);
    input[job.input_size] = '\0';
    conversions[job.kind](input, job.input_size);
    output_flush();
    _exit(EXIT_SUCCESS);
}
