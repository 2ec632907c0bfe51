/* mlmm fix-altloc */
#include "base/file.h"
#include "base/text.h"
#include "chem/altloc.h"
#include "cli/job.h"
#include "io/entry.h"
#include "prep/structures.h"

#include <string.h>

typedef struct {
    Job *job;
    const char *output_root; /* of a directory's copies, which are not to be read again */
    int n_residues, n_removed;
    json_t *written;
} Sweep;

static bool check_output(const Settings *settings, const char *path, Error *error) {
    return settings_bool(settings, "overwrite") || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_USAGE, "pass --overwrite, or name another output", "%s exists already",
                path);
}

static void warn_of_orphans(Log *log, const Entry *entry, const GArray *orphans) {
    Examples lost = {0};
    for (guint i = 0; i < orphans->len; i++)
        examples_add(&lost, "%s",
                     atom_label(entry->structure, g_array_index(orphans, int, i)).text);
    if (lost.count)
        log_warning(log, "%s: the conformers that are kept lack %s", entry->path, lost.text);
}

/* `output` is NULL for a change in place. */
static bool fix_file(Sweep *sweep, const char *input, const char *output, Error *error) {
    Job *job = sweep->job;
    g_autoptr(Entry) entry = entry_read(input, error);
    if (!entry)
        return false;
    int n_atoms = entry->structure->n_atoms;
    g_autofree bool *kept = g_new(bool, n_atoms);
    AltlocChoice choice = altlocs_choose(entry->structure, kept);
    warn_of_orphans(&job->log, entry, choice.orphans);
    g_array_unref(choice.orphans);
    int n_removed = 0;
    for (int i = 0; i < n_atoms; i++)
        n_removed += !kept[i];
    log_line(&job->log, LOG_MILESTONE, "%s: %d residues had alternate locations; %d atoms removed",
             input, choice.n_residues, n_removed);
    sweep->n_residues += choice.n_residues;
    sweep->n_removed += n_removed;
    if (!output && !choice.n_residues && !settings_bool(&job->settings, "force"))
        return true;
    g_autofree char *backup = output ? NULL : g_strconcat(input, ".bak", NULL);
    const char *path = output ? output : input;
    json_array_append_new(sweep->written, json_path(path));
    log_line(&job->log, LOG_MILESTONE, "Output: %s", path);
    return check_output(&job->settings, output ? output : backup, error) &&
           (job->dry_run || ((output || file_write_anywhere(backup, entry->text, error)) &&
                             entry_write(entry, FIELD_ALTLOC, kept, path, error)));
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool fix_directory(Sweep *sweep, const char *input, const char *output, int *n_files,
                          Error *error) {
    g_autoptr(GDir) directory = g_dir_open(input, 0, NULL);
    if (!directory)
        return fail_errno(error, "read", input);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = NULL; (name = g_dir_read_name(directory));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_name);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *from = g_build_filename(input, names->pdata[i], NULL);
        g_autofree char *to = output ? g_build_filename(output, names->pdata[i], NULL) : NULL;
        if (g_file_test(from, G_FILE_TEST_IS_DIR)) {
            bool enter = settings_bool(&sweep->job->settings, "recursive") &&
                         !g_file_test(from, G_FILE_TEST_IS_SYMLINK) &&
                         !(output && path_is_same(from, sweep->output_root));
            if (enter && !fix_directory(sweep, from, to, n_files, error))
                return false;
        } else if (words_contain(".pdb .cif", path_suffix(from))) {
            ++*n_files;
            if (!fix_file(sweep, from, to, error))
                return false;
        }
    }
    return true;
}

static char *choose_output(const Settings *settings, const char *input, bool is_directory) {
    const char *given = settings_text(settings, "output");
    g_autofree char *whole = g_canonicalize_filename(input, NULL);
    g_autofree char *name = g_path_get_basename(input);
    if (settings_bool(settings, "inplace"))
        return NULL;
    if (is_directory)
        return given ? g_strdup(given) : g_strconcat(whole, "_clean", NULL);
    if (given && (g_file_test(given, G_FILE_TEST_IS_DIR) || g_str_has_suffix(given, "/")))
        return g_build_filename(given, name, NULL);
    return output_beside(input, given, "_clean");
}

bool run_fix_altloc(Job *job, Error *error) {
    const Settings *settings = &job->settings;
    const char *input = settings_text(settings, "input");
    if (!check_inplace(settings, error))
        return false;
    bool is_directory = g_file_test(input, G_FILE_TEST_IS_DIR);
    if (!is_directory && settings_bool(settings, "recursive"))
        log_warning(&job->log, "--recursive has no effect without a directory");
    g_autofree char *output = choose_output(settings, input, is_directory);
    json_auto_t *written = json_array();
    Sweep sweep = {.job = job, .output_root = output, .written = written};
    int n_files = !is_directory;
    if (!(is_directory ? fix_directory(&sweep, input, output, &n_files, error)
                       : fix_file(&sweep, input, output, error)))
        return false;
    json_object_update_new(job->summary,
                           json_pack("{s:s, s:i, s:i, s:i, s:O}", "status", "ok", "n_files",
                                     n_files, "n_altloc_residues", sweep.n_residues,
                                     "n_atoms_removed", sweep.n_removed, "output_files", written));
    return n_files > 0 || fail(error, ERROR_INPUT, "name another directory, or pass --recursive",
                               "%s holds no .pdb or .cif file", input);
}
