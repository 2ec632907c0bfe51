/* The three states are brought near to the upper level's. The step is then worked out again on the
 * corrected surface, with its IRC and the test of its basin, for the environment may settle in
 * another way there. The states that this finds are converged, and it is done once more to verify
 * them. */
#include "workflow/pipeline/refinement.h"

#include "math/vector.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/energies.h"
#include "workflow/pipeline/transition_state.h"
#include "workflow/refine/stationary.h"

/* In hartree. */
#define PATH_GOAL (0.3 / KCAL_PER_HARTREE)
#define ROUGH_UNCERTAINTY (0.3 / KCAL_PER_HARTREE)
#define SAME_BARRIER (0.5 / KCAL_PER_HARTREE)

#define LABEL_PER_BOHR 1e-3 /* hartree */
#define TANGENT_STEP 0.1    /* bohr */
/* Of a step's budget, each look along the path may take one part in so many. */
enum { PATH_SHARE = 10, MOST_PATH_POINTS = 3, MOST_ROUNDS = 4 };

typedef struct {
    Pipeline *pipeline;
    Trainer *trainer;
    ReactionStep *step;
    RefinedPoint points[N_STATES];
    int n_path_points;
    PipelineOptions options; /* the pipeline's, for the corrected surface; it owns nothing */
    Preset presets[2];       /* of those, for the minima and the transition state */
    /* The step as it was last worked out on the corrected surface, with its checks and warnings. */
    PipelineResult trial;
    Log log;
    double path_uncertainty;
} Refiner;

