#include "qm/xtb/scf.h"

#include "chem/units.h"
#include "math/threads.h"
#include "math/vector.h"
#include "qm/xtb/fermi.h"

#include <string.h>

/* Of the moments, in atomic units. After a step the tolerance is this part of its length in bohr,
 * so that the change of the gradient is always as good, but it stays within the other two. */
#define TOLERANCE_PER_STEP 2e-4
#define LOOSEST 2e-5
#define TIGHTEST 2e-9
#define TIGHTEST_IN_SINGLE 1e-6
/* Along a trajectory, once the guess is extrapolated in full, and before that. */
#define IN_TRAJECTORY 1e-4
#define AT_TRAJECTORY_START 2e-6
/* In hartree. Once the potentials have moved by more, the empty levels are looked at again. */
#define MOST_UNSEEN_SHIFT (0.4 / EV_PER_HARTREE)

enum {
    MOST_CYCLES = 250,
    CYCLES_IN_SINGLE = 40,
    FEWEST_ATOMS_TO_THREAD = 40,
    CYCLES_BETWEEN_LOOKS = 10, /* at the empty levels */
};

Scf *scf_new(const XtbMolecule *molecule, PointCharges charges) {
    const Basis *basis = molecule->basis;
    int n = basis->n_orbitals;
    int n_spins = molecule->n_electrons[0] == molecule->n_electrons[1] ? 1 : 2;
    Scf *scf = g_new(Scf, 1);
    *scf =
        (Scf){molecule,
              basis,
              charges,
              integrals_new(molecule->shell_pairs),
              functional_new(molecule->dispersion, charges, molecule->polarised),
              .work.multiplier.set = basis->set,
              .spins = {basis, g_new(Orbitals, n_spins), n_spins, submatrix_new(n, n), &scf->work},
              .fock = submatrix_new(n, n),
              .density = submatrix_new(n, n),
              .potentials = vector_new((size_t)basis->n_moments),
              .x = vector_new(3 * (size_t)basis->n_atoms),
              .moments = vector_new((size_t)basis->n_moments)};
    for (size_t i = 0; i < G_N_ELEMENTS(scf->work.scratch); i++)
        scf->work.scratch[i] = submatrix_new(n, n);
    for (int spin = 0; spin < n_spins; spin++)
        scf->spins.orbitals[spin] = orbitals_new(n, molecule->n_electrons[spin]);
    scf->mixer = mixer_new(&scf->spins, scf->functional);
    return scf;
}

void scf_free(Scf *scf) {
    integrals_free(scf->integrals);
    functional_free(scf->functional);
    mixer_clear(&scf->mixer);
    extrapolation_clear(&scf->history);
    multiplier_clear(&scf->work.multiplier);
    for (size_t i = 0; i < G_N_ELEMENTS(scf->work.scratch); i++)
        submatrix_free(&scf->work.scratch[i]);
    for (int spin = 0; spin < scf->spins.n_spins; spin++)
        orbitals_clear(&scf->spins.orbitals[spin]);
    g_free(scf->spins.orbitals);
    submatrix_free(&scf->spins.overlap);
    submatrix_free(&scf->fock);
    submatrix_free(&scf->density);
    g_free(scf->potentials);
    g_free(scf->x);
    g_free(scf->moments);
    g_free(scf);
}

void scf_copy_wavefunction(Scf *to, const Scf *from) {
    to->is_placed = false;
    to->history.n_steps = 0;
    to->has_wavefunction = from && from->has_wavefunction;
    if (!to->has_wavefunction) {
        mixer_copy_screening(&to->mixer, NULL);
        return;
    }
    mixer_copy_screening(&to->mixer, &from->mixer);
    vector_assign(3 * (size_t)to->basis->n_atoms, to->x, from->x);
    vector_assign((size_t)to->basis->n_moments, to->moments, from->moments);
    for (int spin = 0; spin < to->spins.n_spins; spin++)
        submatrix_assign(to->spins.orbitals[spin].coefficients,
                         from->spins.orbitals[spin].coefficients);
}

