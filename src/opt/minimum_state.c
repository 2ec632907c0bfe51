#include "opt/minimum_state.h"

#include "math/vec3.h"
#include "math/vector.h"
#include "opt/frames.h"

/* The surrogate is relaxed to this fraction of the force on the core, or of the limit if larger. */
#define MICRO_FRACTION 0.12
/* A search has stalled after STALL_CYCLES in which its RMS force did not fall by this factor, and
 * its energy did not pass its earlier bounds by this much (hartree). */
#define PROGRESS_FACTOR 0.8
#define PROGRESS_ENERGY 1e-6

enum { LONGEST_MEMORY = 400 }; /* steps; the time of a cycle grows as its square */

Minimum *minimum_new(int n_atoms, const double *x) {
    size_t n = 3 * (size_t)n_atoms;
    Minimum *state = g_new(Minimum, 1);
    *state = (Minimum){.n_atoms = n_atoms,
                       .x = vector_copy(n, x),
                       .gradient = vector_new(n),
                       .next = vector_copy(n, x),
                       .least_force = INFINITY,
                       .energies = g_array_new(FALSE, TRUE, sizeof(double)),
                       .samples = samples_new(),
                       .springs = g_array_new(FALSE, TRUE, sizeof(double))};
    return state;
}

void minimum_free(Minimum *state) {
    if (!state)
        return;
    g_free(state->x);
    g_free(state->gradient);
    g_free(state->next);
    g_array_unref(state->energies);
    g_array_unref(state->samples);
    g_array_unref(state->springs);
    g_free(state);
}

static int memory_of(const MinimumOptions *options, const Potential *potential) {
    int n_core = 0;
    for (int atom = 0; options->memory_grows && atom < potential->n_atoms; atom++)
        n_core += potential->core[atom];
    return MAX(options->memory, MIN(n_core, LONGEST_MEMORY));
}

void minimum_add_sample(Minimum *state, const LocalModel *local, const MinimumOptions *options,
                        Sample sample) {
    state->sample_dimension = atom_set_dimension(local->modelled);
    g_array_append_val(state->samples, sample);
    while (state->samples->len - 1 > (guint)memory_of(options, local->potential))
        g_array_remove_index(state->samples, 0);
}

void minimum_accept(Minimum *state, const Point *point) {
    vector_assign(3 * (size_t)state->n_atoms, state->x, point->x);
    vector_assign(3 * (size_t)state->n_atoms, state->gradient, point->gradient);
    state->energy = point->energy;
    g_array_append_val(state->energies, state->energy);
}

void minimum_restart(Minimum *state, const double *x) {
    vector_assign(3 * (size_t)state->n_atoms, state->next, x);
    state->status = MINIMUM_RUNNING;
    state->step_length = 0;
    state->least_force = INFINITY;
    g_array_set_size(state->springs, 0);
}

void minimum_forget(Minimum *state) {
    minimum_restart(state, state->x);
    state->n_cycles = state->n_micro_steps = 0;
    g_array_set_size(state->energies, 0);
    g_array_set_size(state->samples, 0);
}

double minimum_micro_limit(const MinimumOptions *options, const AtomSet *modelled,
                           const double *gradient) {
    double force = fmax(options->preset->limits.max_force, 1e-7);
    double scale =
        fmin(1, options->preset->limits.max_step / (4 * force)); /* baker's are tighter */
    force *= fmax(scale, 0.25);
    for (int i = 0; i < modelled->size; i++)
        force = fmax(force, vec_norm(vec_at(gradient, modelled->atoms[i])));
    double limit = MICRO_FRACTION * fmin(force, 0.03);
    return options->micro_preset ? fmin(limit, options->micro_preset->limits.rms_force) : limit;
}

bool minimum_is_on_plateau(const Minimum *state, const MinimumOptions *options) {
    guint window = (guint)MAX(options->plateau_window, 2);
    if (!options->plateau_window || state->energies->len < window)
        return false;
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (guint i = state->energies->len - window; i < state->energies->len; i++) {
        lowest = fmin(lowest, g_array_index(state->energies, double, i));
        highest = fmax(highest, g_array_index(state->energies, double, i));
    }
    return highest - lowest < options->plateau_range;
}

/* Does the energy lie outside all those up to the last progress? A rise counts only if it `climbs`.
 */
