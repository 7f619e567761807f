/* Whole files and folders, named relative to an open folder. Any thread may call these. */
#ifndef CATALOG_DISK_H
#define CATALOG_DISK_H

#include "octray/host.h"

/* Fills `error` from `errno` as "cannot ACTION PATH: reason". A missing file is
 * OCTRAY_NOT_FOUND only where a function below says so. */
void disk_explain(octray_error *error, const char *action, const char *path);
#define disk_fail(...) (disk_explain(__VA_ARGS__), octray_failed())

/* Opens the folder, first creating it and its parents if need be. Returns -1 on failure. */
int disk_open_root(const char *path, octray_error *error);

/* Succeeds if it is there already. Its parent is not flushed. */
bool disk_make_folder(int root, const char *path, octray_error *error);

/* Makes a folder's entries last through a power cut. */
bool disk_flush_folder(int root, const char *path, octray_error *error);

/* Creates the file and flushes it, or leaves none. */
bool disk_write(int root, const char *path, const void *bytes, size_t size, const octray_host *host,
                octray_error *error);

/* Returns a block that holds the file and then a NUL, or fails with OCTRAY_NOT_FOUND. */
char *disk_read(int root, const char *path, size_t *size, const octray_host *host,
                octray_error *error);

/* Whether the file can be read and holds exactly these bytes. False if the host stops. */
bool disk_holds(int root, const char *path, const void *bytes, size_t size,
                const octray_host *host);

/* 0 if it is missing. */
uint64_t disk_size(int root, const char *path);

/* Visits each name that does not start with a dot, in no order, until a visit fails. A missing
 * folder is empty. */
typedef bool disk_visitor(void *argument, int folder, const char *name, octray_error *error);
bool disk_walk(int root, const char *path, disk_visitor *visit, void *argument,
               octray_error *error);

/* Shuts other users out of the folder, if it is there and is ours to change. */
void disk_keep_private(int root, const char *path);

#endif
