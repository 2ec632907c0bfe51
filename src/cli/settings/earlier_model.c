#include "cli/settings/earlier_model.h"

#include "cli/results/run_identity.h"
#include "io/structure_file.h"
#include "io/xyz.h"
#include "workflow/bond_changes.h"
#include "workflow/ensemble.h"

#define AGAIN_HINT                                                                                 \
    "give the directory of a finished `mlmm all --tsopt`; one of release 0.1.0 gains that file "   \
    "when it "                                                                                     \
    "is run again with --resume"
/* What the reference structure, the charge and the multiplicity of a record stand for. */
#define RESOLVED                                                                                   \
    "input ref_pdb frame charge ligand_charge multiplicity allow_mismatch detect_layer model "     \
    "model_pdb model_indices model_one_based movable_cutoff movable_mm_atoms frozen_mm_atoms"

#define ML_OPTIONS "backend_model backend_python precision calc_factory workers"
/* These say how a model is computed, and leave it the same. */
#define HARMLESS "parm mm_threads workers deterministic backend_python ml_device"

enum { RECORD_VERSION = 1 };

static const Command model_options = {
    .tables = (const Option *const[]){options_system, options_level, options_bonds, NULL}};

/* Within the directory it is relative, so that the results can be moved. */
static json_t *portable_path(const char *directory, const char *path) {
    g_autofree char *whole = path_absolute(path);
    const char *within = path_within_directory(directory, whole);
    return json_text(within ? within : whole);
}

/* The others were meant for the upper level of --refine, or for single points. */
static bool is_of_level(const char *key, LevelKind kind) {
    if (g_str_has_prefix(key, "dft_"))
        return kind == LEVEL_DFT;
    return kind == LEVEL_ML || !words_contain(ML_OPTIONS, key);
}

static json_t *describe_options(const Settings *settings, const Task *task) {
    const System *system = task_system(task);
    json_t *options =
        json_pack("{s:i, s:i}", "charge", system->charge, "multiplicity", system->multiplicity);
    for (OptionWalk walk = {.command = &model_options}; option_next(&walk);) {
        const char *key = walk.row->key;
        if (!settings_given(settings, key) || words_contain(RESOLVED, key) ||
            !is_of_level(key, task->calculator->model->options.level.kind))
            continue;
        const json_t *value = json_object_get(settings->values, key);
        bool is_path = walk.row->type == OPTION_PATH ||
                       (g_str_equal(key, "backend_model") &&
                        task->calculator->model->options.level.method_is_file);
        json_object_set_new(options, key,
                            is_path ? portable_path(task->place.directory, json_string_value(value))
                                    : json_valid(value));
    }
    if (system->topology)
        json_object_set_new(options, "parm",
                            portable_path(task->place.directory, system->options.topology));
    return options;
}

static const char *names_suffix(const Task *task) {
    return task_system(task)->structure->from_cif ? "cif" : "pdb";
}

/* Completes a record, which has what only its kind of run knows. `states` is their directory. */
static bool save(const Settings *settings, const Task *task, const double *x, const char *states,
                 json_t *record, Error *error) {
    const System *system = task_system(task);
    const char *directory = task->place.directory;
    json_t *options = describe_options(settings, task);
    g_autofree char *reactant = g_build_filename(states, "reactant.xyz", NULL);
    g_autofree char *name = g_strconcat("model.", names_suffix(task), NULL);
    g_autofree char *reference = task_path(task, name);
    g_autofree char *destination = task_path(task, MODEL_RECORD);
    json_object_update_missing_new(
        record,
        json_pack("{s:s, s:i, s:s, s:o, s:[{s:i, s:o}]}", "format", "retort-model", "version",
                  RECORD_VERSION, "model_hash", task->calculator->model->hash, "options", options,
                  "conformers", "number", 1, "directory", portable_path(directory, states)));
    json_object_set_new(options, "input", portable_path(directory, reactant));
    Structure layered = system_at(system, system->reference ? system->reference->x : x);
    layered.box = (PeriodicBox){0};
    if (system->topology)
        json_object_set_new(options, "ref_pdb", json_string(name));
    return (!system->topology || structure_write(reference, &layered, error)) &&
           json_write(destination, record, error);
}

/* A frame of a trajectory has layers of its own. */
static json_t *list_conformers(const Task *task, const GArray *conformers) {
    json_t *list = json_array();
    for (guint i = 0; i < conformers->len; i++) {
        const Conformer *conformer = &g_array_index(conformers, Conformer, i);
        g_autofree char *folder = conformer_folder(conformer);
        if (conformer->verified && !conformer_is_repeat(conformers, i))
            json_array_append_new(
                list, json_pack("{s:i, s:s, s:o*}", "number", conformer->number, "directory",
                                folder, "ref_pdb",
                                i && conformer->frame
                                    ? json_sprintf("%s/reactant.%s", folder, names_suffix(task))
                                    : NULL));
    }
    return list;
}

