/* Preloaded into the ROOT worker, where it sees the files that a cell is about to change, whichever
 * library does it. workers/retort_root/written_files.py turns it on, and reads its notes.
 *
 * RETORT_FILE_NOTES names a file of notes, each a letter, an absolute path and a NUL:
 *   c  created          w  written to, or removed
 *   k  removed by ROOT, as RECREATE does first, and kept under its twin's name
 *   r  redirected: in a replay, its twin stands in for it, and is absent if it seems to be
 * A file's twin is hidden beside it. With RETORT_REPLAY set, no file that was there is changed.
 *
 * It must work in any program, so it uses only the C library, and makes its own system calls. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CREATED = 'c', WRITTEN = 'w', KEPT = 'k', REDIRECTED = 'r' };

/* The worker looks for this symbol. */
extern const int retort_file_guard;
const int retort_file_guard = 1;

typedef struct {
    char note[PATH_MAX + 1]; /* a letter, and then the path */
    char twin[PATH_MAX + 64];
    struct stat status;
    bool exists;
} File;

static int open_plainly(const char *path, int flags, mode_t mode) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode);
}

static bool is_replaying(void) {
    return getenv("RETORT_REPLAY") && getenv("RETORT_FILE_NOTES");
}

/* These are made again from their sources, and the dynamic linker would not follow a twin. */
static bool is_build_product(const char *path) {
    const char *suffix = strrchr(path, '.');
    return strstr(path, "ACLiC") || strstr(path, "/__pycache__/") ||
           (suffix && (strcmp(suffix, ".so") == 0 || strcmp(suffix, ".d") == 0 ||
                       strcmp(suffix, ".pcm") == 0));
}

static bool resolve(int directory, const char *path, bool follows_link, char full[PATH_MAX]) {
    char given[PATH_MAX];
    bool is_relative = path[0] != '/';
    int length = is_relative && directory != AT_FDCWD
                     ? snprintf(given, sizeof given, "/proc/self/fd/%d/%s", directory, path)
                     : snprintf(given, sizeof given, "%s/%s", is_relative ? "." : "", path);
    if (length >= (int)sizeof given)
        return false;
    if (follows_link && realpath(given, full))
        return true;
    char *name = strrchr(given, '/');
    *name++ = '\0';
    if (!realpath(given[0] ? given : "/", full))
        return false;
    size_t used = strlen(full), room = PATH_MAX - used;
    return (size_t)snprintf(full + used, room, "/%s", name) < room;
}

/* False if nobody is listening, or if it is no plain file of the user's. */
static bool locate(int directory, const char *path, bool follows_link, File *file) {
    const char *id = getenv("RETORT_FILE_NOTES_ID");
    char *full = file->note + 1;
    if (!getenv("RETORT_FILE_NOTES") || !id || !path ||
        !resolve(directory, path, follows_link, full))
        return false;
    file->exists = syscall(SYS_newfstatat, AT_FDCWD, full, &file->status, AT_SYMLINK_NOFOLLOW) == 0;
    const char *name = strrchr(full, '/') + 1;
    snprintf(file->twin, sizeof file->twin, "%.*s.%s.retort-%.20s", (int)(name - full), full, name,
             id);
    return (!file->exists || S_ISREG(file->status.st_mode)) && !is_build_product(full) &&
           strncmp(full, "/proc/", 6) != 0 && strncmp(full, "/dev/shm/sem.", 13) != 0;
}

/* The letter of the file's first note, or 0. */
static char first_note(const File *file) {
    int fd = open_plainly(getenv("RETORT_FILE_NOTES"), O_RDONLY, 0);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    char *notes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
    char letter = 0;
    if (notes != MAP_FAILED) {
        for (const char *note = notes; !letter && note < notes + size; note += strlen(note) + 1)
            if (strcmp(note + 1, file->note + 1) == 0)
                letter = note[0];
        munmap(notes, (size_t)size);
    }
    if (fd >= 0)
        close(fd);
    return letter;
}

