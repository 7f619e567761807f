#include "server/runtime/converter.h"

#include <signal.h>
#include <sys/wait.h>

#include "convert/protocol.h"
#include "os/process.h"

enum {
    FIRST_MEMORY = 2 << 20, /* the libraries' own data, and enough heap for a small file */
    STACK_BYTES = 8 << 20,
    /* Several times what the largest picture takes, and the slowest format for each byte. */
    LEAST_CPU_SECONDS = 20,
    BYTES_PER_CPU_SECOND = 256 << 10,
    /* A converter that gets less than this part of a CPU has stalled. */
    PATIENCE_PER_CPU_SECOND = 10,
};

typedef struct conversion {
    child_process child;
    const octray_host *host;
    conversion_kind kind;
    span input;
    size_t cpu_seconds, reserved;
    char *output;
    size_t output_size, received;
} conversion;

static bool fail_protocol(octray_error *error) {
    return octray_fail(error, OCTRAY_INVALID,
                       "the converter broke down on this file, which is probably damaged");
}

static bool reserve(conversion *job, size_t bytes, octray_error *error) {
    const octray_host *host = job->host;
    if (host && host->reserve && !host->reserve(host->context, bytes, error))
        return false;
    job->reserved += bytes;
    return true;
}

/* Any earlier, the limit could fail the loader, which cannot ask for more. */
static bool send_job(const conversion *job, octray_error *error) {
    conversion_job order = {PROTOCOL_VERSION, job->kind, span_size(job->input)};
    return process_limit(&job->child, RLIMIT_DATA, job->reserved, error) &&
           process_send(&job->child, &order, sizeof order, job->host, error);
}

static bool grant_memory(conversion *job, size_t bytes, octray_error *error) {
    return reserve(job, bytes, error) &&
           process_limit(&job->child, RLIMIT_DATA, job->reserved, error) &&
           process_send(&job->child, "", 1, job->host, error);
}

static bool begin_output(conversion *job, size_t size, octray_error *error) {
    if (job->output)
        return fail_protocol(error);
    job->output = octray_allocate(job->host, size, 1, error);
    job->output_size = size;
    return job->output != NULL;
}

static bool receive_output(conversion *job, size_t size, octray_error *error) {
    if (!job->output || size > job->output_size - job->received)
        return fail_protocol(error);
    job->received += size;
    return process_receive(&job->child, job->output + job->received - size, size, job->host, error);
}

static bool receive_failure(conversion *job, converter_message message, octray_error *error) {
    static const char *const limits[LIMIT_COUNT] = {
        [LIMIT_PIXELS] = "pixels", [LIMIT_NODES] = "nodes", [LIMIT_DEPTH] = "depth"};
    char text[sizeof error->message] = "";
    if (message.size >= sizeof text)
        return fail_protocol(error);
    if (!process_receive(&job->child, text, message.size, job->host, error))
        return false;
    octray_error_kind kind = message.error_kind;
    if (kind == OCTRAY_TOO_LARGE && message.limit < LIMIT_COUNT)
        return octray_fail_limit(error, limits[message.limit], "%s", text);
    if (kind != OCTRAY_MALFORMED && kind != OCTRAY_INVALID && kind != OCTRAY_UNSUPPORTED &&
        kind != OCTRAY_SYSTEM)
        return fail_protocol(error);
    if (message.line > 0)
        return octray_fail_at_line(error, message.line, kind, "line %lld: %s",
                                   (long long)message.line, text);
    bool is_in_input = (uint64_t)message.offset <= span_size(job->input);
    return octray_fail_at_offset(error, is_in_input ? message.offset : -1, kind, "%s", text);
}

static bool answer_message(conversion *job, octray_error *error) {
    converter_message message;
    if (!process_receive(&job->child, &message, sizeof message, job->host, error))
        return false;
    switch (message.type) {
    case MESSAGE_WANT_JOB:
        return send_job(job, error);
    case MESSAGE_WANT_INPUT:
        return process_send(&job->child, job->input.start, span_size(job->input), job->host, error);
    case MESSAGE_WANT_MEMORY:
        return grant_memory(job, message.size, error);
    case MESSAGE_OUTPUT_SIZE:
        return begin_output(job, message.size, error);
    case MESSAGE_OUTPUT:
        return receive_output(job, message.size, error);
    case MESSAGE_FAILURE:
        return receive_failure(job, message, error);
    default:
        return fail_protocol(error);
    }
}

static bool converse(conversion *job, octray_error *error) {
    bool ok = process_limit(&job->child, RLIMIT_CORE, 0, error) &&
              process_limit(&job->child, RLIMIT_STACK, STACK_BYTES, error) &&
              process_limit(&job->child, RLIMIT_CPU, job->cpu_seconds, error);
    while (ok && (!job->output || job->received < job->output_size))
        ok = answer_message(job, error);
    return ok;
}

/* For a converter that ended without a word. */
static void explain_end(const conversion *job, int status, octray_error *error) {
    if (!WIFSIGNALED(status))
        octray_error_set(error, OCTRAY_SYSTEM, CONVERTER_NAME " ended with status %d%s",
                         WEXITSTATUS(status),
                         WEXITSTATUS(status) == 127 ? "; a library that it needs is missing" : "");
    else if (WTERMSIG(status) == SIGXCPU)
        octray_error_set(error, OCTRAY_INVALID,
                         "the file was not converted in the %zu seconds of CPU time that its size "
                         "allows, and is probably damaged",
                         job->cpu_seconds);
    else if (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM)
        octray_error_set(error, OCTRAY_NO_MEMORY,
                         "the converter was killed, perhaps because the system is out of memory");
    else
        octray_error_set(
            error, OCTRAY_INVALID,
            "the converter crashed on this file (signal %d), which is probably damaged",
            WTERMSIG(status));
}

static char *run(void *context, conversion_kind kind, span input, size_t *size,
                 const octray_host *host, octray_error *error) {
    const converter_program *program = context;
    conversion job = {.host = host,
                      .kind = kind,
                      .input = input,
                      .cpu_seconds = LEAST_CPU_SECONDS + span_size(input) / BYTES_PER_CPU_SECOND};
    double patience = (double)job.cpu_seconds * PATIENCE_PER_CPU_SECOND;
    bool ok = reserve(&job, FIRST_MEMORY, error) &&
              process_start(&job.child, program->path, patience, error);
    if (ok) {
        ok = converse(&job, error);
        int status = process_finish(&job.child);
        if (!ok && error->kind == OCTRAY_NOT_FOUND)
            explain_end(&job, status, error);
    }
    if (host && host->release && job.reserved > 0)
        host->release(host->context, job.reserved);
    *size = job.output_size;
    if (ok)
        return job.output;
    octray_free(host, job.output);
    return NULL;
}

bool converter_locate(converter_program *program, octray_error *error) {
    /* If whoever started the daemon ignored it, a child's status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    return process_path_beside(CONVERTER_NAME, program->path, error);
}

file_converter converter_of(converter_program *program) {
    return (file_converter){program, run};
}
