#include "cli/reruns/regions.h"

#include "chem/selection.h"
#include "chem/selection_language.h"
#include "cli/reruns/rerun.h"
#include "cli/settings/earlier_model.h"
#include "workflow/analysis/region_growth.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/verdict.h"

enum { MOST_FAILURES = 2 };

typedef struct {
    Job *job;
    const Pipeline *first;
    GArray *trials;
    Rerun *last;  /* the last that was verified; NULL while that is the first */
    bool *barred; /* what a region that failed had added */
    Graph *bonds;
} Series;

static void rerun_free(Rerun *rerun) {
    if (rerun)
        rerun_clear(rerun);
    g_free(rerun);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rerun, rerun_free)

static void series_clear(Series *series) {
    rerun_free(series->last);
    g_free(series->barred);
    graph_free(series->bonds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

bool regions_check(const Job *job, const Pipeline *first, Error *error) {
    const Settings *settings = &job->settings;
    const System *system = task_system(&first->task);
    int most = settings_int(settings, "max_region_atoms");
    if (!settings_bool(settings, "converge_region"))
        return true;
    if (!system->topology)
        return fail(error, ERROR_USAGE, "leave it out, or give a topology and a QM region",
                    "--converge-region has nothing to add, for every atom is QM");
    if (settings_bool(settings, "skip_final_freq"))
        return fail(error, ERROR_USAGE, "leave out --skip-final-freq",
                    "--converge-region starts from a verified transition state");
    return system->region->n_real < most ||
           fail(error, ERROR_USAGE, "raise --max-region-atoms",
                "the QM region has %d atoms already, and may only grow to %d",
                system->region->n_real, most);
}

static const Task *last_task(const Series *series) {
    return series->last ? &series->last->calculation.task : &series->first->task;
}

static Frames *states_of(const Conformer *run, const Task *task) {
    Frames *states = frames_new(task_potential(task), conformer_state(run, STATE_TS) + 1);
    for (int state = 0; state < N_STATES; state++) {
        const double *values = conformer_state(run, (ReactionState)state);
        frames_add(states, values + 1, values[0]);
    }
    return states;
}

static RegionTrial trial_new(const Series *series, const bool *region) {
    const System *last = task_system(last_task(series));
    int n = last->structure->n_atoms;
    g_autofree bool *added = g_new(bool, n);
    RegionTrial trial = {.selection = selection_text(last->structure, series->bonds, region),
                         .run = conformer_new((int)series->trials->len + 1, 0)};
    for (int atom = 0; atom < n; atom++) {
        added[atom] = region[atom] && !last->in_qm[atom];
        trial.n_atoms += region[atom];
    }
    trial.charge = last->charge + topology_formal_charge(last->topology, region).charge -
                   topology_formal_charge(last->topology, last->in_qm).charge;
    trial.added =
        series->trials->len ? selection_text(last->structure, series->bonds, added) : NULL;
    trial.folder =
        series->trials->len ? g_strdup_printf("regions/%02d", trial.run.number) : g_strdup(".");
    return trial;
}

/* What was movable stays so, and nothing else moves but the new QM atoms. */
static bool open_region(const Series *series, const RegionTrial *trial, const bool *region,
                        Rerun *rerun, Error *error) {
    const System *first = task_system(&series->first->task);
    int n = first->structure->n_atoms;
    g_autofree bool *movable = g_new(bool, n);
    for (int atom = 0; atom < n; atom++)
        movable[atom] = first->layers[atom] != LAYER_FROZEN;
    g_autofree char *qm_atoms = list_of_selected(region, n);
    g_autofree char *movable_atoms = list_of_selected(movable, n);
    SystemOptions options = rerun_options_like(first, g_intern_string(qm_atoms));
    options.charge = trial->charge;
    options.movable_mm_atoms = g_intern_string(movable_atoms);
    options.frozen_mm_atoms = NULL;
    options.movable_cutoff = NAN;
    const Conformer *last = &region_last_verified(series->trials, 0)->run;
    return rerun_open(rerun, &options, conformer_state(last, STATE_TS) + 1, error);
}

static bool restore_or_calculate(const Series *series, RegionTrial *trial, const bool *region,
                                 Rerun *rerun, Error *error) {
    const Task *first = &series->first->task;
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(first->checkpoints, "region", conformer_archive, &trial->run);
    bool restored = false;
    checkpoint_depend(checkpoint, region, (size_t)task_potential(first)->n_atoms);
    if (!checkpoint_load(checkpoint, &restored, error))
        return false;
    bool ok = open_region(series, trial, region, rerun, error);
    if (ok && !restored) {
        g_autoptr(Frames) guesses =
            states_of(&region_last_verified(series->trials, 0)->run, &rerun->calculation.task);
        ok = rerun_from_top(rerun, guesses, &trial->run, error);
    }
    trial->run.verified &= ok;
    return rerun_end(rerun, ok, &trial->run, error) && checkpoint_save(checkpoint, true, error);
}

/* So that other commands can go on from it, as from any `mlmm all`. */
static bool write_region(const Series *series, const RegionTrial *trial, const Rerun *rerun,
                         Error *error) {
    g_autofree char *directory = task_path(&series->first->task, trial->folder);
    Task task = rerun->calculation.task;
    task.place.directory = directory;
    g_autoptr(Frames) states = states_of(&trial->run, &task);
    return conformer_write(&trial->run, task_system(&task)->structure, directory, error) &&
           earlier_model_save_states(&series->job->settings, &task, rerun->calculation.x, states,
                                     error);
}

static bool try_region(Series *series, const bool *region, Error *error) {
    Log *log = series->first->task.log;
    RegionTrial added = trial_new(series, region);
    g_array_append_val(series->trials, added);
    RegionTrial *trial = &g_array_index(series->trials, RegionTrial, series->trials->len - 1);
    g_autofree char *name = g_strdup_printf("region_%d", trial->run.number);
    g_autoptr(Rerun) rerun = g_new0(Rerun, 1);
    log_line(log, LOG_PROGRESS, "Region %d has %d atoms, with %s", trial->run.number,
             trial->n_atoms, trial->added);
    rerun_begin(rerun, series->job, &series->job->settings, name);
    rerun->job.log.verbosity = log->verbosity; /* it runs alone, and may take long */
    if (!restore_or_calculate(series, trial, region, rerun, error))
        return false;
    if (!trial->run.verified) {
        log_warning(log, "the region of %d atoms failed: %s", trial->n_atoms,
                    trial->run.problem->str);
        return true;
    }
    log_line(log, LOG_MILESTONE, "Region %d, of %d atoms: a barrier of %.2f kcal/mol",
             trial->run.number, trial->n_atoms, trial->run.barrier * KCAL_PER_HARTREE);
    g_autofree char *where = g_strdup_printf("region %d", trial->run.number);
    rerun_pass_warnings(&trial->run, where, &(Log){.warnings = log->warnings});
    rerun_free(series->last);
    series->last = g_steal_pointer(&rerun);
    return write_region(series, trial, series->last, error);
}

/* A charged group is the likeliest to have spoilt a region, by taking a proton or an electron.
 * Was there one? */
static bool bar_charged_groups(Series *series, const bool *region) {
    const System *last = task_system(last_task(series));
    const Structure *structure = last->structure;
    bool found = false;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        double charge = 0;
        end = structure_residue_end(structure, start);
        for (int atom = start; atom < end; atom++)
            charge += region[atom] && !last->in_qm[atom] ? last->topology->charge[atom] : 0;
        for (int atom = start; atom < end; atom++)
            series->barred[atom] |= fabs(charge) > 0.5 && region[atom];
        found |= fabs(charge) > 0.5;
    }
    return found;
}

static bool grow(Series *series, Error *error) {
    int n = task_potential(&series->first->task)->n_atoms;
    int most = settings_int(&series->job->settings, "max_region_atoms");
    g_autofree bool *region = g_new(bool, n);
    for (int n_failures = 0;
         n_failures < MOST_FAILURES && !region_series_is_complete(series->trials);) {
        const Task *task = last_task(series);
        const RegionTrial *last = region_last_verified(series->trials, 0);
        g_autoptr(Frames) states = states_of(&last->run, task);
        bool grew = false;
        if (!region_grow(task, states, series->barred, most, region, &grew, error))
            return false;
        if (!grew)
            return true;
        if (!try_region(series, region, error))
            return false;
        if (!g_array_index(series->trials, RegionTrial, series->trials->len - 1).run.verified)
            n_failures = bar_charged_groups(series, region) ? n_failures + 1 : MOST_FAILURES;
    }
    return true;
}

static void check_series(Pipeline *first, const GArray *trials) {
    const RegionTrial *last = region_last_verified(trials, 0);
    const RegionTrial *before = region_last_verified(trials, 1);
    if (before)
        pipeline_check(first, NULL, CHECK_REGION, region_converged(trials) != NULL,
                       "from %d to %d QM atoms the barrier moves by %+.2f kcal/mol",
                       before->n_atoms, last->n_atoms,
                       (last->run.barrier - before->run.barrier) * KCAL_PER_HARTREE);
    else
        pipeline_check(first, NULL, CHECK_REGION, false,
                       "no larger one has a verified barrier within --max-region-atoms");
}

/* The series compares potential energies, at the level of -b. */
static bool run_series(Job *job, Pipeline *first, Error *error) {
    const System *system = task_system(&first->task);
    first->result->regions = region_trials_new();
    g_auto(Series) series = {job,
                             first,
                             first->result->regions,
                             NULL,
                             g_new0(bool, system->structure->n_atoms),
                             topology_bonds(system->topology)};
    RegionTrial trial = trial_new(&series, system->in_qm);
    conformer_set(&trial.run, &first->task, first->result);
    double reactant = *conformer_state(&trial.run, STATE_REACTANT);
    trial.run.barrier = *conformer_state(&trial.run, STATE_TS) - reactant;
    trial.run.reaction_energy = *conformer_state(&trial.run, STATE_PRODUCT) - reactant;
    g_array_append_val(series.trials, trial);
    log_line(first->task.log, LOG_MILESTONE, "\n== regions");
    if (!grow(&series, error))
        return false;
    check_series(first, series.trials);
    return true;
}

bool regions_run(Job *job, Pipeline *first, Error *error) {
    if (!settings_bool(&job->settings, "converge_region") || job->share.n_tasks)
        return true;
    const char *reason = rerun_obstacle(first);
    if (reason)
        pipeline_check(first, NULL, CHECK_REGION, false, "no others were tried, because %s",
                       reason);
    bool ok = reason || run_series(job, first, error);
    pipeline_judge(first, true);
    first->result->judged = ok;
    return ok;
}
