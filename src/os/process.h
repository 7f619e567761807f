/* A child process that is spoken to through its standard input and output. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include <limits.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "octray/host.h"

typedef struct child_process {
    pid_t id;
    int input, output; /* the parent's ends of the pipes */
    double give_up_at; /* by `clock_seconds` */
} child_process;

/* The path that a program called `name` has if it is in the running program's folder. */
bool process_path_beside(const char *name, char path[PATH_MAX], octray_error *error);

/* It has no arguments, no environment and none of the parent's descriptors, and signals for the
 * parent's group miss it. Its transfers fail once `patience` seconds have passed. */
bool process_start(child_process *child, const char *path, double patience, octray_error *error);

/* Sets a soft limit, or the hard limit if that is lower. A child that has ended needs none. */
bool process_limit(const child_process *child, int resource, rlim_t value, octray_error *error);

/* Each moves all the bytes, and notices within 10 ms that the host has stopped. OCTRAY_NOT_FOUND
 * means that the child has closed its pipe, and OCTRAY_NO_MEMORY that patience ran out. */
bool process_send(const child_process *child, const void *bytes, size_t size,
                  const octray_host *host, octray_error *error);
bool process_receive(const child_process *child, void *bytes, size_t size, const octray_host *host,
                     octray_error *error);

/* Kills it unless it has ended, and returns its status as `waitpid` gives it. */
int process_finish(child_process *child);

#endif
