#include "cli/results/earlier_runs.h"

#include "base/file.h"
#include "base/manifest.h"
#include "base/text.h"
#include "cli/results/named_files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A run is gathered here and then given its number, so that no kill leaves it in two places. */
#define STAGING EARLIER_RUNS "/moving"

bool result_is_summary(const char *name) {
    return words_contain(SUMMARY_NAMES, name);
}

bool result_has_failed(const char *directory) {
    g_autofree char *path = g_build_filename(directory, "summary.json", NULL);
    json_auto_t *summary = json_load_file(path, 0, NULL);
    return json_get_string(summary, "error_type") != NULL;
}

static int highest_number(const char *parent) {
    g_autoptr(GPtrArray) names = directory_list(parent);
    int highest = 0;
    for (guint i = 0; i < names->len; i++) {
        int number = 0;
        if (span_to_int(span_of(names->pdata[i]), &number) && number < G_MAXINT / 2)
            highest = MAX(highest, number);
    }
    return highest;
}

char *earlier_runs_add(const char *directory, Error *error) {
    g_autofree char *parent = g_build_filename(directory, EARLIER_RUNS, NULL);
    if (!directory_create(parent, error))
        return NULL;
    for (int number = highest_number(parent) + 1;; number++) {
        g_autofree char *path = g_strdup_printf("%s/%d", parent, number);
        if (mkdir(path, ACCESSPERMS) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST) {
            error_set_errno(error, "create the directory", path);
            return NULL;
        }
    }
}

static int newest_first(const void *a, const void *b) {
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

GPtrArray *earlier_runs_list(const char *directory) {
    g_autofree char *parent = g_build_filename(directory, EARLIER_RUNS, NULL);
    GPtrArray *paths = directory_list(parent);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *name = paths->pdata[i];
        paths->pdata[i] = g_build_filename(parent, name, NULL);
    }
    g_ptr_array_sort(paths, newest_first);
    return paths;
}

/* The tasks that worked for another calculation, and are over. */
static GPtrArray *other_parts(const char *directory, const RunIdentity *next) {
    g_autofree char *parent = g_build_filename(directory, ARRAY_PARTS, NULL);
    g_autoptr(GPtrArray) names = directory_list(parent);
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(parent, names->pdata[i], NULL);
        Error difference;
        if (directory_holds(path, RUN_IDENTITY_PATH) &&
            !run_identity_check(next, path, &difference) && !directory_is_locked(path))
            g_ptr_array_add(parts, g_build_filename(ARRAY_PARTS, names->pdata[i], NULL));
    }
    return parts;
}

bool earlier_runs_would_keep(const char *directory, const RunIdentity *next) {
    g_autoptr(GPtrArray) files = manifest_read(directory, MANIFEST_FILE);
    bool failed = result_has_failed(directory);
    for (guint i = 0; i < files->len; i++) {
        const char *name = files->pdata[i];
        if (!g_str_equal(name, RUN_IDENTITY_PATH) && !(failed && result_is_summary(name)) &&
            directory_holds(directory, name))
            return true;
    }
    g_autoptr(GPtrArray) parts = next ? other_parts(directory, next) : NULL;
    return parts && parts->len;
}

bool earlier_runs_move_is_unfinished(const char *directory) {
    return directory_holds(directory, STAGING);
}

static bool make_parent(const char *path, Error *error) {
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, ACCESSPERMS) == 0 ||
           fail_errno(error, "create the directory", parent);
}

/* A link would break if it were moved, so what it leads to is copied. */
static bool move(const char *directory, const char *name, const Settings *settings, Error *error) {
    g_autofree char *from = g_build_filename(directory, name, NULL);
    g_autofree char *to = g_build_filename(directory, STAGING, name, NULL);
    if (!g_file_test(from, G_FILE_TEST_EXISTS))
        return true;
    if (!make_parent(to, error))
        return false;
    bool is_file = g_file_test(from, G_FILE_TEST_IS_REGULAR);
    if (is_file && settings_name_input(settings, from))
        return file_copy(from, to, error);
    if (!is_file || !g_file_test(from, G_FILE_TEST_IS_SYMLINK)) {
        if (rename(from, to) == 0)
            return true;
        if (errno != EXDEV || !is_file)
            return fail_errno(error, "move", from);
    }
    return file_copy(from, to, error) && (unlink(from) == 0 || fail_errno(error, "move", from));
}

