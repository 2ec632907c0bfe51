#include "path/relaxed_scan.h"

#include "math/vector.h"
#include "qmmm/restraints.h"

#define LEAST_COSINE 0.9
/* An atom that moved farther (bohr) jumped to another valley, and will not do so again. */
#define LONGEST_GUESS 0.8

struct RelaxedScan {
    RelaxedScanOptions options;
    Potential *potential;
    bool owns_potential;
    GArray *restraints;
    Potential *biased;
    Minimum *here;      /* where the next point starts from */
    Minimum *behind;    /* the point before that; may be NULL */
    double *last_good;  /* the last geometry with an energy */
    double last_energy; /* NAN until there is one */
};

ScanPoint *scan_point_ref(ScanPoint *point) {
    return g_atomic_rc_box_acquire(point);
}

static void clear_point(void *point) {
    g_free(((ScanPoint *)point)->x);
}

void scan_point_free(ScanPoint *point) {
    if (point)
        g_atomic_rc_box_release_full(point, clear_point);
}

static size_t dimension(const RelaxedScan *scan) {
    return 3 * (size_t)scan->potential->n_atoms;
}

RelaxedScan *relaxed_scan_new(Potential *potential, const double *x, RelaxedScanOptions options) {
    RelaxedScan *scan = g_new(RelaxedScan, 1);
    *scan = (RelaxedScan){.options = options,
                          .potential = potential,
                          .restraints = g_array_new(FALSE, FALSE, sizeof(Restraint)),
                          .here = minimum_new(potential->n_atoms, x),
                          .last_good = vector_copy(3 * (size_t)potential->n_atoms, x),
                          .last_energy = NAN};
    scan->biased = restrained_new(potential, scan->restraints);
    return scan;
}

/* With microiterations, samples are gradients of the high level alone, and so hold whatever the
 * targets. They pay where an environment keeps the core in place; a free molecule's model is misled
 * by them, and does better afresh. */
static void copy_samples(const RelaxedScan *scan, const Minimum *from, Minimum *to) {
    if (!scan->options.search->microiterations || !potential_has_low_level(scan->potential))
        return;
    to->sample_dimension = from->sample_dimension;
    for (guint i = 0; i < from->samples->len; i++) {
        Sample sample = g_array_index(from->samples, Sample, i);
        sample.x = vector_copy(from->sample_dimension, sample.x);
        sample.gradient = vector_copy(from->sample_dimension, sample.gradient);
        g_array_append_val(to->samples, sample);
    }
}

RelaxedScan *relaxed_scan_clone(const RelaxedScan *scan, Error *error) {
    Potential *potential = potential_clone(scan->potential, error);
    if (!potential)
        return NULL;
    RelaxedScan *copy = relaxed_scan_new(potential, scan->here->x, scan->options);
    copy->owns_potential = true;
    copy->here->status = scan->here->status;
    copy_samples(scan, scan->here, copy->here);
    vector_assign(dimension(scan), copy->last_good, scan->last_good);
    copy->last_energy = scan->last_energy;
    return copy;
}

void relaxed_scan_free(RelaxedScan *scan) {
    if (!scan)
        return;
    potential_free(scan->biased);
    if (scan->owns_potential)
        potential_free(scan->potential);
    g_array_unref(scan->restraints);
    minimum_free(scan->here);
    minimum_free(scan->behind);
    g_free(scan->last_good);
    g_free(scan);
}

static void note_progress(RelaxedScan *scan, const Minimum *state) {
    vector_assign(dimension(scan), scan->last_good, state->x);
    scan->last_energy = state->energy - restraints_energy(scan->restraints, state->x);
}

static bool cycle(RelaxedScan *scan, Minimum *state, Error *error) {
    const RelaxedScanOptions *options = &scan->options;
    if (options->stop && *options->stop)
        return fail(error, ERROR_INTERRUPTED, NULL, "another point failed");
    bool ok = minimum_cycle(state, scan->biased, options->search, error);
    if (state->n_cycles)
        note_progress(scan, state);
    return ok && (!options->on_cycle ||
                  options->on_cycle(state, scan->last_energy, options->context, error));
}

