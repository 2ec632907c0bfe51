#include "workflow/basin.h"

#include "chem/geometry.h"
#include "math/vector.h"
#include "path/relaxed_scan.h"
#include "workflow/bond_changes.h"

/* Once the transition state has moved, it is followed to this (hartree), so that the test that is
 * made after its verification has room to spare. */
#define SETTLED (0.3 / KCAL_PER_HARTREE)
#define SCAN_STEP (0.35 * BOHR_PER_ANGSTROM)
#define SCAN_CONSTANT 1.0 /* hartree / bohr^2 */
#define FIRST_PUSH 0.25   /* bohr, for the atom that moves most on leaving a transition state */
/* A transition state whose reacting distances differ by more is that of another reaction. */
#define SAME_REACTION (0.4 * BOHR_PER_ANGSTROM)

enum { MOST_SEARCHES = 16, MOST_SCAN_CYCLES = 40, MOST_SEARCH_CYCLES = 100 };

typedef struct {
    double *x;
    double energy;
    double *mode; /* of a transition state */
    bool found;
} StationaryPoint;

static void stationary_point_clear(StationaryPoint *point) {
    g_free(point->x);
    g_free(point->mode);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StationaryPoint, stationary_point_clear)

static void replace(StationaryPoint *point, StationaryPoint *by) {
    stationary_point_clear(point);
    *point = *by;
    *by = (StationaryPoint){0};
}

typedef struct {
    const Task *task;
    const BasinOptions *options;
    BasinOutcome *outcome;
    GArray *pairs; /* of ScanTuple: the reacting distances */
    StationaryPoint ts;
    StationaryPoint ends[2]; /* `found` if they were reached from the present transition state */
    double tolerance;        /* hartree */
} BasinRun;

