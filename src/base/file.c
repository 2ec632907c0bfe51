#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_NAME ".retort-XXXXXX"

static GString *read_range(int fd, off_t start, size_t length) {
    GString *text = g_string_set_size(g_string_sized_new(length), length);
    size_t filled = 0;
    ssize_t count = 0;
    while (filled < length &&
           (count = pread(fd, text->str + filled, length - filled, start + (off_t)filled)) > 0)
        filled += (size_t)count;
    if (count < 0) {
        g_string_free(text, TRUE);
        return NULL;
    }
    return g_string_truncate(text, filled);
}

GString *file_read(const char *path, Error *error) {
    /* O_NONBLOCK, or opening a named pipe would wait for ever. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;
    GString *text = NULL;
    if (fd < 0 || fstat(fd, &info) != 0) {
        error_set_errno(error, "read", path);
    } else if (!S_ISREG(info.st_mode)) {
        error_set(error, ERROR_INPUT, "name an ordinary file", "%s is a directory or device", path);
    } else if ((size_t)info.st_size > FILE_MAX_BYTES) {
        error_set(error, ERROR_INPUT, "give one structure, not a whole trajectory",
                  "%s is larger than the limit of 1 GiB", path);
    } else {
        text = read_range(fd, 0, (size_t)info.st_size);
        if (!text)
            error_set_errno(error, "read", path);
    }
    if (fd >= 0)
        close(fd);
    return text;
}

bool file_check_text(const GString *bytes, const char *path, Error *error) {
    return !memchr(bytes->str, '\0', bytes->len) ||
           fail(error, ERROR_INPUT, "save it as plain ASCII or UTF-8 text",
                "%s is not plain text: it is binary, compressed or UTF-16", path);
}

GString *file_read_text(const char *path, Error *error) {
    g_autoptr(GString) text = file_read(path, error);
    return text && file_check_text(text, path, error) ? g_steal_pointer(&text) : NULL;
}

GString *descriptor_read_tail(int fd, size_t limit) {
    off_t size = MAX(lseek(fd, 0, SEEK_END), 0);
    size_t length = MIN((size_t)size, limit);
    GString *text = read_range(fd, size - (off_t)length, length);
    return text ? text : g_string_new("");
}

GString *file_read_tail(const char *path, size_t limit) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return g_string_new("");
    GString *text = descriptor_read_tail(fd, limit);
    close(fd);
    return text;
}

bool atomic_file_open(AtomicFile *atomic, const char *path, Error *error) {
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *temporary = g_build_filename(directory, DRAFT_NAME, NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(error, "write", path);
    *atomic = (AtomicFile){fdopen(fd, "w"), g_strdup(path), g_steal_pointer(&temporary)};
    return true;
}

bool atomic_file_open_anywhere(AtomicFile *atomic, const char *path, Error *error) {
    g_autofree char *directory = g_path_get_dirname(path);
    return directory_create(directory, error) && atomic_file_open(atomic, path, error);
}

bool atomic_file_commit(AtomicFile *atomic, Error *error) {
    bool ok = fflush(atomic->stream) == 0 && !ferror(atomic->stream) &&
              fsync(fileno(atomic->stream)) == 0 && rename(atomic->temporary, atomic->path) == 0;
    if (ok)
        g_clear_pointer(&atomic->temporary, g_free);
    else
        error_set_errno(error, "write", atomic->path);
    atomic_file_discard(atomic);
    return ok;
}

void atomic_file_discard(AtomicFile *atomic) {
    if (atomic->stream)
        fclose(atomic->stream);
    if (atomic->temporary)
        unlink(atomic->temporary);
    g_free(atomic->path);
    g_free(atomic->temporary);
    *atomic = (AtomicFile){0};
}

bool file_write(const char *path, const void *data, size_t length, Error *error) {
    AtomicFile atomic;
    if (!atomic_file_open(&atomic, path, error))
        return false;
    fwrite(data, 1, length, atomic.stream);
    return atomic_file_commit(&atomic, error);
}

bool file_write_anywhere(const char *path, const GString *text, Error *error) {
    g_autofree char *directory = g_path_get_dirname(path);
    return directory_create(directory, error) && file_write(path, text->str, text->len, error);
}

bool directory_create(const char *path, Error *error) {
    if (g_mkdir_with_parents(path, 0777) != 0)
        return fail_errno(error, "create the directory", path);
    return access(path, W_OK) == 0 || fail_errno(error, "write to the directory", path);
}

bool directory_remove(const char *path) {
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        unlink(file);
    }
    return rmdir(path) == 0;
}

bool directory_check_room(const char *path, Error *error) {
    enum { PROBE_BYTES = 64 << 10 };
    g_autofree char *probe = g_build_filename(path, DRAFT_NAME, NULL);
    int fd = g_mkstemp_full(probe, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "write to the directory", path);
    int refusal = posix_fallocate(fd, 0, PROBE_BYTES);
    close(fd);
    unlink(probe);
    errno = refusal;
    return (refusal != ENOSPC && refusal != EDQUOT) ||
           fail_errno(error, "write to the directory", path);
}

char *path_absolute(const char *path) {
    if (path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
        return g_build_filename(g_get_home_dir(), path + 1, NULL);
    return g_canonicalize_filename(path, NULL);
}

const char *path_suffix(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

char *path_with_ending(const char *path, const char *ending) {
    return g_strdup_printf("%.*s%s", (int)(path_suffix(path) - path), path, ending);
}

char *path_stem(const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    return path_with_ending(name, "");
}

bool path_is_same(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

char *path_installed(const char *relative) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(program, "..", "..", relative, NULL);
    return g_canonicalize_filename(path, NULL);
}

char *path_state_directory(const char *name, Error *error) {
    const char *chosen = g_getenv("RETORT_STATE_DIR");
    g_autofree char *root = chosen && chosen[0]
                                ? path_absolute(chosen)
                                : g_build_filename(g_get_user_state_dir(), "retort", NULL);
    g_autofree char *path = g_build_filename(root, name, NULL);
    if (g_mkdir_with_parents(path, 0700) != 0) {
        error_set(error, ERROR_SYSTEM, "set RETORT_STATE_DIR to a directory that you may write to",
                  "cannot create %s: %s", path, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&path);
}

bool directory_lock(const char *path, Error *error) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "open the directory", path);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    close(fd);
    return fail(error, ERROR_SYSTEM, "wait for that run to end, or choose another --out-dir",
                "another run is at work in %s", path);
}
