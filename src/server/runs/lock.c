#include "server/runs/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

int lock_take(const char *path, bool wait, Error *error) {
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0)
        return fd;
    error_set(error, ERROR_SYSTEM,
              "set RETORT_STATE_DIR to a directory that you may write to and that supports flock",
              "cannot lock %s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

bool lock_is_held(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    if (fd >= 0)
        close(fd);
    return held;
}
