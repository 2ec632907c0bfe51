#include "workflow/pipeline/known_reaction.h"

#include "math/superposition.h"
#include "math/vector.h"
#include "workflow/bond_changes.h"
#include "workflow/pipeline/checks.h"
#include "workflow/pipeline/stage.h"

#define SCAN_STEP (0.3 * BOHR_PER_ANGSTROM)
#define SCAN_CONSTANT 1.0 /* hartree / bohr^2 */

enum { MOST_SCAN_CYCLES = 40 };

static int place_in(const QmRegion *region, int atom) {
    int place = 0;
    while (region->real[place] != atom)
        place++;
    return place;
}

static double *gather(const QmRegion *region, const double *x) {
    double *compact = vector_new(3 * (size_t)region->n_real);
    for (int i = 0; i < region->n_real; i++)
        vec_put(compact, i, vec_at(x, region->real[i]));
    return compact;
}

void known_reaction_set(KnownReaction *known, const Task *task, const Frames *states) {
    const QmRegion *region = task_system(task)->region;
    g_autoptr(GArray) changes = task_bond_changes_along(task, states);
    *known = (KnownReaction){
        region->n_real, .pairs = g_array_new(FALSE, FALSE, sizeof(Edge)),
        frames_energy(states, STATE_TS) - frames_energy(states, STATE_REACTANT),
        frames_energy(states, STATE_PRODUCT) - frames_energy(states, STATE_REACTANT)};
    for (int state = 0; state < N_STATES; state++) {
        g_autofree double *x = frames_geometry(states, state);
        known->states[state] = gather(region, x);
    }
    for (guint i = 0; i < changes->len; i++) {
        BondChange change = g_array_index(changes, BondChange, i);
        g_array_append_vals(known->pairs,
                            &(Edge){place_in(region, change.a), place_in(region, change.b)}, 1);
    }
}

void known_reaction_clear(KnownReaction *known) {
    for (int state = 0; state < N_STATES; state++)
        g_free(known->states[state]);
    g_clear_pointer(&known->pairs, g_array_unref);
}

/* A copy of x in which the QM region is that of a known state. It only shows the bonds. */
static double *with_known_state(const Pipeline *pipeline, const double *x, ReactionState state) {
    const KnownReaction *known = pipeline->options->known;
    const QmRegion *region = task_system(&pipeline->task)->region;
    double *copy = vector_copy(task_dimension(&pipeline->task), x);
    for (int i = 0; i < region->n_real; i++)
        vec_put(copy, region->real[i], vec_at(known->states[state], i));
    Placement placement = superpose(copy, x, region->real, region->n_real);
    for (int i = 0; i < region->n_real; i++)
        placement_apply(placement, 1, copy + 3 * (size_t)region->real[i]);
    return copy;
}

static bool run_dynamics(const Pipeline *pipeline, const Task *task, const void *x,
                         StageRecord *record, Error *error) {
    g_auto(MdResult) result = {0};
    if (!stage_md(task, x, &pipeline->options->dynamics, &result, error))
        return false;
    frames_add(record->frames, result.x, NAN);
    return true;
}

static MinimumOptions rough_search(const Pipeline *pipeline, int max_cycles) {
    MinimumOptions rough = pipeline->options->ends.search;
    rough.preset = preset_by_name("gau_loose");
    rough.max_cycles = max_cycles;
    return rough;
}

static bool run_minimum(const Pipeline *pipeline, const Task *task, const void *start,
                        StageRecord *record, Error *error) {
    g_autofree double *x = vector_copy(task_dimension(task), start);
    MinimumOptions rough = rough_search(pipeline, pipeline->options->ends.search.max_cycles);
    double energy = 0;
    if (!driver_minimise(task, &rough, x, &energy, &(bool){0}, error))
        return false;
    frames_add(record->frames, x, energy);
    return true;
}

/* Gives the steps up to the known distances, and one that lies a little beyond. */
static bool run_ascent(const Pipeline *pipeline, const Task *task, const void *x,
                       StageRecord *record, Error *error) {
    const KnownReaction *known = pipeline->options->known;
    const int *real = task_system(task)->region->real;
    int n = (int)known->pairs->len;
    g_autofree ScanTuple *tuples = g_new(ScanTuple, n);
    g_autofree double *goals = vector_new((size_t)n);
    g_autofree double *targets = vector_new((size_t)n);
    for (int i = 0; i < n; i++) {
        Edge pair = g_array_index(known->pairs, Edge, i);
        tuples[i] = (ScanTuple){variable_distance(real[pair.a], real[pair.b]), .k = SCAN_CONSTANT,
                                SCAN_STEP};
        goals[i] = atom_distance(known->states[STATE_TS], pair.a, pair.b);
    }
    MinimumOptions rough = rough_search(pipeline, MOST_SCAN_CYCLES);
    g_autoptr(RelaxedScan) scan = relaxed_scan_new(
        task_potential(task), x, (RelaxedScanOptions){&rough, .checkpoints = task->checkpoints});
    int n_steps = 0;
    if (!scan_count_steps((ScanGroup){tuples, n}, x, goals, &n_steps, error))
        return false;
    for (int step = 1; step <= n_steps + 1; step++) {
        scan_place_step((ScanGroup){tuples, n}, x, goals, MIN(step, n_steps), n_steps, targets);
        for (int i = 0; step > n_steps && i < n; i++) {
            Edge pair = g_array_index(known->pairs, Edge, i);
            targets[i] +=
                0.15 * (atom_distance(known->states[STATE_PRODUCT], pair.a, pair.b) - goals[i]);
        }
        g_autoptr(ScanPoint) point = relaxed_scan_go(scan, (ScanGroup){tuples, n}, targets, error);
        if (!point)
            return false;
        frames_add(record->frames, point->x, point->energy);
    }
    return true;
}