/* Further conformers and larger regions say nothing against the first barrier. */
static bool barrier_is_verified(const PipelineResult *result, const ReactionStep *step) {
    for (guint i = 0; i < result->checks->len; i++) {
        const PipelineCheck *check = &g_array_index(result->checks, PipelineCheck, i);
        if (!check->passed && check->kind != CHECK_CONFORMERS && check->kind != CHECK_REGION)
            return false;
    }
    return step->irc != NULL;
}

/* Where the reaction has several. Its barrier may count from a minimum before its own reactant. */
static json_t *describe_step(const PipelineResult *result, const ReactionStep *step) {
    const double *energies = step->energies[result->headline.kind];
    double own = energies[STATE_TS] - energies[STATE_REACTANT];
    return result->steps->len > 1 ? json_pack("{s:s, s:b}", "tag", step->tag, "has_whole_barrier",
                                              !result->headline.of_path &&
                                                  same_energies(own, result->headline.barrier))
                                  : NULL;
}

/* With these, a record differs from that of any other run on the same model. */
static json_t *list_energies(const Frames *states) {
    return json_pack("[f, f, f]", frames_energy(states, STATE_REACTANT),
                     frames_energy(states, STATE_TS), frames_energy(states, STATE_PRODUCT));
}

bool earlier_model_save(const Settings *settings, const Pipeline *pipeline, Error *error) {
    const Task *task = &pipeline->task;
    const PipelineResult *result = pipeline->result;
    const ReactionStep *step = pipeline_limiting_step(result);
    if (!step)
        return true;
    g_autofree char *path =
        step->irc ? g_strdup_printf("%s/%sfinished_irc_trj.xyz", step->irc_directory,
                                    pipeline->options->irc.prefix)
                  : g_strdup_printf("%s/mep_%s_trj.xyz", task->place.directory, step->tag);
    json_auto_t *record = json_pack(
        "{s:o, s:b, s:b, s:o*, s:o*, s:o*}", "path", portable_path(task->place.directory, path),
        "verified", barrier_is_verified(result, step), "refined", step->refined != NULL,
        "energies_hartree", list_energies(step->states), "step", describe_step(result, step),
        "conformers", result->conformers ? list_conformers(task, result->conformers) : NULL);
    if (pipeline->options->mode == MODE_TS_GUESS && step->bond_changes) {
        g_autofree char *changes = bond_changes_line(step->bond_changes, task_system(task));
        json_object_set_new(record, "guessed_direction", json_text(changes));
    }
    return save(settings, task, pipeline->x, step->directory, record, error);
}

bool earlier_model_save_states(const Settings *settings, const Task *task, const double *x,
                               const Frames *states, Error *error) {
    json_auto_t *record = json_pack("{s:s, s:b, s:o*}", "path", "ts.xyz", "verified", true,
                                    "energies_hartree", list_energies(states));
    return save(settings, task, x, task->place.directory, record, error);
}

static char *path_of(const EarlierModel *earlier, const json_t *value) {
    return g_canonicalize_filename(json_is_string(value) ? json_string_value(value) : "",
                                   earlier->directory);
}

static bool take_option(EarlierModel *earlier, const Option *row, const json_t *value,
                        Error *error) {
    Settings *settings = &earlier->job->settings;
    bool is_path = row->type == OPTION_PATH ||
                   (g_str_equal(row->key, "backend_model") && json_is_string(value) &&
                    directory_holds(earlier->directory, json_string_value(value)));
    g_autofree char *text = is_path                 ? path_of(earlier, value)
                            : json_is_string(value) ? g_strdup(json_string_value(value))
                                                    : json_dumps(value, JSON_ENCODE_ANY);
    if (settings_given(settings, row->key) || row->type == OPTION_LIST)
        return true;
    return settings_set(settings, row, text, error);
}

/* An option of the earlier run that belongs to a region or a level which the user has replaced. */
static bool is_outdated(const EarlierModel *earlier, const char *key) {
    const Settings *own = &earlier->own;
    const json_t *options = json_object_get(earlier->record, "options");
    if (g_str_equal(key, "charge"))
        return settings_given(own, "model") || settings_given(own, "model_pdb") ||
               settings_given(own, "model_indices") || settings_given(own, "ligand_charge");
    bool has_own_level =
        settings_given(own, "calc_file") ||
        (settings_given(own, "backend") &&
         (json_object_get(options, "calc_file") ||
          g_strcmp0(settings_text(own, "backend"), json_get_string(options, "backend")) != 0));
    return has_own_level &&
           (g_str_has_prefix(key, "dft_") || words_contain("backend calc_file " ML_OPTIONS, key));
}

