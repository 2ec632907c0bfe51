#include "cli/reruns/conformers.h"

#include "chem/selection.h"
#include "cli/reruns/rerun.h"
#include "math/random.h"
#include "math/threads.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/stage.h"
#include "workflow/pipeline/verdict.h"

#define FRICTION (2 / TIME_PER_PICOSECOND)
#define WARMING_TIME (0.4 * TIME_PER_PICOSECOND)

typedef struct {
    const Job *job;
    const Pipeline *first;
    KnownReaction known;
    const Frames *states; /* of the first */
    GArray *conformers;
} Ensemble;

/* Of the user's trajectory; 0 if the conformers come from dynamics. */
static int frames_given(const Job *job, const Pipeline *first) {
    int n_frames = task_system(&first->task)->structure->n_frames;
    bool is_one_file = json_array_size(settings_list(&job->settings, "input")) == 1;
    return n_frames > 1 && is_one_file && first->options->mode == MODE_SCAN &&
                   !settings_given(&job->settings, "frame")
               ? n_frames
               : 0;
}

bool conformers_check(const Job *job, const Pipeline *first, Error *error) {
    const Settings *settings = &job->settings;
    int n = settings_int(settings, "conformers");
    int n_frames = frames_given(job, first);
    if (n == 1)
        return !(job->share.n_tasks || settings_bool(settings, "merge")) ||
               fail(error, ERROR_USAGE, "add --conformers, or run it as one job",
                    "only conformers can be shared among the tasks of an array");
    if (n > MOST_CONFORMERS)
        return fail(error, ERROR_USAGE, "for more sampling use `mlmm pmf`",
                    "--conformers is above the limit of %d", MOST_CONFORMERS);
    if (settings_bool(settings, "skip_final_freq"))
        return fail(error, ERROR_USAGE, "leave out --skip-final-freq",
                    "--conformers starts from a verified transition state");
    if (n_frames && settings_given(settings, "conformer_time_ps"))
        return fail(
            error, ERROR_USAGE, "leave it out, or start dynamics from one frame with --frame",
            "--conformer-time-ps has no use, for the conformers are the frames of the input");
    return !n_frames || n <= n_frames ||
           fail(error, ERROR_USAGE, "ask for fewer, or take snapshots from dynamics with --frame 1",
                "--conformers is %d, but the input has only %d frames", n, n_frames);
}

/* Water wanders, so a frame gets its own movable layer around the same QM atoms. */
static SystemOptions options_of_frame(const Pipeline *first, int frame, const char *qm_atoms) {
    const System *system = task_system(&first->task);
    SystemOptions options =
        frame && system->topology ? rerun_options_like(system, qm_atoms) : system->options;
    Structure drawn = system_at(system, system->reference ? system->reference->x : first->x);
    options.has_charge = options.has_multiplicity = true;
    options.charge = system->charge;
    options.multiplicity = system->multiplicity;
    options.frame = frame ? frame : options.frame;
    if (frame && system->topology && system->has_environment)
        options.redrawn_radius = layers_radius(&drawn, system->layers);
    return options;
}

static MdOptions dynamics_of(const Ensemble *ensemble, const Conformer *conformer,
                             const System *system) {
    const Settings *settings = &ensemble->job->settings;
    double time =
        conformer->frame ? 0 : settings_real(settings, "conformer_time_ps") * TIME_PER_PICOSECOND;
    return (MdOptions){
        time,
        time,
        WARMING_TIME,
        ensemble_kt(ensemble->first->options),
        FRICTION,
        {system->topology, .heavy_hydrogens = true},
        .seed = random_stream((guint64)settings_int(settings, "seed"), (guint64)conformer->number)
                    .state};
}

static bool calculate(const Ensemble *ensemble, Conformer *conformer, Rerun *rerun, Error *error) {
    const System *system = task_system(&ensemble->first->task);
    g_autofree char *qm_atoms = list_of_selected(system->in_qm, system->structure->n_atoms);
    g_autofree double *x =
        conformer->frame ? NULL : frames_geometry(ensemble->states, STATE_REACTANT);
    SystemOptions options = options_of_frame(ensemble->first, conformer->frame, qm_atoms);
    if (!rerun_open(rerun, &options, x, error) ||
        !rerun_read_options(rerun, &ensemble->known, error))
        return false;
    g_autofree char *branch = g_strdup_printf("conformer_%d", conformer->number);
    rerun->all.pipeline.refine.directory = ensemble->first->options->refine.directory;
    rerun->all.pipeline.refine.branch = branch;
    rerun->all.pipeline.dynamics = dynamics_of(ensemble, conformer, rerun->calculation.system);
    return rerun_run(rerun, conformer, error);
}

static bool calculate_aside(const Ensemble *ensemble, Conformer *conformer, Error *error) {
    g_autofree char *name = g_strdup_printf("conformer_%d", conformer->number);
    g_auto(Rerun) rerun = {0};
    rerun_begin(&rerun, ensemble->job, &ensemble->job->settings, name);
    return rerun_end(&rerun, calculate(ensemble, conformer, &rerun, error), conformer, error);
}