typedef bool (*StageFunction)(const Pipeline *, const Task *, const void *, StageRecord *, Error *);

/* Runs a stage from the last of `frames`, and appends what it gives. */
static bool go_on(Pipeline *pipeline, const char *name, StageFunction run, Frames *frames,
                  Error *error) {
    g_autofree double *x = frames_geometry(frames, -1);
    g_auto(Stage) stage = {STAGE_MINIMUM, run, x, .start = x};
    g_auto(StageRecord) record = {0};
    stage_place(&stage, pipeline, NULL, "%s", name);
    if (!pipeline_run_stages(pipeline, 1, &stage, &record, error))
        return false;
    frames_append(frames, record.frames, 0, frames_count(record.frames) - 1);
    return true;
}

static bool check_reactant(Pipeline *pipeline, const double *x) {
    g_autofree double *wanted = with_known_state(pipeline, x, STATE_REACTANT);
    g_autoptr(GArray) changes = task_bond_changes(&pipeline->task, wanted, x);
    g_autofree char *line = bond_changes_line(changes, task_system(&pipeline->task));
    return !changes->len ||
           pipeline_check(pipeline, NULL, CHECK_STRUCTURES, false,
                          "its reactant has other bonds than the first one's: %s", line);
}

/* The point beyond the top only gives the direction there, and the product only the bonds. */
static void set_path(Pipeline *pipeline, const Frames *visited, int reactant) {
    const Task *task = &pipeline->task;
    int top = frames_count(visited) - 2;
    g_autofree double *beyond = frames_geometry(visited, top + 1);
    g_autofree double *product = with_known_state(pipeline, beyond, STATE_PRODUCT);
    Mep mep = {frames_new(task_potential(task), visited->base), .converged = true};
    frames_append(mep.frames, visited, reactant, top);
    double lower = frames_energy(visited, top) - 1e-4;
    frames_add(mep.frames, beyond, fmin(frames_energy(visited, top + 1), lower));
    frames_add(mep.frames, product,
               fmin(frames_energy(visited, reactant) + pipeline->options->known->reaction_energy,
                    lower - 1e-4));
    segments_add(task, &pipeline->result->path, &mep, false);
    segments_stitch(task, &pipeline->options->split, &pipeline->result->path);
}

/* Here the reactant too only gives the bonds. The IRC will find the real one. */
static bool follow_from_top(Pipeline *pipeline, Frames *visited, Error *error) {
    if (!go_on(pipeline, "ascent", run_ascent, visited, error))
        return false;
    int top = frames_count(visited) - 2;
    g_autofree double *x = frames_geometry(visited, top);
    g_autofree double *reactant = with_known_state(pipeline, x, STATE_REACTANT);
    g_autoptr(Frames) path = frames_new(task_potential(&pipeline->task), x);
    frames_add(path, reactant, frames_energy(visited, top) - pipeline->options->known->barrier);
    frames_append(path, visited, top, top + 1);
    set_path(pipeline, path, 0);
    return true;
}

bool pipeline_follow_known_reaction(Pipeline *pipeline, Error *error) {
    g_autoptr(Frames) visited = frames_new(task_potential(&pipeline->task), pipeline->x);
    frames_add(visited, pipeline->x, NAN);
    if (pipeline->options->known->starts_at_top)
        return follow_from_top(pipeline, visited, error);
    if ((pipeline->options->dynamics.time > 0 &&
         !go_on(pipeline, "dynamics", run_dynamics, visited, error)) ||
        !go_on(pipeline, "reactant", run_minimum, visited, error))
        return false;
    int reactant = frames_count(visited) - 1;
    g_autofree double *x = frames_geometry(visited, reactant);
    if (!check_reactant(pipeline, x))
        return true;
    if (!go_on(pipeline, "ascent", run_ascent, visited, error))
        return false;
    set_path(pipeline, visited, reactant);
    return true;
}