static ScanPoint *last_point(const RelaxedScan *scan, const Minimum *state) {
    ScanPoint *point = g_atomic_rc_box_new(ScanPoint);
    *point = (ScanPoint){vector_copy(dimension(scan), scan->last_good), scan->last_energy,
                         state->status == MINIMUM_CONVERGED, state->n_cycles, 0};
    for (guint i = 0; i < scan->restraints->len; i++) {
        const Restraint *r = &g_array_index(scan->restraints, Restraint, i);
        point->miss = fmax(point->miss, fabs(restraint_strain(r, point->x)));
    }
    return point;
}

/* How many times the last step must be repeated to reach the targets; 0 if it leads elsewhere. */
static double repeats_of_last_step(const RelaxedScan *scan) {
    double along = 0;
    double last_squared = 0;
    double next_squared = 0;
    for (guint i = 0; i < scan->restraints->len; i++) {
        const Restraint *r = &g_array_index(scan->restraints, Restraint, i);
        double next = -restraint_strain(r, scan->here->x);
        double last = variable_offset(&r->variable, -next, restraint_strain(r, scan->behind->x));
        along += last * next;
        last_squared += last * last;
        next_squared += next * next;
    }
    return along > LEAST_COSINE * sqrt(last_squared * next_squared) ? along / last_squared : 0;
}

/* Moves the core on along the line through the last two points. The environment is left to the
 * microiterations, for it moves in fits and starts. */
static void extrapolate(const RelaxedScan *scan, double *x) {
    if (!scan->behind || scan->behind->status != MINIMUM_CONVERGED)
        return;
    double repeats = repeats_of_last_step(scan);
    g_autofree double *shift = vector_new(dimension(scan));
    for (int a = 0; a < scan->potential->n_atoms; a++)
        if (scan->potential->core[a])
            vec_accumulate(shift, a, repeats,
                           vec_sub(vec_at(scan->here->x, a), vec_at(scan->behind->x, a)));
    if (vector_largest(dimension(scan), shift) < LONGEST_GUESS)
        vector_add(dimension(scan), x, 1, shift);
}

typedef struct {
    const Potential *potential;
    Minimum *state;
} KeptPoint;

static void archive_point(Archive *archive, void *context) {
    KeptPoint *kept = context;
    minimum_archive(archive, kept->potential, kept->state);
}

static void salvage_point(void *kept) {
    minimum_forget(((KeptPoint *)kept)->state);
}

/* A point that a checkpoint holds still costs a gradient, for its wavefunction. */
static bool relax_point(RelaxedScan *scan, Minimum *state, const double *targets, Error *error) {
    KeptPoint kept = {scan->potential, state};
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(scan->options.checkpoints, "point", archive_point, &kept);
    checkpoint_salvage_with(checkpoint, salvage_point);
    checkpoint_depend(checkpoint, state->next, dimension(scan) * sizeof *state->next);
    for (guint i = 0; i < scan->restraints->len; i++) {
        const CollectiveVariable *variable =
            &g_array_index(scan->restraints, Restraint, i).variable;
        if (variable_is_distance(variable))
            checkpoint_depend(checkpoint, variable->atoms, 2 * sizeof(int));
        else
            checkpoint_depend(checkpoint, variable, sizeof *variable);
        checkpoint_depend(checkpoint, targets + i, sizeof *targets);
    }
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    if (state->status != MINIMUM_RUNNING) {
        g_autofree double *gradient = vector_new(dimension(scan));
        note_progress(scan, state);
        return potential_evaluate(scan->potential, &(Point){state->x, 0, gradient}, 1, error);
    }
    while (state->status == MINIMUM_RUNNING)
        if (!cycle(scan, state, error) ||
            !checkpoint_save(checkpoint, state->status != MINIMUM_RUNNING, error))
            return false;
    return true;
}

