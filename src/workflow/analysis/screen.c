#include "workflow/analysis/screen.h"

#include "math/vector.h"
#include "workflow/analysis/potential_change.h"

#define PRIOR_VARIANCE (2 * BARRIER_TOLERANCE * BARRIER_TOLERANCE)

Screen screen_new(const Task *task, const GArray *variants, int n_conformers) {
    return (Screen){task,
                    variants,
                    n_conformers,
                    g_new0(int, n_conformers),
                    g_new0(VariantRun, (size_t)variants->len * (size_t)n_conformers),
                    NULL};
}

void screen_clear(Screen *screen) {
    for (guint i = 0; screen->runs && i < screen->variants->len * (guint)screen->n_conformers; i++)
        g_free(screen->runs[i].problem);
    g_free(screen->runs);
    g_free(screen->numbers);
}

static PairedMean difference_of(const double *values, int n) {
    double mean = n ? 0 : NAN;
    double squares = PRIOR_VARIANCE;
    for (int i = 0; i < n; i++)
        mean += values[i] / n;
    for (int i = 0; i < n; i++)
        squares += pow(values[i] - mean, 2);
    return (PairedMean){mean, n ? sqrt(squares) / n : NAN};
}

Comparison screen_compare(const Screen *screen, int variant) {
    g_autofree double *barriers = vector_new(2 * (size_t)screen->n_conformers);
    double *changes = barriers + screen->n_conformers;
    int n = 0;
    for (int i = 0; i < screen->n_conformers; i++) {
        const VariantRun *wild = screen_run(screen, 0, i);
        const VariantRun *own = screen_run(screen, variant, i);
        barriers[n] = own->barrier - wild->barrier;
        changes[n] = own->reaction_energy - wild->reaction_energy;
        n += own->verified && wild->verified;
    }
    PipelineStatus shortfall = n ? PIPELINE_PARTIAL : PIPELINE_FAILED;
    return (Comparison){2 * n > screen->n_conformers ? PIPELINE_SUCCESS : shortfall, n,
                        difference_of(barriers, n), difference_of(changes, n)};
}

static int by_rising_value(const void *a, const void *b, void *context) {
    double first = ((const double *)context)[*(const int *)a];
    double second = ((const double *)context)[*(const int *)b];
    return (first > second) - (first < second);
}

GArray *screen_ranked(const Screen *screen) {
    GArray *order = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree double *means = vector_new(screen->variants->len);
    for (int i = 1; i < (int)screen->variants->len; i++) {
        Comparison comparison = screen_compare(screen, i);
        means[i] = comparison.n_pairs ? comparison.barrier.mean : INFINITY;
        g_array_append_val(order, i);
    }
    g_array_sort_with_data(order, by_rising_value, means);
    return order;
}

double *screen_ion_costs(const Task *task, const Frames *states, Error *error) {
    g_auto(PotentialChange) change = {0};
    if (!potential_change_over_barrier(&change, task, states, error))
        return NULL;
    const System *system = task_system(task);
    double *costs = vector_new((size_t)system->structure->n_atoms);
    for (int atom = 0; atom < system->structure->n_atoms; atom++)
        costs[atom] = fabs(change.force_field[atom] + change.polarised[atom]);
    return costs;
}

char *screen_folder(const Variant *variant, int conformer_number) {
    g_autofree char *folder = variant_folder(variant);
    return g_strdup_printf("variants/%s/%02d", folder, conformer_number);
}
