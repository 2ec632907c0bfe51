/* Making and keeping the state of a minimisation. */
#include "opt/minimum.h"

#include "math/vector.h"
#include "opt/frames.h"

Minimum *minimum_new(int n_atoms, const double *x) {
    size_t n = 3 * (size_t)n_atoms;
    Minimum *state = g_new(Minimum, 1);
    *state = (Minimum){.n_atoms = n_atoms,
                       .x = vector_copy(n, x),
                       .gradient = vector_new(n),
                       .next = vector_copy(n, x),
                       .energies = g_array_new(FALSE, TRUE, sizeof(double)),
                       .samples = samples_new()};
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
    g_free(state);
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
}
