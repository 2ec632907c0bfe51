#include "prep/altlocs.h"

#include "base/file.h"
#include "base/manifest.h"
#include "base/text.h"
#include "chem/altloc.h"
#include "io/entry.h"

#include <unistd.h>

typedef struct {
    const AltlocOptions *options;
    Log *log;
    AltlocResult *result;
} AltlocRun;

static bool check_output(const AltlocOptions *options, const char *path, Error *error) {
    return options->overwrite || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_USAGE, "pass --overwrite, or name another output", "%s exists already",
                path);
}

/* `output` is NULL for a change in place. */
static bool fix_file(AltlocRun *run, const char *input, const char *output, Error *error) {
    run->result->n_files++;
    g_autoptr(Entry) entry = entry_read(input, error);
    if (!entry)
        return false;
    int n_atoms = entry->structure->n_atoms;
    g_autofree bool *kept = g_new(bool, n_atoms);
    AltlocChoice choice = altlocs_choose(entry->structure, NULL, kept);
    altlocs_warn_of_orphans(entry->structure, entry->path, choice.orphans, run->log);
    g_array_unref(choice.orphans);
    int n_removed = 0;
    for (int i = 0; i < n_atoms; i++)
        n_removed += !kept[i];
    log_line(run->log, LOG_MILESTONE, "%s: %d residues had alternate locations; %d atoms removed",
             input, choice.n_residues, n_removed);
    run->result->n_residues += choice.n_residues;
    run->result->n_atoms_removed += n_removed;
    if (!output && !choice.n_residues && !run->options->force)
        return true;
    g_autofree char *backup = output ? NULL : g_strconcat(input, ".bak", NULL);
    const char *path = output ? output : input;
    g_ptr_array_add(run->result->written, g_canonicalize_filename(path, NULL));
    log_line(run->log, LOG_MILESTONE, "Output: %s", path);
    return check_output(run->options, output ? output : backup, error) &&
           (run->options->dry_run || ((output || file_copy(input, backup, error)) &&
                                      entry_write(entry, FIELD_ALTLOC, kept, path, error)));
}

static bool fix_directory(AltlocRun *run, const char *input, const char *output, Error *error) {
    if (access(input, R_OK | X_OK) != 0)
        return fail_errno(error, "read", input);
    g_autoptr(GPtrArray) names = directory_list(input);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *from = g_build_filename(input, names->pdata[i], NULL);
        g_autofree char *to = output ? g_build_filename(output, names->pdata[i], NULL) : NULL;
        if (g_file_test(from, G_FILE_TEST_IS_DIR)) {
            bool enter = run->options->recursive && !g_file_test(from, G_FILE_TEST_IS_SYMLINK) &&
                         !g_str_equal(names->pdata[i], EARLIER_RUNS) &&
                         !(output && path_is_same(from, run->options->output));
            if (enter && !fix_directory(run, from, to, error))
                return false;
        } else if (path_has_format(from, ".pdb .cif")) {
            if (!fix_file(run, from, to, error))
                return false;
        }
    }
    return true;
}

bool stage_altlocs(const AltlocOptions *options, Log *log, AltlocResult *result, Error *error) {
    AltlocRun run = {options, log, result};
    *result = (AltlocResult){.written = strings_new()};
    if (!(g_file_test(options->input, G_FILE_TEST_IS_DIR) ? fix_directory : fix_file)(
            &run, options->input, options->output, error))
        return false;
    return result->n_files > 0 ||
           fail(error, ERROR_INPUT, "name another directory, or pass --recursive",
                "%s holds no .pdb or .cif file", options->input);
}