ScanPoint *relaxed_scan_go(RelaxedScan *scan, ScanGroup group, const double *targets,
                           Error *error) {
    g_array_set_size(scan->restraints, (guint)group.n);
    for (int i = 0; i < group.n; i++)
        g_array_index(scan->restraints, Restraint, i) =
            (Restraint){group.tuples[i].variable, targets[i], group.tuples[i].k};
    g_autoptr(Minimum) state = minimum_new(scan->here->n_atoms, scan->here->x);
    extrapolate(scan, state->next);
    copy_samples(scan, scan->here, state);
    if (!relax_point(scan, state, targets, error))
        return NULL;
    ScanPoint *point = last_point(scan, state);
    if (point->converged || !scan->options.from_converged ||
        scan->here->status != MINIMUM_CONVERGED) {
        minimum_free(scan->behind);
        scan->behind = scan->here;
        scan->here = g_steal_pointer(&state);
    }
    return point;
}

void relaxed_scan_return(RelaxedScan *scan, const ScanPoint *point) {
    minimum_free(g_steal_pointer(&scan->behind));
    minimum_free(scan->here);
    scan->here = minimum_new(scan->potential->n_atoms, point->x);
}

ScanPoint *relaxed_scan_evaluate(RelaxedScan *scan, Error *error) {
    Point point = {scan->here->x, 0, scan->here->gradient};
    if (!potential_evaluate(scan->potential, &point, 1, error))
        return NULL;
    scan->last_energy = point.energy;
    return last_point(scan, scan->here);
}

const double *relaxed_scan_last_good(const RelaxedScan *scan, double *energy) {
    *energy = scan->last_energy;
    return isnan(scan->last_energy) ? NULL : scan->last_good;
}

ScanGroup scan_group(const GArray *tuples, guint first) {
    ScanGroup group = {&g_array_index(tuples, ScanTuple, first), 1};
    while (first + (guint)group.n < tuples->len &&
           group.tuples[group.n].group == group.tuples[0].group)
        group.n++;
    return group;
}

double scan_tuple_value(const ScanTuple *tuple, const double *x) {
    double value = variable_value(&tuple->variable, x);
    if (tuple->variable.kind != VARIABLE_TORSION || !tuple->n_values)
        return value;
    double middle = (tuple->values[0] + tuple->values[tuple->n_values - 1]) / 2;
    return middle + variable_offset(&tuple->variable, value, middle);
}

bool scan_count_steps(ScanGroup group, const double *x, const double *targets, int *n_steps,
                      Error *error) {
    *n_steps = 1;
    for (int i = 0; i < group.n; i++) {
        const ScanTuple *tuple = &group.tuples[i];
        double way = fabs(targets[i] - scan_tuple_value(tuple, x));
        double count = scan_steps_over(way, tuple->max_step);
        if (count > (double)SCAN_MAX_STEPS)
            return fail(error, ERROR_USAGE, "check the atoms and targets, or raise --max-step-size",
                        "moving by %.2f %s takes %g steps, and the limit is %d",
                        way * variable_scale(&tuple->variable), variable_unit(&tuple->variable),
                        count, SCAN_MAX_STEPS);
        *n_steps = MAX(*n_steps, (int)count);
    }
    return true;
}

void scan_place_step(ScanGroup group, const double *x, const double *targets, int step, int n_steps,
                     double *out) {
    for (int i = 0; i < group.n; i++) {
        double from = scan_tuple_value(&group.tuples[i], x);
        out[i] = from + (targets[i] - from) * step / n_steps;
    }
}

double scan_steps_over(double length, double max_step) {
    return fmax(1, ceil(length / max_step - 1e-9)); /* 0.6 / 0.2 is 3, however it rounds */
}