static void refiner_clear(Refiner *refiner) {
    for (int state = 0; state < N_STATES; state++)
        refined_point_clear(&refiner->points[state]);
    pipeline_result_clear(&refiner->trial);
    g_ptr_array_unref(refiner->log.warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refiner, refiner_clear)

static ReactionStep *trial_step(const Refiner *refiner) {
    return refiner->trial.steps->pdata[0];
}

static void take_states(Refiner *refiner, const ReactionStep *from, int round) {
    for (int state = 0; state < N_STATES; state++) {
        g_autofree double *x = frames_geometry(from->states, state);
        RefinedPoint *point = &refiner->points[state];
        refined_point_move(point, task_dimension(&refiner->pipeline->task), x,
                           state == STATE_TS ? from->mode : NULL,
                           frames_energy(from->states, state));
        point->label.round = round;
    }
}

static void adapt_options(Refiner *refiner) {
    PipelineOptions *options = &refiner->options;
    MinimumOptions *searches[] = {&options->ends.search, &options->tsopt.search.base};
    *options = *refiner->pipeline->options;
    options->with_dft = false;
    for (int state = 0; state < N_STATES; state++)
        refiner->points[state].limits = &searches[state == STATE_TS]->preset->limits;
    for (int i = 0; i < 2; i++) {
        refiner->presets[i] = preset_for_corrected(searches[i]->preset);
        searches[i]->preset = &refiner->presets[i];
    }
}

/* Tells this step's states from those of another, and from a copy that is moved or mirrored. */
static double search_label(const Refiner *refiner) {
    const Frames *states = refiner->step->states;
    g_autofree double *x = frames_geometry(states, STATE_TS);
    size_t n = task_dimension(&refiner->pipeline->task);
    double label = frames_energy(states, STATE_TS) + 2 * frames_energy(states, STATE_REACTANT);
    for (size_t i = 0; i < n; i++)
        label += LABEL_PER_BOHR * (2 + sin((double)i)) * x[i] / (double)n;
    return label;
}

/* From the step's states, or from where an earlier run left them. Returns that run's round. */
static int start_points(Refiner *refiner) {
    const PipelineOptions *options = &refiner->options;
    double search = search_label(refiner);
    const TrainingPoint *latest = training_set_latest(refiner->trainer->set, search, STATE_TS);
    int round = latest ? latest->label.round : 0;
    take_states(refiner, refiner->step, round);
    for (int state = 0; state < N_STATES; state++) {
        RefinedPoint *point = &refiner->points[state];
        point->name = state_labels[state];
        point->label = (PointLabel){search, state, round};
        point->ts_options = state == STATE_TS ? &options->tsopt.search : NULL;
        point->options = state == STATE_TS ? &options->tsopt.search.base : &options->ends.search;
        latest = training_set_latest(refiner->trainer->set, search, state);
        if (latest)
            vector_assign(task_dimension(&refiner->pipeline->task), point->x, latest->x);
    }
    return round;
}

/* The barrier comes first, so the product waits for the other two. */
static bool converge(Refiner *refiner, Error *error) {
    RefinedPoint *points = refiner->points;
    for (bool busy = true; busy;) {
        busy = false;
        for (int i = 0; i < N_STATES && trainer_left(refiner->trainer) > 0; i++) {
            int state = (int[]){STATE_TS, STATE_REACTANT, STATE_PRODUCT}[i];
            if (points[state].converged || (state == STATE_PRODUCT && busy))
                continue;
            if (!refined_point_step(&points[state], refiner->trainer, error))
                return false;
            busy = true;
        }
    }
    return true;
}

/* Goes on until the corrected surface is sure of its own stationary points, or half of the budget
 * is spent. */
static bool approach(Refiner *refiner, Error *error) {
    Trainer *trainer = refiner->trainer;
    int reserve = trainer_left(trainer) / 2;
    for (int state = 0; state < N_STATES; state++)
        refiner->points[state].uncertainty = INFINITY;
    for (bool busy = true; busy;) {
        busy = false;
        for (RefinedPoint *point = refiner->points; point < refiner->points + N_STATES; point++) {
            if (point->uncertainty < ROUGH_UNCERTAINTY ||
                (point->anchor && trainer_left(trainer) <= reserve))
                continue;
            if (!refined_point_step(point, trainer, error))
                return false;
            busy = true;
        }
    }
    return true;
}

/* Each state needs a point. */
static bool can_begin(const Refiner *refiner) {
    int needed = 0;
    for (int state = 0; state < N_STATES; state++)
        needed += !training_set_find(refiner->trainer->set, refiner->points[state].x);
    return needed <= trainer_left(refiner->trainer);
}

static bool begin(Refiner *refiner, int round, Error *error) {
    Trainer *trainer = refiner->trainer;
    for (RefinedPoint *point = refiner->points; point < refiner->points + N_STATES; point++)
        if (!trainer_evaluate(trainer, point->x, point->label, error))
            return false;
    if (round == 0)
        return trainer_explore(trainer, refiner->step->irc,
                               (Exploration){PATH_GOAL, refiner->n_path_points, 1}, error) &&
               approach(refiner, error);
    for (RefinedPoint *point = refiner->points; point < refiner->points + N_STATES; point++)
        if (!refined_point_step(point, trainer, error))
            return false;
    return true;
}

/* A path over the three states, with the transition state's mode for its tangent. */
static Frames *sketch_path(const Refiner *refiner) {
    const Task *task = &refiner->pipeline->task;
    const RefinedPoint *points = refiner->points;
    const RefinedPoint *ts = &points[STATE_TS];
    double top = fmax(ts->energy, fmax(points[0].energy, points[STATE_PRODUCT].energy) + 1e-3);
    Frames *path = frames_new(task_potential(task), ts->x);
    frames_add(path, points[STATE_REACTANT].x, points[STATE_REACTANT].energy);
    for (int side = -1; side <= 1; side++) {
        g_autofree double *x = vector_copy(task_dimension(task), ts->x);
        vector_add(task_dimension(task), x, side * TANGENT_STEP, ts->mode);
        frames_add(path, x, top - abs(side) * 1e-4);
    }
    frames_add(path, points[STATE_PRODUCT].x, points[STATE_PRODUCT].energy);
    return path;
}

/* The surface changes with every point, so its stages keep no checkpoints. */
static Pipeline pipeline_on(Refiner *refiner, Calculator *calculator) {
    Pipeline pipeline = *refiner->pipeline;
    pipeline.task.calculator = calculator;
    pipeline.task.checkpoints = NULL;
    pipeline.task.log = &refiner->log;
    pipeline.result = &refiner->trial;
    pipeline.options = &refiner->options;
    return pipeline;
}

static void hand_on_timings(Refiner *refiner) {
    gsize count = 0;
    g_autofree StageTiming *timings = g_array_steal(refiner->trial.timings, &count);
    g_array_append_vals(refiner->pipeline->result->timings, timings, (guint)count);
}

static bool work_out(Refiner *refiner, Error *error) {
    static const Segment known_ends; /* so that the sketch says which end is the reactant */
    g_autoptr(CorrectedSurface) surface =
        corrected_surface_overall(refiner->trainer, refiner->points[STATE_TS].anchor, error);
    if (!surface)
        return false;
    pipeline_result_clear(&refiner->trial);
    refiner->trial = pipeline_result_new();
    g_ptr_array_set_size(refiner->log.warnings, 0);
    ReactionStep *step =
        pipeline_result_add_step(&refiner->trial, refiner->step->index, &known_ends);
    g_strlcat(step->tag, "/refined", sizeof step->tag);
    Pipeline pipeline = pipeline_on(refiner, surface->calculator);
    g_autoptr(Frames) path = sketch_path(refiner);
    bool ok = pipeline_refine_step(&pipeline, step, path, error);
    hand_on_timings(refiner);
    if (ok && step->irc)
        refiner->path_uncertainty =
            trainer_most_uncertainty(refiner->trainer, surface->process, step->irc);
    return ok;
}

/* Did that find the reaction that is meant? */
static bool trial_is_sound(const Refiner *refiner) {
    const PipelineCheck *failure = first_failure(&refiner->trial);
    return trial_step(refiner)->irc && (!failure || failure->kind > CHECK_MINIMA);
}

/* How far the trial's barrier lies from that of the points. */
static double discrepancy(const Refiner *refiner) {
    const Frames *states = trial_step(refiner)->states;
    return frames_energy(states, STATE_TS) - frames_energy(states, STATE_REACTANT) -
           (refiner->points[STATE_TS].energy - refiner->points[STATE_REACTANT].energy);
}

/* Takes over the trial's states. */
static bool adopt(Refiner *refiner, int round, Error *error) {
    take_states(refiner, trial_step(refiner), round);
    for (int state = 0; state < N_STATES; state++)
        refiner->points[state].uncertainty = refiner->path_uncertainty;
    return trainer_explore(refiner->trainer, trial_step(refiner)->irc,
                           (Exploration){PATH_GOAL, round == 1 ? refiner->n_path_points : 0, 1},
                           error);
}

static bool search(Refiner *refiner, int round, Error *error) {
    if (!begin(refiner, round, error))
        return false;
    for (int n_trials = 1;; n_trials++, round++) {
        if ((round > 0 && !converge(refiner, error)) || !work_out(refiner, error))
            return false;
        bool sound = trial_is_sound(refiner);
        if (trainer_left(refiner->trainer) <= 0 || n_trials == MOST_ROUNDS ||
            (round > 0 && (!sound || fabs(discrepancy(refiner)) < SAME_BARRIER)))
            return true;
        if (sound && !adopt(refiner, round + 1, error))
            return false;
    }
}

/* The frequencies of each state come from the surface that is anchored there. */
static bool find_energies(Refiner *refiner, ReactionStep *step, Error *error) {
    CorrectedSurface *surfaces[N_STATES] = {0};
    Pipeline pipeline = pipeline_on(refiner, refiner->trainer->lower);
    bool ok = true;
    for (int state = 0; ok && refiner->options.with_thermo && state < N_STATES; state++) {
        surfaces[state] =
            corrected_surface_near(refiner->trainer, refiner->points[state].anchor, error);
        ok = surfaces[state] != NULL;
        pipeline.at_states[state] = ok ? surfaces[state]->calculator : NULL;
    }
    ok = ok && pipeline_find_energies(&pipeline, step, error);
    hand_on_timings(refiner);
    for (int state = 0; state < N_STATES; state++)
        corrected_surface_free(surfaces[state]);
    return ok;
}

static void check_convergence(const Refiner *refiner, Refinement *result) {
    g_autoptr(GString) lacking = g_string_new("");
    double force = 0;
    for (int state = 0; state < N_STATES; state++) {
        const RefinedPoint *point = &refiner->points[state];
        result->converged[state] = point->converged;
        result->max_force[state] = point->forces.max_force;
        result->uncertainty[state] = point->uncertainty;
        force = fmax(force, point->forces.max_force);
        if (!point->converged)
            g_string_append_printf(lacking, "%s%s", lacking->len ? ", " : "", point->name);
    }
    if (lacking->len)
        pipeline_check(refiner->pipeline, refiner->step, CHECK_REFINEMENT, false,
                       "its budget ended after %d gradients of %s, so the energies of %s are the "
                       "correction's estimates",
                       result->n_gradients, refiner->trainer->upper_model->name, lacking->str);
    else
        pipeline_check(refiner->pipeline, refiner->step, CHECK_REFINEMENT, true,
                       "the forces of %s at R, TS and P are at most %.1e hartree/bohr",
                       refiner->trainer->upper_model->name, force);
}

/* An ML potential's embedding energy needs xTB's electrons to hold in vacuum too. */
static void check_upper_electrons(const Refiner *refiner) {
    double excited = 0;
    for (int state = 0; state < N_STATES; state++)
        excited = fmax(excited, refiner->points[state].anchor->excited_electrons);
    if (excited > MOST_EXCITED_ELECTRONS)
        pipeline_check(refiner->pipeline, refiner->step, CHECK_ELECTRONS, false,
                       "they leak with %s, where %.2f of an electron lies above the lowest levels",
                       refiner->trainer->upper_model->name, excited);
}

static void hand_on_findings(Refiner *refiner) {
    gsize count = 0;
    g_autofree PipelineCheck *checks = g_array_steal(refiner->trial.checks, &count);
    g_array_append_vals(refiner->pipeline->result->checks, checks, (guint)count);
    Log quiet = {.warnings = refiner->pipeline->task.log->warnings};
    for (guint i = 0; i < refiner->log.warnings->len; i++)
        if (log_is_news(refiner->pipeline->result->listed, refiner->log.warnings->pdata[i]))
            log_warning(&quiet, "%s", (char *)refiner->log.warnings->pdata[i]);
}

/* Where the budget has ended first, that is the cause, and the run has failed for it already. */
static void check_agreement(const Refiner *refiner) {
    double gap = fabs(discrepancy(refiner));
    bool converged =
        refiner->points[STATE_REACTANT].converged && refiner->points[STATE_TS].converged;
    if (converged && gap > BARRIER_TOLERANCE)
        pipeline_check(refiner->pipeline, refiner->step, CHECK_BASIN, false,
                       "the refined barrier lies %.2f kcal/mol from the one along the corrected "
                       "surface's own IRC",
                       gap * KCAL_PER_HARTREE);
}

/* Without an IRC on the corrected surface, nothing says that the points are those of this step. */
static bool conclude(Refiner *refiner, int n_gradients, Error *error) {
    ReactionStep *step = refiner->step;
    ReactionStep *refined = trial_step(refiner);
    Refinement *result = &step->refinement;
    *result =
        (Refinement){.n_gradients = n_gradients, .path_uncertainty = refiner->path_uncertainty};
    check_convergence(refiner, result);
    check_upper_electrons(refiner);
    if (!refined->irc)
        return true;
    check_agreement(refiner);
    g_array_set_size(refined->states->values, 0);
    for (int state = 0; state < N_STATES; state++)
        frames_add(refined->states, refiner->points[state].x, refiner->points[state].energy);
    if (!find_energies(refiner, refined, error))
        return false;
    vector_assign(N_STATES, step->energies[ENERGY_REFINED], refined->energies[ENERGY_POTENTIAL]);
    vector_assign(N_STATES, step->energies[ENERGY_GIBBS_REFINED], refined->energies[ENERGY_GIBBS]);
    step->refined = g_ptr_array_steal_index(refiner->trial.steps, 0);
    return true;
}

static bool refine(Pipeline *pipeline, ReactionStep *step, Error *error) {
    Trainer *trainer = pipeline->trainer;
    int before = trainer_spent(trainer);
    double seconds = trainer->seconds;
    g_auto(Refiner) refiner = {pipeline,
                               trainer,
                               step,
                               .n_path_points =
                                   MIN(MOST_PATH_POINTS, trainer_left(trainer) / PATH_SHARE),
                               .trial = pipeline_result_new(),
                               .log = {pipeline->task.log->verbosity, .warnings = strings_new()}};
    log_line(pipeline->task.log, LOG_MILESTONE, "\n== %s/refined: %s, in at most %d gradients",
             step->tag, trainer->upper_model->name, trainer_left(trainer));
    adapt_options(&refiner);
    int round = start_points(&refiner);
    if (!can_begin(&refiner)) {
        pipeline_check(pipeline, step, CHECK_REFINEMENT, false,
                       "its share of the budget is less than a gradient for each state");
        return true;
    }
    bool ok = search(&refiner, round, error) &&
              conclude(&refiner, trainer_spent(trainer) - before, error);
    hand_on_findings(&refiner);
    StageTiming timing = {g_strconcat(step->tag, "/refined/upper level", NULL),
                          trainer->seconds - seconds, trainer_spent(trainer) - before, false};
    g_array_append_val(pipeline->result->timings, timing);
    return ok || pipeline_tolerate(pipeline, step, CHECK_REFINEMENT, error);
}

/* Each step has an equal share of what is left of the budget. */
bool pipeline_carry_to_upper_level(Pipeline *pipeline, Error *error) {
    Trainer *trainer = pipeline->trainer;
    const GPtrArray *steps = pipeline->result->steps;
    for (guint i = 0; i < steps->len; i++) {
        ReactionStep *step = steps->pdata[i];
        int spent = trainer_spent(trainer);
        int left = pipeline->options->refine.max_gradients - spent;
        trainer->budget = spent + left / (int)(steps->len - i);
        if (step->irc && !refine(pipeline, step, error))
            return false;
    }
    return true;
}
