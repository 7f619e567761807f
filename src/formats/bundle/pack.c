#include "formats/bundle/pack.h"

#include <stdlib.h>
#include <zlib.h>

#include "formats/bundle/bundle.h"

enum {
    LOCAL_HEADER_BYTES = 30,
    CENTRAL_HEADER_BYTES = 46,
    END_RECORD_BYTES = 22,
    ZIP_VERSION = 20,
    MADE_ON_UNIX = 3 << 8,
    FLAG_UTF8 = 1 << 11,
    FIRST_DAY_OF_1980 = 1 << 5 | 1,
    BYTES_PER_STEP = 1 << 20,
};

static const uint32_t owner_may_read_and_write = 0600U << 16;

static char *put(char *out, uint64_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        *out++ = (char)(value >> 8 * i);
    return out;
}

/* What the local and the central header share. */
static char *put_facts(char *out, const named_file *file, uint32_t checksum) {
    bool is_ascii = true;
    for (const char *at = file->path; *at; at++)
        is_ascii &= (unsigned char)*at < 128;
    out = put(put(out, ZIP_VERSION, 2), is_ascii ? 0 : FLAG_UTF8, 2);
    out = put(put(out, 0, 4), FIRST_DAY_OF_1980, 2); /* stored, and at midnight */
    out = put(put(put(out, checksum, 4), span_size(file->bytes), 4), span_size(file->bytes), 4);
    return put(put(out, strlen(file->path), 2), 0, 2);
}

static bool copy_and_sum(char *out, span bytes, uint32_t *checksum, const octray_host *host,
                         octray_error *error) {
    for (*checksum = 0; bytes.start < bytes.end;) {
        size_t size = span_size(span_head(bytes, BYTES_PER_STEP));
        if (!octray_keep_going(host, error))
            return false;
        *checksum = (uint32_t)crc32_z(*checksum, (const Bytef *)bytes.start, size);
        out = mempcpy(out, bytes.start, size);
        bytes.start += size;
    }
    return true;
}

static bool write_archive(char *archive, size_t directory_start, const named_file *files,
                          size_t count, const octray_host *host, octray_error *error) {
    char *local = archive, *central = archive + directory_start;
    for (const named_file *file = files; file < files + count; file++) {
        size_t length = strlen(file->path);
        char *data = mempcpy(local + LOCAL_HEADER_BYTES, file->path, length);
        uint32_t checksum;
        if (!copy_and_sum(data, file->bytes, &checksum, host, error))
            return false;
        put_facts(mempcpy(local, "PK\3\4", 4), file, checksum);
        central = put(mempcpy(central, "PK\1\2", 4), MADE_ON_UNIX | ZIP_VERSION, 2);
        central = put(put(put_facts(central, file, checksum), 0, 6), owner_may_read_and_write, 4);
        central = mempcpy(put(central, (size_t)(local - archive), 4), file->path, length);
        local = data + span_size(file->bytes);
    }
    char *end = put(put(put(mempcpy(central, "PK\5\6", 4), 0, 4), count, 2), count, 2);
    put(put(put(end, (size_t)(central - local), 4), directory_start, 4), 0, 2);
    return true;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const named_file *)a)->path, ((const named_file *)b)->path);
}

static bool measure(const named_file *files, size_t count, size_t *directory_start, size_t *size,
                    octray_error *error) {
    *directory_start = 0;
    *size = END_RECORD_BYTES;
    if (count > BUNDLE_MAX_ENTRIES)
        return octray_fail_limit(error, "entries", "there are more than %d files",
                                 BUNDLE_MAX_ENTRIES);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare_paths(&files[i - 1], &files[i]) == 0)
            return octray_fail(error, OCTRAY_INVALID,
                               "two files are named '%.200s'; name each by its relative path",
                               files[i].path);
        *directory_start += LOCAL_HEADER_BYTES + strlen(files[i].path) + span_size(files[i].bytes);
        *size += CENTRAL_HEADER_BYTES + strlen(files[i].path);
    }
    *size += *directory_start;
    return *size < UINT32_MAX ||
           octray_fail_limit(error, "entries", "the files pass 4 GiB; send them as a ZIP archive");
}

char *bundle_pack(named_file *files, size_t count, size_t *size, const octray_host *host,
                  octray_error *error) {
    qsort(files, count, sizeof *files, compare_paths);
    size_t directory_start;
    char *archive = measure(files, count, &directory_start, size, error)
                        ? octray_allocate(host, *size, 1, error)
                        : NULL;
    if (!archive || write_archive(archive, directory_start, files, count, host, error))
        return archive;
    octray_free(host, archive);
    return NULL;
}
