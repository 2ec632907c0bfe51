#include "qm/xtb_ops.h"

#include "chem/element.h"
#include "math/threads.h"
#include "math/vector.h"

enum {
    ITERATIONS = 250,
    FEWEST_ATOMS_TO_THREAD = 40, /* below this, threads cost more than they give */
};

static bool check_molecule(QmMolecule molecule, Error *error) {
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

QmEngine *xtb_engine_new(QmMolecule molecule, XtbOptions options, Error *error) {
    if (!check_molecule(molecule, error))
        return NULL;
    /* OpenBLAS keeps a pool of its own, which would fight OpenMP's for the cores. */
    openblas_set_num_threads(1);
    return qm_engine_new(
        options.among_charges ? &libxtb_ops : &tblite_ops, g_memdup2(&options, sizeof options),
        molecule, QM_HAS_GRADIENT | QM_SMEARS | (options.among_charges ? QM_TAKES_CHARGES : 0));
}

int xtb_iterations(const XtbOptions *options, ScfAttempt attempt) {
    if (!attempt.damped)
        return options->max_iterations ? options->max_iterations : ITERATIONS;
    return attempt.temperature > SCF_TEMPERATURE ? ITERATIONS : 2 * ITERATIONS;
}

int xtb_threads(const QmEngine *engine) {
    const XtbOptions *options = engine->data;
    bool alone = options->one_thread || engine->molecule.n_atoms < FEWEST_ATOMS_TO_THREAD;
    return alone ? 1 : threads_available();
}

bool xtb_fail_scf(const char *complaint, Error *error) {
    return fail(error, ERROR_SCF,
                "check the QM region's charge and multiplicity, and look for clashes and missing "
                "hydrogens",
                "xTB says: %s", complaint);
}

void xtb_refuse_molecule(const char *complaint, Error *error) {
    error_set(error, ERROR_INPUT, "look for atoms that clash", "xTB refuses the QM region: %s",
              complaint);
}

bool xtb_finish_point(const QmMolecule *molecule, const double *charges, QmPoint *point,
                      Error *error) {
    double charge = 0;
    for (int i = 0; i < molecule->n_atoms; i++)
        charge += charges[i];
    if (point->atomic_charges)
        vector_assign((size_t)molecule->n_atoms, point->atomic_charges, charges);
    if (!isfinite(point->energy + cblas_dasum(3 * molecule->n_atoms, point->gradient, 1)))
        return fail(error, ERROR_SCF, "look for atoms that clash",
                    "xTB gave no finite energy and gradient");
    return fabs(charge - molecule->charge) < 1e-3 ||
           fail(error, ERROR_INPUT, "check the QM region's charge and multiplicity",
                "xTB's valence orbitals cannot hold charge %d with multiplicity %d",
                molecule->charge, molecule->multiplicity);
}

void xtb_analyse_orbitals(const QmMolecule *molecule, int n_orbitals, const double *levels,
                          const double *occupations, QmAnalysis *analysis) {
    double n_electrons = 0;
    for (int i = 0; i < n_orbitals; i++)
        n_electrons += occupations[i];
    long n_alpha = lround((n_electrons + molecule->multiplicity - 1) / 2);
    analysis->n_basis_functions = n_orbitals;
    analysis->gap =
        n_alpha > 0 && n_alpha < n_orbitals ? levels[n_alpha] - levels[n_alpha - 1] : INFINITY;
    long n_beta = n_alpha - (molecule->multiplicity - 1);
    for (int i = 0; i < n_orbitals; i++)
        analysis->excited_electrons += fabs(occupations[i] - (i < n_alpha) - (i < n_beta)) / 2;
}
