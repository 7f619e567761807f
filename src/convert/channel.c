#include "convert/channel.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    char bytes[32 << 10];
    size_t size;
} pending;

static void receive(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = read(STDIN_FILENO, (char *)bytes + done, size - done);
        if (count <= 0)
            _exit(EXIT_NO_DAEMON);
        done += count;
    }
}

static void send_bytes(const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(STDOUT_FILENO, (const char *)bytes + done, size - done);
        if (count <= 0)
            _exit(EXIT_NO_DAEMON);
        done += count;
    }
}

static void send_message(message_type type, size_t size) {
    send_bytes(&(converter_message){type, .size = size}, sizeof(converter_message));
}

conversion_job channel_receive_job(void) {
    conversion_job job;
    send_message(MESSAGE_WANT_JOB, 0);
    receive(&job, sizeof job);
    return job;
}

void channel_receive_input(void *input, size_t size) {
    send_message(MESSAGE_WANT_INPUT, 0);
    receive(input, size);
}

void channel_ask_for_memory(size_t bytes) {
    char granted;
    send_message(MESSAGE_WANT_MEMORY, bytes);
    receive(&granted, 1);
}

void output_begin(size_t size) {
    send_message(MESSAGE_OUTPUT_SIZE, size);
}

static void send_output(const void *bytes, size_t size) {
    if (size == 0)
        return;
    send_message(MESSAGE_OUTPUT, size);
    send_bytes(bytes, size);
}

void output_flush(void) {
    send_output(pending.bytes, pending.size);
    pending.size = 0;
}

void output_write(const void *bytes, size_t size) {
    if (size > sizeof pending.bytes - pending.size)
        output_flush();
    if (size > sizeof pending.bytes) {
        send_output(bytes, size);
    } else if (size > 0) {
        memcpy(pending.bytes + pending.size, bytes, size);
        pending.size += size;
    }
}

void give_up_with(converter_message failure, const char *format, ...) {
    octray_error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    failure.size = strlen(error.message);
    send_bytes(&failure, sizeof failure);
    send_bytes(error.message, failure.size);
    _exit(EXIT_FAILURE);
}
