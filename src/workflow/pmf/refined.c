#include "workflow/pmf/refined.h"

#include "math/random.h"
#include "math/vector.h"

/* In hartree. A frame that the correction is surer of than the first is not asked for. */
#define TRAINING_GOAL (0.1 / KCAL_PER_HARTREE)
#define MOST_BARRIER_ERROR (1.0 / KCAL_PER_HARTREE)
/* In kT: beyond it the two levels' ensembles differ too much for a second-order estimate. */
#define MOST_SPREAD 2.5

enum { N_SCOUTINGS = 2, MOST_PER_SCOUTING = 36, BATCH = 9 };
enum { N_TESTED_STATES = 3, MOST_TESTS_PER_STATE = 18, TESTED_WINDOWS = 3 };
/* Random streams that no window has. */
enum { SCOUTING_STREAM = 1 << 20, TESTING_STREAM = 1 << 21 };

void pmf_refinement_clear(PmfRefinement *self) {
    corrected_surface_free(self->surface);
    trainer_free(self->trainer);
}

typedef struct {
    const Task *task;
    const double *x;
    const ReactionCoordinate *coordinate;
    const PmfOptions *options;
    Trainer *trainer;
} Training;

/* Places the windows with that calculator, and adds the last frame of each to the frames. */
static bool scout(const Training *training, Calculator *calculator, int round, Frames *frames,
                  Error *error) {
    Task task = *training->task;
    PmfOptions options = *training->options;
    g_auto(PmfResult) result = {0};
    task.calculator = calculator;
    task.checkpoints = NULL;
    options.only_places = true;
    options.n_replicas = 1;
    options.seed = random_stream(options.seed, SCOUTING_STREAM + (guint64)round).state;
    log_line(task.log, LOG_MILESTONE, "\nFrames to train on, from %s", calculator->model->name);
    if (!stage_pmf(&task, training->x, training->coordinate, &options, &result, error))
        return false;
    for (guint i = 0; i < result.windows->len; i++) {
        const Window *window = result.windows->pdata[i];
        g_autofree double *x = md_state_geometry(&window->state, result.umbrella.dynamics);
        frames_add(frames, x, NAN);
    }
    return true;
}

static bool train(const Training *training, Error *error) {
    Trainer *trainer = training->trainer;
    for (int round = 0; round < N_SCOUTINGS; round++) {
        g_autoptr(CorrectedSurface) surface =
            round ? corrected_surface_overall(trainer, NULL, error) : NULL;
        g_autoptr(Frames) frames = frames_new(task_potential(training->task), training->x);
        int most = MIN(MOST_PER_SCOUTING, trainer_left(trainer) / (N_SCOUTINGS - round));
        if ((round && !surface) ||
            !scout(training, round ? surface->calculator : trainer->lower, round, frames, error) ||
            !trainer_explore(trainer, frames, (Exploration){TRAINING_GOAL, most, BATCH}, error))
            return false;
    }
    return true;
}

static void archive_knowledge(Archive *archive, void *state) {
    Knowledge *knowledge = state;
    knowledge->n_points = (guint)archive_int(archive, (int)knowledge->n_points);
    archive_doubles(archive, knowledge->hyper.values, N_HYPERPARAMETERS);
}

/* A run that is resumed must sample the same surface, though the test has added points since. */
static bool fix_surface(const Training *training, PmfRefinement *self, Error *error) {
    Trainer *trainer = training->trainer;
    Knowledge knowledge = {0};
    bool found = false;
    g_autoptr(Checkpoint) checkpoint =
        task_checkpoint(training->task, "correction", training->x, archive_knowledge, &knowledge);
    checkpoint_depend(checkpoint, trainer->upper_model->hash, MODEL_HASH_LENGTH);
    if (!checkpoint_load(checkpoint, &found, error))
        return false;
    if (!found || knowledge.n_points > trainer->set->points->len) {
        if (!train(training, error))
            return false;
        knowledge = trainer_knowledge(trainer);
        if (!checkpoint_save(checkpoint, true, error))
            return false;
    }
    self->n_training_points = knowledge.n_points;
    self->surface = corrected_surface_from(trainer, knowledge, error);
    return self->surface != NULL;
}

/* Carries on copies of the windows nearest to a state, in turn, a segment for each frame. */
static bool draw_frames(const PmfResult *result, int state, int count, GPtrArray *geometries,
                        Error *error) {
    const Umbrella *umbrella = &result->umbrella;
    const Survey *survey = &result->analysis.survey;
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)window_free);
    int middle = 0;
    while (survey->windows[middle] != pmf_window_of_state(result, state))
        middle++;
    for (int i = 0; i < TESTED_WINDOWS; i++) {
        const Window *own =
            survey->windows[CLAMP(middle - TESTED_WINDOWS / 2 + i, 0, survey->n - 1)];
        int stream = TESTING_STREAM + TESTED_WINDOWS * state + i;
        MdState branch = md_state_branch(&own->state, umbrella->dynamics,
                                         random_stream(umbrella->seed, (guint64)stream).state);
        g_ptr_array_add(copies, window_new(umbrella, own->id, own->centre, own->k, branch, 0));
    }
    for (int i = 0; i < count; i++) {
        Window *copy = copies->pdata[i % TESTED_WINDOWS];
        copy->goal++;
        if (!window_run(umbrella, copy, task_potential(umbrella->task), NULL, error))
            return false;
        g_ptr_array_add(geometries, md_state_geometry(&copy->state, umbrella->dynamics));
    }
    return true;
}

