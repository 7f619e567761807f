#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

#include "octray/formats.h"

enum {
    GZIP_WINDOW = 16 + MAX_WBITS, /* the 16 asks zlib for gzip's framing */
    STEP = 1 << 20,               /* bytes between looks at the host */
};

typedef struct unpacking {
    const unsigned char *start, *end;
    z_stream stream;
    unsigned char *output;
    size_t size, capacity, max_size;
    const octray_host *host;
    octray_error *error;
} unpacking;

static size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

static void *allocate_for_zlib(void *context, unsigned count, unsigned size) {
    const unpacking *job = context;
    return octray_allocate(job->host, count, size, job->error);
}

static void free_for_zlib(void *context, void *block) {
    octray_free(((const unpacking *)context)->host, block);
}

static bool resize(unpacking *job, size_t capacity) {
    unsigned char *output = octray_reallocate(job->host, job->output, capacity, 1, job->error);
    if (!output)
        return false;
    job->output = output;
    job->capacity = capacity;
    return true;
}

/* The room ends one byte past the limit, which is how passing it shows. */
static bool make_room(unpacking *job) {
    size_t doubled = job->size > 0 ? 2 * job->size : 2 * (size_t)(job->end - job->start);
    return job->size < job->capacity || resize(job, at_most(doubled, job->max_size) + 1);
}

/* Block devices and tar pad with zeros, which gzip itself accepts. */
static bool is_padding(const unsigned char *at, const unsigned char *end) {
    while (at < end && *at == 0)
        at++;
    return at == end;
}

static bool explain(const unpacking *job, int status) {
    size_t offset = job->stream.next_in - job->start;
    if (status == Z_MEM_ERROR)
        return false;
    if (status == Z_BUF_ERROR)
        return octray_fail_at_offset(job->error, offset, OCTRAY_MALFORMED,
                                     "byte %zu: the gzip data is truncated", offset);
    return octray_fail_at_offset(job->error, offset, OCTRAY_MALFORMED,
                                 "byte %zu: the gzip data is damaged (%s)", offset,
                                 job->stream.msg ? job->stream.msg : zError(status));
}

static bool unpack(unpacking *job) {
    z_stream *stream = &job->stream;
    while (octray_keep_going(job->host, job->error) && make_room(job)) {
        stream->avail_in = at_most(job->end - stream->next_in, STEP);
        stream->next_out = job->output + job->size;
        stream->avail_out = at_most(job->capacity - job->size, STEP);
        int status = inflate(stream, Z_NO_FLUSH);
        job->size = stream->next_out - job->output;
        if (job->size > job->max_size)
            return octray_fail_limit(job->error, "body",
                                     "the gzip data unpacks to more than %zu bytes", job->max_size);
        if (status == Z_STREAM_END && is_padding(stream->next_in, job->end))
            return true;
        if (status == Z_STREAM_END)
            status = inflateReset(stream);
        if (status != Z_OK)
            return explain(job, status);
    }
    return false;
}

bool octray_is_gzip(const void *bytes, size_t size) {
    return size >= 3 && memcmp(bytes, "\x1f\x8b\x08", 3) == 0;
}

void *octray_gunzip(const void *bytes, size_t size, size_t max_size, size_t *unpacked_size,
                    const octray_host *host, octray_error *error) {
    const unsigned char *start = bytes;
    unpacking job = {start, start + size, .max_size = max_size, .host = host, .error = error};
    job.stream = (z_stream){
        .next_in = start, .zalloc = allocate_for_zlib, .zfree = free_for_zlib, .opaque = &job};
    int status = inflateInit2(&job.stream, GZIP_WINDOW);
    bool ok = status == Z_OK ? unpack(&job) && resize(&job, job.size + 1) : explain(&job, status);
    inflateEnd(&job.stream);
    if (!ok) {
        octray_free(host, job.output);
        return NULL;
    }
    job.output[job.size] = 0;
    *unpacked_size = job.size;
    return job.output;
}
