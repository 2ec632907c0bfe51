/* mlmm screen */
#include "report/screen.h"
#include "cli/reruns/variants.h"
#include "workflow/bond_changes.h"

static void names_archive(Archive *archive, void *names) {
    archive_strings(archive, names);
}

static void append_mutant_names(GPtrArray *names, const GArray *variants) {
    for (guint i = 1; i < variants->len; i++)
        g_ptr_array_add(names, g_strdup(g_array_index(variants, Variant, i).name));
}

/* The variants of earlier runs in this directory stay in the screen. */
static bool add_earlier(const Task *task, const WildType *wild, GArray *variants, Error *error) {
    g_autoptr(GPtrArray) names = strings_new();
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(task->checkpoints, "variants", names_archive, names);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    append_mutant_names(names, variants);
    g_array_set_size(variants, 1);
    for (guint i = 0; i < names->len; i++)
        if (!variants_add_listed(variants, wild, names->pdata[i], error))
            return false;
    g_ptr_array_set_size(names, 0);
    append_mutant_names(names, variants);
    return checkpoint_save(checkpoint, true, error);
}

static bool add_given(const Job *job, const WildType *wild, GArray *variants, Log *log,
                      Error *error) {
    const Settings *settings = &job->settings;
    g_autoptr(GPtrArray) passed_over = strings_new();
    for (const char *const *list = settings_strings(settings, "mutations"); *list; list++)
        if (!variants_add_listed(variants, wild, *list, error)) {
            error_prefix(error, "--mutations: ");
            return false;
        }
    if (settings_bool(settings, "alanine_scan"))
        variants_add_alanine_scan(variants, wild,
                                  settings_real(settings, "site_radius") * BOHR_PER_ANGSTROM,
                                  passed_over);
    for (guint i = 0; i < passed_over->len; i++)
        log_warning(log, "the alanine scan leaves out %s", (const char *)passed_over->pdata[i]);
    return variants->len > 1 || fail(error, ERROR_USAGE,
                                     "give --mutations, as in R90A,E78Q+R90K, or --alanine-scan "
                                     "with a --site-radius that reaches a side chain",
                                     "there is no variant to screen");
}

static bool prepare(const Job *job, const Task *task, const Frames *states, GArray *variants,
                    MutationLibrary *library, Error *error) {
    const System *system = task_system(task);
    g_autoptr(Graph) bonds = topology_bonds(system->topology);
    g_autoptr(GArray) changes = task_bond_changes_along(task, states);
    g_autofree bool *reacting = g_new0(bool, system->structure->n_atoms);
    Structure structure = system_at(system, states->base);
    WildType wild = {&structure, bonds, system->in_qm, reacting};
    bond_changes_mark(changes, reacting);
    if (!changes->len)
        return fail(error, ERROR_INPUT, "give the directory of a run in which bonds form or break",
                    "--from: no bond changes, which could lead a mutant to its transition state");
    if (!add_given(job, &wild, variants, task->log, error) ||
        (!job->share.n_tasks && !add_earlier(task, &wild, variants, error)))
        return false;
    return mutation_library_load(library, system->options.topology, system->topology, variants,
                                 task->log, error);
}

bool run_screen(Job *job, Error *error) {
    g_auto(EarlierModel) earlier = {0};
    g_auto(Calculation) calculation = {0};
    g_auto(MutationLibrary) library = {0};
    g_autoptr(GArray) variants = variants_new();
    if (!earlier_model_apply(&earlier, job, settings_text(&job->settings, "from"), error) ||
        !earlier_model_check_step(&earlier, true, error))
        return false;
    if (settings_given(&earlier.own, "hess_mm_atoms"))
        return fail(error, ERROR_USAGE, "leave it out, or set calc.hess_cutoff",
                    "calc.hess_mm_atoms lists atoms by number, and a mutant's have other numbers");
    g_autoptr(Frames) states = earlier_model_open(&earlier, 0, job, &calculation, error);
    if (!states || !prepare(job, &calculation.task, states, variants, &library, error))
        return false;
    g_auto(Screen) screen =
        screen_new(&calculation.task, variants, earlier_model_n_conformers(&earlier));
    screen.force_field = library.templates.force_field;
    log_line(&job->log, LOG_MILESTONE,
             "Screen: the wild type and %u variant%s, in %d conformer%s; side chains of %s",
             variants->len - 1, plural_ending(variants->len - 1), screen.n_conformers,
             plural_ending(screen.n_conformers), screen.force_field);
    earlier_model_warn_of_level(&earlier, &calculation);
    if (job->dry_run)
        return true;
    if (!variants_run(job, &earlier, &library, &screen, error))
        return false;
    job->status = "share_done";
    if (job->share.n_tasks)
        return true;
    bool ok =
        report_screen(&screen, earlier_model_is_verified(&earlier), job->summary, job->text, error);
    job->status = g_intern_string(json_get_string(job->summary, "status"));
    job->hint = g_intern_string(json_get_string(job->summary, "hint"));
    return ok;
}
