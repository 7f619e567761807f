/* Whole files and folders, named relative to an open folder. Any thread may call these. */
#ifndef OS_FILE_H
#define OS_FILE_H

#include "octray/host.h"

/* Fills `error` from `errno` as "cannot ACTION PATH: reason". A missing file is
 * OCTRAY_NOT_FOUND only where a function below says so. */
void file_explain(octray_error *error, const char *action, const char *path);
#define file_fail(...) (file_explain(__VA_ARGS__), octray_failed())

/* As `file_fail`, but a missing file is OCTRAY_NOT_FOUND. */
bool file_fail_or_missing(octray_error *error, const char *action, const char *path);

/* Opens the folder, first creating it and its parents if need be. Returns -1 on failure. */
int folder_open_root(const char *path, octray_error *error);

/* Succeeds if it is there already. Its parent is not flushed. */
bool folder_make(int root, const char *path, octray_error *error);

/* Makes a folder's entries last through a power cut. */
bool folder_flush(int root, const char *path, octray_error *error);

/* Creates the file and flushes it, or leaves none. */
bool file_write(int root, const char *path, const void *bytes, size_t size, const octray_host *host,
                octray_error *error);

/* Returns a block that holds the file and then a NUL, or fails with OCTRAY_NOT_FOUND. More than
 * `max_size` bytes is OCTRAY_TOO_LARGE. The file may be a pipe. */
char *file_read(int root, const char *path, size_t max_size, size_t *size, const octray_host *host,
                octray_error *error);

/* Whether the file can be read and holds exactly these bytes. False if the host stops. */
bool file_holds(int root, const char *path, const void *bytes, size_t size,
                const octray_host *host);

/* 0 if it is missing. */
uint64_t file_size(int root, const char *path);

/* Visits each name that does not start with a dot, in no order, until a visit fails. A missing
 * folder is empty. */
typedef bool folder_visitor(void *argument, int folder, const char *name, octray_error *error);
bool folder_walk(int root, const char *path, folder_visitor *visit, void *argument,
                 octray_error *error);

/* Shuts other users out of the folder, if it is there and is ours to change. */
void folder_keep_private(int root, const char *path);

#endif
