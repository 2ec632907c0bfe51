#include "base/call_context.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_PATTERN ".retort-XXXXXX"
#define DIRECTORY_PATTERN "retort-scratch-XXXXXX"

static int make_file(char *pattern) {
    return g_mkstemp_full(pattern, O_RDWR | O_CLOEXEC, 0666);
}

static int make_directory(char *pattern) {
    return g_mkdtemp(pattern) ? open(pattern, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

/* Until it is locked, another process may take it for a dead one's and remove it. */
static int create_locked(const char *parent, const char *pattern, int (*make)(char *pattern),
                         char **path) {
    for (;;) {
        g_autofree char *name = g_build_filename(parent, pattern, NULL);
        int fd = make(name);
        if (fd < 0)
            return -1;
        flock(fd, LOCK_EX);
        if (access(name, F_OK) == 0 || errno != ENOENT) {
            *path = g_steal_pointer(&name);
            return fd;
        }
        close(fd);
    }
}

int temporary_file_create(const char *parent, char **path) {
    return create_locked(parent, FILE_PATTERN, make_file, path);
}

int temporary_directory_create(const char *parent, char **path) {
    return create_locked(parent, DIRECTORY_PATTERN, make_directory, path);
}

/* GLib fills a pattern with capitals and digits alone, so a user's .retort-config is safe. */
static bool fits_pattern(const char *name, const char *pattern) {
    size_t fixed = strcspn(pattern, "X");
    return strlen(name) == strlen(pattern) && strncmp(name, pattern, fixed) == 0 &&
           !name[fixed + strspn(name + fixed, G_CSET_A_2_Z G_CSET_DIGITS)];
}

void temporaries_clear(const char *parent) {
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        bool is_file = fits_pattern(name, FILE_PATTERN);
        if (!is_file && !fits_pattern(name, DIRECTORY_PATTERN))
            continue;
        g_autofree char *path = g_build_filename(parent, name, NULL);
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        struct stat info;
        bool is_dead = fd >= 0 && fstat(fd, &info) == 0 && info.st_uid == geteuid() &&
                       flock(fd, LOCK_SH | LOCK_NB) == 0;
        if (is_dead && is_file)
            unlink(path);
        else if (is_dead)
            directory_remove(path);
        if (fd >= 0)
            close(fd);
    }
}

bool directory_create(const char *path, Error *error) {
    if (g_mkdir_with_parents(path, 0777) != 0)
        return fail_errno(error, "create the directory", path);
    if (access(path, W_OK) != 0)
        return fail_errno(error, "write to the directory", path);
    temporaries_clear(path);
    return true;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

bool directory_remove(const char *path) {
    enum { OPEN_DIRECTORIES = 16 };
    return nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0;
}

bool directory_holds(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat info;
    return lstat(path, &info) == 0;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *directory_list(const char *path) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_name);
    return names;
}

gint64 path_disk_bytes(const char *path) {
    struct stat info;
    if (lstat(path, &info) != 0)
        return 0;
    gint64 bytes = info.st_blocks * S_BLKSIZE;
    g_autoptr(GDir) listing = S_ISDIR(info.st_mode) ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        bytes += path_disk_bytes(entry);
    }
    return bytes;
}

bool directory_check_room(const char *path, Error *error) {
    enum { PROBE_BYTES = 64 << 10 };
    g_autofree char *probe = NULL;
    int fd = temporary_file_create(path, &probe);
    if (fd < 0)
        return fail_errno(error, "write to the directory", path);
    int refusal = posix_fallocate(fd, 0, PROBE_BYTES);
    unlink(probe);
    close(fd);
    errno = refusal;
    return (refusal != ENOSPC && refusal != EDQUOT) ||
           fail_errno(error, "write to the directory", path);
}

bool directory_lock(const char *path, Error *error) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "open the directory", path);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
        call_hold_lock(fd);
        return true;
    }
    close(fd);
    return fail(error, ERROR_SYSTEM, "wait for that run to end, or choose another --out-dir",
                "another run is at work in %s", path);
}

bool directory_is_locked(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return locked;
}
