#include "base/manifest.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define HEADER "retort-manifest 1"

bool manifest_append(const char *directory, const char *kind, const char *value, Error *error) {
    g_autofree char *path = g_build_filename(directory, MANIFEST_PATH, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(error, "write", path);
    off_t size = lseek(fd, 0, SEEK_END);
    g_autofree char *escaped = g_strescape(value, NULL);
    g_autofree char *line = g_strconcat(size ? "" : HEADER "\n", kind, " ", escaped, "\n", NULL);
    errno = ENOSPC; /* which is what a short write means */
    bool ok = write(fd, line, strlen(line)) == (ssize_t)strlen(line);
    if (!ok) {
        error_set_errno(error, "write", path);
        if (ftruncate(fd, size) != 0)
            error_set_errno(error, "repair", path);
    }
    close(fd);
    return ok;
}

/* A manifest may come with someone else's results, and must not lead out of them. */
static bool stays_inside(const char *value) {
    g_autofree char *padded = g_strconcat("/", value, "/", NULL);
    return !strstr(padded, "//") && !strstr(padded, "/../") && !strstr(padded, "/./");
}

GPtrArray *manifest_read(const char *directory, const char *kind) {
    g_autofree char *path = g_build_filename(directory, MANIFEST_PATH, NULL);
    Error error;
    g_autoptr(GString) text = file_read(path, &error);
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    if (!text || !g_str_has_prefix(text->str, HEADER "\n"))
        return values;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    Lines lines = lines_of(text);
    for (Span line; lines_next(&lines, &line);) {
        if (!span_is(span_next_field(&line, ' '), kind))
            continue;
        g_autofree char *escaped = g_strndup(line.data, line.length);
        g_autofree char *value = g_strcompress(escaped);
        if (!stays_inside(value) || g_hash_table_contains(seen, value))
            continue;
        g_hash_table_add(seen, value);
        g_ptr_array_add(values, g_steal_pointer(&value));
    }
    return values;
}

bool manifest_lists(const char *directory, const char *kind, const char *value) {
    g_autoptr(GPtrArray) values = manifest_read(directory, kind);
    return g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL);
}

char *manifest_find_run(const char *out_dir, const char *run_id) {
    if (manifest_lists(out_dir, MANIFEST_RUN, run_id))
        return g_strdup(out_dir);
    g_autofree char *earlier = g_build_filename(out_dir, EARLIER_RUNS, NULL);
    g_autoptr(GPtrArray) names = directory_list(earlier);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *directory = g_build_filename(earlier, names->pdata[i], NULL);
        if (manifest_lists(directory, MANIFEST_RUN, run_id))
            return g_steal_pointer(&directory);
    }
    return NULL;
}
