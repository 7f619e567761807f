#include "server/telemetry/log.h"

#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/thread.h"

enum {
    BATCH_SIZE = 1 << 20,
    /* Lines gather for this long, so that a busy daemon does not wake the writer for each. */
    GATHER_MICROSECONDS = 5000,
    STUCK_MILLISECONDS = 500,
    LONGEST_PATH = 160,
    LONGEST_DETAIL = 360, /* with these two bounds, a line fits in PIPE_BUF however it is escaped */
};

struct request_log {
    int descriptor;
    pthread_t writer;
    pthread_mutex_t lock;
    pthread_cond_t filled;
    atomic_bool closing;
    char *filling; /* one of the batches; the writer has the other */
    size_t filled_size;
    uint64_t dropped;
    time_t stamped; /* the second that `stamp` shows */
    char stamp[sizeof "2000-01-01T00:00:00.000Z"];
    char batches[2][BATCH_SIZE];
};

/* Whole lines of PIPE_BUF bytes at most neither block after `poll`, nor mix with the lines of other
 * processes on the same pipe. */
static void write_batch(request_log *log, const char *text, size_t size) {
    for (const char *end = text + size; text < end;) {
        if (poll(&(struct pollfd){log->descriptor, POLLOUT, 0}, 1, STUCK_MILLISECONDS) <= 0) {
            if (log->closing)
                return;
            continue;
        }
        const char *last = end - text > PIPE_BUF ? memrchr(text, '\n', PIPE_BUF) : end - 1;
        ssize_t written = write(log->descriptor, text, last + 1 - text);
        if (written <= 0)
            return;
        text += written;
    }
}

static void *write_batches(void *argument) {
    request_log *log = argument;
    for (;;) {
        pthread_mutex_lock(&log->lock);
        while (log->filled_size == 0 && !log->closing)
            pthread_cond_wait(&log->filled, &log->lock);
        const char *batch = log->filling;
        size_t size = log->filled_size;
        log->filling = log->batches[batch == log->batches[0]];
        log->filled_size = 0;
        pthread_mutex_unlock(&log->lock);
        if (size == 0)
            return NULL;
        write_batch(log, batch, size);
        usleep(GATHER_MICROSECONDS);
    }
}

request_log *log_create(int descriptor, octray_error *error) {
    request_log *log = octray_allocate_zeroed(NULL, 1, sizeof *log, error);
    if (!log)
        return NULL;
    log->descriptor = descriptor;
    log->filling = log->batches[0];
    pthread_mutex_init(&log->lock, NULL);
    pthread_cond_init(&log->filled, NULL);
    if (thread_start(&log->writer, "log", write_batches, log, error))
        return log;
    octray_free(NULL, log);
    return NULL;
}

void log_destroy(request_log *log) {
    if (!log)
        return;
    pthread_mutex_lock(&log->lock);
    log->closing = true;
    pthread_cond_signal(&log->filled);
    pthread_mutex_unlock(&log->lock);
    pthread_join(log->writer, NULL);
    pthread_cond_destroy(&log->filled);
    pthread_mutex_destroy(&log->lock);
    octray_free(NULL, log);
}

static void begin_line(request_log *log, text_writer *line) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != log->stamped) {
        log->stamped = now.tv_sec;
        strftime(log->stamp, sizeof log->stamp, "%FT%T.000Z",
                 gmtime_r(&now.tv_sec, &(struct tm){0}));
    }
    char *digit = log->stamp + sizeof log->stamp - sizeof "000Z";
    for (long unit = 100000000; unit >= 1000000; unit /= 10)
        *digit++ = (char)('0' + now.tv_nsec / unit % 10);
    json_open(line, NULL, '{');
    json_put_string(line, "time", log->stamp);
}

static void end_line(request_log *log, text_writer *line) {
    writer_append(line, "}\n", 2);
    pthread_mutex_lock(&log->lock);
    if (line->failed || line->size > BATCH_SIZE - log->filled_size) {
        log->dropped++;
    } else {
        memcpy(log->filling + log->filled_size, line->text, line->size);
        log->filled_size += line->size;
        pthread_cond_signal(&log->filled);
    }
    pthread_mutex_unlock(&log->lock);
}

static void put_start_of(text_writer *line, const char *key, const char *text, size_t longest) {
    json_put_text(line, key, text, strnlen(text, longest));
}

void log_request(request_log *log, const request_record *record) {
    char text[PIPE_BUF];
    text_writer line = writer_over(text, sizeof text);
    begin_line(log, &line);
    json_put_string(&line, "id", record->id);
    json_put_string(&line, "client", record->client);
    json_put_string(&line, "method", record->method);
    put_start_of(&line, "path", record->path, LONGEST_PATH);
    json_put_integer(&line, "status", record->status);
    json_put_number(&line, "ms", round(record->seconds * 1e6) / 1e3);
    json_put_integer(&line, "in", (int64_t)record->bytes_in);
    json_put_integer(&line, "out", (int64_t)record->bytes_out);
    if (record->cut_short)
        json_put_boolean(&line, "cut_short", true);
    if (record->problem->kind != PROBLEM_NONE)
        json_put_string(&line, "code", problem_code(record->problem->kind));
    /* The detail of a client's mistake may quote its data, which is not the log's to keep. */
    if (record->status >= 500)
        put_start_of(&line, "detail", record->problem->error.message, LONGEST_DETAIL);
    end_line(log, &line);
}

void log_notice(request_log *log, const char *message) {
    char text[PIPE_BUF];
    text_writer line = writer_over(text, sizeof text);
    begin_line(log, &line);
    put_start_of(&line, "notice", message, LONGEST_DETAIL);
    end_line(log, &line);
}

uint64_t log_dropped(const request_log *log) {
    return log->dropped;
}
