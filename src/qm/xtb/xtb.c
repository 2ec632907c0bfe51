#include "qm/xtb/xtb.h"

#include "chem/element.h"
#include "math/vector.h"
#include "qm/xtb/analysis.h"
#include "qm/xtb/hessian.h"

enum { LANTHANUM = 57, FULL_F_SHELL = 14 };

static bool check_atoms(QmMolecule molecule, Error *error) {
    if (molecule.n_atoms > XTB_MAX_ATOMS)
        return fail(error, ERROR_INPUT,
                    "choose a smaller QM region, and give a topology with --parm",
                    "the QM region has %d atoms, and the limit for xTB is %d", molecule.n_atoms,
                    XTB_MAX_ATOMS);
    for (int i = 0; i < molecule.n_atoms; i++)
        if (molecule.numbers[i] > XTB_LAST_ELEMENT)
            return fail(error, ERROR_INPUT, "keep that atom out of the QM region",
                        "xTB has no parameters for %s", element_symbol(molecule.numbers[i]));
    return true;
}

/* A lanthanide keeps all but three of its outer electrons in an f shell, which is in the core. */
static int unpaired_in_cores(QmMolecule molecule) {
    int sum = 0;
    for (int i = 0; i < molecule.n_atoms; i++) {
        int n_f = molecule.numbers[i] - LANTHANUM;
        sum += n_f > 0 && n_f < FULL_F_SHELL ? MIN(n_f, FULL_F_SHELL - n_f) : 0;
    }
    return sum;
}

static bool count_electrons(const Basis *basis, QmMolecule molecule, int by_spin[2], Error *error) {
    long n = lround(cblas_dasum(basis->n_shells, basis->occupations, 1)) - molecule.charge;
    long unpaired = molecule.multiplicity - 1 - unpaired_in_cores(molecule);
    if (unpaired < 0) /* the f shells are not all parallel */
        unpaired = -unpaired % 2;
    by_spin[0] = (int)((n + unpaired) / 2);
    by_spin[1] = (int)((n - unpaired) / 2);
    return (n >= unpaired && (n + unpaired) % 2 == 0 && by_spin[0] <= basis->n_orbitals) ||
           fail(error, ERROR_INPUT, "check the QM region's charge and multiplicity",
                "xTB's valence orbitals cannot hold charge %d with multiplicity %d",
                molecule.charge, molecule.multiplicity);
}

static void free_molecule(void *data) {
    XtbMolecule *molecule = data;
    shell_pairs_free(molecule->shell_pairs);
    dispersion_free(molecule->dispersion);
    basis_free(molecule->basis);
    g_free(molecule);
}

static void *new_state(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                       const double *x, Error *error) {
    (void)counts, (void)x, (void)error;
    return scf_new(engine->data, charges);
}

static void free_state(void *state) {
    scf_free(state);
}

static void copy_wavefunction(void *to, const void *from) {
    scf_copy_wavefunction(to, from);
}

static bool run_scf(void *state, ScfAttempt attempt, QmPoint *point, Error *error) {
    return scf_run(state, attempt, point, error);
}

static bool hessian(void *state, QmHessian *result, Error *error) {
    return xtb_hessian(state, result, error);
}

static void analyse(const void *state, QmAnalysis *analysis) {
    xtb_analyse((Scf *)state, analysis);
}

QmEngine *xtb_engine_new(QmMolecule molecule, XtbOptions options, Error *error) {
    static const QmEngineOps ops = {free_molecule,     new_state, free_state,
                                    copy_wavefunction, run_scf,   .hessian = hessian,
                                    .analyse = analyse};
    if (!check_atoms(molecule, error))
        return NULL;
    XtbMolecule own = {basis_new(molecule, !options.gfn1), .polarised = !options.unpolarised,
                       .max_iterations = options.max_iterations};
    if (!count_electrons(own.basis, molecule, own.n_electrons, error)) {
        basis_free(own.basis);
        return NULL;
    }
    own.shell_pairs = shell_pairs_new(own.basis);
    own.dispersion = dispersion_new(own.basis);
    /* OpenBLAS keeps a pool of its own, which would fight OpenMP's for the cores. */
    openblas_set_num_threads(1);
    return qm_engine_new(&ops, g_memdup2(&own, sizeof own), molecule,
                         QM_HAS_GRADIENT | QM_SMEARS | QM_TAKES_CHARGES |
                             (molecule.n_atoms <= XTB_HESSIAN_MAX_ATOMS ? QM_HAS_HESSIAN : 0));
}
