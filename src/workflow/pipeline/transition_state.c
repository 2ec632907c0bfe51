/* One reactive step of `mlmm all`: its transition state, the IRC, the two minima, and whether those
 * are the ones that were meant. */
#include "workflow/pipeline/stage.h"

#include "chem/geometry.h"
#include "chem/stereochemistry.h"
#include "math/vector.h"
#include "workflow/bond_changes.h"

#define LEAST_BARRIER 1e-6 /* hartree */

enum { MODE_FRAMES = 16, LONG_BRANCH = 50 /* steps */ };

/* One try at a step's transition state. Each part is filled in only if the one before it succeeded.
 */
typedef struct {
    const Reaction *reaction;
    bool is_second;
    TsoptOptions settings;
    Outcome saddle, irc, ends[2]; /* in the end, the reactant is the first */
    bool has_ends, backwards, joins;
} Attempt;

static void attempt_clear(Attempt *attempt) {
    outcome_clear(&attempt->saddle);
    outcome_clear(&attempt->irc);
    outcome_clear(&attempt->ends[0]);
    outcome_clear(&attempt->ends[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static const char *tag_of(const Reaction *reaction) {
    return json_get_string(reaction->entry, "tag");
}

static bool has_path(const Reaction *reaction) {
    return frames_count(reaction->frames) > 1;
}

static bool has_converged(const Outcome *outcome) {
    return g_strcmp0(json_get_string(outcome->summary, "status"), "converged") == 0;
}

static bool find_saddle(const Pipeline *pipeline, const Task *task, const void *input,
                        Frames *frames, Error *error) {
    const Attempt *attempt = input;
    const Frames *path = attempt->reaction->frames;
    int top = frames_top(path);
    g_autofree double *guess = frames_geometry(path, top);
    bool guided =
        has_path(attempt->reaction) && (pipeline->plan.along_tangent || attempt->is_second);
    g_autofree double *tangent = guided ? mep_tangent(task->level->potential, path, top) : NULL;
    return stage_tsopt(task, guess, tangent, &attempt->settings, frames, error);
}

static bool follow(const Pipeline *pipeline, const Task *task, const void *saddle, Frames *frames,
                   Error *error) {
    return stage_irc(task, saddle, &pipeline->plan.irc, frames, error);
}

static bool minimise(const Pipeline *pipeline, const Task *task, const void *x, Frames *frames,
                     Error *error) {
    return stage_opt(task, x, &pipeline->plan.ends, frames, error);
}

static void place_part(Step *step, const Pipeline *pipeline, const Attempt *attempt,
                       const char *part, const char *key) {
    step_place(step, pipeline, key, "%s/%s%s", tag_of(attempt->reaction),
               attempt->is_second ? "retry/" : "", part);
}

/* How badly the two minima fit the path's ends, this way round: by bonds, and then by distance. */
static double misfit(const Task *task, const Attempt *attempt, bool backwards, guint *n_bonds) {
    double distance = 0;
    *n_bonds = 0;
    for (int end = 0; end < 2; end++) {
        g_autofree double *wanted = frames_geometry(attempt->reaction->frames, -end);
        g_autofree double *found = frames_geometry(attempt->ends[end != backwards].frames, 0);
        g_autoptr(GArray) changes = task_bond_changes(task, wanted, found);
        *n_bonds += changes->len;
        distance += core_distance(task->level->potential, wanted, found);
    }
    return *n_bonds + distance / (1 + distance);
}

static void assign_ends(const Task *task, Attempt *attempt) {
    guint n_bonds[2] = {0, 0};
    attempt->backwards =
        has_path(attempt->reaction)
            ? misfit(task, attempt, true, &n_bonds[1]) < misfit(task, attempt, false, &n_bonds[0])
            : frames_energy(attempt->ends[1].frames, 0) > frames_energy(attempt->ends[0].frames, 0);
    attempt->joins = n_bonds[attempt->backwards] == 0;
    attempt->has_ends = true;
    Outcome reactant = attempt->ends[attempt->backwards];
    attempt->ends[1] = attempt->ends[!attempt->backwards];
    attempt->ends[0] = reactant;
}

static bool minimise_ends(Pipeline *pipeline, Attempt *attempt, Error *error) {
    g_autofree double *first = frames_geometry(attempt->irc.frames, 0);
    g_autofree double *last = frames_geometry(attempt->irc.frames, -1);
    g_auto(Step) forward = {.run = minimise, .input = first, .start = first};
    g_auto(Step) backward = {.run = minimise, .input = last, .start = last};
    place_part(&forward, pipeline, attempt, "forward_end", NULL);
    place_part(&backward, pipeline, attempt, "backward_end", NULL);
    if (!pipeline_two_steps(pipeline, (Step[]){forward, backward}, attempt->ends, error))
        return false;
    assign_ends(&pipeline->task, attempt);
    return true;
}

static bool try_once(Pipeline *pipeline, Attempt *attempt, Error *error) {
    const Frames *path = attempt->reaction->frames;
    g_autofree double *guess = frames_geometry(path, frames_top(path));
    g_auto(Step) search = {.run = find_saddle, .input = attempt, .start = guess};
    place_part(&search, pipeline, attempt, "ts", "tsopt_out_dir");
    if (!pipeline_step(pipeline, &search, &attempt->saddle, error))
        return false;
    if (!has_converged(&attempt->saddle))
        return true;
    g_autofree double *saddle = frames_geometry(attempt->saddle.frames, 0);
    g_auto(Step) descent = {.run = follow, .input = saddle, .start = saddle};
    place_part(&descent, pipeline, attempt, "irc", NULL);
    if (!pipeline_step(pipeline, &descent, &attempt->irc, error))
        return false;
    json_object_set_new(attempt->irc.summary, "directory", json_text(descent.directory));
    return minimise_ends(pipeline, attempt, error);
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

static char *named(const Reaction *reaction, const char *check) {
    return g_strdup_printf("%s %s", tag_of(reaction), check);
}

static bool check_saddle(Pipeline *pipeline, const Attempt *attempt) {
    const json_t *summary = attempt->saddle.summary;
    json_t *count = json_object_get(summary, "n_imaginary_modes");
    json_t *frequencies = json_object_get(summary, "imaginary_frequencies_cm");
    g_autofree char *name = named(attempt->reaction, "saddle");
    json_object_set(attempt->reaction->entry, "optimizer", json_object_get(summary, "optimizer"));
    json_object_set_new(attempt->reaction->entry, "ts_imag",
                        json_pack("{s:O?, s:O?}", "n_imag", count, "frequencies_cm", frequencies));
    if (has_converged(&attempt->saddle))
        return pipeline_check(pipeline, true, name,
                              "converged, with one imaginary mode at %.0fi cm-1",
                              -json_number_value(json_array_get(frequencies, 0)));
    if (json_is_integer(count))
        return pipeline_check(pipeline, false, name,
                              "the search ended at a point with %d imaginary modes",
                              (int)json_integer_value(count));
    return pipeline_check(pipeline, false, name, "the search ended as %s, so no IRC was run",
                          json_get_string(summary, "status"));
}

/* On one line. The caller frees it. */
static char *changes_between(const Task *task, const double *before, const double *after) {
    g_autoptr(GArray) changes = task_bond_changes(task, before, after);
    return bond_report_line(changes, task_system(task));
}

static void check_joining(Pipeline *pipeline, const Attempt *attempt, const Frames *states) {
    const Task *task = &pipeline->task;
    const Reaction *reaction = attempt->reaction;
    g_autofree char *name = named(reaction, "IRC");
    g_autofree double *reactant = frames_geometry(states, 0);
    g_autofree double *product = frames_geometry(states, 2);
    g_autofree char *found = changes_between(task, reactant, product);
    json_object_set_new(reaction->entry, "irc_bond_changes", json_string(found));
    if (!has_path(reaction)) {
        bool distinct = core_distance(task->level->potential, reactant, product) > SAME_MINIMUM ||
                        task_bonds_differ(task, reactant, product);
        pipeline_check(pipeline, distinct, name,
                       distinct
                           ? "joins two minima, of which the higher is taken for the reactant: %s"
                           : "both sides lead to one minimum: %s",
                       found);
    } else if (attempt->joins) {
        pipeline_check(pipeline, true, name,
                       "joins minima with the bonds of the intended reactant and product: %s",
                       found);
    } else {
        g_autofree double *start = frames_geometry(reaction->frames, 0);
        g_autofree double *goal = frames_geometry(reaction->frames, -1);
        g_autofree char *before = changes_between(task, start, reactant);
        g_autofree char *after = changes_between(task, goal, product);
        pipeline_check(pipeline, false, name,
                       "joins other minima (against the reactant: %s; against the product: %s), so "
                       "the reaction may have several steps: try --refine-path",
                       before, after);
    }
}

/* The IRC may end in another conformer of the surroundings than the path started from. */
static void measure_drift(Pipeline *pipeline, const Reaction *reaction, const Frames *states) {
    const Potential *potential = pipeline->task.level->potential;
    g_autofree double *start = frames_geometry(reaction->frames, 0);
    g_autofree double *reactant = frames_geometry(states, 0);
    double shift =
        (frames_energy(states, 0) - frames_energy(reaction->frames, 0)) * KCAL_PER_HARTREE;
    double farthest = 0;
    double squares = 0;
    int count = 0;
    for (int atom = 0; atom < potential->n_atoms; atom++) {
        if (!potential->movable[atom] || potential->core[atom])
            continue;
        double length =
            vec_norm(vec_sub(vec_at(start, atom), vec_at(reactant, atom))) * ANGSTROM_PER_BOHR;
        farthest = fmax(farthest, length);
        squares += length * length;
        count++;
    }
    double rms = sqrt(squares / MAX(count, 1));
    json_object_set_new(reaction->entry, "environment_drift",
                        json_pack("{s:f, s:f, s:f}", "reactant_shift_kcal",
                                  round(100 * shift) / 100 + 0.0 /* not -0 */, "rms_angstrom",
                                  round(1000 * rms) / 1000, "max_angstrom",
                                  round(1000 * farthest) / 1000));
    if (fabs(shift) > LARGE_DRIFT)
        log_warning(
            &pipeline->job->log,
            "%s: the reactant that the IRC reaches, from which the barrier counts, lies %+.2f "
            "kcal/mol from the path's start; the environment has moved by %.2f Å RMS, and by "
            "up to %.2f Å",
            tag_of(reaction), shift, rms, farthest);
}

static void check_stereochemistry(Pipeline *pipeline, const Reaction *reaction,
                                  const Frames *states) {
    const System *system = task_system(&pipeline->task);
    g_autofree char *name = named(reaction, "stereochemistry");
    for (int end = 0; end < 2; end++) {
        g_autofree double *wanted = frames_geometry(reaction->frames, -end);
        g_autofree double *found = frames_geometry(states, -end);
        int atom = stereo_difference(system, wanted, found);
        if (atom >= 0)
            pipeline_check(pipeline, false, name,
                           "the IRC reaches another stereoisomer of the %s, which differs at %s",
                           end ? "product" : "reactant", atom_label(system->structure, atom).text);
    }
}

static void check_minima(Pipeline *pipeline, const Attempt *attempt, const Frames *states) {
    g_autofree char *name = named(attempt->reaction, "minima");
    bool converged = has_converged(&attempt->ends[0]) && has_converged(&attempt->ends[1]);
    bool below = frames_energy(states, 1) <
                 fmax(frames_energy(states, 0), frames_energy(states, 2)) + LEAST_BARRIER;
    if (below)
        log_warning(&pipeline->job->log,
                    "%s: the transition state lies below its reactant or product",
                    tag_of(attempt->reaction));
    pipeline_check(pipeline, converged && !below, name, "%s, and %s below the transition state",
                   converged ? "both converged" : "not both converged",
                   below ? "not both lie" : "lie");
}

/* A long branch that ran out of steps has made its choice of valley, and is minimised from there.
 */
static void check_descent(Pipeline *pipeline, const Attempt *attempt) {
    const json_t *summary = attempt->irc.summary;
    g_autofree char *name = named(attempt->reaction, "IRC");
    for (int side = 0; side < 2; side++) {
        const char *direction = side ? "backward" : "forward";
        g_autofree char *converged = g_strconcat(direction, "_converged", NULL);
        g_autofree char *frames = g_strconcat("n_frames_", direction, NULL);
        int count = (int)json_get_number(summary, frames);
        bool stops = pipeline->plan.irc.branch.rms_gradient > 0;
        if (!json_is_true(json_object_get(summary, converged)) && count < (stops ? LONG_BRANCH : 1))
            pipeline_check(pipeline, false, name, "its %s branch did not converge, after %d steps",
                           direction, count);
    }
}

static void add_scenes(Pipeline *pipeline, const Attempt *attempt, const Frames *states) {
    const Potential *potential = pipeline->task.level->potential;
    size_t n = task_dimension(&pipeline->task);
    int last = frames_count(attempt->irc.frames) - 1;
    g_autofree double *saddle = frames_geometry(attempt->saddle.frames, 0);
    g_autofree double *mode = frames_geometry(attempt->saddle.frames, 1);
    g_autoptr(Frames) path = frames_new(potential, saddle);
    g_autoptr(Frames) swing = frames_new(potential, saddle);
    frames_append(path, states, 0, 0);
    frames_append(path, attempt->irc.frames, attempt->backwards ? last : 0,
                  attempt->backwards ? 0 : last);
    frames_append(path, states, 2, 2);
    vector_add(n, mode, -1, saddle);
    for (int i = 0; i < MODE_FRAMES; i++) {
        g_autofree double *x = vector_copy(n, saddle);
        vector_add(n, x, -cos(G_PI * i / (MODE_FRAMES - 1)), mode);
        frames_add(swing, x, NAN);
    }
    g_autofree char *path_title = named(attempt->reaction, "reaction path (IRC)");
    g_autofree char *mode_title = named(attempt->reaction, "imaginary mode");
    pipeline_add_scene(pipeline, path_title, path);
    pipeline_add_scene(pipeline, mode_title, swing);
    frames_append(pipeline->irc, path, 0, frames_count(path) - 1);
}

static bool conclude(Pipeline *pipeline, const Attempt *attempt, Error *error) {
    const Reaction *reaction = attempt->reaction;
    if (!check_saddle(pipeline, attempt))
        return true;
    g_autoptr(Frames) states = frames_new(pipeline->task.level->potential, reaction->frames->base);
    frames_append(states, attempt->ends[0].frames, 0, 0);
    frames_append(states, attempt->saddle.frames, 0, 0);
    frames_append(states, attempt->ends[1].frames, 0, 0);
    const char *directory = json_get_string(attempt->irc.summary, "directory");
    const char *prefix = pipeline->plan.irc.prefix;
    json_object_update_new(
        reaction->entry,
        json_pack("{s:o, s:o}", "irc_plot", json_sprintf("%s/%sirc_plot.png", directory, prefix),
                  "irc_traj", json_sprintf("%s/%sfinished_irc_trj.xyz", directory, prefix)));
    check_descent(pipeline, attempt);
    check_joining(pipeline, attempt, states);
    check_minima(pipeline, attempt, states);
    if (has_path(reaction))
        measure_drift(pipeline, reaction, states);
    if (has_path(reaction) && attempt->joins)
        check_stereochemistry(pipeline, reaction, states);
    add_scenes(pipeline, attempt, states);
    return pipeline_levels(pipeline, reaction, states, error);
}

static const char *shortfall_of(const Attempt *attempt) {
    return attempt->has_ends ? "the first leads to other minima" : "the first search failed";
}

/* How far it got. */
static int merit(const Attempt *attempt, bool ran) {
    return ran + 2 * has_converged(&attempt->saddle) + attempt->has_ends + attempt->joins;
}

static bool refine_saddle(Pipeline *pipeline, const Reaction *reaction, Error *error) {
    g_autofree char *name = named(reaction, "saddle");
    g_auto(Attempt) first = {.reaction = reaction, .settings = pipeline->plan.tsopt};
    g_auto(Attempt) second = {
        .reaction = reaction, .is_second = true, .settings = second_way(&first.settings)};
    Error second_error;
    bool first_ran = try_once(pipeline, &first, error);
    if (!first_ran && !pipeline_may_go_on(error))
        return false;
    if (first.joins || (first_ran && !first.settings.verify))
        return conclude(pipeline, &first, error);
    log_warning(&pipeline->job->log,
                "%s: a second way to the transition state is tried, because %s", tag_of(reaction),
                first_ran ? shortfall_of(&first) : error->message);
    bool second_ran = second.settings.verify && try_once(pipeline, &second, &second_error);
    if (!second_ran && second.settings.verify && !pipeline_may_go_on(&second_error)) {
        *error = second_error;
        return false;
    }
    if (second_ran && merit(&second, second_ran) > merit(&first, first_ran))
        return conclude(pipeline, &second, error);
    return first_ran ? conclude(pipeline, &first, error) : pipeline_tolerate(pipeline, name, error);
}

bool pipeline_refine(Pipeline *pipeline, const Reaction *reaction, Error *error) {
    if (pipeline->plan.with_saddle)
        return refine_saddle(pipeline, reaction, error);
    const Frames *path = reaction->frames;
    int picks[] = {0, frames_top(path), frames_count(path) - 1};
    g_autoptr(Frames) states = frames_new(pipeline->task.level->potential, path->base);
    for (int i = 0; i < 3; i++)
        frames_append(states, path, picks[i], picks[i]);
    return pipeline_levels(pipeline, reaction, states, error);
}