static bool take_options(EarlierModel *earlier, Error *error) {
    const Settings *own = &earlier->own;
    const json_t *options = json_object_get(earlier->record, "options");
    for (OptionWalk walk = {.command = &model_options}; option_next(&walk);) {
        const char *key = walk.row->key;
        const json_t *value = is_outdated(earlier, key) ? NULL : json_object_get(options, key);
        earlier->changed |=
            settings_given(own, key) && !words_contain(HARMLESS, key) &&
            !g_str_has_prefix(key, "bond_") &&
            !json_equal(json_object_get(own->values, key), json_object_get(options, key));
        if (value && !take_option(earlier, option_by_key(own->command, key), value, error))
            return false;
    }
    return true;
}

bool earlier_model_apply(EarlierModel *earlier, Job *job, const char *directory, Error *error) {
    earlier->directory = path_absolute(directory);
    g_autofree char *path = g_build_filename(earlier->directory, MODEL_RECORD, NULL);
    const json_t *record = earlier->record = json_load_file(path, 0, NULL);
    if (g_strcmp0(json_get_string(record, "format"), "retort-model") != 0 ||
        json_integer_value(json_object_get(record, "version")) != RECORD_VERSION ||
        !json_get_string(json_object_get(record, "options"), "input") ||
        !earlier_model_n_conformers(earlier))
        return fail(error, ERROR_INPUT, AGAIN_HINT,
                    "--from: %s is missing, damaged or of a later release", path);
    if (settings_given(&job->settings, "input") || settings_given(&job->settings, "ref_pdb"))
        return fail(error, ERROR_USAGE, "leave out --input and --ref-pdb",
                    "--from gives the structure");
    earlier->job = job;
    earlier->own = job->settings;
    job->settings.values = json_copy(job->settings.values);
    job->settings.given = json_copy(job->settings.given);
    if (take_options(earlier, error))
        return true;
    error_prefix(error, "%s: ", path);
    return false;
}

void earlier_model_clear(EarlierModel *earlier) {
    if (earlier->job) {
        json_decref(earlier->job->settings.values);
        json_decref(earlier->job->settings.given);
        earlier->job->settings = earlier->own;
    }
    json_decref(earlier->record);
    g_free(earlier->directory);
}

static bool add_frames(const char *path, bool with_energies, Frames *frames, Error *error) {
    g_autoptr(GString) text = file_read_text(path, error);
    if (!text)
        return false;
    Lines lines = lines_of(text);
    do {
        Span comment = {0};
        double energy = NAN;
        g_autoptr(Structure) frame = xyz_next_frame(&lines, &comment, path, error);
        if (!frame || (with_energies && !xyz_comment_energy(comment, &energy, error)))
            return false;
        if (frame->n_atoms != frames->n_atoms)
            return fail(error, ERROR_INPUT, "run `mlmm all` there again",
                        "%s has other atoms than the reactant", path);
        frames_add(frames, frame->x, energy);
    } while (xyz_has_frame(lines));
    return true;
}

static const json_t *conformer_entry(const EarlierModel *earlier, int index) {
    return json_array_get(json_object_get(earlier->record, "conformers"), (size_t)index);
}

static char *state_file(const EarlierModel *earlier, int index, ReactionState state) {
    g_autofree char *directory =
        path_of(earlier, json_object_get(conformer_entry(earlier, index), "directory"));
    return g_strdup_printf("%s/%s.xyz", directory, state_stems[state]);
}

static bool check_model(const EarlierModel *earlier, const Calculation *calculation, Error *error) {
    return earlier->changed ||
           g_strcmp0(json_get_string(earlier->record, "model_hash"), calculation->model->hash) ==
               0 ||
           fail(error, ERROR_INPUT,
                "give the topology that it used with --parm, or run `mlmm all` again",
                "--from: the files of %s no longer give the model of that run", earlier->directory);
}

