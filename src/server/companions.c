#include "server/companions.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "formats/bundle/pack.h"
#include "formats/bundle/path.h"
#include "formats/bundle/references.h"
#include "os/file.h"
#include "text/utf8.h"

typedef struct gathering {
    char folder[PATH_MAX]; /* with its links resolved, and a slash at its end */
    named_file *files;     /* the model first */
    size_t count, capacity, room;
    const char *from; /* the path of the file whose names are being followed */
    memory_arena arena;
} gathering;

typedef struct name_search {
    const char *wanted;
    char found[NAME_MAX + 1];
} name_search;

/* Of the names that differ only in case, the one that is spelt as wanted, or else the least. */
static bool match_name(void *argument, int folder, const char *name, octray_error *error) {
    (void)folder, (void)error;
    name_search *search = argument;
    if (strcasecmp(name, search->wanted) == 0 && strcmp(search->found, search->wanted) != 0 &&
        (!*search->found || strcmp(name, search->wanted) == 0 || strcmp(name, search->found) < 0))
        snprintf(search->found, sizeof search->found, "%s", name);
    return true;
}

/* Whether the path leads to a file within the folder. If so, `whole` is its path as it is spelt. */
static bool locate(const gathering *job, const char *path, char whole[2 * PATH_MAX]) {
    char parts[PATH_MAX], *end = stpcpy(whole, job->folder), *rest = parts;
    snprintf(parts, sizeof parts, "%s", path);
    while (rest) {
        name_search search = {.wanted = strsep(&rest, "/")};
        folder_walk(AT_FDCWD, whole, match_name, &search, &(octray_error){0});
        if (!*search.found)
            return false;
        end = stpcpy(stpcpy(end, search.found), rest ? "/" : "");
    }
    char real[PATH_MAX];
    struct stat facts;
    return realpath(whole, real) && strncmp(real, job->folder, strlen(job->folder)) == 0 &&
           !strstr(real + strlen(job->folder) - 1, "/.") && stat(real, &facts) == 0 &&
           S_ISREG(facts.st_mode);
}

/* A path from another machine is tried by each of its ends, and asset sites move pictures. */
static bool locate_any_end(const gathering *job, const char *path, char whole[2 * PATH_MAX]) {
    for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL)
        if (locate(job, end, whole))
            return true;
    char moved[PATH_MAX];
    snprintf(moved, sizeof moved, "textures/%s", path_base_name(path));
    return locate(job, moved, whole);
}

static bool add_file(gathering *job, const char *source, const char *path, octray_error *error) {
    char *clean = arena_keep(&job->arena, utf8_clean(path, strlen(path), NULL, error), error);
    for (size_t i = 0; clean && i < job->count; i++)
        if (strcmp(job->files[i].path, clean) == 0)
            return true;
    if (!clean ||
        !octray_grow(NULL, &job->files, &job->capacity, job->count + 1, sizeof *job->files, error))
        return false;
    size_t size;
    char *bytes = file_read(AT_FDCWD, source, job->room, &size, NULL, error);
    if (!bytes && error->kind == OCTRAY_TOO_LARGE)
        error->limit = "body";
    if (!bytes)
        return false;
    job->room -= size;
    job->files[job->count++] = (named_file){clean, {bytes, bytes + size}};
    return true;
}

static bool add_companion(void *context, span name, const char *const *extensions,
                          octray_error *error) {
    gathering *job = context;
    for (int is_uri = 0; is_uri < 2; is_uri++) {
        char path[PATH_RESOLVED_MAX], whole[2 * PATH_MAX];
        if (path_resolve(job->from, name, is_uri, path) &&
            (!extensions || path_has_extension(path, extensions)) &&
            locate_any_end(job, path, whole))
            return add_file(job, whole, whole + strlen(job->folder), error);
    }
    return true;
}

static bool gather(gathering *job, const char *path, octray_error *error) {
    const char *name = basename(path);
    if (!add_file(job, path, name, error))
        return false;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (!realpath(folder, job->folder) || strlen(job->folder) + 1 >= sizeof job->folder)
        return file_fail(error, "find the folder of", path);
    if (job->folder[1])
        stpcpy(job->folder + strlen(job->folder), "/");
    for (size_t i = 0; i < job->count; i++) {
        job->from = job->files[i].path;
        if (!references_visit(job->from, job->files[i].bytes, add_companion, job, error))
            return false;
    }
    return true;
}

char *companions_read(const char *path, size_t max_size, size_t *size, octray_error *error) {
    gathering job = {.room = max_size};
    bool ok = gather(&job, path, error);
    char *bytes = NULL;
    if (ok && job.count == 1) {
        bytes = (char *)job.files[--job.count].bytes.start;
        *size = span_size(job.files[0].bytes);
    } else if (ok) {
        bytes = bundle_pack(job.files, job.count, size, NULL, error);
    }
    for (size_t i = 0; i < job.count; i++)
        octray_free(NULL, (void *)job.files[i].bytes.start);
    octray_free(NULL, job.files);
    arena_finish(&job.arena);
    return bytes;
}
