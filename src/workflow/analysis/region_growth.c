#include "workflow/analysis/region_growth.h"

#include "chem/element.h"
#include "chem/region.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "workflow/analysis/potential_change.h"

/* What lies farther exchanges no charge with the region, and is well described by its own. */
#define CONTACT (3.0 * BOHR_PER_ANGSTROM)
#define GROWTH 1.5

enum { LEAST_GROWTH = 30 /* atoms */ };

static void region_trial_clear(void *pointer) {
    RegionTrial *trial = pointer;
    g_free(trial->selection);
    g_free(trial->added);
    g_free(trial->folder);
    conformer_clear(&trial->run);
}

GArray *region_trials_new(void) {
    GArray *trials = g_array_new(FALSE, FALSE, sizeof(RegionTrial));
    g_array_set_clear_func(trials, region_trial_clear);
    return trials;
}

const RegionTrial *region_last_verified(const GArray *trials, int back) {
    for (guint i = trials->len; i-- > 0;)
        if (g_array_index(trials, RegionTrial, i).run.verified && back-- == 0)
            return &g_array_index(trials, RegionTrial, i);
    return NULL;
}

/* Both are counted back from the last that is verified. */
static bool agree(const GArray *trials, int earlier, int later) {
    const RegionTrial *first = region_last_verified(trials, earlier);
    return first && fabs(region_last_verified(trials, later)->run.barrier - first->run.barrier) <
                        BARRIER_TOLERANCE;
}

const RegionTrial *region_converged(const GArray *trials) {
    for (int back = 1;; back++)
        for (int later = 0; later < back; later++)
            if (!agree(trials, back, later))
                return back > 1 ? region_last_verified(trials, back - 1) : NULL;
}

bool region_series_is_complete(const GArray *trials) {
    return agree(trials, 1, 0) && agree(trials, 2, 1);
}

typedef struct {
    int seed;
    double weight; /* hartree */
} Group;

typedef struct {
    const System *system;
    Structure structure; /* in the transition state */
    Graph *bonds;
} Growth;

/* A metal and its first shell come together. Shells that the region had cut already, by the user's
 * choice, are no concern of the other groups. */
static void add_group(const Growth *growth, int seed, bool *mask) {
    const Structure *structure = &growth->structure;
    g_autofree bool *seeds = g_new0(bool, structure->n_atoms);
    g_autofree bool *group = g_new0(bool, structure->n_atoms);
    seeds[seed] = true;
    region_add_groups(structure, growth->bonds, seeds, 0, group);
    region_close_shells(structure, growth->bonds, group);
    region_add_groups(structure, growth->bonds, group, 0, mask);
}

static int by_falling_weight(const void *a, const void *b) {
    double difference = ((const Group *)b)->weight - ((const Group *)a)->weight;
    return (difference > 0) - (difference < 0);
}

/* An open-shell metal is left out, for its spin state is the user's to choose. */
static GArray *rank_groups(const Growth *growth, const double *potential, const bool *barred) {
    const System *system = growth->system;
    int n = system->structure->n_atoms;
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_autofree bool *near = g_new0(bool, n);
    g_autofree bool *mask = g_new(bool, n);
    select_near(&growth->structure, system->in_qm, CONTACT, near);
    for (int seed = 0; seed < n; seed++) {
        if (!near[seed] || system->in_qm[seed] || !system->numbers[seed])
            continue;
        Group group = {seed, 0};
        bool allowed = true;
        add_group(growth, seed, memcpy(mask, system->in_qm, (size_t)n));
        for (int atom = 0; atom < n; atom++) {
            if (!mask[atom] || system->in_qm[atom])
                continue;
            near[atom] = false;
            allowed &= !barred[atom] && !element_most_unpaired(system->numbers[atom]);
            group.weight += system->topology->charge[atom] * potential[atom];
        }
        group.weight = fabs(group.weight);
        if (allowed)
            g_array_append_val(groups, group);
    }
    g_array_sort(groups, by_falling_weight);
    return groups;
}

static int count_of(const bool *mask, int n) {
    int count = 0;
    for (int atom = 0; atom < n; atom++)
        count += mask[atom];
    return count;
}

bool region_grow(const Task *task, const Frames *states, const bool *barred, int most_atoms,
                 bool *grown, bool *grew, Error *error) {
    const System *system = task_system(task);
    int n = system->structure->n_atoms;
    g_autofree double *ts = frames_geometry(states, STATE_TS);
    g_auto(PotentialChange) change = {0};
    if (!potential_change_over_barrier(&change, task, states, error))
        return false;
    g_autoptr(Graph) bonds = topology_bonds(system->topology);
    Growth growth = {system, system_at(system, ts), bonds};
    g_autoptr(GArray) groups = rank_groups(&growth, change.region, barred);
    g_autofree bool *trial = g_new(bool, n);
    int n_before = system->region->n_real;
    int goal = MAX((int)(GROWTH * n_before), n_before + LEAST_GROWTH);
    memcpy(grown, system->in_qm, (size_t)n);
    bool is_exhausted = true; /* it has all that touches the old one */
    for (guint i = 0; i < groups->len && count_of(grown, n) < goal; i++) {
        add_group(&growth, g_array_index(groups, Group, i).seed, memcpy(trial, grown, (size_t)n));
        is_exhausted = count_of(trial, n) <= most_atoms;
        if (!is_exhausted)
            break;
        memcpy(grown, trial, (size_t)n);
    }
    int count = count_of(grown, n);
    *grew = 2 * count >= n_before + goal || (count > n_before && is_exhausted);
    return true;
}