static bool add_note(File *file, char letter) {
    int fd = open_plainly(getenv("RETORT_FILE_NOTES"), O_WRONLY | O_APPEND, 0);
    file->note[0] = letter;
    bool is_noted = fd >= 0 && write(fd, file->note, strlen(file->note) + 1) > 0;
    if (fd >= 0)
        close(fd);
    return is_noted;
}

static bool copy_to_twin(const File *file) {
    int from = open_plainly(file->note + 1, O_RDONLY, 0);
    int to = open_plainly(file->twin, O_WRONLY | O_CREAT | O_TRUNC, file->status.st_mode & 0777);
    long n = -1;
    while (from >= 0 && to >= 0 && (n = syscall(SYS_sendfile, to, from, NULL, 1 << 30)) > 0)
        ;
    if (from >= 0)
        close(from);
    return (to < 0 || close(to) == 0) && n == 0;
}

/* The path to change in its place; an empty one, on which any call fails, if there is no room. */
static const char *to_change(int directory, const char *path, bool follows_link, bool needs_content,
                             File *file) {
    if (!locate(directory, path, follows_link, file))
        return path;
    int letter = is_replaying() ? first_note(file) : 0;
    if (letter)
        return letter == REDIRECTED ? file->twin : path;
    if (!file->exists || !is_replaying()) {
        add_note(file, file->exists ? WRITTEN : CREATED);
        return path;
    }
    return add_note(file, REDIRECTED) && (!needs_content || copy_to_twin(file)) ? file->twin : "";
}

static const char *to_read(int directory, const char *path, File *file) {
    bool has_twin =
        is_replaying() && locate(directory, path, true, file) && first_note(file) == REDIRECTED;
    return has_twin ? file->twin : path;
}

static const char *to_open(int directory, const char *path, int flags, File *file) {
    if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_TRUNC))
        return to_read(directory, path, file);
    bool starts_empty = (flags & O_CREAT) && (flags & O_TRUNC);
    return to_change(directory, path, true, !starts_empty, file);
}

static const char *to_stream(const char *path, const char *mode, File *file) {
    int flags = mode[0] == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR;
    return to_open(AT_FDCWD, path, mode[0] == 'w' ? flags | O_CREAT | O_TRUNC : flags, file);
}

static void keep_if_root_removes_it(const char *path, void *caller) {
    File file;
    Dl_info place;
    if (is_replaying() || !locate(AT_FDCWD, path, false, &file) || !file.exists ||
        !dladdr(caller, &place))
        return;
    if ((strstr(place.dli_fname, "/libCore.") || strstr(place.dli_fname, "/libRIO.")) &&
        !first_note(&file) && link(file.note + 1, file.twin) == 0)
        add_note(&file, KEPT);
}

/* In a replay, the first removal of a file only hides it. */
static const char *to_remove(int directory, const char *path, File *file, bool *is_done) {
    *is_done =
        is_replaying() && locate(directory, path, false, file) && file->exists && !first_note(file);
    return to_change(directory, path, false, false, file);
}

/* Directories that the first time made, or emptied, are there or full in a replay. */
static int excused(int status, int error) {
    return status != 0 && errno == error && is_replaying() ? 0 : status;
}

/* Defines the C library's function `name` anew, with the original as `next`. Its name in C is
 * another, for the headers have their own ideas of these. */
#define WRAP(result, name, parameters, ...)                                                        \
    result guarded_##name parameters __asm__(#name);                                               \
    result guarded_##name parameters {                                                             \
        static union {                                                                             \
            void *address;                                                                         \
            result(*call) parameters;                                                              \
        } next;                                                                                    \
        if (!next.address)                                                                         \
            next.address = dlsym(RTLD_NEXT, #name);                                                \
        File file;                                                                                 \
        (void)file;                                                                                \
        __VA_ARGS__                                                                                \
    }

#define MODE_AFTER(flags)                                                                          \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    bool has_mode = ((flags) & O_CREAT) || ((flags) & O_DIRECTORY && ((flags) & O_ACCMODE));       \
    mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                                             \
    va_end(rest);