static void remove_if_empty(const char *directory, const char *name) {
    g_autofree char *inner = g_strdup(name);
    for (bool removed = true; removed && !g_str_equal(inner, ".");) {
        g_autofree char *path = g_build_filename(directory, inner, NULL);
        temporaries_clear(path);
        removed = rmdir(path) == 0;
        g_autofree char *spent = inner;
        inner = g_path_get_dirname(spent);
    }
}

/* The summary goes first, so that it never vouches for a part of a run, and the manifest last. */
static bool gather(const char *directory, const RunIdentity *next, const Settings *settings,
                   Error *error) {
    g_autoptr(GPtrArray) files = manifest_read(directory, MANIFEST_FILE);
    g_autoptr(GPtrArray) folders = manifest_read(directory, MANIFEST_DIRECTORY);
    g_autoptr(GPtrArray) parts = other_parts(directory, next);
    for (guint i = 0; i < files->len; i++)
        if (result_is_summary(files->pdata[i]) &&
            !move(directory, files->pdata[i], settings, error))
            return false;
    for (guint i = 0; i < files->len; i++)
        if (!move(directory, files->pdata[i], settings, error))
            return false;
    for (guint i = 0; i < parts->len; i++)
        if (!move(directory, parts->pdata[i], settings, error))
            return false;
    if (parts->len)
        remove_if_empty(directory, ARRAY_PARTS);
    for (guint i = 0; i < folders->len; i++)
        remove_if_empty(directory, folders->pdata[i]);
    return move(directory, MANIFEST_PATH, settings, error);
}

char *earlier_runs_move_aside(const char *directory, const RunIdentity *next,
                              const Settings *settings, Error *error) {
    g_autofree char *staging = g_build_filename(directory, STAGING, NULL);
    if (!directory_create(staging, error) || !gather(directory, next, settings, error))
        return NULL;
    g_autofree char *place = earlier_runs_add(directory, error);
    bool ok = place && (rename(staging, place) == 0 || fail_errno(error, "move", staging));
    return ok ? g_steal_pointer(&place) : NULL;
}

void earlier_runs_discard_failure(const char *directory) {
    g_autoptr(GPtrArray) files = manifest_read(directory, MANIFEST_FILE);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(directory, files->pdata[i], NULL);
        unlink(path);
    }
    g_autofree char *manifest = g_build_filename(directory, MANIFEST_PATH, NULL);
    unlink(manifest);
}

static bool copy_back(const char *earlier, const char *directory, const char *name, Error *error) {
    g_autofree char *from = g_build_filename(earlier, name, NULL);
    g_autofree char *to = g_build_filename(directory, name, NULL);
    if (!directory_holds(earlier, name) || directory_holds(directory, name))
        return true;
    return manifest_append(directory, MANIFEST_FILE, name, error) && make_parent(to, error) &&
           file_copy(from, to, error);
}

/* The identity comes last, so that a copy that was cut short is not carried on from. */
bool earlier_runs_copy_back(const char *earlier, const char *directory, Error *error) {
    g_autoptr(GPtrArray) folders = manifest_read(earlier, MANIFEST_DIRECTORY);
    for (guint i = 0; i < folders->len; i++)
        if (!manifest_append(directory, MANIFEST_DIRECTORY, folders->pdata[i], error))
            return false;
    g_autoptr(GPtrArray) files = manifest_read(earlier, MANIFEST_FILE);
    for (guint i = 0; i < files->len; i++) {
        const char *name = files->pdata[i];
        if (!result_is_summary(name) && !g_str_equal(name, RUN_IDENTITY_PATH) &&
            !copy_back(earlier, directory, name, error))
            return false;
    }
    return copy_back(earlier, directory, RUN_IDENTITY_PATH, error);
}
