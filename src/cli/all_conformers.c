#include "cli/all_conformers.h"

#include "cli/calculation.h"
#include "cli/settings/all_options.h"
#include "math/random.h"
#include "math/threads.h"
#include "math/vector.h"
#include "report/stages.h"
#include "workflow/ensemble.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/stage.h"
#include "workflow/pipeline/verdict.h"

#define FRICTION (2 / TIME_PER_PICOSECOND)
#define WARMING_TIME (0.4 * TIME_PER_PICOSECOND)

typedef struct {
    const Job *job;
    const Pipeline *first;
    const Preparation *preparation;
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
static SystemOptions options_of_frame(const Ensemble *ensemble, int frame, GString *qm_atoms) {
    const System *system = task_system(&ensemble->first->task);
    SystemOptions options = system->options;
    options.alike = NULL;
    options.region_alike = NULL;
    options.has_charge = options.has_multiplicity = true;
    options.charge = system->charge;
    options.multiplicity = system->multiplicity;
    options.frame = frame ? frame : options.frame;
    if (!frame || !system->topology)
        return options;
    for (int i = 0; i < system->region->n_real; i++)
        g_string_append_printf(qm_atoms, "%s%d", i ? "," : "", system->region->real[i] + 1);
    Structure drawn =
        system_at(system, system->reference ? system->reference->x : ensemble->first->x);
    options.qm_atoms = qm_atoms->str;
    options.qm_atoms_base = 1;
    options.qm_pdb = options.qm_selection = NULL;
    options.redrawn_radius = system->has_environment ? layers_radius(&drawn, system->layers) : 0;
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

static bool open_conformer(const Ensemble *ensemble, const Conformer *conformer, Job *job,
                           GString *qm_atoms, Calculation *calculation, Error *error) {
    SystemOptions options = options_of_frame(ensemble, conformer->frame, qm_atoms);
    calculation->system = system_load(&options, &job->log, &calculation->x, error);
    if (calculation->system && !conformer->frame) {
        g_free(calculation->x);
        calculation->x = frames_geometry(ensemble->states, STATE_REACTANT);
    }
    return calculation->system && directory_create(job->checkpoints, error) &&
           calculation_start(calculation, job, NULL, FORCES_ON_MOVABLE, error);
}

static bool calculate(const Ensemble *ensemble, Conformer *conformer, Job *job, Error *error) {
    g_autoptr(GString) qm_atoms = g_string_new("");
    g_auto(Calculation) calculation = {0};
    g_auto(AllOptions) all = {0};
    g_auto(PipelineResult) result = pipeline_result_new();
    g_autoptr(Trainer) trainer = NULL;
    if (!open_conformer(ensemble, conformer, job, qm_atoms, &calculation, error))
        return false;
    PipelineOptions *options = &all.pipeline;
    Pipeline pipeline = {calculation.task, .result = &result, .options = options,
                         .observer = &stage_reports, .x = calculation.x};
    pipeline.task.place.discards = true;
    if (!all_options_read(&all, &job->settings, &pipeline, ensemble->preparation, &ensemble->known,
                          error))
        return false;
    g_autofree char *points = g_strdup_printf(
        "%s/conformer_%d", ensemble->first->options->refine.directory, conformer->number);
    options->refine.directory = points;
    options->dynamics = dynamics_of(ensemble, conformer, calculation.system);
    options->ts_directory = options->freq_directory = options->dft_directory = NULL;
    if (!pipeline_start_refinement(&pipeline, &trainer, error) ||
        !pipeline_run(&pipeline, NULL, error))
        return false;
    conformer_set(conformer, &pipeline.task, &result);
    return true;
}

/* Whatever stops only this conformer is its problem, and no error. */
static bool calculate_aside(const Ensemble *ensemble, Conformer *conformer, Error *error) {
    g_autofree char *directory =
        g_strdup_printf("%s/.conformer_%d", ensemble->job->checkpoints, conformer->number);
    g_autofree char *checkpoints = g_build_filename(directory, "checkpoint", NULL);
    json_auto_t *summary = json_object();
    g_autoptr(GString) text = g_string_new("");
    Job job = {ensemble->job->settings,
               .log.verbosity = ensemble->job->log.verbosity >= LOG_DETAIL ? LOG_PROGRESS : 0,
               .out_dir = directory,
               .checkpoints = checkpoints,
               .summary = summary,
               .text = text};
    bool ok = calculate(ensemble, conformer, &job, error);
    if (!ok && !pipeline_may_go_on(error))
        return false;
    if (!ok)
        g_string_assign(conformer->problem, error->message);
    directory_remove(directory);
    return true;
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
    if (!restored &&
        !(calculate_aside(ensemble, conformer, error) && checkpoint_save(checkpoint, true, error)))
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

static bool conclude(Pipeline *first, GArray *conformers, Error *error) {
    guint n_verified = 0;
    for (guint i = 0; i < conformers->len; i++) {
        const Conformer *conformer = &g_array_index(conformers, Conformer, i);
        n_verified += conformer->verified;
        if (conformer->verified && !conformer_write(conformer, &first->task, error))
            return false;
    }
    first->result->conformers = g_array_ref(conformers);
    pipeline_check(first, NULL, CHECK_CONFORMERS, 2 * n_verified > conformers->len,
                   "%u of %u have a verified barrier", n_verified, conformers->len);
    return true;
}

/* Why the first cannot lead the others, or NULL. */
static const char *obstacle(const Pipeline *first, const GArray *conformers) {
    const ReactionStep *step = pipeline_limiting_step(first->result);
    if (!g_array_index(conformers, Conformer, 0).verified)
        return "the first is not verified";
    if (first->result->steps->len > 1)
        return "the reaction has several steps: give the reactant and the product of one";
    return step->bond_changes->len
               ? NULL
               : "no bond changes, which could lead them to the transition state";
}

bool conformers_run(Job *job, Pipeline *first, const Preparation *preparation, Error *error) {
    if (settings_int(&job->settings, "conformers") == 1)
        return true;
    g_autoptr(GArray) conformers = list_conformers(job, first);
    const char *reason = obstacle(first, conformers);
    bool ok = true;
    if (reason) {
        pipeline_check(first, NULL, CHECK_CONFORMERS, false, "no others were tried, because %s",
                       reason);
    } else {
        Ensemble ensemble = {job, first, preparation,
                             .states = pipeline_limiting_step(first->result)->states, conformers};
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
