/* Whole files in, whole files out, and paths. Returned strings belong to the caller. */
#pragma once

#include "base/error.h"

#include <stdio.h>

#define FILE_MAX_BYTES ((size_t)1 << 30)

/* Reads a regular file of at most FILE_MAX_BYTES. */
GString *file_read(const char *path, Error *error);
/* The same for text: binary and UTF-16 files are refused. */
GString *file_read_text(const char *path, Error *error);
bool file_check_text(const GString *bytes, const char *path, Error *error);
/* At most the last `limit` bytes; empty if the file cannot be read. */
GString *file_read_tail(const char *path, size_t limit);
GString *descriptor_read_tail(int fd, size_t limit);

/* A file that appears whole or not at all: it is written under a temporary name beside its place
 * and renamed on commit. Write errors are reported then. */
typedef struct {
    FILE *stream;
    char *path;
    char *temporary;
} AtomicFile;

bool atomic_file_open(AtomicFile *atomic, const char *path, Error *error);
/* The same, after creating its directory. */
bool atomic_file_open_anywhere(AtomicFile *atomic, const char *path, Error *error);
bool atomic_file_commit(AtomicFile *atomic, Error *error);
/* Safe on a zeroed or committed draft. */
void atomic_file_discard(AtomicFile *atomic);

bool file_write(const char *path, const void *data, size_t length, Error *error);
bool file_write_anywhere(const char *path, const GString *text, Error *error);
bool directory_create(const char *path, Error *error);
/* With its files, but not its subdirectories. If it returns false, errno says why. */
bool directory_remove(const char *path);
/* Tries to write a little there. It explains the failure of a program that could not say why. */
bool directory_check_room(const char *path, Error *error);
/* Until this process ends. Fails if another holds it; a disk without locks lets anyone. */
bool directory_lock(const char *path, Error *error);

/* Expands a leading ~ and makes the path absolute. */
char *path_absolute(const char *path);
/* The suffix of the last component, with its dot, or "". Points into `path`. */
const char *path_suffix(const char *path);
/* The path with `ending` in the place of its suffix. */
char *path_with_ending(const char *path, const char *ending);
/* The last component without its suffix. */
char *path_stem(const char *path);
/* Do both exist, as one file? */
bool path_is_same(const char *a, const char *b);
/* A path under the directory above the running program's: "bin/mlmm", "share/retort". */
char *path_installed(const char *relative);
/* Creates and returns a directory for this user's records: RETORT_STATE_DIR/<name>, by default
 * under ~/.local/state/retort. */
char *path_state_directory(const char *name, Error *error);
