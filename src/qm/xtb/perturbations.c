/* The integrals depend only on the vector between two atoms, so shifting every pair at once along
 * one axis gives all their derivatives along it. */
#include "qm/xtb/perturbations.h"

#include "math/vector.h"

#define STEP 1e-4 /* bohr */

typedef struct {
    Scf *scf;
    const Basis *basis;
    const MomentList *list;
    Perturbations *result;
    double *potentials, *zeros;
    int *place_of_atom, *place_of_orbital; /* among the atoms, in the order of the slots */
    int *place_of_moment;                  /* in the list */
    Submatrix weighted_density, raw;
    int axis;
    double weight; /* of the present shift in a central difference */
} Differences;

static void differences_clear(Differences *d) {
    g_free(d->potentials);
    g_free(d->zeros);
    g_free(d->place_of_atom);
    g_free(d->place_of_orbital);
    g_free(d->place_of_moment);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Differences, differences_clear)

/* The place of an orbital's moment of one kind in the padded array. */
static int moment_of(const Differences *d, int kind, int orbital) {
    const Basis *basis = d->basis;
    int shell = basis->shell_of_orbital[orbital];
    if (kind == 0 || kind == d->result->n_moment_kinds - 1)
        return (kind ? basis->hueckel : 0) + shell;
    return basis->multipoles + (kind - 1) * basis->n_slots + basis->slot_of_shell[shell];
}

static double *unit_potentials(const Differences *d, int kind, double value) {
    double *unit = vector_new((size_t)d->basis->n_moments);
    for (int orbital = 0; orbital < d->basis->n_orbitals; orbital++)
        unit[moment_of(d, kind, orbital)] = value;
    return unit;
}

static int end_of_row(const Basis *basis, int orbital) {
    int slot = basis->slot_of_shell[basis->shell_of_orbital[orbital]];
    return atom_group_end_orbital(basis_group_of(basis, slot));
}

static void add_moment_slopes(const Differences *d, int kind, bool of_columns) {
    const Basis *basis = d->basis;
    int n = basis->n_orbitals;
    g_autofree double *unit = unit_potentials(d, kind, 1);
    g_autofree int *places = g_new(int, n);
    for (int i = 0; i < n; i++)
        places[i] = d->place_of_moment[moment_of(d, kind, i)];
    integrals_fock(d->scf->integrals, of_columns ? d->zeros : unit, of_columns ? unit : d->zeros,
                   d->raw);
    Submatrix slopes = submatrix_rows(d->result->explicit, d->axis * basis->n_atoms,
                                      (d->axis + 1) * basis->n_atoms);
    for (int i = 0; i < n; i++) {
        const double *density = submatrix_row(d->scf->density, i);
        const double *raw = submatrix_row(d->raw, i);
        double *of_row = submatrix_row(slopes, d->place_of_orbital[i]);
        int slot = basis->slot_of_shell[basis->shell_of_orbital[i]];
        int diagonal = basis_group_of(basis, slot)->first_orbital;
        for (int j = 0, end = end_of_row(basis, i); j < end; j++) {
            double slope = (j < diagonal ? 2 : 1) * d->weight * density[j] * raw[j];
            int moment = places[of_columns ? j : i];
            submatrix_row(slopes, d->place_of_orbital[j])[moment] += slope;
            of_row[moment] -= slope;
        }
    }
}

static void add_pair_curvature(int from, int to, Vec gradient, void *context) {
    const Differences *d = context;
    int n = d->basis->n_atoms;
    const double values[] = {gradient.x, gradient.y, gradient.z};
    const int ends[] = {d->place_of_atom[from], d->place_of_atom[to]};
    for (int a = 0; a < 2; a++) {
        double *row =
            submatrix_row(d->result->explicit, d->axis * n + ends[a]) + d->list->n_spinless;
        for (int axis = 0; axis < 3; axis++) {
            row[axis * n + ends[a]] += d->weight * values[axis];
            row[axis * n + ends[!a]] -= d->weight * values[axis];
        }
    }
}

/* A row's own atom moves against the shift. */
static void add_matrix_slope(const Differences *d, const double *potentials, Submatrix half) {
    integrals_fock(d->scf->integrals, potentials, potentials, d->raw);
    for (int i = 0; i < half.rows; i++)
        vector_add((size_t)i, submatrix_row(half, i), -d->weight, submatrix_row(d->raw, i));
}

