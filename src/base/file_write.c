#include "base/call_context.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_LINKS = 40 }; /* as in Linux */

void file_guard_writes(WriteGuard guard, void *context) {
    call_context()->guard = guard;
    call_context()->guard_data = context;
}

static bool ask_guard(const AtomicFile *atomic, Error *error) {
    CallContext *call = call_context();
    g_autoptr(GMutexLocker) guarding = g_mutex_locker_new(&call->guarding);
    return !call->guard || call->guard(atomic->path, atomic->temporary, call->guard_data, error);
}

/* Unlike realpath, it also follows a link to a file that is still to be made. */
static char *follow_links(const char *path) {
    char *target = g_strdup(path);
    for (int i = 0; i < MOST_LINKS; i++) {
        g_autofree char *next = g_file_read_link(target, NULL);
        if (!next)
            break;
        g_autofree char *directory = g_path_get_dirname(target);
        g_free(target);
        target = g_build_filename(g_path_is_absolute(next) ? "" : directory, next, NULL);
    }
    return target;
}

/* /dev/stdout may lead to a file that the shell has opened, and may be appending to. */
static bool is_standard_output(const struct stat *file) {
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
           output.st_ino == file->st_ino;
}

static int open_destination(AtomicFile *atomic) {
    struct stat old;
    bool exists = stat(atomic->path, &old) == 0;
    if (exists ? access(atomic->path, W_OK) != 0 : errno != ENOENT)
        return -1;
    if (exists && is_standard_output(&old)) {
        fflush(stdout);
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    if (exists && !S_ISREG(old.st_mode))
        return open(atomic->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    atomic->target = follow_links(atomic->path);
    g_autofree char *directory = g_path_get_dirname(atomic->target);
    int fd = temporary_file_create(directory, &atomic->temporary);
    if (fd >= 0 && exists) {
        /* Only root may give a file away, but a member may keep its group. */
        bool same_group =
            fchown(fd, old.st_uid, old.st_gid) == 0 || fchown(fd, (uid_t)-1, old.st_gid) == 0;
        mode_t others = old.st_mode & S_IRWXO;
        fchmod(fd, old.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | others << 3 | others));
    }
    return fd;
}

static ssize_t write_compressed(void *stream, const char *data, size_t length) {
    return (ssize_t)gzfwrite(data, 1, length, stream);
}

static int close_compressed(void *stream) {
    return gzclose(stream) == Z_OK ? 0 : EOF;
}

bool atomic_file_open(AtomicFile *atomic, const char *path, Error *error) {
    *atomic = (AtomicFile){.path = g_strdup(path), .fd = -1};
    bool is_special =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (!is_special && !ask_guard(atomic, error)) {
        atomic_file_discard(atomic);
        return false;
    }
    atomic->fd = open_destination(atomic);
    int copy = atomic->fd < 0 ? -1 : fcntl(atomic->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        error_set_errno(error, "write", path);
        atomic_file_discard(atomic);
        return false;
    }
    cookie_io_functions_t gzip = {.write = write_compressed, .close = close_compressed};
    atomic->stream =
        path_is_compressed(path) ? fopencookie(gzdopen(copy, "w"), "w", gzip) : fdopen(copy, "w");
    return true;
}

bool atomic_file_open_anywhere(AtomicFile *atomic, const char *path, Error *error) {
    g_autofree char *directory = g_path_get_dirname(path);
    /* A device or a link may lie where no file can be made. */
    struct stat info;
    bool special = lstat(path, &info) == 0 && !S_ISREG(info.st_mode);
    return (special || directory_create(directory, error)) && atomic_file_open(atomic, path, error);
}

static bool put_in_place(const AtomicFile *atomic, Error *error) {
    return (fsync(atomic->fd) == 0 || fail_errno(error, "write", atomic->path)) &&
           ask_guard(atomic, error) &&
           (rename(atomic->temporary, atomic->target) == 0 ||
            fail_errno(error, "write", atomic->path));
}

bool atomic_file_commit(AtomicFile *atomic, Error *error) {
    bool ok = ((fflush(atomic->stream) == 0 && !ferror(atomic->stream) &&
                fclose(g_steal_pointer(&atomic->stream)) == 0) ||
               fail_errno(error, "write", atomic->path)) &&
              (!atomic->temporary || put_in_place(atomic, error));
    if (ok)
        g_clear_pointer(&atomic->temporary, g_free);
    atomic_file_discard(atomic);
    return ok;
}

void atomic_file_discard(AtomicFile *atomic) {
    if (atomic->stream)
        fclose(atomic->stream);
    if (atomic->temporary)
        unlink(atomic->temporary);
    if (atomic->path && atomic->fd >= 0)
        close(atomic->fd);
    g_free(atomic->path);
    g_free(atomic->target);
    g_free(atomic->temporary);
    *atomic = (AtomicFile){0};
}

static bool write_and_commit(AtomicFile *atomic, const void *data, size_t length, Error *error) {
    fwrite(data, 1, length, atomic->stream);
    return atomic_file_commit(atomic, error);
}

bool file_write(const char *path, const void *data, size_t length, Error *error) {
    AtomicFile atomic;
    return atomic_file_open(&atomic, path, error) && write_and_commit(&atomic, data, length, error);
}

bool file_write_anywhere(const char *path, const GString *text, Error *error) {
    AtomicFile atomic;
    return atomic_file_open_anywhere(&atomic, path, error) &&
           write_and_commit(&atomic, text->str, text->len, error);
}

static bool copy_into(int source, int copy) {
    struct stat info;
    if (fstat(source, &info) != 0)
        return false;
    fchmod(copy, info.st_mode & ACCESSPERMS);
    ssize_t count = 1;
    while (count > 0)
        count = sendfile(copy, source, NULL, FILE_MAX_BYTES);
    if (count < 0)
        return false;
    futimens(copy, (struct timespec[]){info.st_atim, info.st_mtim});
    return fsync(copy) == 0;
}

bool file_copy(const char *from, const char *to, Error *error) {
    int source = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source < 0)
        return fail_errno(error, "read", from);
    g_autofree char *directory = g_path_get_dirname(to);
    g_autofree char *temporary = NULL;
    int copy = temporary_file_create(directory, &temporary);
    bool ok = (copy >= 0 && copy_into(source, copy) && rename(temporary, to) == 0) ||
              fail_errno(error, "write", to);
    if (!ok && copy >= 0)
        unlink(temporary);
    if (copy >= 0)
        close(copy);
    close(source);
    return ok;
}
