#include "base/file.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

char *path_absolute(const char *path) {
    if (path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
        return g_build_filename(g_get_home_dir(), path + 1, NULL);
    return g_canonicalize_filename(path, NULL);
}

const char *path_within_directory(const char *directory, const char *path) {
    size_t length = strlen(directory) - (g_str_equal(directory, "/") ? 1 : 0);
    return strncmp(path, directory, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

const char *path_suffix(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

bool path_is_compressed(const char *path) {
    return words_contain(".gz", path_suffix(path));
}

static char *without_compression(const char *path) {
    return g_strndup(path,
                     path_is_compressed(path) ? (size_t)(path_suffix(path) - path) : strlen(path));
}

bool path_has_format(const char *path, const char *suffixes) {
    g_autofree char *plain = without_compression(path);
    return words_contain(suffixes, path_suffix(plain));
}

char *path_with_ending(const char *path, const char *ending) {
    g_autofree char *plain = without_compression(path);
    return g_strdup_printf("%.*s%s", (int)(path_suffix(plain) - plain), plain, ending);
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

/* The program or the shared library that this code is in. The loader has no name for a program. */
static char *own_file(void) {
    static const char here = 0;
    Dl_info symbol;
    const struct link_map *object = NULL;
    dladdr1(&here, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    return object->l_name[0] ? g_strdup(object->l_name) : g_file_read_link("/proc/self/exe", NULL);
}

char *path_installed(const char *relative) {
    g_autofree char *program = own_file();
    g_autofree char *path = g_build_filename(program, "..", "..", relative, NULL);
    return g_canonicalize_filename(path, NULL);
}

char *path_in_state(const char *name) {
    const char *chosen = g_getenv("RETORT_STATE_DIR");
    g_autofree char *root = chosen && chosen[0]
                                ? path_absolute(chosen)
                                : g_build_filename(g_get_user_state_dir(), "retort", NULL);
    return g_build_filename(root, name, NULL);
}

char *path_state_directory(const char *name, Error *error) {
    g_autofree char *path = path_in_state(name);
    if (g_mkdir_with_parents(path, 0700) != 0) {
        error_set(error, ERROR_SYSTEM, "set RETORT_STATE_DIR to a directory that you may write to",
                  "cannot create %s: %s", path, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&path);
}