Frames *earlier_model_path(const EarlierModel *earlier, const Calculation *calculation,
                           Error *error) {
    const Task *task = &calculation->task;
    g_autofree char *file = path_of(earlier, json_object_get(earlier->record, "path"));
    g_autofree char *product = state_file(earlier, 0, STATE_PRODUCT);
    g_autoptr(Frames) between = frames_new(task_potential(task), calculation->x);
    g_autoptr(Frames) path = frames_new(task_potential(task), calculation->x);
    if (!check_model(earlier, calculation, error) || !add_frames(file, false, between, error))
        return NULL;
    g_autofree double *first = frames_geometry(between, 0);
    g_autofree double *last = frames_geometry(between, -1);
    bool backwards = core_distance(task_potential(task), first, calculation->x) >
                     core_distance(task_potential(task), last, calculation->x);
    int end = frames_count(between) - 1;
    frames_add(path, calculation->x, NAN);
    frames_append(path, between, backwards ? end : 0, backwards ? 0 : end);
    return add_frames(product, false, path, error) ? g_steal_pointer(&path) : NULL;
}

bool earlier_model_is_verified(const EarlierModel *earlier) {
    return json_is_true(json_object_get(earlier->record, "verified"));
}

void earlier_model_warn_of_level(const EarlierModel *earlier, const Calculation *calculation) {
    if (json_is_true(json_object_get(earlier->record, "refined")))
        log_warning(calculation->task.log,
                    "the barrier in %s was refined, but these differences are those of %s, on the "
                    "structures before refinement",
                    earlier->directory, calculation->model->name);
}

bool earlier_model_check_step(const EarlierModel *earlier, bool needs_whole_barrier, Error *error) {
    const json_t *step = json_object_get(earlier->record, "step");
    const char *tag = json_get_string(step, "tag");
    bool is_whole = json_is_true(json_object_get(step, "has_whole_barrier"));
    if (tag && !is_whole && needs_whole_barrier)
        return fail(error, ERROR_INPUT,
                    "give each step's segments/seg_NN/reactant.xyz and product.xyz to `mlmm all "
                    "--tsopt`, go on from those "
                    "runs, and add the effects on the earlier steps' reaction energies to that on "
                    "this step's barrier",
                    "--from: the barrier of %s counts from a minimum before the reactant of %s, so "
                    "the effects on that step alone could have the wrong sign",
                    earlier->directory, tag);
    const char *guess = json_get_string(earlier->record, "guessed_direction");
    if (guess)
        log_warning(&earlier->job->log,
                    "the run in %s began at a transition state, so this is of the direction that "
                    "goes downhill (%s); for the other, give `mlmm all` its product.xyz and then "
                    "its reactant.xyz",
                    earlier->directory, guess);
    if (tag)
        log_warning(
            &earlier->job->log, "the reaction in %s has several steps, and this is of %s alone%s",
            earlier->directory, tag, is_whole ? "" : ", which has only a part of the barrier");
    return true;
}

int earlier_model_n_conformers(const EarlierModel *earlier) {
    return (int)json_array_size(json_object_get(earlier->record, "conformers"));
}

int earlier_model_conformer_number(const EarlierModel *earlier, int index) {
    return (int)json_integer_value(json_object_get(conformer_entry(earlier, index), "number"));
}

/* The paths are interned, for a system's options must outlive it. */
static SystemOptions options_of_conformer(const EarlierModel *earlier, int index, const Job *job) {
    SystemOptions options = system_options_of_input(&job->settings);
    const json_t *own_layers = json_object_get(conformer_entry(earlier, index), "ref_pdb");
    g_autofree char *reactant = state_file(earlier, index, STATE_REACTANT);
    g_autofree char *reference = path_of(earlier, own_layers);
    options.input = g_intern_string(reactant);
    options.reference = own_layers ? g_intern_string(reference) : options.reference;
    return options;
}

Frames *earlier_model_open(const EarlierModel *earlier, int index, Job *job,
                           Calculation *calculation, Error *error) {
    SystemOptions options = options_of_conformer(earlier, index, job);
    if (!options.topology) {
        error_set(error, ERROR_INPUT,
                  "give the directory of an `mlmm all` on an enzyme with a topology",
                  "--from: in %s every atom is QM, so there are no residues with charges",
                  earlier->directory);
        return NULL;
    }
    calculation->system = system_load(&options, &job->log, &calculation->x, error);
    if (!calculation->system || !calculation_start(calculation, job, NULL, FORCES_ON_ALL, error) ||
        (index == 0 && !check_model(earlier, calculation, error)))
        return NULL;
    g_autoptr(Frames) states = frames_new(task_potential(&calculation->task), calculation->x);
    for (int state = 0; state < N_STATES; state++) {
        g_autofree char *path = state_file(earlier, index, (ReactionState)state);
        if (!add_frames(path, true, states, error))
            return NULL;
    }
    return g_steal_pointer(&states);
}
