#include "path/relaxed_scan.h"

#include "chem/geometry.h"
#include "math/vector.h"
#include "qmmm/restraints.h"
#include "workflow/scan_review.h"

#define LEAST_COSINE 0.9
/* An atom that moved farther (bohr) jumped to another valley, and will not do so again. */
#define LONGEST_GUESS 0.8

struct Walker {
    WalkerPlan plan;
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

static size_t dimension(const Walker *walker) {
    return 3 * (size_t)walker->potential->n_atoms;
}

Walker *walker_new(Potential *potential, const double *x, WalkerPlan plan) {
    Walker *walker = g_new(Walker, 1);
    *walker = (Walker){.plan = plan,
                       .potential = potential,
                       .restraints = g_array_new(FALSE, FALSE, sizeof(Restraint)),
                       .here = minimum_new(potential->n_atoms, x),
                       .last_good = vector_copy(3 * (size_t)potential->n_atoms, x),
                       .last_energy = NAN};
    walker->biased = restrained_new(potential, walker->restraints);
    return walker;
}

/* With microiterations, samples are gradients of the high level alone, and so hold whatever the
 * targets. They pay where an environment keeps the core in place; a free molecule's model is misled
 * by them, and does better afresh. */
static void copy_samples(const Walker *walker, const Minimum *from, Minimum *to) {
    if (!walker->plan.settings->search.microiterations ||
        !potential_has_cheap_part(walker->potential))
        return;
    to->sample_dimension = from->sample_dimension;
    for (guint i = 0; i < from->samples->len; i++) {
        Sample sample = g_array_index(from->samples, Sample, i);
        sample.x = vector_copy(from->sample_dimension, sample.x);
        sample.gradient = vector_copy(from->sample_dimension, sample.gradient);
        g_array_append_val(to->samples, sample);
    }
}

Walker *walker_clone(const Walker *walker, Error *error) {
    Potential *potential = potential_clone(walker->potential, error);
    if (!potential)
        return NULL;
    Walker *copy = walker_new(potential, walker->here->x, walker->plan);
    copy->owns_potential = true;
    copy->here->status = walker->here->status;
    copy_samples(walker, walker->here, copy->here);
    vector_assign(dimension(walker), copy->last_good, walker->last_good);
    copy->last_energy = walker->last_energy;
    return copy;
}

void walker_free(Walker *walker) {
    if (!walker)
        return;
    potential_free(walker->biased);
    if (walker->owns_potential)
        potential_free(walker->potential);
    g_array_unref(walker->restraints);
    minimum_free(walker->here);
    minimum_free(walker->behind);
    g_free(walker->last_good);
    g_free(walker);
}

static void note_progress(Walker *walker, const Minimum *state) {
    vector_assign(dimension(walker), walker->last_good, state->x);
    walker->last_energy = state->energy - restraints_energy(walker->restraints, state->x);
}

static bool cycle(Walker *walker, Minimum *state, Error *error) {
    const WalkerPlan *plan = &walker->plan;
    if (plan->stop && *plan->stop)
        return fail(error, ERROR_INTERRUPTED, NULL, "another point failed");
    bool ok = minimum_cycle(state, walker->biased, &plan->settings->search, error);
    if (state->n_cycles)
        note_progress(walker, state);
    if (ok && state->n_cycles % plan->settings->print_every == 0)
        log_line(plan->log, LOG_DETAIL, "  cycle %3d  E %.8f  force %.1e  step %.1e",
                 state->n_cycles, walker->last_energy, state->measures.max_force,
                 state->measures.max_step);
    return ok &&
           (!plan->cycles || trajectory_add(plan->cycles, state->x, walker->last_energy, error));
}

static ScanPoint *last_point(const Walker *walker, const Minimum *state) {
    ScanPoint *point = g_atomic_rc_box_new(ScanPoint);
    *point = (ScanPoint){vector_copy(dimension(walker), walker->last_good), walker->last_energy,
                         state->status == MINIMUM_CONVERGED, state->n_cycles, 0};
    for (guint i = 0; i < walker->restraints->len; i++) {
        const Restraint *r = &g_array_index(walker->restraints, Restraint, i);
        point->miss =
            fmax(point->miss, fabs(atom_distance(point->x, r->atoms[0], r->atoms[1]) - r->target));
    }
    return point;
}

/* How many times the last step must be repeated to reach the targets; 0 if it leads elsewhere. */
static double repeats_of_last_step(const Walker *walker) {
    double along = 0;
    double last_squared = 0;
    double next_squared = 0;
    for (guint i = 0; i < walker->restraints->len; i++) {
        const Restraint *r = &g_array_index(walker->restraints, Restraint, i);
        double now = atom_distance(walker->here->x, r->atoms[0], r->atoms[1]);
        double last = now - atom_distance(walker->behind->x, r->atoms[0], r->atoms[1]);
        along += last * (r->target - now);
        last_squared += last * last;
        next_squared += (r->target - now) * (r->target - now);
    }
    return along > LEAST_COSINE * sqrt(last_squared * next_squared) ? along / last_squared : 0;
}

/* Moves the core on along the line through the last two points. The environment is left to the
 * microiterations, for it moves in fits and starts. */
static void extrapolate(const Walker *walker, double *x) {
    if (!walker->behind || walker->behind->status != MINIMUM_CONVERGED)
        return;
    double repeats = repeats_of_last_step(walker);
    g_autofree double *shift = vector_new(dimension(walker));
    for (int a = 0; a < walker->potential->n_atoms; a++)
        if (walker->potential->core[a])
            vec_accumulate(shift, a, repeats,
                           vec_sub(vec_at(walker->here->x, a), vec_at(walker->behind->x, a)));
    if (vector_largest(dimension(walker), shift) < LONGEST_GUESS)
        vector_add(dimension(walker), x, 1, shift);
}

typedef struct {
    const Potential *potential;
    Minimum *state;
} Kept;

static void archive_point(Archive *archive, void *context) {
    Kept *kept = context;
    minimum_archive(archive, kept->potential, kept->state);
}

/* A point that a checkpoint holds still costs a gradient, for its wavefunction. A trajectory of
 * every cycle cannot be taken up again, so with one nothing is kept. */
static bool relax_point(Walker *walker, Minimum *state, const double *targets, Error *error) {
    const char *directory = walker->plan.cycles ? NULL : walker->plan.settings->checkpoints;
    Kept kept = {walker->potential, state};
    g_autoptr(Checkpoint) checkpoint = checkpoint_new(directory, "point", archive_point, &kept);
    checkpoint_depend(checkpoint, state->next, dimension(walker) * sizeof *state->next);
    for (guint i = 0; i < walker->restraints->len; i++) {
        checkpoint_depend(checkpoint, g_array_index(walker->restraints, Restraint, i).atoms,
                          2 * sizeof(int));
        checkpoint_depend(checkpoint, targets + i, sizeof *targets);
    }
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    if (state->status != MINIMUM_RUNNING) {
        g_autofree double *gradient = vector_new(dimension(walker));
        note_progress(walker, state);
        return potential_evaluate(walker->potential, &(Point){state->x, 0, gradient}, 1, error);
    }
    while (state->status == MINIMUM_RUNNING)
        if (!cycle(walker, state, error) ||
            !checkpoint_save(checkpoint, state->status != MINIMUM_RUNNING, error))
            return false;
    return true;
}

ScanPoint *walker_go(Walker *walker, Pairs pairs, const double *targets, Error *error) {
    g_array_set_size(walker->restraints, (guint)pairs.n);
    for (int i = 0; i < pairs.n; i++)
        g_array_index(walker->restraints, Restraint, i) =
            (Restraint){{pairs.tuples[i].atoms[0], pairs.tuples[i].atoms[1]},
                        targets[i],
                        walker->plan.settings->k};
    g_autoptr(Minimum) state = minimum_new(walker->here->n_atoms, walker->here->x);
    extrapolate(walker, state->next);
    copy_samples(walker, walker->here, state);
    if (!relax_point(walker, state, targets, error))
        return NULL;
    ScanPoint *point = last_point(walker, state);
    if (point->converged || !walker->plan.from_converged ||
        walker->here->status != MINIMUM_CONVERGED) {
        minimum_free(walker->behind);
        walker->behind = walker->here;
        walker->here = g_steal_pointer(&state);
    }
    return point;
}

void walker_return(Walker *walker, const ScanPoint *point) {
    minimum_free(g_steal_pointer(&walker->behind));
    minimum_free(walker->here);
    walker->here = minimum_new(walker->potential->n_atoms, point->x);
}

static ScanPoint *take_as_it_is(Walker *walker, Error *error) {
    Point point = {walker->here->x, 0, walker->here->gradient};
    if (!potential_evaluate(walker->potential, &point, 1, error))
        return NULL;
    walker->last_energy = point.energy;
    return last_point(walker, walker->here);
}

ScanPoint *walker_begin(Walker *walker, Log *log, Error *error) {
    const ScanSettings *settings = walker->plan.settings;
    if (!settings->preopt)
        return take_as_it_is(walker, error);
    g_autoptr(ScanPoint) point = walker_go(walker, (Pairs){0}, NULL, error);
    if (!point) {
        error_prefix(error, "in the first minimisation: ");
        return NULL;
    }
    log_line(log, LOG_MILESTONE, "Minimised first: %d cycles, energy %.9f hartree", point->n_cycles,
             point->energy);
    if (!point->converged)
        log_warning(log, "the first minimisation did not converge in %d cycles", point->n_cycles);
    g_autofree char *directory = g_build_filename(settings->place.directory, "preopt", NULL);
    if (!directory_create(directory, error) ||
        !geometry_write(&settings->place, "preopt/result", point->x, point->energy, error))
        return NULL;
    return g_steal_pointer(&point);
}

void walker_save(const Walker *walker, json_t *files) {
    const GeometryPlace *place = &walker->plan.settings->place;
    Error second; /* the first failure is the one to report */
    if (!isnan(walker->last_energy) &&
        geometry_write(place, "last_good_geometry", walker->last_good, walker->last_energy,
                       &second))
        list_geometry(files, place, "last_good_geometry", ".xyz");
}

bool scan_count_steps(Pairs pairs, const double *x, const double *targets, double max_step,
                      int *n_steps, Error *error) {
    double longest = 0;
    for (int i = 0; i < pairs.n; i++)
        longest = fmax(longest, fabs(targets[i] - atom_distance(x, pairs.tuples[i].atoms[0],
                                                                pairs.tuples[i].atoms[1])));
    double count = scan_steps_over(longest, max_step);
    if (count > (double)SCAN_MAX_STEPS)
        return fail(error, ERROR_USAGE, "check the atoms and targets, or raise --max-step-size",
                    "moving a distance by %.2f Å takes %g steps, and the limit is %d",
                    longest * ANGSTROM_PER_BOHR, count, SCAN_MAX_STEPS);
    *n_steps = (int)count;
    return true;
}

void scan_place_step(Pairs pairs, const double *x, const double *targets, int step, int n_steps,
                     double *out) {
    for (int i = 0; i < pairs.n; i++) {
        double from = atom_distance(x, pairs.tuples[i].atoms[0], pairs.tuples[i].atoms[1]);
        out[i] = from + (targets[i] - from) * step / n_steps;
    }
}

double scan_steps_over(double length, double max_step) {
    return fmax(1, ceil(length / max_step - 1e-9)); /* 0.6 / 0.2 is 3, however it rounds */
}
