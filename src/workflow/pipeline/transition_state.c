#include "workflow/pipeline/transition_state.h"

#include "chem/stereochemistry.h"
#include "math/vector.h"
#include "workflow/bond_changes.h"
#include "workflow/pipeline/attempt.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/environment.h"
#include "workflow/pipeline/known_reaction.h"

#define LEAST_BARRIER 1e-6 /* hartree */
enum { LONG_BRANCH = 50 /* steps */ };

static bool check_ts(Pipeline *pipeline, ReactionStep *step, const Attempt *attempt) {
    GArray *imaginary = attempt->ts.imaginary;
    step->searched = true;
    step->method = attempt->options.search.method;
    step->imaginary = imaginary ? g_array_ref(imaginary) : NULL;
    if (!imaginary)
        return pipeline_check(pipeline, step, CHECK_TS, false,
                              "the search ended as %s, so no IRC was run",
                              search_status_names[attempt->ts.status]);
    if (attempt->ts.status != SEARCH_CONVERGED)
        return pipeline_check(pipeline, step, CHECK_TS, false,
                              "the search ended at a point with %u imaginary modes",
                              imaginary->len);
    return pipeline_check(pipeline, step, CHECK_TS, true,
                          "converged, with one imaginary mode at %.0fi cm-1",
                          -g_array_index(imaginary, double, 0));
}

/* On one line. The caller frees it. */
static char *changes_between(const Task *task, const double *before, const double *after) {
    g_autoptr(GArray) changes = task_bond_changes(task, before, after);
    return bond_changes_line(changes, task_system(task));
}

static void check_joining(Pipeline *pipeline, const ReactionStep *step, const Attempt *attempt) {
    const Task *task = &pipeline->task;
    g_autofree double *reactant = frames_geometry(step->states, STATE_REACTANT);
    g_autofree double *product = frames_geometry(step->states, STATE_PRODUCT);
    g_autofree char *found = bond_changes_line(step->bond_changes, task_system(task));
    if (!step->segment) {
        bool distinct = core_distance(task_potential(task), reactant, product) > SAME_MINIMUM ||
                        step->bond_changes->len;
        pipeline_check(pipeline, step, CHECK_IRC, distinct,
                       distinct
                           ? "joins two minima, of which the higher is taken for the reactant: %s"
                           : "both sides lead to one minimum: %s",
                       found);
    } else if (attempt->joins) {
        pipeline_check(pipeline, step, CHECK_IRC, true,
                       "joins minima with the bonds of the intended reactant and product: %s",
                       found);
    } else {
        g_autofree double *start = frames_geometry(attempt->path, 0);
        g_autofree double *goal = frames_geometry(attempt->path, -1);
        g_autofree char *before = changes_between(task, start, reactant);
        g_autofree char *after = changes_between(task, goal, product);
        pipeline_check(pipeline, step, CHECK_IRC, false,
                       "joins other minima (against the reactant: %s; against the product: %s), so "
                       "the reaction may have several steps",
                       before, after);
    }
}

/* The IRC may end in another conformer of the surroundings than the path started from. */
static void measure_drift(Pipeline *pipeline, ReactionStep *step, const Frames *path) {
    const Potential *potential = task_potential(&pipeline->task);
    g_autofree double *start = frames_geometry(path, 0);
    g_autofree double *reactant = frames_geometry(step->states, STATE_REACTANT);
    Drift drift = {.energy = frames_energy(step->states, STATE_REACTANT) - frames_energy(path, 0)};
    int count = 0;
    for (int atom = 0; atom < potential->n_atoms; atom++) {
        if (!potential->movable[atom] || potential->core[atom])
            continue;
        double length = vec_norm(vec_sub(vec_at(start, atom), vec_at(reactant, atom)));
        drift.max = fmax(drift.max, length);
        drift.rms += length * length;
        count++;
    }
    drift.rms = sqrt(drift.rms / MAX(count, 1));
    step->drift = drift;
    /* An environment that has settled into a lower basin is expected, and has been checked. */
    if (drift.energy * KCAL_PER_HARTREE > LARGE_DRIFT ||
        (!step->basin_tested && drift.energy * KCAL_PER_HARTREE < -LARGE_DRIFT))
        log_warning(
            pipeline->task.log,
            "%s: the reactant that the IRC reaches, from which the barrier counts, lies %+.2f "
            "kcal/mol from the path's start; the environment has moved by %.2f Å RMS, and by up to "
            "%.2f Å",
            step->tag, drift.energy * KCAL_PER_HARTREE, drift.rms * ANGSTROM_PER_BOHR,
            drift.max * ANGSTROM_PER_BOHR);
}

static void check_stereochemistry(Pipeline *pipeline, const ReactionStep *step,
                                  const Frames *path) {
    const System *system = task_system(&pipeline->task);
    for (int end = 0; end < 2; end++) {
        g_autofree double *wanted = frames_geometry(path, -end);
        g_autofree double *found = frames_geometry(step->states, -end);
        int atom = stereo_difference(system->structure->n_atoms, system->numbers,
                                     system->region->real, system->region->n_real, wanted, found);
        if (atom >= 0)
            pipeline_check(pipeline, step, CHECK_STEREOCHEMISTRY, false,
                           "the IRC reaches another stereoisomer of the %s, which differs at %s",
                           end ? "product" : "reactant", atom_label(system->structure, atom).text);
    }
}