/* Neutral atoms, which share the charge by their electrons. */
static void start_from_scratch(Scf *scf) {
    const Basis *basis = scf->basis;
    const int *n_electrons = scf->molecule->n_electrons;
    double neutral = cblas_dasum(basis->n_shells, basis->occupations, 1);
    memset(scf->moments, 0, (size_t)basis->n_moments * sizeof *scf->moments);
    vector_add((size_t)basis->n_shells, scf->moments,
               1 - (n_electrons[0] + n_electrons[1]) / neutral, basis->occupations);
    for (int spin = 0; spin < scf->spins.n_spins; spin++)
        orbitals_reset(&scf->spins.orbitals[spin]);
    mixer_copy_screening(&scf->mixer, NULL);
    /* The kernels multiply what lies beside a tile by zero, so nothing there may be NaN. */
    submatrix_zero(scf->density);
    submatrix_zero(scf->fock);
}

static int n_threads_of(const Scf *scf) {
    return scf->work.multiplier.n_threads;
}

static void build_matrix(const Scf *scf, const double *potentials, Submatrix matrix) {
    integrals_fock(scf->integrals, potentials, potentials, matrix);
    submatrix_mirror(matrix, 1, matrix, n_threads_of(scf));
}

static bool orthonormalise(Scf *scf, Error *error) {
    for (int spin = 0; spin < scf->spins.n_spins; spin++)
        if (!orbitals_orthonormalise(&scf->spins.orbitals[spin], &scf->work, scf->spins.overlap,
                                     error))
            return false;
    return true;
}

static void place(Scf *scf, const double *x) {
    const Basis *basis = scf->basis;
    vector_assign(3 * (size_t)basis->n_atoms, scf->x, x);
    functional_place(scf->functional, x, x, n_threads_of(scf));
    integrals_compute(scf->integrals, x, (Vec){0}, n_threads_of(scf));
    g_autofree double *unit = vector_new((size_t)basis->n_moments);
    for (int shell = 0; shell < basis->n_shells; shell++)
        unit[shell] = -1;
    build_matrix(scf, unit, scf->spins.overlap);
}

double *scf_spin_potentials(const Scf *scf, int spin) {
    const Basis *basis = scf->basis;
    double *potentials = vector_copy((size_t)basis->n_moments, scf->potentials);
    vector_add((size_t)basis->n_shells, potentials, spin ? 1 : -1, scf->potentials + basis->spins);
    return potentials;
}

static bool update_orbitals(Scf *scf, OrbitalUpdate update, double *remaining, Error *error) {
    *remaining = 0;
    for (int spin = 0; spin < scf->spins.n_spins; spin++) {
        g_autofree double *potentials = scf_spin_potentials(scf, spin);
        double angle = 0;
        build_matrix(scf, potentials, scf->fock);
        if (!orbitals_update(&scf->spins.orbitals[spin], &scf->work, scf->fock, update, &angle,
                             error))
            return false;
        *remaining = fmax(*remaining, angle);
    }
    return true;
}

/* Leaves the spin's density matrix in the state. The first spin starts the sum. */
static void add_moments(Scf *scf, int spin, double *moments) {
    const Basis *basis = scf->basis;
    size_t n_shells = (size_t)basis->n_shells;
    g_autofree double *own = vector_new((size_t)basis->n_moments);
    orbitals_density(&scf->spins.orbitals[spin], &scf->work, spins_weight(&scf->spins),
                     scf->density);
    integrals_complete(basis, scf->density);
    integrals_moments(scf->integrals, scf->density, spin ? own : moments);
    if (scf->spins.n_spins == 2)
        vector_add(n_shells, moments + basis->spins, spin ? 1 : -1, spin ? own : moments);
    vector_add(spin ? (size_t)basis->n_moments : n_shells, moments, 1,
               spin ? own : basis->occupations);
}

/* How far the shells' potentials have moved against each other. */
static double spread_of_change(const Scf *scf, const double *before) {
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (int i = 0; i < scf->basis->n_orbitals; i++) {
        int shell = scf->basis->shell_of_orbital[i];
        int spin = scf->basis->spins + shell;
        double change = scf->potentials[shell] - before[shell];
        double splitting = fabs(scf->potentials[spin] - before[spin]);
        lowest = MIN(lowest, change - splitting);
        highest = MAX(highest, change + splitting);
    }
    return highest - lowest;
}

