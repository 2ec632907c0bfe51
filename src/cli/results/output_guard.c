#include "cli/results/output_guard.h"

#include "base/file.h"
#include "base/manifest.h"
#include "cli/results/earlier_runs.h"
#include "cli/results/named_files.h"
#include "cli/results/run_folder.h"

#include <string.h>

struct OutputGuard {
    Job *job;
    GPtrArray *folders; /* the job's result directories */
    GHashTable *own;    /* the absolute paths of files and directories that may be written to */
    GHashTable *places; /* a directory -> where its files are kept */
};

/* The innermost result directory that holds it, or NULL. */
static const char *folder_of(const OutputGuard *guard, const char *path) {
    const char *found = NULL;
    for (guint i = 0; i < guard->folders->len; i++) {
        const char *folder = guard->folders->pdata[i];
        if (path_within_directory(folder, path) && (!found || strlen(folder) > strlen(found)))
            found = folder;
    }
    return found;
}

static bool have_same_bytes(const char *a, const char *b) {
    Error unreadable;
    g_autoptr(GString) first = file_read(a, &unreadable);
    g_autoptr(GString) second = first ? file_read(b, &unreadable) : NULL;
    return second && g_string_equal(first, second);
}

static bool keep(OutputGuard *guard, const char *path, Error *error) {
    const char *folder = folder_of(guard, path);
    g_autofree char *directory = folder ? g_strdup(folder) : g_path_get_dirname(path);
    char *place = g_hash_table_lookup(guard->places, directory);
    if (!place) {
        place = earlier_runs_add(directory, error);
        if (!place)
            return false;
        g_hash_table_insert(guard->places, g_strdup(directory), place);
    }
    g_autofree char *copy = g_build_filename(place, path_within_directory(directory, path), NULL);
    g_autofree char *parent = g_path_get_dirname(copy);
    if (!directory_create(parent, error) || !file_copy(path, copy, error))
        return false;
    log_warning(&guard->job->log, "%s was there already, and is kept as %s", path, copy);
    return true;
}

static bool claim(OutputGuard *guard, const char *kind, const char *path, Error *error) {
    const char *folder = folder_of(guard, path);
    if (folder && !manifest_append(folder, kind, path_within_directory(folder, path), error))
        return false;
    g_hash_table_add(guard->own, g_strdup(path));
    return true;
}

static bool admit(const char *name, const char *temporary, void *context, Error *error) {
    OutputGuard *guard = context;
    if (g_strcmp0(name, g_getenv("MLMM_SUMMARY_FILE")) == 0)
        return true;
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    if (!temporary) {
        g_autofree char *directory = g_path_get_dirname(path);
        return g_hash_table_contains(guard->own, directory) ||
               claim(guard, MANIFEST_DIRECTORY, directory, error);
    }
    if (g_hash_table_contains(guard->own, path))
        return true;
    bool in_the_way = g_file_test(path, G_FILE_TEST_EXISTS) &&
                      !settings_name_output(&guard->job->settings, path) &&
                      !have_same_bytes(path, temporary);
    return (!in_the_way || keep(guard, path, error)) && claim(guard, MANIFEST_FILE, path, error);
}

static void take_over(OutputGuard *guard, const char *folder, const char *kind) {
    g_autoptr(GPtrArray) names = manifest_read(folder, kind);
    for (guint i = 0; i < names->len; i++)
        g_hash_table_add(guard->own, g_build_filename(folder, names->pdata[i], NULL));
}

OutputGuard *output_guard_start(Job *job) {
    OutputGuard *guard = g_new(OutputGuard, 1);
    *guard = (OutputGuard){job, run_folders_of(job),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (guint i = 0; i < guard->folders->len; i++) {
        take_over(guard, guard->folders->pdata[i], MANIFEST_FILE);
        take_over(guard, guard->folders->pdata[i], MANIFEST_DIRECTORY);
    }
    file_guard_writes(admit, guard);
    return guard;
}

void output_guard_stop(OutputGuard *guard) {
    file_guard_writes(NULL, NULL);
    g_ptr_array_unref(guard->folders);
    g_hash_table_unref(guard->own);
    g_hash_table_unref(guard->places);
    g_free(guard);
}
