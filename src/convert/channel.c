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

OCTRAY_PRINTF(3, 0)
static void send_failure(octray_error_kind kind, conversion_limit limit, const char *format,
                         va_list arguments) {
    octray_error error;
    vsnprintf(error.message, sizeof error.message, format, arguments);
    converter_message message = {MESSAGE_FAILURE, kind, limit, strlen(error.message)};
    send_bytes(&message, sizeof message);
    send_bytes(error.message, message.size);
}

void give_up(octray_error_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    send_failure(kind, LIMIT_COUNT, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void give_up_at_limit(conversion_limit limit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    send_failure(OCTRAY_TOO_LARGE, limit, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}