/* How many electrons move for an error of one hartree in a level, or at least 1. */
static double sensitivity(const Scf *scf) {
    double sum = 1;
    for (const Orbitals *o = scf->spins.orbitals; o < scf->spins.orbitals + scf->spins.n_spins; o++)
        for (int i = o->n_full; i < o->n_occupied; i++)
            sum += o->occupations[i] * (1 - o->occupations[i]) / scf->kt;
    return sum;
}

typedef struct {
    double tolerance;
    bool damped, is_new; /* the orbitals have seen no Fock matrix yet */
    int most_cycles;
} Cycles;

/* `seen` are the potentials in which all levels were last looked at. */
static UpdateKind choose_update(const Scf *scf, Cycles cycles, int cycle, double *seen) {
    if (!cycles.damped && cycle % CYCLES_BETWEEN_LOOKS &&
        spread_of_change(scf, seen) <= MOST_UNSEEN_SHIFT)
        return UPDATE_OCCUPIED;
    vector_assign((size_t)scf->basis->n_moments, seen, scf->potentials);
    return cycles.damped || (cycles.is_new && !cycle) ? UPDATE_EXACTLY : UPDATE_ALL;
}

/* In single precision it gives up where rounding would hide its progress. */
static bool converge(Scf *scf, Cycles cycles, bool *converged, Error *error) {
    size_t n = (size_t)scf->basis->n_moments;
    g_autofree double *residual = vector_new(n);
    g_autofree double *seen = vector_new(n);
    mixer_start(&scf->mixer);
    for (int cycle = 0; cycle < cycles.most_cycles; cycle++) {
        functional_potentials(scf->functional, scf->moments, scf->potentials);
        OrbitalUpdate update = {choose_update(scf, cycles, cycle, seen), scf->kt,
                                cycles.tolerance / 10 / sensitivity(scf)};
        double remaining = 0;
        if (!update_orbitals(scf, update, &remaining, error))
            return false;
        for (int spin = 0; spin < scf->spins.n_spins; spin++)
            add_moments(scf, spin, residual);
        vector_add(n, residual, -1, scf->moments);
        double size = fmax(vector_largest(scf->mixer.size, residual), remaining);
        *converged = size < cycles.tolerance;
        if (*converged ||
            (scf->work.multiplier.single && size < TIGHTEST_IN_SINGLE * sensitivity(scf)))
            break;
        if (cycles.damped)
            mixer_advance_plainly(&scf->mixer, scf->moments, residual);
        else
            mixer_advance(&scf->mixer, scf->moments, residual, scf->kt);
    }
    return true;
}

static void add_pair_gradient(int from, int to, Vec gradient, void *all) {
    vec_accumulate(all, to, 1, gradient);
    vec_accumulate(all, from, -1, gradient);
}

static double trace_of_product(Submatrix lower, Submatrix symmetric) {
    double sum = 0;
    for (int i = 0; i < lower.rows; i++) {
        const double *a = submatrix_row(lower, i);
        const double *b = submatrix_row(symmetric, i);
        sum += 2 * vector_dot((size_t)i, a, b) + a[i] * b[i];
    }
    return sum;
}

/* In double precision. The energy is stationary in the orbitals, once Lagrange's term has made up
 * for their small loss of orthonormality, so the errors of the cycles enter it only squared. */
static void finish(Scf *scf, QmPoint *point) {
    const Basis *basis = scf->basis;
    double weight = spins_weight(&scf->spins);
    scf->work.multiplier.single = false;
    point->energy = 0;
    memset(point->gradient, 0,
           3 * (size_t)(basis->n_atoms + scf->charges.size) * sizeof *point->gradient);
    for (int spin = 0; spin < scf->spins.n_spins; spin++) {
        const Orbitals *o = &scf->spins.orbitals[spin];
        g_autofree double *potentials = scf_spin_potentials(scf, spin);
        add_moments(scf, spin, scf->moments);
        double levels = orbitals_weighted_density(o, &scf->work, weight, scf->fock);
        integrals_complete(basis, scf->fock);
        point->energy += levels - trace_of_product(scf->fock, scf->spins.overlap) +
                         weight * fermi_entropy_energy(o->n, o->occupations, scf->kt);
        integrals_gradient(scf->integrals, potentials, scf->density, scf->fock, add_pair_gradient,
                           point->gradient);
    }
    g_autofree double *potentials = vector_new((size_t)basis->n_moments);
    point->energy += functional_potentials(scf->functional, scf->moments, potentials);
    point->energy += functional_add_gradient(scf->functional, point->gradient);
    for (int atom = 0; point->atomic_charges && atom < basis->n_atoms; atom++)
        point->atomic_charges[atom] = basis_sum_shells(basis, scf->moments, atom);
}