static bool is_new_energy(const Minimum *state, bool climbs) {
    bool lowest = true;
    bool highest = climbs;
    for (guint i = 0; i < MIN(state->energies->len, (guint)state->progress_at); i++) {
        double excess = state->energy - g_array_index(state->energies, double, i);
        lowest &= excess < -PROGRESS_ENERGY;
        highest &= excess > PROGRESS_ENERGY;
    }
    return lowest || highest;
}

static bool has_stalled(Minimum *state, const MinimumOptions *options, bool climbs) {
    bool gentler = state->measures.rms_force < PROGRESS_FACTOR * state->least_force;
    if (gentler)
        state->least_force = state->measures.rms_force;
    if (gentler || is_new_energy(state, climbs))
        state->progress_at = state->n_cycles;
    return options->preset->limits.max_force > 0 &&
           state->n_cycles - state->progress_at >= STALL_CYCLES;
}

bool minimum_test_convergence(Minimum *state, const Potential *potential,
                              const MinimumOptions *options, CycleFacts facts, Error *error) {
    if (!carry_on(options->cancelled, error))
        return false;
    size_t n = 3 * (size_t)state->n_atoms;
    g_autofree double *step = vector_new(n);
    vector_subtract(n, step, state->next, state->x);
    state->measures = measures_of(potential, state->gradient, step);
    if (!isfinite(state->measures.rms_force + state->measures.rms_step))
        return fail(error, ERROR_SEARCH, "look for atoms that clash",
                    "the step of cycle %d is not finite", state->n_cycles);
    /* A step that the trust radius cut short does not show that the minimum is near. */
    bool restricted = facts.restricted && state->trust > options->trust_min;
    bool stalled = has_stalled(state, options, facts.climbs);
    /* Along a very soft mode, the noise of an SCF can keep the steps above their limit for good. */
    Measures forces = {state->measures.max_force, state->measures.rms_force, 0, 0};
    if ((!restricted && preset_is_met(options->preset, state->measures, facts.change)) ||
        (stalled && preset_is_met(options->preset, forces, facts.change)))
        state->status = MINIMUM_CONVERGED;
    else if (stalled || minimum_is_on_plateau(state, options))
        state->status = MINIMUM_STALLED;
    else if (state->n_cycles >= options->max_cycles)
        state->status = MINIMUM_OUT_OF_CYCLES;
    else if (sqrt(vector_dot(n, step, step)) < options->min_step &&
             options->preset->limits.max_force > 0 &&
             !preset_is_met(options->preset, state->measures, 0))
        return fail(error, ERROR_ZERO_STEP, "try the other --opt-mode, or a looser --thresh",
                    "the step has shrunk to zero in cycle %d, before convergence", state->n_cycles);
    return true;
}

static void archive_samples(Archive *archive, Minimum *state) {
    size_t n = state->sample_dimension = archive_count(archive, (guint)state->sample_dimension);
    guint count = archive_count(archive, state->samples->len);
    if (archive->reading)
        g_array_set_size(state->samples, 0);
    for (guint i = 0; i < count && !archive->broken; i++) {
        if (archive->reading)
            g_array_append_vals(state->samples, &(Sample){vector_new(n), vector_new(n), false}, 1);
        Sample *sample = &g_array_index(state->samples, Sample, i);
        archive_doubles(archive, sample->x, n);
        archive_doubles(archive, sample->gradient, n);
        sample->is_probe = archive_int(archive, sample->is_probe);
    }
}

void minimum_archive(Archive *archive, const Potential *potential, Minimum *state) {
    Measures *m = &state->measures;
    double *numbers[] = {&state->energy, &state->forecast, &state->step_length, &state->trust,
                         &m->max_force,  &m->rms_force,    &m->max_step,        &m->rms_step};
    state->status = (MinimumStatus)archive_int(archive, (int)state->status);
    state->n_cycles = archive_int(archive, state->n_cycles);
    state->n_micro_steps = archive_int(archive, state->n_micro_steps);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        archive_double(archive, numbers[i]);
    archive_movable(archive, potential, state->x);
    archive_movable(archive, potential, state->gradient);
    archive_movable(archive, potential, state->next);
    g_array_set_size(state->energies, archive_count(archive, state->energies->len));
    archive_doubles(archive, (double *)state->energies->data, state->energies->len);
    archive_samples(archive, state);
    if (archive->version == 1)
        return;
    archive_double(archive, &state->least_force);
    state->progress_at = archive_int(archive, state->progress_at);
    g_array_set_size(state->springs, archive_count(archive, state->springs->len));
    archive_doubles(archive, (double *)state->springs->data, state->springs->len);
}