static void add_shift(Differences *d, int axis, double step) {
    Scf *scf = d->scf;
    Submatrix *slopes = d->result->halves + d->result->n_moment_kinds + axis;
    d->axis = axis;
    d->weight = 1 / (2 * step);
    integrals_compute(scf->integrals, scf->x,
                      (Vec){axis == 0 ? step : 0, axis == 1 ? step : 0, axis == 2 ? step : 0},
                      scf->work.multiplier.n_threads);
    for (int kind = 0; kind < d->result->n_moment_kinds; kind++) {
        add_moment_slopes(d, kind, false);
        add_moment_slopes(d, kind, true);
    }
    integrals_gradient(scf->integrals, d->potentials, scf->density, d->weighted_density,
                       add_pair_curvature, d);
    g_autofree double *for_overlap = unit_potentials(d, 0, -1);
    add_matrix_slope(d, d->potentials, slopes[0]);
    add_matrix_slope(d, for_overlap, slopes[3]);
}

static void build_half(const Differences *d, int kind) {
    g_autofree double *unit = unit_potentials(d, kind, 1);
    integrals_fock(d->scf->integrals, unit, d->zeros, d->result->halves[kind]);
    integrals_fock(d->scf->integrals, d->zeros, unit, d->raw);
    submatrix_mirror(d->result->halves[kind], 1, d->raw, 1);
}

static void index_places(Differences *d) {
    const Basis *basis = d->basis;
    d->place_of_atom = g_new(int, basis->n_atoms);
    d->place_of_orbital = g_new(int, basis->n_orbitals);
    d->place_of_moment = g_new(int, basis->n_moments);
    for (int i = 0; i < basis->n_atoms; i++)
        d->place_of_atom[d->list->atoms[i]] = i;
    for (int i = 0; i < basis->n_orbitals; i++)
        d->place_of_orbital[i] = d->place_of_atom[basis_atom_of_orbital(basis, i)];
    for (int i = 0; i < d->list->size; i++)
        d->place_of_moment[d->list->moments[i]] = i;
}

Perturbations perturbations_new(Scf *scf, int spin, const MomentList *list) {
    const Basis *basis = scf->basis;
    const Orbitals *orbitals = &scf->spins.orbitals[spin];
    int n_moment_kinds = 2 + (basis->gfn2 ? N_MULTIPOLES : 0);
    Perturbations result = {
        n_moment_kinds + 6, n_moment_kinds,
        .explicit = submatrix_new(3 * basis->n_atoms, list->n_spinless + 3 * basis->n_atoms)};
    for (int kind = 0; kind < result.n_kinds; kind++)
        result.halves[kind] = submatrix_new(basis->n_orbitals, basis->n_orbitals);
    g_auto(Differences) d = {scf,
                             basis,
                             list,
                             &result,
                             scf_spin_potentials(scf, spin),
                             vector_new((size_t)basis->n_moments),
                             .weighted_density = scf->fock,
                             .raw = scf->work.scratch[2]};
    index_places(&d);
    orbitals_density(orbitals, &scf->work, spins_weight(&scf->spins), scf->density);
    orbitals_weighted_density(orbitals, &scf->work, spins_weight(&scf->spins), d.weighted_density);
    integrals_complete(basis, scf->density);
    integrals_complete(basis, d.weighted_density);
    for (int axis = 0; axis < 3; axis++) {
        add_shift(&d, axis, STEP);
        add_shift(&d, axis, -STEP);
    }
    integrals_compute(scf->integrals, scf->x, (Vec){0}, scf->work.multiplier.n_threads);
    for (int kind = 0; kind < result.n_kinds; kind++) {
        Submatrix half = result.halves[kind];
        if (kind < n_moment_kinds)
            build_half(&d, kind);
        else
            submatrix_mirror(half, -1, half, 1);
        multiply(&scf->work.multiplier, half, 1, orbitals->coefficients, half, TRANSPOSE_B);
    }
    return result;
}

void perturbations_clear(Perturbations *perturbations) {
    for (int kind = 0; kind < perturbations->n_kinds; kind++)
        submatrix_free(&perturbations->halves[kind]);
    submatrix_free(&perturbations->explicit);
}
