/* Preloaded into the daemon. While the file that SLOW_DISK names exists, the answer to whether the
 * store has a file is held back, as on a network file system whose server has gone. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int access_function(int folder, const char *path, int mode, int flags);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int faccessat(int folder, const char *path, int mode,
                                                     int flags) {
    access_function *real;
    *(void **)&real = dlsym(RTLD_NEXT, "faccessat");
    int result = real(folder, path, mode, flags), cause = errno;
    const char *marker = getenv("SLOW_DISK");
    for (struct stat facts; marker && stat(marker, &facts) == 0; usleep(1000))
        chmod(marker, S_IRUSR); /* tells the test that a thread is here */
    errno = cause;
    return result;
}
