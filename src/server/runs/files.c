#include "server/runs/files.h"

#include "base/manifest.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LOGS "logs/"
#define FILES "files/"
enum { MOST_ENTRIES_READ = 5000 }; /* out_dir may be a whole home directory */

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *names_in(const char *path, size_t *budget) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; *budget && directory && (name = g_dir_read_name(directory)); --*budget)
        if (name[0] != '.' && g_utf8_validate(name, -1, NULL))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_name);
    return names;
}

static void add_file(json_t *files, const char *prefix, const char *name, const char *path) {
    g_autofree char *key = g_strconcat(prefix, name, NULL);
    json_object_set_new(files, key, json_text(path));
}

/* Breadth first, and following no link. */
static void add_tree(json_t *files, const char *root, size_t limit) {
    size_t budget = MOST_ENTRIES_READ;
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(""));
    for (guint f = 0; f < folders->len; f++) {
        g_autofree char *folder = g_build_filename(root, folders->pdata[f], NULL);
        g_autoptr(GPtrArray) names = names_in(folder, &budget);
        for (guint i = 0; i < names->len && json_object_size(files) < limit; i++) {
            g_autofree char *name = g_build_filename(folders->pdata[f], names->pdata[i], NULL);
            g_autofree char *path = g_build_filename(root, name, NULL);
            struct stat info = {0};
            lstat(path, &info);
            if (S_ISREG(info.st_mode))
                add_file(files, FILES, name, path);
            else if (S_ISDIR(info.st_mode) &&
                     !words_contain(CHECKPOINTS " " EARLIER_RUNS, names->pdata[i]))
                g_ptr_array_add(folders, g_steal_pointer(&name));
        }
    }
}

/* A utility has no directory: its files are those that its summary names and that it wrote. */
static void add_named(json_t *files, json_t *value, const char *cwd, time_t since) {
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member)
        add_named(files, member, cwd, since);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_named(files, json_array_get(value, i), cwd, since);
    if (!json_is_string(value))
        return;
    g_autofree char *path = g_canonicalize_filename(json_string_value(value), cwd);
    g_autofree char *name = g_path_get_basename(path);
    struct stat info;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_mtime >= since)
        add_file(files, FILES, name, path);
}

static void add_outputs(json_t *files, const RunRecord *record) {
    g_autofree char *path = record_path(record, "summary.json");
    g_autofree char *lock = record_path(record, "lock");
    json_auto_t *summary = json_load_file(path, 0, NULL);
    struct stat born;
    if (stat(lock, &born) == 0)
        add_named(files, summary, record_text(record, "cwd"), born.st_mtime);
}

static void add_logs(json_t *files, const RunRecord *record, size_t limit) {
    size_t budget = MOST_ENTRIES_READ;
    g_autoptr(GPtrArray) names = names_in(record->directory, &budget);
    for (guint i = 0; i < names->len && json_object_size(files) < limit; i++) {
        g_autofree char *path = record_path(record, names->pdata[i]);
        struct stat info;
        if (g_str_has_suffix(path, ".log") && stat(path, &info) == 0 && info.st_size)
            add_file(files, LOGS, names->pdata[i], path);
    }
}

/* NULL for a utility. Another calculation may have moved the results aside. */
static char *results_of(const RunRecord *record) {
    const char *out_dir = record_text(record, "out_dir");
    char *place = out_dir ? manifest_find_run(out_dir, record->id) : NULL;
    return place ? place : g_strdup(out_dir);
}

json_t *run_files(const RunRecord *record, size_t limit) {
    json_t *files = json_object();
    add_logs(files, record, limit / 2);
    g_autofree char *results = results_of(record);
    if (results)
        add_tree(files, results, limit);
    else
        add_outputs(files, record);
    return files;
}

static char *path_within(const char *root, const char *relative) {
    g_autofree char *joined = g_build_filename(root, relative, NULL);
    g_autofree char *real_root = realpath(root, NULL);
    g_autofree char *path = realpath(joined, NULL);
    g_autofree char *prefix = real_root ? g_build_filename(real_root, "/", NULL) : NULL;
    bool inside = path && prefix && g_str_has_prefix(path, prefix);
    return inside && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

char *run_file_path(const RunRecord *record, const char *name) {
    if (g_str_has_prefix(name, LOGS))
        return path_within(record->directory, name + strlen(LOGS));
    g_autofree char *results = results_of(record);
    if (results)
        return g_str_has_prefix(name, FILES) ? path_within(results, name + strlen(FILES)) : NULL;
    json_auto_t *files = json_object();
    add_outputs(files, record);
    return g_strdup(json_get_string(files, name));
}
