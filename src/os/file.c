#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
    COMPARE_CHUNK = 32 << 10,
    STEP = 8 << 20, /* between looks at the host */
};

static octray_error_kind kind_of(int number) {
    switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return OCTRAY_DISK_FULL;
    case ENOMEM:
    case EMFILE:
    case ENFILE:
        return OCTRAY_NO_MEMORY;
    default:
        return OCTRAY_SYSTEM;
    }
}

void file_explain(octray_error *error, const char *action, const char *path) {
    int number = errno;
    octray_error_set(error, kind_of(number), "cannot %s %s: %s", action, path, strerror(number));
}

bool file_fail_or_missing(octray_error *error, const char *action, const char *path) {
    bool missing = errno == ENOENT;
    file_explain(error, action, path);
    error->kind = missing ? OCTRAY_NOT_FOUND : error->kind;
    return false;
}

bool folder_make(int root, const char *path, octray_error *error) {
    return mkdirat(root, path, S_IRWXU) == 0 || errno == EEXIST ||
           file_fail(error, "create the folder", path);
}

void folder_keep_private(int root, const char *path) {
    struct stat facts;
    if (fstatat(root, path, &facts, 0) == 0 && facts.st_mode & (S_IRWXG | S_IRWXO))
        fchmodat(root, path, facts.st_mode & S_IRWXU, 0);
}

/* Creates the folder if it is missing, and makes that last. */
static bool make_lasting_folder(const char *path, octray_error *error) {
    if (access(path, F_OK) == 0)
        return true;
    char parent[PATH_MAX + sizeof "/.."];
    snprintf(parent, sizeof parent, "%s/..", path);
    return folder_make(AT_FDCWD, path, error) && folder_flush(AT_FDCWD, parent, error);
}

int folder_open_root(const char *path, octray_error *error) {
    char start[PATH_MAX] = "";
    for (size_t i = 0; path[i] && i + 1 < sizeof start; i++) {
        start[i] = path[i];
        if ((path[i + 1] == '/' || !path[i + 1]) && !make_lasting_folder(start, error))
            return -1;
    }
    int root = open(path, FOLDER_FLAGS);
    if (root < 0)
        file_explain(error, "open the folder", path);
    return root;
}

bool folder_flush(int root, const char *path, octray_error *error) {
    int folder = openat(root, path, FOLDER_FLAGS);
    if (folder < 0)
        return file_fail(error, "open the folder", path);
    /* EINVAL is how a file system says that its folders need no flushing. */
    bool ok = fsync(folder) == 0 || errno == EINVAL || file_fail(error, "flush the folder", path);
    close(folder);
    return ok;
}

static bool write_all(int file, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static size_t next_step(size_t done, size_t size) {
    return size - done < STEP ? size - done : STEP;
}

/* Nothing can stop an `fsync`, so each step sends its bytes on their way and awaits the last's. */
static bool write_in_steps(int file, const char *path, const char *bytes, size_t size,
                           const octray_host *host, octray_error *error) {
    for (size_t done = 0; done < size; done += STEP) {
        if (done > 0 &&
            sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) != 0 &&
            (errno == EIO || errno == ENOSPC))
            return file_fail(error, "write", path);
        if (!octray_keep_going(host, error))
            return false;
        if (!write_all(file, bytes + done, next_step(done, size)))
            return file_fail(error, "write", path);
    }
    return fsync(file) == 0 || file_fail(error, "write", path);
}

bool file_write(int root, const char *path, const void *bytes, size_t size, const octray_host *host,
                octray_error *error) {
    int file = openat(root, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return file_fail(error, "create", path);
    bool ok = write_in_steps(file, path, bytes, size, host, error);
    if (close(file) != 0 && ok)
        ok = file_fail(error, "write", path);
    if (!ok)
        unlinkat(root, path, 0);
    return ok;
}

/* Gives fewer than `size` bytes only at the end of the file, and -1 on failure. */
static ssize_t read_all(int file, char *bytes, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = read(file, bytes + done, size - done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

/* A pipe has no size, so the first guess may have to grow. */
static bool read_open_file(int file, const char *path, size_t max_size, char **bytes, size_t *size,
                           const octray_host *host, octray_error *error) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return file_fail(error, "read", path);
    size_t capacity = (size_t)facts.st_size + 1;
    for (*size = 0; *size <= max_size && (size_t)facts.st_size <= max_size;) {
        capacity *= *size == capacity ? 2 : 1;
        char *grown = octray_reallocate(host, *bytes, capacity, 1, error);
        if (!grown)
            return false;
        *bytes = grown;
        size_t wanted = next_step(*size, capacity);
        ssize_t got = read_all(file, grown + *size, wanted);
        if (got < 0)
            return file_fail(error, "read", path);
        *size += (size_t)got;
        if ((size_t)got < wanted && *size <= max_size) {
            grown[*size] = '\0';
            return true;
        }
        if (!octray_keep_going(host, error))
            return false;
    }
    return octray_fail(error, OCTRAY_TOO_LARGE, "%s has more than %zu bytes", path, max_size);
}

char *file_read(int root, const char *path, size_t max_size, size_t *size, const octray_host *host,
                octray_error *error) {
    int file = openat(root, path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        file_fail_or_missing(error, "open", path);
        return NULL;
    }
    char *bytes = NULL;
    bool ok = read_open_file(file, path, max_size, &bytes, size, host, error);
    close(file);
    if (!ok)
        octray_free(host, bytes);
    return ok ? bytes : NULL;
}

bool file_holds(int root, const char *path, const void *bytes, size_t size,
                const octray_host *host) {
    int file = openat(root, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char chunk[COMPARE_CHUNK];
    size_t done = 0;
    ssize_t got;
    while ((got = read_all(file, chunk, sizeof chunk)) > 0 && (size_t)got <= size - done &&
           memcmp(chunk, (const char *)bytes + done, (size_t)got) == 0 && !host_has_stopped(host))
        done += (size_t)got;
    close(file);
    return got == 0 && done == size;
}

uint64_t file_size(int root, const char *path) {
    struct stat facts;
    return fstatat(root, path, &facts, 0) == 0 ? (uint64_t)facts.st_size : 0;
}

bool folder_walk(int root, const char *path, folder_visitor *visit, void *argument,
                 octray_error *error) {
    int folder = openat(root, path, FOLDER_FLAGS);
    if (folder < 0)
        return errno == ENOENT || file_fail(error, "open the folder", path);
    DIR *listing = fdopendir(folder);
    if (!listing) {
        file_explain(error, "list", path);
        close(folder);
        return false;
    }
    bool ok = true;
    for (const struct dirent *item; ok && (errno = 0, item = readdir(listing));)
        ok = item->d_name[0] == '.' || visit(argument, folder, item->d_name, error);
    if (ok && errno != 0)
        ok = file_fail(error, "list", path);
    closedir(listing);
    return ok;
}