static void basin_run_clear(BasinRun *run) {
    g_array_unref(run->pairs);
    stationary_point_clear(&run->ts);
    stationary_point_clear(&run->ends[0]);
    stationary_point_clear(&run->ends[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BasinRun, basin_run_clear)

void basin_result_clear(BasinResult *result) {
    frames_free(result->states);
    g_free(result->mode);
}

bool has_movable_environment(const Potential *potential) {
    for (int atom = 0; atom < potential->n_atoms; atom++)
        if (potential->movable[atom] && !potential->core[atom])
            return true;
    return false;
}

/* The distance within the QM region that changes by the greatest factor. */
static ScanTuple most_changed_pair(const QmRegion *region, const double *a, const double *b) {
    ScanTuple best = {0};
    double most = -1;
    for (const int *i = region->real; i < region->real + region->n_real; i++)
        for (const int *j = region->real; j < i; j++) {
            double change = fabs(log(atom_distance(a, *i, *j) / atom_distance(b, *i, *j)));
            if (change > most)
                best = (ScanTuple){variable_distance(*j, *i), .k = SCAN_CONSTANT};
            most = fmax(most, change);
        }
    return best;
}

static GArray *reacting_pairs(const Task *task, const double *reactant, const double *product) {
    g_autoptr(GArray) changes = task_bond_changes(task, reactant, product);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(ScanTuple));
    for (guint i = 0; i < changes->len; i++) {
        BondChange change = g_array_index(changes, BondChange, i);
        g_array_append_vals(
            pairs, &(ScanTuple){variable_distance(change.a, change.b), .k = SCAN_CONSTANT}, 1);
    }
    if (!pairs->len) {
        ScanTuple pair = most_changed_pair(task_system(task)->region, reactant, product);
        g_array_append_val(pairs, pair);
    }
    return pairs;
}

static const int *pair_at(const BasinRun *run, guint index) {
    return g_array_index(run->pairs, ScanTuple, index).variable.atoms;
}

static double pair_distance(const BasinRun *run, guint index, const double *x) {
    return atom_distance(x, pair_at(run, index)[0], pair_at(run, index)[1]);
}

static bool find_ts(const BasinRun *run, const TsSearchOptions *options, const double *guess,
                    const double *mode, StationaryPoint *found, Error *error) {
    size_t n = task_dimension(run->task);
    g_autoptr(TsSearch) ts = ts_search_new(task_potential(run->task)->n_atoms, guess, mode);
    Driver driver = {run->task, &options->base, ts->base, options, .ts = ts};
    if (!driver_run(&driver, error))
        return false;
    *found =
        (StationaryPoint){vector_copy(n, ts->base->x), ts->base->energy, vector_copy(n, ts->mode),
                          ts->base->status == MINIMUM_CONVERGED && ts->curvature < 0};
    return true;
}

/* Positive if the mode takes the reacting distances towards those of that end. */
static double heading(const BasinRun *run, const StationaryPoint *ts, int side) {
    double sum = 0;
    for (guint i = 0; i < run->pairs->len; i++) {
        const int *atoms = pair_at(run, i);
        Vec d[2];
        geometry_stretch(ts->x, atoms, d);
        double rate =
            vec_dot(d[0], vec_at(ts->mode, atoms[0])) + vec_dot(d[1], vec_at(ts->mode, atoms[1]));
        double way =
            pair_distance(run, i, run->ends[side].x) - pair_distance(run, i, run->ends[!side].x);
        sum += way < 0 ? -rate : rate;
    }
    return sum;
}

/* The minimum counts as found if it has the bonds of that end. */
static bool descend(const BasinRun *run, const StationaryPoint *ts, int side, StationaryPoint *end,
                    Error *error) {
    size_t n = task_dimension(run->task);
    end->x = vector_copy(n, ts->x);
    vector_add(n, end->x,
               copysign(FIRST_PUSH / vector_largest(n, ts->mode), heading(run, ts, side)),
               ts->mode);
    if (!driver_minimise(run->task, run->options->minimisation, end->x, &end->energy, &end->found,
                         error))
        return false;
    end->found &= !task_bonds_differ(run->task, run->ends[side].x, end->x);
    return true;
}

static bool renew_end(BasinRun *run, int side, Error *error) {
    g_auto(StationaryPoint) end = {0};
    if (run->ends[side].found)
        return true;
    if (!descend(run, &run->ts, side, &end, error))
        return false;
    if (end.found)
        replace(&run->ends[side], &end);
    return true;
}

/* Drives the reacting distances from x to the transition state's, in place. */
static bool scan_up(const BasinRun *run, double step_length, double *x, Error *error) {
    ScanGroup pairs = {(const ScanTuple *)run->pairs->data, (int)run->pairs->len};
    g_autofree double *origin = vector_copy(task_dimension(run->task), x);
    g_autofree double *goals = vector_new(2 * (size_t)pairs.n);
    double *targets = goals + pairs.n;
    for (guint i = 0; i < run->pairs->len; i++) {
        goals[i] = pair_distance(run, i, run->ts.x);
        g_array_index(run->pairs, ScanTuple, i).max_step = step_length;
    }
    MinimumOptions rough = *run->options->minimisation;
    rough.preset = preset_by_name("gau_loose");
    rough.max_cycles = MOST_SCAN_CYCLES;
    g_autoptr(RelaxedScan) scan =
        relaxed_scan_new(task_potential(run->task), x,
                         (RelaxedScanOptions){&rough, .checkpoints = run->task->checkpoints});
    int n_steps = 0;
    if (!scan_count_steps(pairs, origin, goals, &n_steps, error))
        return false;
    for (int step = 1; step <= n_steps; step++) {
        scan_place_step(pairs, origin, goals, step, n_steps, targets);
        g_autoptr(ScanPoint) point = relaxed_scan_go(scan, pairs, targets, error);
        if (!point)
            return false;
        vector_assign(task_dimension(run->task), x, point->x);
    }
    return true;
}

/* Along the reacting distances, for the core may have turned since the last mode was found. */
static double *reaction_direction(const BasinRun *run, const double *x) {
    double *mode = vector_new(task_dimension(run->task));
    for (guint i = 0; i < run->pairs->len; i++) {
        const int *atoms = pair_at(run, i);
        bool lengthens =
            pair_distance(run, i, run->ends[1].x) > pair_distance(run, i, run->ends[0].x);
        Vec d[2];
        geometry_stretch(x, atoms, d);
        for (int end = 0; end < 2; end++)
            vec_accumulate(mode, atoms[end], lengthens ? 1 : -1, d[end]);
    }
    potential_hold_frozen(task_potential(run->task), mode);
    return mode;
}

/* The transition state counts as found if it is one of the same reaction. A `careful` ascent takes
 * shorter steps, and keeps to its mode. */
static bool ascend(const BasinRun *run, int side, bool careful, StationaryPoint *ts, Error *error) {
    g_autofree double *x = vector_copy(task_dimension(run->task), run->ends[side].x);
    TsSearchOptions options = *run->options->search;
    options.base.max_cycles = MIN(options.base.max_cycles, MOST_SEARCH_CYCLES);
    options.track_mode |= careful;
    options.base.trust_max /= careful ? 2 : 1;
    options.base.trust_start = fmin(options.base.trust_start, options.base.trust_max);
    if (!scan_up(run, careful ? SCAN_STEP / 2 : SCAN_STEP, x, error))
        return false;
    g_autofree double *mode = reaction_direction(run, x);
    if (!find_ts(run, &options, x, mode, ts, error))
        return false;
    for (guint i = 0; i < run->pairs->len; i++)
        ts->found &=
            fabs(pair_distance(run, i, ts->x) - pair_distance(run, i, run->ts.x)) < SAME_REACTION;
    return true;
}

static void print_search(const BasinRun *run, int side, const StationaryPoint *ts) {
    const char *end = side ? "product" : "reactant";
    double zero = run->ends[side].energy;
    if (ts->found)
        log_line(run->task->log, LOG_PROGRESS,
                 "From the %s the barrier was %.2f kcal/mol, and a new search gives %.2f", end,
                 (run->ts.energy - zero) * KCAL_PER_HARTREE,
                 (ts->energy - zero) * KCAL_PER_HARTREE);
    else
        log_line(run->task->log, LOG_PROGRESS,
                 "From the %s a new search finds no transition state of this reaction", end);
}

typedef enum { TRIAL_FAILED, TRIAL_HOLDS, TRIAL_MOVED } Trial;

/* One search from an end, and if it finds another transition state, the way down from that. */
static bool try_from(BasinRun *run, int side, bool careful, Trial *trial, Error *error) {
    g_auto(StationaryPoint) ts = {0};
    g_auto(StationaryPoint) end = {0};
    *trial = TRIAL_FAILED;
    run->outcome->n_searches++;
    if (!ascend(run, side, careful, &ts, error))
        return false;
    print_search(run, side, &ts);
    if (!ts.found)
        return true;
    double shift = ts.energy - run->ts.energy;
    run->outcome->shift = side ? run->outcome->shift : shift;
    *trial = TRIAL_HOLDS;
    if (fabs(shift) <= run->tolerance)
        return true;
    if (!descend(run, &ts, side, &end, error))
        return false;
    if (!end.found)
        *trial = TRIAL_FAILED;
    if (!end.found || (shift > 0 && end.energy > run->ends[side].energy - run->tolerance))
        return true;
    *trial = TRIAL_MOVED;
    replace(&run->ts, &ts);
    replace(&run->ends[side], &end);
    run->ends[!side].found = false;
    run->outcome->moved = true;
    run->tolerance = SETTLED;
    return true;
}

/* Goes on until each side that is tested has held since the transition state last moved. */
static bool settle(BasinRun *run, Error *error) {
    int n_sides = 1 + run->options->tests_product;
    bool careful = false;
    for (int side = 0, n_held = 0; n_held < n_sides;) {
        Trial trial = TRIAL_FAILED;
        if (run->outcome->n_searches == MOST_SEARCHES) {
            run->outcome->status = BASIN_UNSETTLED;
            return true;
        }
        if (!renew_end(run, side, error))
            return false;
        if (run->ends[side].found && !try_from(run, side, careful, &trial, error))
            return false;
        if (trial == TRIAL_FAILED && (careful || !run->ends[side].found))
            return true;
        careful = trial == TRIAL_FAILED;
        n_held = trial == TRIAL_MOVED ? 0 : n_held + (trial == TRIAL_HOLDS);
        side = (side + (trial == TRIAL_HOLDS)) % n_sides;
    }
    run->outcome->status = BASIN_HOLDS;
    return true;
}

static StationaryPoint given_state(const BasinOptions *options, int index) {
    return (StationaryPoint){frames_geometry(options->states, index),
                             frames_energy(options->states, index), NULL, options->stationary};
}

static bool search_and_settle(BasinRun *run, Error *error) {
    const BasinOptions *options = run->options;
    g_auto(StationaryPoint) first = {0};
    if (options->stationary) {
        run->ts.mode = vector_copy(task_dimension(run->task), options->mode);
    } else {
        if (!find_ts(run, options->search, run->ts.x, options->mode, &first, error))
            return false;
        replace(&run->ts, &first);
    }
    if (run->ts.found && !settle(run, error))
        return false;
    if (!options->finds_product || run->outcome->status != BASIN_HOLDS)
        return true;
    if (!renew_end(run, 1, error))
        return false;
    run->outcome->status = run->ends[1].found ? BASIN_HOLDS : BASIN_UNTESTED;
    return true;
}

bool stage_basin(const Task *task, const BasinOptions *options, BasinResult *result, Error *error) {
    g_auto(BasinRun) run = {task,
                            options,
                            &result->outcome,
                            NULL,
                            given_state(options, 1),
                            {given_state(options, 0), given_state(options, 2)},
                            options->stationary ? BARRIER_TOLERANCE : SETTLED};
    run.pairs = reacting_pairs(task, run.ends[0].x, run.ends[1].x);
    if (!search_and_settle(&run, error))
        return false;
    result->states = frames_new(task_potential(task), options->states->base);
    frames_add(result->states, run.ends[0].x, run.ends[0].energy);
    frames_add(result->states, run.ts.x, run.ts.energy);
    frames_add(result->states, run.ends[1].x, run.ends[1].energy);
    result->mode = g_steal_pointer(&run.ts.mode);
    return true;
}