/* The free energy from the corrected surface to the upper level there, by its first two cumulants.
 */
static bool test_state(PmfRefinement *self, const PmfResult *result, int state, int count,
                       Estimate *shift, Error *error) {
    g_autoptr(GPtrArray) geometries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    g_autofree double *misses = vector_new((size_t)count);
    if (!draw_frames(result, state, count, geometries, error) ||
        !trainer_evaluate_list(self->trainer, geometries, (PointLabel){0}, points, error))
        return false;
    for (int i = 0; i < count; i++) {
        const TrainingPoint *point = points->pdata[i];
        misses[i] = corrected_surface_miss(self->surface, point);
        self->test.excited_electrons = fmax(self->test.excited_electrons, point->excited_electrons);
    }
    Moments moments = series_moments(misses, count);
    double variance = moments.variance * count / (count - 1);
    double second = variance / (2 * result->umbrella.kt);
    *shift =
        (Estimate){moments.mean - second, variance / count + 2 * second * second / (count - 1)};
    self->test.n_frames += count;
    self->test.spread = fmax(self->test.spread, sqrt(variance));
    log_line(self->task.log, LOG_PROGRESS,
             "Testing %d/%d: the correction misses by %+.2f ± %.2f kcal/mol", state + 1,
             N_TESTED_STATES, moments.mean * KCAL_PER_HARTREE, sqrt(variance) * KCAL_PER_HARTREE);
    return true;
}

static Estimate difference(Estimate from, Estimate to) {
    return (Estimate){to.value - from.value, to.variance + from.variance};
}

static bool test(PmfRefinement *self, int count, PmfResult *result, Error *error) {
    CorrectionTest *found = &self->test;
    Estimate shifts[N_TESTED_STATES];
    for (int state = 0; state < N_TESTED_STATES; state++)
        if (!test_state(self, result, state, count, &shifts[state], error))
            return false;
    found->barrier_shift = difference(shifts[0], shifts[1]);
    found->reaction_shift = difference(shifts[0], shifts[2]);
    result->analysis.barrier.variance += pow(shift_error(found->barrier_shift), 2);
    result->analysis.reaction_energy.variance += pow(shift_error(found->reaction_shift), 2);
    if (found->excited_electrons > MOST_EXCITED_ELECTRONS)
        pmf_record(result, "upper level's electrons", false,
                   "refine to DFT, or take a QM region with less negative charge",
                   "they leak with %s, where %.2f of an electron lies above the lowest levels",
                   self->trainer->upper_model->name, found->excited_electrons);
    pmf_record(
        result, "correction",
        shift_error(found->barrier_shift) <= MOST_BARRIER_ERROR &&
            found->spread <= MOST_SPREAD * result->umbrella.kt,
        "run it again with --no-resume, which trains on the test's frames too, and with "
        "a higher --refine-max-gradients if that was lowered",
        "on %d fresh frames it misses %s by up to %.2f kcal/mol RMS, which makes %.2f in the "
        "barrier; %.2f and %g are allowed",
        found->n_frames, self->trainer->upper_model->name, found->spread * KCAL_PER_HARTREE,
        shift_error(found->barrier_shift) * KCAL_PER_HARTREE,
        MOST_SPREAD * result->umbrella.kt * KCAL_PER_HARTREE,
        MOST_BARRIER_ERROR * KCAL_PER_HARTREE);
    return true;
}

/* Up to half of the budget is kept for the test. */
bool stage_refined_pmf(const Task *task, const double *x, const ReactionCoordinate *coordinate,
                       const PmfOptions *options, const RefineOptions *refine, PmfRefinement *self,
                       PmfResult *result, Error *error) {
    int n_tests = MIN(MOST_TESTS_PER_STATE, refine->max_gradients / (2 * N_TESTED_STATES));
    self->trainer = trainer_new(task, refine, x, error);
    if (!self->trainer)
        return false;
    self->trainer->budget -= N_TESTED_STATES * n_tests;
    if (!fix_surface(&(Training){task, x, coordinate, options, self->trainer}, self, error))
        return false;
    self->task = *task;
    self->task.calculator = self->surface->calculator;
    self->checkpoints.directory = task->checkpoints ? task->checkpoints->directory : NULL;
    g_stpcpy(self->checkpoints.model_hash, self->surface->model->hash);
    self->task.checkpoints = task->checkpoints ? &self->checkpoints : NULL;
    log_line(task->log, LOG_MILESTONE, "\nSampling %s, from %u training points",
             self->surface->model->name, self->n_training_points);
    return stage_pmf(&self->task, x, coordinate, options, result, error) &&
           (!pmf_has_barrier(result) || test(self, n_tests, result, error));
}
