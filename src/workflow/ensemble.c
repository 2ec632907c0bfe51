#include "workflow/ensemble.h"

#include "chem/extra_points.h"
#include "workflow/pipeline/checks.h"

Conformer conformer_new(int number, int frame) {
    return (Conformer){number,
                       frame,
                       .problem = g_string_new(""),
                       .warnings = g_string_new(""),
                       .barrier = NAN,
                       .reaction_energy = NAN,
                       .states = g_array_new(FALSE, TRUE, sizeof(double)),
                       .layers = g_array_new(FALSE, TRUE, sizeof(double))};
}

void conformer_clear(void *conformer) {
    Conformer *own = conformer;
    g_string_free(own->problem, TRUE);
    g_string_free(own->warnings, TRUE);
    g_array_unref(own->states);
    g_array_unref(own->layers);
}

void conformer_set(Conformer *conformer, const Task *task, const PipelineResult *result) {
    const PipelineCheck *failure = first_failure(result);
    const ReactionStep *step = pipeline_limiting_step(result);
    const Structure *structure = task_system(task)->structure;
    for (guint i = 0; i < result->timings->len; i++)
        conformer->n_gradients += g_array_index(result->timings, StageTiming, i).n_gradients;
    failure = failure && failure->kind < CHECK_CONFORMERS ? failure : NULL;
    conformer->verified = !failure && step;
    if (failure)
        g_string_printf(conformer->problem, "%s: %s", failure->name, failure->detail);
    if (!conformer->verified)
        return;
    const Frames *states = step->states;
    conformer->barrier = result->headline.barrier;
    conformer->reaction_energy = result->headline.reaction_energy;
    for (int state = 0; state < N_STATES; state++) {
        g_autofree double *x = frames_geometry(states, state);
        extra_points_place(structure->extra_points, x);
        g_array_append_vals(conformer->states, &(double){frames_energy(states, state)}, 1);
        g_array_append_vals(conformer->states, x, (guint)task_dimension(task));
    }
    for (int atom = 0; atom < structure->n_atoms; atom++)
        g_array_append_val(conformer->layers, structure->atoms[atom].b_factor);
}

static void archive_array(Archive *archive, GArray *values) {
    g_array_set_size(values, archive_count(archive, values->len));
    archive_doubles(archive, (double *)values->data, values->len);
}

void conformer_archive(Archive *archive, void *conformer) {
    Conformer *own = conformer;
    own->verified = archive_int(archive, own->verified);
    own->n_gradients = archive_int(archive, own->n_gradients);
    own->n_upper_gradients = archive_int(archive, own->n_upper_gradients);
    archive_text(archive, own->problem);
    archive_text(archive, own->warnings);
    archive_double(archive, &own->barrier);
    archive_double(archive, &own->reaction_energy);
    archive_array(archive, own->states);
    archive_array(archive, own->layers);
}

bool conformer_is_repeat(const GArray *conformers, guint index) {
    const Conformer *own = &g_array_index(conformers, Conformer, index);
    for (const Conformer *other = own - index; !own->frame && other < own; other++)
        if (other->verified && same_energies(own->barrier, other->barrier) &&
            same_energies(own->reaction_energy, other->reaction_energy))
            return true;
    return false;
}

char *conformer_folder(const Conformer *conformer) {
    return g_strdup_printf("conformers/%02d", conformer->number);
}

const double *conformer_state(const Conformer *conformer, ReactionState state) {
    return &g_array_index(conformer->states, double,
                          (size_t)state *(conformer->states->len / N_STATES));
}

bool conformer_write(const Conformer *conformer, const Structure *structure, const char *directory,
                     Error *error) {
    Structure layered = *structure;
    g_autofree Atom *atoms = layered.atoms =
        g_memdup2(layered.atoms, (size_t)layered.n_atoms * sizeof(Atom));
    GeometryPlace place = geometry_place(&layered, directory, true);
    for (int atom = 0; atom < layered.n_atoms; atom++)
        atoms[atom].b_factor = g_array_index(conformer->layers, double, atom);
    if (!directory_create(directory, error))
        return false;
    for (size_t state = 0; state < N_STATES; state++) {
        const double *values = conformer_state(conformer, (ReactionState)state);
        if (!geometry_write(&place, state_stems[state], values + 1, values[0], error))
            return false;
    }
    return true;
}

/* Leaves out one of them, unless `without` is -1. */
static double exponential_average(const double *barriers, int n, int without, double kt) {
    double lowest = INFINITY;
    double sum = 0;
    for (int i = 0; i < n; i++)
        lowest = i == without ? lowest : fmin(lowest, barriers[i]);
    for (int i = 0; i < n; i++)
        sum += i == without ? 0 : exp((lowest - barriers[i]) / kt);
    return lowest - kt * log(sum / (n - (without >= 0)));
}

static double mean_of(const double *values, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += values[i];
    return sum / n;
}

static double squared_deviations(const double *values, int n) {
    double mean = mean_of(values, n);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += pow(values[i] - mean, 2);
    return n > 1 ? sum : NAN;
}

EnsembleStatistics ensemble_statistics(const GArray *conformers, double kt) {
    g_autofree double *barriers = g_new(double, conformers->len);
    g_autofree double *others = g_new(double, conformers->len);
    int n = 0;
    int n_verified = 0;
    for (guint i = 0; i < conformers->len; i++) {
        const Conformer *conformer = &g_array_index(conformers, Conformer, i);
        barriers[n] = conformer->barrier;
        others[n] = conformer->reaction_energy;
        n_verified += conformer->verified;
        n += conformer->verified && !conformer_is_repeat(conformers, i);
    }
    double deviation = sqrt(squared_deviations(barriers, n) / (n - 1));
    EnsembleStatistics statistics = {n_verified,
                                     n,
                                     mean_of(barriers, n),
                                     deviation,
                                     deviation / sqrt(n),
                                     exponential_average(barriers, n, -1, kt),
                                     .mean_reaction_energy = mean_of(others, n)};
    double squared_weights = 0;
    for (int i = 0; i < n; i++) {
        others[i] = exponential_average(barriers, n, i, kt);
        squared_weights += pow(exp((statistics.exponential - barriers[i]) / kt) / n, 2);
    }
    statistics.exponential_error = sqrt(squared_deviations(others, n) * (n - 1) / n);
    statistics.effective_n = 1 / squared_weights;
    return statistics;
}