#define WRAP_OPENING(bits)                                                                         \
    WRAP(int, open##bits, (const char *path, int flags, ...),                                      \
         MODE_AFTER(flags) return next.call(to_open(AT_FDCWD, path, flags, &file), flags, mode);)  \
    WRAP(int, openat##bits, (int at, const char *path, int flags, ...),                            \
         MODE_AFTER(flags) return next.call(at, to_open(at, path, flags, &file), flags, mode);)    \
    WRAP(int, __open##bits##_2, (const char *path, int flags),                                     \
         return next.call(to_open(AT_FDCWD, path, flags, &file), flags);)                          \
    WRAP(int, creat##bits, (const char *path, mode_t mode),                                        \
         return next.call(to_stream(path, "w", &file), mode);)                                     \
    WRAP(FILE *, fopen##bits, (const char *path, const char *mode),                                \
         return next.call(to_stream(path, mode, &file), mode);)                                    \
    WRAP(FILE *, freopen##bits, (const char *path, const char *mode, FILE *stream),                \
         return next.call(to_stream(path, mode, &file), mode, stream);)                            \
    WRAP(int, truncate##bits, (const char *path, off_t size),                                      \
         return next.call(to_stream(path, "r+", &file), size);)

/* Programs built for a C library older than 2.33 call the second form. */
#define WRAP_STATUS(name)                                                                          \
    WRAP(int, name, (const char *path, void *status),                                              \
         return next.call(to_read(AT_FDCWD, path, &file), status);)
#define WRAP_OLD_STATUS(name)                                                                      \
    WRAP(int, name, (int version, const char *path, void *status),                                 \
         return next.call(version, to_read(AT_FDCWD, path, &file), status);)

#define FROM(at, path) to_change(at, path, false, true, &source)
#define TO(at, path) to_change(at, path, false, false, &file)

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it loses sight of va_start in a macro
// NOLINTBEGIN(misc-use-internal-linkage): the dynamic linker finds these
// clang-format off
WRAP_OPENING()
WRAP_OPENING(64)
WRAP_STATUS(stat)
WRAP_STATUS(stat64)
WRAP_STATUS(lstat)
WRAP_STATUS(lstat64)
WRAP_OLD_STATUS(__xstat)
WRAP_OLD_STATUS(__xstat64)
WRAP_OLD_STATUS(__lxstat)
WRAP_OLD_STATUS(__lxstat64)

WRAP(int, access, (const char *path, int mode),
     return next.call(to_read(AT_FDCWD, path, &file), mode);)
WRAP(int, mkdir, (const char *path, mode_t mode), return excused(next.call(path, mode), EEXIST);)
WRAP(int, rmdir, (const char *path), return excused(next.call(path), ENOTEMPTY);)

WRAP(int, unlink, (const char *path),
     bool is_done;
     keep_if_root_removes_it(path, __builtin_return_address(0));
     const char *chosen = to_remove(AT_FDCWD, path, &file, &is_done);
     return is_done ? 0 : next.call(chosen);)
WRAP(int, remove, (const char *path),
     bool is_done;
     const char *chosen = to_remove(AT_FDCWD, path, &file, &is_done);
     return is_done ? 0 : excused(next.call(chosen), ENOTEMPTY);)
WRAP(int, unlinkat, (int at, const char *path, int flags),
     bool is_done;
     const char *chosen = to_remove(at, path, &file, &is_done);
     return is_done ? 0 : excused(next.call(at, chosen, flags), ENOTEMPTY);)

WRAP(int, rename, (const char *from, const char *to),
     File source;
     return next.call(FROM(AT_FDCWD, from), TO(AT_FDCWD, to));)
WRAP(int, renameat, (int from_at, const char *from, int to_at, const char *to),
     File source;
     return next.call(from_at, FROM(from_at, from), to_at, TO(to_at, to));)
WRAP(int, renameat2, (int from_at, const char *from, int to_at, const char *to, unsigned flags),
     File source;
     return next.call(from_at, FROM(from_at, from), to_at, TO(to_at, to), flags);)
// clang-format on
// NOLINTEND(misc-use-internal-linkage)
// NOLINTEND(clang-analyzer-valist.Uninitialized)
