#include "prep/local_minimum.h"

#include "math/lbfgs.h"
#include "mm/force_field.h"

#include <string.h>

#define SURROUNDINGS (7 * BOHR_PER_ANGSTROM)

enum { N_RESTARTS = 60, MOST_STEPS = 600 };

/* Whole residues, so that their charges stay whole. */
static bool *surroundings_of(const Structure *built, const bool *movable) {
    bool *near = g_new0(bool, built->n_atoms);
    for (int a = 0; a < built->n_atoms; a++)
        for (int b = 0; movable[a] && b < built->n_atoms; b++)
            near[b] = near[b] || atom_distance(built->x, a, b) < SURROUNDINGS;
    for (int start = 0, end = 0; start < built->n_atoms; start = end) {
        end = structure_residue_end(built, start);
        if (memchr(near + start, true, (size_t)(end - start)))
            memset(near + start, true, (size_t)(end - start));
    }
    return near;
}

typedef struct {
    ForceField *field;
    GArray *atoms; /* the movable ones, whose positions are the variables */
    double *x, *gradient;
} Relaxer;

static double energy_of(const double *variables, double *gradient, void *context) {
    Relaxer *relaxer = context;
    for (int i = 0; i < (int)relaxer->atoms->len; i++)
        vec_put(relaxer->x, g_array_index(relaxer->atoms, int, i), vec_at(variables, i));
    double energy = force_field_evaluate(relaxer->field, relaxer->x, relaxer->gradient);
    for (int i = 0; i < (int)relaxer->atoms->len; i++)
        vec_put(gradient, i, vec_at(relaxer->gradient, g_array_index(relaxer->atoms, int, i)));
    return energy;
}

void minimise_locally(const Topology *topology, const bool *movable, Structure *built) {
    g_autoptr(GArray) atoms = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < built->n_atoms; atom++)
        if (movable[atom])
            g_array_append_val(atoms, atom);
    if (!atoms->len)
        return;
    g_autofree bool *near = surroundings_of(built, movable);
    g_autofree double *gradient = g_new0(double, 3 * (size_t)built->n_atoms);
    g_autofree double *variables = g_new0(double, 3 * (size_t)atoms->len);
    g_autofree double *unused = g_new0(double, 3 * (size_t)atoms->len);
    g_autoptr(ForceField) field = force_field_new(
        &(ForceFieldOptions){.topology = topology, .only = near, .movable = movable});
    g_autoptr(Lbfgs) lbfgs = lbfgs_new(3 * (size_t)atoms->len);
    Relaxer relaxer = {field, atoms, built->x, gradient};
    LbfgsOptions options = {.function = energy_of,
                            .context = &relaxer,
                            .force_limit = 2e-3,
                            .step_limit = 0.1,
                            .max_displacement = 1,
                            .max_steps = MOST_STEPS};
    for (int i = 0; i < (int)atoms->len; i++)
        vec_put(variables, i, vec_at(built->x, g_array_index(atoms, int, i)));
    for (int i = 0, n_steps = 2; i < N_RESTARTS && n_steps > 1 && options.max_steps > 0; i++) {
        n_steps = lbfgs_minimise(lbfgs, &options, variables);
        options.max_steps -= n_steps;
    }
    energy_of(variables, unused, &relaxer);
}
