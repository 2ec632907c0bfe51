#include "cli/reruns/rerun.h"

#include "math/vector.h"
#include "report/stages.h"
#include "workflow/pipeline/checks.h"

void rerun_begin(Rerun *rerun, const Job *parent, const Settings *settings, const char *name) {
    char *directory = g_strdup_printf("%s/.%s", parent->checkpoints, name);
    rerun->job = (Job){*settings,
                       .log.verbosity = parent->log.verbosity >= LOG_DETAIL ? LOG_PROGRESS : 0,
                       .log.warnings = strings_new(),
                       .out_dir = directory,
                       .checkpoints = g_build_filename(directory, "checkpoint", NULL),
                       .summary = json_object(),
                       .text = g_string_new("")};
    rerun->result = pipeline_result_new();
}

void rerun_clear(Rerun *rerun) {
    if (!rerun->job.out_dir)
        return;
    pipeline_result_clear(&rerun->result);
    all_options_clear(&rerun->all);
    calculation_clear(&rerun->calculation);
    g_ptr_array_unref(rerun->job.log.warnings);
    g_free(rerun->job.out_dir);
    g_free(rerun->job.checkpoints);
    json_decref(rerun->job.summary);
    g_string_free(rerun->job.text, TRUE);
}

bool rerun_open(Rerun *rerun, const SystemOptions *system, const double *x, Error *error) {
    Calculation *calculation = &rerun->calculation;
    calculation->system = system_load(system, &rerun->job.log, &calculation->x, error);
    if (calculation->system && x)
        vector_assign(3 * (size_t)calculation->system->structure->n_atoms, calculation->x, x);
    return calculation->system && directory_create(rerun->job.checkpoints, error) &&
           calculation_start(calculation, &rerun->job, NULL, FORCES_ON_MOVABLE, error);
}

bool rerun_read_options(Rerun *rerun, const KnownReaction *known, Error *error) {
    PipelineOptions *options = &rerun->all.pipeline;
    rerun->pipeline =
        (Pipeline){rerun->calculation.task, .result = &rerun->result, .options = options,
                   .observer = &stage_reports, .x = rerun->calculation.x};
    rerun->pipeline.task.place.discards = true;
    if (!all_options_read(&rerun->all, &rerun->job.settings, &rerun->pipeline, &(Preparation){0},
                          known, error))
        return false;
    options->ts_directory = options->freq_directory = options->dft_directory = NULL;
    return true;
}

bool rerun_run(Rerun *rerun, Conformer *outcome, Error *error) {
    g_autoptr(Trainer) trainer = NULL;
    if (!pipeline_start_refinement(&rerun->pipeline, &trainer, error) ||
        !pipeline_run(&rerun->pipeline, NULL, error))
        return false;
    outcome->n_upper_gradients = trainer ? trainer_spent(trainer) : 0;
    conformer_set(outcome, &rerun->pipeline.task, &rerun->result);
    outcome->lacks_gradients = !outcome->verified && trainer && trainer_left(trainer) < N_STATES;
    for (guint i = 0; outcome->verified && i < rerun->job.log.warnings->len; i++)
        g_string_append_printf(outcome->warnings, "%s\n",
                               (char *)rerun->job.log.warnings->pdata[i]);
    return true;
}

bool rerun_from_top(Rerun *rerun, const Frames *guesses, Conformer *outcome, Error *error) {
    PipelineOptions *options = &rerun->all.pipeline;
    g_auto(KnownReaction) known = {0};
    known_reaction_set(&known, &rerun->calculation.task, guesses);
    known.starts_at_top = true;
    if (!rerun_read_options(rerun, &known, error))
        return false;
    options->with_thermo = options->with_dft = false;
    options->refine.level.kind = LEVEL_NONE;
    return rerun_run(rerun, outcome, error);
}

bool rerun_end(Rerun *rerun, bool ok, Conformer *outcome, const Error *error) {
    if (!ok && (error->kind == ERROR_INTERRUPTED || error->kind == ERROR_SYSTEM))
        return false;
    if (!ok)
        g_string_assign(outcome->problem, error->message);
    directory_remove(rerun->job.out_dir);
    return true;
}

void rerun_pass_warnings(const Conformer *outcome, const char *name, Log *log) {
    g_auto(GStrv) lines = g_strsplit(outcome->warnings->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        log_pass_warning(log, name, *line);
}

SystemOptions rerun_options_like(const System *system, const char *qm_atoms) {
    SystemOptions options = system->options;
    options.has_charge = options.has_multiplicity = true;
    options.charge = system->charge;
    options.multiplicity = system->multiplicity;
    options.qm_atoms = qm_atoms;
    options.qm_atoms_base = 1;
    options.qm_pdb = options.qm_selection = NULL;
    options.expected_cuts = NULL;
    return options;
}

const char *rerun_obstacle(const Pipeline *first) {
    const ReactionStep *step = pipeline_limiting_step(first->result);
    const PipelineCheck *failure = first_failure(first->result);
    if (!step || (failure && failure->kind < CHECK_CONFORMERS))
        return "the first is not verified";
    if (first->result->steps->len > 1)
        return "the reaction has several steps: give the reactant and the product of one";
    return step->bond_changes->len
               ? NULL
               : "no bond changes, which could lead them to the transition state";
}
