#include "cli/calculation.h"

#include "base/call_context.h"
#include "base/text.h"
#include "cli/calculator_check.h"
#include "math/vector.h"
#include "report/methods.h"
#include "report/model.h"
#include "workflow/path/endpoints.h"

static void warn_of_idle_level(Job *job) {
    const Command level = {.tables = (const Option *const[]){options_level, NULL}};
    for (OptionWalk walk = {.command = &level}; option_next(&walk);) {
        g_autofree char *name = option_name(walk.row, false);
        if (settings_typed(&job->settings, walk.row->key) &&
            !words_contain("cmap mm_threads mm_backend deterministic", walk.row->key))
            log_warning(&job->log, "%s has no effect with --mm-only", name);
    }
}

bool calculation_open(Calculation *calculation, Job *job, Forces forces, Error *error) {
    SystemOptions options = system_options_of_input(&job->settings);
    if (option_by_key(job->settings.command, "mm_only") &&
        settings_bool(&job->settings, "mm_only")) {
        options.mm_only = true;
        warn_of_idle_level(job);
    }
    calculation->system = system_load(&options, &job->log, &calculation->x, error);
    return calculation->system && calculation_start(calculation, job, NULL, forces, error);
}

bool calculation_load_ends(Calculation *calculation, Job *job, const SystemOptions *options,
                           const char *const *inputs, GPtrArray *ends, Error *error) {
    const System *system = calculation->system = endpoints_load(
        options, inputs, settings_strings(&job->settings, "ref_pdb"), ends, &job->log, error);
    if (system)
        calculation->x = vector_copy(3 * (size_t)system->structure->n_atoms, ends->pdata[0]);
    return system != NULL;
}

static bool make_model(Calculation *calculation, Job *job, const Level *level, Error *error) {
    ModelOptions options = model_options_read(&job->settings);
    if (level)
        options.level = *level;
    else if (calculation->system->region &&
             !level_read(&options.level, &job->settings, &job->log, error))
        return false;
    const Model *model = calculation->model =
        model_new(calculation->system, &options, calculation->x, &job->log, error);
    if (!model)
        return false;
    model_announce(model, &job->log);
    g_string_append_printf(job->text, "Level: %s\n", model->name);
    if (model->embedding)
        g_string_append_printf(job->text, "Embedding: %s\n", model->embedding);
    calculation->checkpoints.directory = job->checkpoints;
    g_stpcpy(calculation->checkpoints.model_hash, model->hash);
    calculation->checkpoints.version_1_differs = model_differs_from_first_release(model);
    if (job->resumed && settings_bool(&job->settings, "resume") &&
        calculation->checkpoints.version_1_differs)
        log_line(&job->log, LOG_PROGRESS,
                 "Of any checkpoint that release 0.1.0 left, only the geometry is used: its "
                 "energies are those of another model.");
    return true;
}

static void check_hessian_mode(const Task *task, const Settings *settings) {
    if (option_by_key(settings->command, "hessian_calc_mode") &&
        g_strcmp0(settings_text(settings, "hessian_calc_mode"), "Analytical") == 0 &&
        !(task_potential(task)->traits & POTENTIAL_HAS_HESSIAN))
        log_warning(task->log, "%s has no analytic Hessian, so finite differences give it",
                    task->calculator->model->name);
}

bool calculation_start(Calculation *calculation, Job *job, const Level *level, Forces forces,
                       Error *error) {
    const Settings *settings = &job->settings;
    const System *system = calculation->system;
    int n_atoms = system->structure->n_atoms;
    if (forces == FORCES_ON_MOVABLE && system->n_frozen == n_atoms)
        return fail(error, ERROR_USAGE, "freeze fewer atoms, or use `mlmm sp`",
                    "every atom is frozen");
    calculation->movable = g_new(bool, n_atoms);
    for (int atom = 0; atom < n_atoms; atom++)
        calculation->movable[atom] =
            forces == FORCES_ON_ALL ? system->numbers[atom] != 0 : system->movable[atom];
    calculation->summary = job->summary;
    calculation->output = task_output_new(NULL);
    Task *task = &calculation->task;
    *task = (Task){.log = &job->log,
                   .checkpoints = job->checkpoints ? &calculation->checkpoints : NULL,
                   .place = geometry_place(system->structure, job->out_dir,
                                           settings_bool(settings, "convert_files")),
                   .output = &calculation->output};
    json_object_update_new(job->summary, json_pack("{s:o, s:i, s:i}", "input_file",
                                                   json_text(system->options.input), "n_atoms",
                                                   n_atoms, "n_freeze_atoms", system->n_frozen));
    if ((option_by_key(settings->command, "bond_factor") &&
         !bond_rule_read(settings, &task->bonds, error)) ||
        !make_model(calculation, job, level, error))
        return false;
    /* PySCF takes a second to start, and only then tells whether it has the functional. */
    bool idle = job->dry_run && calculation->model->options.level.kind != LEVEL_DFT;
    task->calculator = calculator_new(calculation->model, calculation->movable, calculation->x,
                                      idle, &job->log, error);
    if (task->calculator && !idle)
        check_hessian_mode(task, settings);
    call_becomes_interruptible();
    /* `sp` reuses nothing, and --resume vouches for the calculator. */
    bool unvouched = task->checkpoints && calculation->model->options.level.ml.script &&
                     settings->command != &command_sp &&
                     !(job->resumed && settings_bool(settings, "resume"));
    return task->calculator &&
           (!unvouched || calculator_check_unchanged(task, calculation->x, error));
}

void calculation_clear(Calculation *calculation) {
    if (calculation->task.calculator)
        report_task(&calculation->task, calculation->summary);
    if (calculation->task.calculator && !json_object_get(calculation->summary, "methods")) {
        Methods methods = methods_begin(calculation->model);
        methods_end(&methods, calculation->summary);
    }
    calculator_free(calculation->task.calculator);
    task_output_clear(&calculation->output);
    g_free(calculation->movable);
    model_free(calculation->model);
    g_free(calculation->x);
    system_free(calculation->system);
}
