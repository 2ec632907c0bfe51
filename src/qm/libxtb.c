/* xTB among point charges, through libxtb. */
#include "qm/xtb_ops.h"

#include "chem/geometry.h"

#include <omp.h>
#include <xtb.h>

/* libxtb stops at 1e-4 times this in the charges, where tblite stops at 2e-5 times XTB_ACCURACY. */
#define ACCURACY (XTB_ACCURACY / 5)

typedef struct {
    const QmEngine *engine;
    PointCharges charges;
    int *elements; /* of the charges, as xTB knows them */
    xtb_TEnvironment environment;
    xtb_TMolecule molecule;
    xtb_TCalculator calculator;
    xtb_TResults results; /* holds the wavefunction */
    char complaint[256];  /* libxtb's last */
} Libxtb;

static xtb_TEnvironment new_environment(void) {
    xtb_TEnvironment environment = xtb_newEnvironment();
    xtb_setVerbosity(environment, XTB_VERBOSITY_MUTED);
    return environment;
}

/* An environment cannot be made to forget a failure, so it is replaced. */
static bool succeeded(Libxtb *self) {
    if (!xtb_checkEnvironment(self->environment))
        return true;
    xtb_getError(self->environment, self->complaint, &(int){sizeof self->complaint - 1});
    g_strdelimit(self->complaint, "\n", ' ');
    xtb_delEnvironment(&self->environment);
    self->environment = new_environment();
    return false;
}

static void copy_wavefunction(void *to, const void *from) {
    Libxtb *self = to;
    const Libxtb *other = from;
    xtb_delResults(&self->results);
    self->results = other ? xtb_copyResults(other->results) : xtb_newResults();
}

/* The charges are set each time, because libxtb only ever adds to their gradient. It has no setting
 * for the damping. */
static bool converge(Libxtb *self, ScfAttempt attempt, const double *x) {
    xtb_updateMolecule(self->environment, self->molecule, x, NULL);
    if (self->charges.size)
        xtb_setExternalCharges(self->environment, self->calculator, &(int){self->charges.size},
                               self->elements, (double *)self->charges.values,
                               (double *)x + 3 * (size_t)self->engine->molecule.n_atoms);
    xtb_setElectronicTemp(self->environment, self->calculator, attempt.temperature);
    xtb_setMaxIter(self->environment, self->calculator,
                   xtb_iterations(self->engine->data, attempt));
    if (!succeeded(self))
        return false;
    int n_threads = omp_get_max_threads();
    omp_set_num_threads(xtb_threads(self->engine));
    xtb_singlepoint(self->environment, self->molecule, self->calculator, self->results);
    omp_set_num_threads(n_threads);
    return succeeded(self);
}

/* libxtb 6.7.1 drops terms from the gradient where an overlap vanishes, as it does whenever two
 * atoms share a coordinate, which in a PDB file is common. So it is shown the system turned half
 * round an axis that no input singles out. The turn is its own inverse. */
static void turn(int n_points, const double *from, double *to) {
    const Vec axis = {1, G_SQRT2, G_E};
    for (int i = 0; i < n_points; i++) {
        Vec v = vec_at(from, i);
        vec_put(to, i, vec_sub(vec_scale(2 * vec_dot(axis, v) / vec_dot(axis, axis), axis), v));
    }
}

/* It screens multipole integrals that are taken about the origin, so 300 angstrom from there its
 * energy is off by 1e-6 hartree. */
static void centre_on_atoms(int n_atoms, int n_points, double *x) {
    Vec sum = {0, 0, 0};
    for (int i = 0; i < n_atoms; i++)
        sum = vec_add(sum, vec_at(x, i));
    for (int i = 0; i < n_points; i++)
        vec_accumulate(x, i, -1.0 / n_atoms, sum);
}

static bool run_scf(void *state, ScfAttempt attempt, QmPoint *point, Error *error) {
    Libxtb *self = state;
    int n_atoms = self->engine->molecule.n_atoms;
    int n_points = n_atoms + self->charges.size;
    g_autofree double *x = g_new(double, 3 * (size_t)n_points);
    g_autofree double *charges = g_new0(double, n_atoms);
    turn(n_points, point->x, x);
    centre_on_atoms(n_atoms, n_points, x);
    if (!converge(self, attempt, x))
        return xtb_fail_scf(self->complaint, error);
    xtb_getEnergy(self->environment, self->results, &point->energy);
    xtb_getGradient(self->environment, self->results, point->gradient);
    xtb_getCharges(self->environment, self->results, charges);
    if (self->charges.size)
        xtb_getPCGradient(self->environment, self->results, point->gradient + 3 * (size_t)n_atoms);
    if (!succeeded(self))
        point->energy = NAN;
    turn(n_points, point->gradient, point->gradient);
    return xtb_finish_point(&self->engine->molecule, charges, point, error);
}

static void free_state(void *state) {
    Libxtb *self = state;
    xtb_delResults(&self->results);
    xtb_delCalculator(&self->calculator);
    xtb_delMolecule(&self->molecule);
    xtb_delEnvironment(&self->environment);
    g_free(self->elements);
    g_free(self);
}

static bool open_calculator(Libxtb *self, const double *x) {
    const QmMolecule *molecule = &self->engine->molecule;
    const XtbOptions *options = self->engine->data;
    self->environment = new_environment();
    self->calculator = xtb_newCalculator();
    self->results = xtb_newResults();
    self->molecule = xtb_newMolecule(self->environment, &molecule->n_atoms, molecule->numbers, x,
                                     &(double){molecule->charge},
                                     &(int){molecule->multiplicity - 1}, NULL, NULL);
    if (!succeeded(self))
        return false;
    (options->gfn1 ? xtb_loadGFN1xTB : xtb_loadGFN2xTB)(self->environment, self->molecule,
                                                        self->calculator, NULL);
    xtb_setAccuracy(self->environment, self->calculator, ACCURACY);
    return succeeded(self);
}

/* libxtb makes its global state on first use, and loads parameters through it. */
G_LOCK_DEFINE_STATIC(setting_up);

static void *new_state(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                       const double *x, Error *error) {
    (void)counts;
    Libxtb *self = g_new(Libxtb, 1);
    *self = (Libxtb){engine, charges, .elements = g_new(int, charges.size)};
    /* Extra points, and elements that xTB lacks, take the hardness of the nearest that it has. */
    for (int i = 0; i < charges.size; i++)
        self->elements[i] = CLAMP(charges.numbers[i], 1, XTB_LAST_ELEMENT);
    G_LOCK(setting_up);
    bool opened = open_calculator(self, x);
    G_UNLOCK(setting_up);
    if (opened)
        return self;
    xtb_refuse_molecule(self->complaint, error);
    free_state(self);
    return NULL;
}

static void analyse(const void *state, QmAnalysis *analysis) {
    const Libxtb *self = state;
    int n_orbitals = 0;
    xtb_getNao(self->environment, self->results, &n_orbitals);
    g_autofree double *levels = g_new0(double, 2 * (size_t)n_orbitals + 1);
    xtb_getOrbitalEigenvalues(self->environment, self->results, levels);
    xtb_getOrbitalOccupations(self->environment, self->results, levels + n_orbitals);
    xtb_analyse_orbitals(&self->engine->molecule, n_orbitals, levels, levels + n_orbitals,
                         analysis);
}

const QmEngineOps libxtb_ops = {g_free,  new_state,         free_state, copy_wavefunction,
                                run_scf, .analyse = analyse};
