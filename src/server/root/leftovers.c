#include "server/root/leftovers.h"

#include "base/file.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define KEPT_SECONDS (30 * 24 * 3600.0)

static void prune(const char *parent) {
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        g_autofree char *stem = path_stem(name);
        struct stat info;
        if (!g_uuid_string_is_valid(stem) || lstat(path, &info) != 0 ||
            difftime(time(NULL), info.st_mtime) < KEPT_SECONDS)
            continue;
        if (S_ISDIR(info.st_mode))
            directory_remove(path);
        else
            unlink(path);
    }
}

char *leftover_path_new(const char *folder, const char *suffix) {
    Error error;
    g_autofree char *parent = path_state_directory(folder, &error);
    g_autofree char *id = g_uuid_string_random();
    if (parent)
        prune(parent);
    return g_strconcat(parent ? parent : g_get_tmp_dir(), "/", id, suffix, NULL);
}
