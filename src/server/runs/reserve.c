#include "server/runs/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { RESERVE_BYTES = 32 << 10 }; /* three replies */

static char *reserve_of(const char *path) {
    return g_strconcat(path, ".reserve", NULL);
}

bool reserve_room(const char *path, Error *error) {
    g_autofree char *reserve = reserve_of(path);
    int fd = open(reserve, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(error, "write", path);
    int refusal = posix_fallocate(fd, 0, RESERVE_BYTES);
    close(fd);
    errno = refusal;
    return (refusal != ENOSPC && refusal != EDQUOT) || fail_errno(error, "write", path);
}

static bool write_in_reserve(const char *path, const json_t *value) {
    g_autofree char *reserve = reserve_of(path);
    g_autoptr(GString) text = json_to_line(value);
    int fd = open(reserve, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 && write(fd, text->str, text->len) == (ssize_t)text->len &&
              ftruncate(fd, (off_t)text->len) == 0 && fsync(fd) == 0 && rename(reserve, path) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

bool reserve_write(const char *path, const json_t *value, Error *error) {
    bool ok = json_write(path, value, error) || write_in_reserve(path, value);
    reserve_release(path);
    return ok;
}

void reserve_release(const char *path) {
    g_autofree char *reserve = reserve_of(path);
    unlink(reserve);
}
