#include "workflow/refine/stationary.h"

#include "math/vector.h"

/* In hartree: a search stops where the correction is less sure than this. */
#define MOST_UNCERTAINTY (1.5 / KCAL_PER_HARTREE)
/* Small forces on soft modes may still hide a fall, so the search must also gain less than this. */
#define SETTLED_ENERGY (0.02 / KCAL_PER_HARTREE)
#define STILL_ENERGY 1e-6 /* hartree, over a cycle */
enum { MOST_CYCLES = 100 };

Preset preset_for_corrected(const Preset *preset) {
    Measures limits = {preset->limits.max_force / 2, preset->limits.rms_force / 2, INFINITY,
                       INFINITY};
    return (Preset){preset->name, limits, fmin(preset->energy_change, STILL_ENERGY)};
}

void refined_point_clear(RefinedPoint *point) {
    g_clear_pointer(&point->x, g_free);
    g_clear_pointer(&point->mode, g_free);
}

void refined_point_move(RefinedPoint *point, size_t dimension, const double *x, const double *mode,
                        double energy) {
    g_free(point->x);
    point->x = vector_copy(dimension, x);
    point->energy = energy;
    point->converged = false;
    if (!mode)
        return;
    g_free(point->mode);
    point->mode = vector_copy(dimension, mode);
}

/* From the anchor, to the estimate. */
static bool search(RefinedPoint *point, const CorrectedSurface *surface, Error *error) {
    Potential *potential = surface->calculator->potential;
    const double *start = point->anchor->x;
    g_autoptr(TsSearch) ts =
        point->ts_options ? ts_search_new(potential->n_atoms, start, point->mode) : NULL;
    g_autoptr(Minimum) minimum = ts ? NULL : minimum_new(potential->n_atoms, start);
    Minimum *state = ts ? ts->base : minimum;
    do {
        if (!(ts ? ts_search_cycle(ts, potential, point->ts_options, error)
                 : minimum_cycle(minimum, potential, point->options, error)))
            return false;
        point->uncertainty = trainer_uncertainty(surface->trainer, surface->process, state->x);
        log_line(surface->trainer->log, LOG_DETAIL,
                 "  cycle %3d  energy %.6f  force %.1e  trust %.1e  unsure by %.2f kcal/mol",
                 state->n_cycles, state->energy, state->measures.max_force, state->trust,
                 point->uncertainty * KCAL_PER_HARTREE);
    } while (state->status == MINIMUM_RUNNING && state->n_cycles < MOST_CYCLES &&
             (point->uncertainty < MOST_UNCERTAINTY || state->n_cycles == 1));
    refined_point_move(point, 3 * (size_t)potential->n_atoms, state->x, ts ? ts->mode : NULL,
                       state->energy);
    return true;
}

bool refined_point_step(RefinedPoint *point, Trainer *trainer, Error *error) {
    const TrainingPoint *anchor = trainer_evaluate(trainer, point->x, point->label, error);
    g_autoptr(CorrectedSurface) surface =
        anchor ? corrected_surface_near(trainer, anchor, error) : NULL;
    if (!surface)
        return false;
    Potential *potential = surface->calculator->potential;
    size_t n = 3 * (size_t)potential->n_atoms;
    g_autofree double *gradient = vector_new(n);
    Point exact = {anchor->x, 0, gradient};
    point->anchor = anchor;
    if (!potential_evaluate(potential, &exact, 1, error) || !search(point, surface, error))
        return false;
    point->forces = measures_of(potential, gradient, gradient);
    double change = point->energy - exact.energy;
    log_line(trainer->log, LOG_PROGRESS,
             "Gradient %3d  %-2s  energy %.6f  force %.1e max, %.1e RMS  to come %+.2f kcal/mol",
             trainer_spent(trainer), point->name, exact.energy, point->forces.max_force,
             point->forces.rms_force, change * KCAL_PER_HARTREE);
    const Measures *limits = point->limits;
    if (point->forces.max_force > limits->max_force ||
        point->forces.rms_force > limits->rms_force || fabs(change) > SETTLED_ENERGY)
        return true;
    refined_point_move(point, n, anchor->x, NULL, exact.energy);
    point->uncertainty = 0;
    point->converged = true;
    return true;
}
