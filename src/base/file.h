/* Whole files in, whole files out, and paths. Returned strings belong to the caller. */
#pragma once

#include "base/error.h"

#include <stdio.h>

#define FILE_MAX_BYTES ((size_t)1 << 30)

/* Reads a regular file of at most FILE_MAX_BYTES. */
GString *file_read(const char *path, Error *error);
/* The same for an input, which may have been compressed with gzip. */
GString *file_read_decompressed(const char *path, Error *error);
/* The same for text: UTF-16 becomes UTF-8, spaces are made plain, and a binary file is refused. */
GString *file_read_text(const char *path, Error *error);
bool file_decode_text(GString *bytes, const char *path, Error *error);
/* At most the last `limit` bytes; empty if the file cannot be read. */
GString *file_read_tail(const char *path, size_t limit);
GString *descriptor_read_tail(int fd, size_t limit);

/* A file that appears whole or not at all: it is written under a temporary name beside its place
 * and renamed on commit. Write errors are reported then. A symbolic link is followed, a file that
 * is replaced hands on its mode, and a FIFO or a device is simply written to. A name that ends in
 * .gz gets a compressed file. */
typedef struct {
    FILE *stream;
    char *path;
    char *target;    /* where the links lead */
    char *temporary; /* NULL for what is written to directly */
    int fd;          /* valid while there is a path */
} AtomicFile;

bool atomic_file_open(AtomicFile *atomic, const char *path, Error *error);
/* The same, after creating its directory. */
bool atomic_file_open_anywhere(AtomicFile *atomic, const char *path, Error *error);
bool atomic_file_commit(AtomicFile *atomic, Error *error);
/* Safe on a zeroed or committed file. */
void atomic_file_discard(AtomicFile *atomic);

bool file_write(const char *path, const void *data, size_t length, Error *error);
bool file_write_anywhere(const char *path, const GString *text, Error *error);
/* Byte for byte, with its mode and time. It replaces `to`, and no guard is asked. */
bool file_copy(const char *from, const char *to, Error *error);

/* A guard is asked twice about each regular AtomicFile of this call, and may prevent it: before
 * it is begun, when `temporary` is NULL, and before that takes the place of `path`. Calls come one
 * at a time. NULL ends it. */
typedef bool (*WriteGuard)(const char *path, const char *temporary, void *context, Error *error);
void file_guard_writes(WriteGuard guard, void *context);

/* A temporary file or directory is locked for as long as its maker lives. These return a
 * descriptor that holds the lock, or -1 and set errno. */
int temporary_file_create(const char *parent, char **path);
int temporary_directory_create(const char *parent, char **path);
/* Removes those of this user whose maker has died. */
void temporaries_clear(const char *parent);

/* If it is there already, the temporary files of killed runs are cleared from it. */
bool directory_create(const char *path, Error *error);
/* With all that is in it, following no link. If it returns false, errno says why. */
bool directory_remove(const char *path);
/* Is there anything of that relative path in it, be it a broken link? */
bool directory_holds(const char *directory, const char *name);
/* The names in it, sorted; none if it cannot be read. */
GPtrArray *directory_list(const char *path);
/* The disk space of a file, or of a directory with all that is in it. */
gint64 path_disk_bytes(const char *path);
/* Tries to write a little there. It explains the failure of a program that could not say why. */
bool directory_check_room(const char *path, Error *error);
/* Until this call ends. Fails if another holds it; a disk without locks lets anyone. */
bool directory_lock(const char *path, Error *error);
bool directory_is_locked(const char *path);

/* Expands a leading ~ and makes the path absolute. */
char *path_absolute(const char *path);
/* The part of `path` below `directory`, going by their text alone; or NULL. Points into `path`. */
const char *path_within_directory(const char *directory, const char *path);
/* The suffix of the last component, with its dot, or "". Points into `path`. */
const char *path_suffix(const char *path);
bool path_is_compressed(const char *path);
/* These three look past a final .gz. Is the suffix one of the space-separated `suffixes`? */
bool path_has_format(const char *path, const char *suffixes);
/* The path with `ending` in the place of its suffix. */
char *path_with_ending(const char *path, const char *ending);
/* The last component without its suffix. */
char *path_stem(const char *path);
/* Do both exist, as one file? */
bool path_is_same(const char *a, const char *b);
/* A path under the prefix of this code's program or library: "bin/mlmm", "share/retort". */
char *path_installed(const char *relative);
/* A place for this user's records: RETORT_STATE_DIR/<name>, by default under
 * ~/.local/state/retort. It need not exist. */
char *path_in_state(const char *name);
/* Creates and returns that directory. */
char *path_state_directory(const char *name, Error *error);