static double tolerance_after_step(const Scf *scf, const double *x) {
    double step = 0;
    for (int i = 0; i < 3 * scf->basis->n_atoms; i++)
        step = fmax(step, fabs(x[i] - scf->x[i]));
    return CLAMP(TOLERANCE_PER_STEP * step, TIGHTEST, LOOSEST);
}

static int most_cycles(const Scf *scf, ScfAttempt attempt) {
    int asked = scf->molecule->max_iterations;
    return attempt.damped ? 2 * MOST_CYCLES : asked ? asked : MOST_CYCLES;
}

/* Single precision goes first, as far as it can. */
static bool run_cycles(Scf *scf, Cycles cycles, Error *error) {
    Multiplier *multiplier = &scf->work.multiplier;
    bool converged = false;
    multiplier->single = scf->basis->n_orbitals >= FEWEST_ORBITALS_IN_SINGLE && !cycles.damped &&
                         (cycles.is_new || cycles.tolerance >= TIGHTEST_IN_SINGLE);
    if (multiplier->single) {
        Cycles rough = {fmax(cycles.tolerance, cycles.is_new ? LOOSEST : 0), false, cycles.is_new,
                        MIN(cycles.most_cycles, CYCLES_IN_SINGLE)};
        if (!orthonormalise(scf, error) || !converge(scf, rough, &converged, error))
            return false;
        converged &= rough.tolerance == cycles.tolerance;
        multiplier->single = cycles.is_new = false;
    }
    if (!converged && !(orthonormalise(scf, error) && converge(scf, cycles, &converged, error)))
        return false;
    return converged ||
           fail(error, ERROR_SCF,
                "check the QM region's charge and multiplicity, and look for clashes and missing "
                "hydrogens",
                "xTB has not converged in %d cycles", cycles.most_cycles);
}

bool scf_run(Scf *scf, ScfAttempt attempt, QmPoint *point, Error *error) {
    bool is_new = !scf->has_wavefunction;
    Cycles cycles = {is_new ? TIGHTEST : tolerance_after_step(scf, point->x), attempt.damped,
                     is_new, most_cycles(scf, attempt)};
    scf->history.n_steps *= point->in_trajectory && !is_new;
    if (point->in_trajectory)
        cycles.tolerance =
            scf->history.n_steps < EXTRAPOLATED_STEPS ? AT_TRAJECTORY_START : IN_TRAJECTORY;
    if (attempt.temperature > SCF_TEMPERATURE)
        cycles.tolerance = LOOSEST;
    scf->kt = attempt.temperature * HARTREE_PER_KELVIN;
    scf->work.multiplier.n_threads =
        scf->basis->n_atoms < FEWEST_ATOMS_TO_THREAD ? 1 : threads_available();
    scf->has_wavefunction = scf->is_placed = false;
    if (is_new)
        start_from_scratch(scf);
    if (scf->history.n_steps)
        extrapolation_predict(&scf->history, &scf->spins, scf->moments);
    place(scf, point->x);
    if (!run_cycles(scf, cycles, error))
        return false;
    finish(scf, point);
    if (point->in_trajectory && attempt.temperature == SCF_TEMPERATURE)
        extrapolation_record(&scf->history, &scf->spins, scf->moments);
    scf->has_wavefunction = scf->is_placed =
        isfinite(point->energy + cblas_dasum(3 * scf->basis->n_atoms, point->gradient, 1));
    return scf->has_wavefunction || fail(error, ERROR_SCF, "look for atoms that clash",
                                         "xTB gave no finite energy and gradient");
}

bool scf_diagonalise(Scf *scf, Error *error) {
    return orthonormalise(scf, error) &&
           update_orbitals(scf, (OrbitalUpdate){UPDATE_EXACTLY, scf->kt, 0}, &(double){0}, error);
}