static void check_minima(Pipeline *pipeline, const ReactionStep *step, const Attempt *attempt) {
    const Frames *states = step->states;
    bool converged =
        attempt->ends[0].status == SEARCH_CONVERGED && attempt->ends[1].status == SEARCH_CONVERGED;
    bool below = frames_energy(states, STATE_TS) <
                 fmax(frames_energy(states, STATE_REACTANT), frames_energy(states, STATE_PRODUCT)) +
                     LEAST_BARRIER;
    if (below)
        log_warning(pipeline->task.log,
                    "%s: the transition state lies below its reactant or product", step->tag);
    pipeline_check(
        pipeline, step, CHECK_MINIMA, converged && !below, "%s, and %s below the transition state",
        converged ? "both converged" : "not both converged", below ? "not both lie" : "lie");
}

/* A long branch that ran out of steps has made its choice of valley, and is minimised from there.
 */
static void check_branches(Pipeline *pipeline, const ReactionStep *step, const StageRecord *irc) {
    int fewest = pipeline->options->irc.branch.rms_gradient > 0 ? LONG_BRANCH : 1;
    for (int side = 0; side < 2; side++)
        if (!irc->branches[side].converged && irc->branches[side].n_frames < fewest)
            pipeline_check(pipeline, step, CHECK_IRC, false,
                           "its %s branch did not converge, after %d steps",
                           irc_direction_names[side], irc->branches[side].n_frames);
}

static void take_states(const Pipeline *pipeline, ReactionStep *step, const Attempt *attempt) {
    const Task *task = &pipeline->task;
    int last = frames_count(attempt->irc.frames) - 1;
    g_autofree double *ts = frames_geometry(attempt->ts.frames, 0);
    step->states = attempt_states(task, attempt);
    step->irc = frames_new(task_potential(task), ts);
    frames_append(step->irc, step->states, STATE_REACTANT, STATE_REACTANT);
    frames_append(step->irc, attempt->irc.frames, attempt->backwards ? last : 0,
                  attempt->backwards ? 0 : last);
    frames_append(step->irc, step->states, STATE_PRODUCT, STATE_PRODUCT);
    step->irc_top = frames_nearest_in_energy(step->irc, frames_energy(step->states, STATE_TS));
    step->irc_directory = g_strdup(attempt->irc_directory);
    step->mode = frames_geometry(attempt->ts.frames, 1);
    vector_add(task_dimension(task), step->mode, -1, ts);
    step->bond_changes = task_bond_changes_along(task, step->states);
}

static void conclude(Pipeline *pipeline, ReactionStep *step, const Attempt *attempt) {
    if (!check_ts(pipeline, step, attempt))
        return;
    take_states(pipeline, step, attempt);
    check_branches(pipeline, step, &attempt->irc);
    check_joining(pipeline, step, attempt);
    check_minima(pipeline, step, attempt);
    if (attempt->basin_tested)
        pipeline_check_basin(pipeline, step, attempt->basin);
    const KnownReaction *known = pipeline->options->known;
    if (step->segment && !(known && known->starts_at_top))
        measure_drift(pipeline, step, attempt->path);
    if (step->segment && attempt->joins)
        check_stereochemistry(pipeline, step, attempt->path);
}

/* Another method, with shorter steps, that keeps to the path's direction and sheds surplus modes.
 */
static TsoptOptions second_way(const TsoptOptions *first) {
    TsoptOptions second = *first;
    second.search.method = first->search.method == TS_DIMER ? TS_RS_P_RFO : TS_DIMER;
    second.search.track_mode = true;
    second.search.base.trust_max /= 2;
    second.search.base.trust_start =
        fmin(first->search.base.trust_start, second.search.base.trust_max);
    second.flatten.wanted = true;
    second.flatten.max_rounds = MIN(first->flatten.max_rounds, 5);
    return second;
}

/* How far it got. */
static int merit(const Attempt *attempt, bool ran) {
    return ran + 2 * (attempt->ts.status == SEARCH_CONVERGED) + attempt->has_ends + attempt->joins;
}

bool pipeline_refine_step(Pipeline *pipeline, ReactionStep *step, const Frames *path,
                          Error *error) {
    const PipelineOptions *options = pipeline->options;
    g_auto(Attempt) first = {step, path, "", options->along_tangent, .options = options->tsopt};
    g_auto(Attempt) second = {
        step, path, "retry/", true, second_way(&options->tsopt), .earlier = &first};
    Error second_error;
    bool first_ran = attempt_run(pipeline, &first, error);
    if (!first_ran && !pipeline_may_go_on(error))
        return false;
    bool second_ran = false;
    if (!first.joins && options->tsopt.verify) {
        const char *shortfall =
            first.has_ends ? "the first leads to other minima" : "the first search failed";
        log_warning(pipeline->task.log,
                    "%s: a second way to the transition state is tried, because %s", step->tag,
                    first_ran ? shortfall : error->message);
        second_ran = attempt_run(pipeline, &second, &second_error);
        if (!second_ran && !pipeline_may_go_on(&second_error)) {
            *error = second_error;
            return false;
        }
    }
    bool second_wins = second_ran && merit(&second, true) > merit(&first, first_ran);
    if (!second_wins && !first_ran)
        return pipeline_tolerate(pipeline, step, CHECK_TS, error);
    conclude(pipeline, step, second_wins ? &second : &first);
    return true;
}