static bool restore_or_calculate(int index, int worker, void *context, Error *error) {
    (void)worker;
    const Ensemble *ensemble = context;
    const ArrayTask *share = &ensemble->job->share;
    const Task *task = &ensemble->first->task;
    Conformer *conformer = &g_array_index(ensemble->conformers, Conformer, index + 1);
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(task->checkpoints, "conformer", conformer_archive, conformer);
    bool restored = false;
    checkpoint_depend(checkpoint, (const int[]){conformer->number, conformer->frame},
                      2 * sizeof(int));
    if (share->n_tasks && index % share->n_tasks != share->task - 1)
        return true;
    if (!checkpoint_load(checkpoint, &restored, error))
        return false;
    if (!restored)
        log_line(task->log, LOG_PROGRESS, "Conformer %d/%u has started", conformer->number,
                 ensemble->conformers->len);
    if (!restored && !(calculate_aside(ensemble, conformer, error) &&
                       (conformer->lacks_gradients || checkpoint_save(checkpoint, true, error))))
        return false;
    if (conformer->verified)
        log_line(task->log, LOG_MILESTONE, "Conformer %d/%u: a barrier of %.2f kcal/mol",
                 conformer->number, ensemble->conformers->len,
                 conformer->barrier * KCAL_PER_HARTREE);
    else
        log_warning(task->log, "conformer %d failed: %s", conformer->number,
                    conformer->problem->str);
    return true;
}

static GArray *list_conformers(const Job *job, const Pipeline *first) {
    int n = settings_int(&job->settings, "conformers");
    int n_frames = frames_given(job, first);
    GArray *conformers = g_array_new(FALSE, FALSE, sizeof(Conformer));
    g_array_set_clear_func(conformers, conformer_clear);
    for (int i = 0; i < n; i++) {
        Conformer conformer = conformer_new(
            i + 1, n_frames ? 1 + (int)lround((double)i * (n_frames - 1) / (n - 1)) : 0);
        g_array_append_val(conformers, conformer);
    }
    conformer_set(&g_array_index(conformers, Conformer, 0), &first->task, first->result);
    return conformers;
}

static void warn_of_repeats(const GArray *conformers, Log *log) {
    Examples repeats = {0};
    for (guint i = 1; i < conformers->len; i++)
        if (conformer_is_repeat(conformers, i))
            examples_add(&repeats, "%d", g_array_index(conformers, Conformer, i).number);
    if (repeats.count)
        log_warning(log,
                    "these conformers fell back into the minimum of an earlier one, and are not "
                    "counted: %s; "
                    "raise --conformer-time-ps, or let more atoms move",
                    repeats.text);
}

static bool conclude(Pipeline *first, GArray *conformers, Error *error) {
    guint n_verified = 0;
    guint n_unfinished = 0;
    for (guint i = 0; i < conformers->len; i++) {
        const Conformer *conformer = &g_array_index(conformers, Conformer, i);
        g_autofree char *folder = conformer_folder(conformer);
        g_autofree char *directory = task_path(&first->task, folder);
        g_autofree char *name = g_strdup_printf("conformer %d", conformer->number);
        rerun_pass_warnings(conformer, name, first->task.log);
        n_verified += conformer->verified;
        n_unfinished += conformer->lacks_gradients;
        if (conformer->verified &&
            !conformer_write(conformer, task_system(&first->task)->structure, directory, error))
            return false;
    }
    if (has_movable_environment(task_potential(&first->task)))
        warn_of_repeats(conformers, first->task.log);
    first->result->conformers = g_array_ref(conformers);
    /* Those that differ most need the most gradients, so a mean without them would be biased. */
    if (n_unfinished)
        pipeline_check(
            first, NULL, CHECK_CONFORMERS, false,
            "the budget of gradients ended in %u of %u, which the same command continues",
            n_unfinished, conformers->len);
    else
        pipeline_check(first, NULL, CHECK_CONFORMERS, 2 * n_verified > conformers->len,
                       "%u of %u have a verified barrier", n_verified, conformers->len);
    return true;
}

bool conformers_run(Job *job, Pipeline *first, Error *error) {
    if (settings_int(&job->settings, "conformers") == 1)
        return true;
    g_autoptr(GArray) conformers = list_conformers(job, first);
    const char *reason = rerun_obstacle(first);
    bool ok = true;
    if (reason) {
        pipeline_check(first, NULL, CHECK_CONFORMERS, false, "no others were tried, because %s",
                       reason);
    } else {
        Ensemble ensemble = {job, first, .states = pipeline_limiting_step(first->result)->states,
                             conformers};
        known_reaction_set(&ensemble.known, &first->task, ensemble.states);
        log_line(first->task.log, LOG_MILESTONE, "\n== conformers");
        ok = threads_work_list((int)conformers->len - 1, stages_at_once(first->task.calculator),
                               restore_or_calculate, &ensemble, error) &&
             (job->share.n_tasks || conclude(first, conformers, error));
        known_reaction_clear(&ensemble.known);
    }
    pipeline_judge(first, true);
    first->result->judged = ok;
    return ok;
}
