#include "qm/libxtb.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <xtb.h>

/* libxtb stops at 1e-4 times this in the charges, where tblite stops at 2e-5 times XTB_ACCURACY. */
#define ACCURACY (XTB_ACCURACY / 5)

struct Polarised {
    PolarisedOptions options;
    int *numbers;
    double *x; /* the model's atoms, at a sound geometry */
    xtb_TEnvironment environment;
    xtb_TMolecule molecule;
    xtb_TCalculator calculator;
    xtb_TResults kept;
    char problem[256];
};

/* libxtb makes its global state on first use, and loads parameters through it. */
G_LOCK_DEFINE_STATIC(setting_up);

static xtb_TEnvironment new_environment(void) {
    xtb_TEnvironment environment = xtb_newEnvironment();
    xtb_setVerbosity(environment, XTB_VERBOSITY_MUTED);
    return environment;
}

/* An environment cannot be made to forget a failure, so it is replaced. */
static bool succeeded(Polarised *self) {
    if (!xtb_checkEnvironment(self->environment))
        return true;
    xtb_getError(self->environment, self->problem, &(int){sizeof self->problem - 1});
    g_strdelimit(self->problem, "\n", ' ');
    xtb_delEnvironment(&self->environment);
    self->environment = new_environment();
    return false;
}

/* The charges are set each time, because libxtb only ever adds to their gradient. */
static bool run_scf(Polarised *self, const double *x, xtb_TResults results, double kelvin,
                    int max_iterations) {
    const PolarisedOptions *options = &self->options;
    xtb_updateMolecule(self->environment, self->molecule, x, NULL);
    if (options->n_charges)
        xtb_setExternalCharges(self->environment, self->calculator, &(int){options->n_charges},
                               (int *)options->elements, (double *)options->charges,
                               (double *)x + 3 * (size_t)options->model.n_atoms);
    xtb_setElectronicTemp(self->environment, self->calculator, kelvin);
    xtb_setMaxIter(self->environment, self->calculator, max_iterations);
    if (!succeeded(self))
        return false;
    xtb_singlepoint(self->environment, self->molecule, self->calculator, results);
    return succeeded(self);
}

/* From scratch, cooling from a smearing at which nearly anything converges. */
static bool retry_scf(Polarised *self, const double *x, xtb_TResults *results) {
    self->options.model.tally->n_retried++;
    xtb_delResults(results);
    *results = xtb_newResults();
    for (const double *kelvin = xtb_cooling; *kelvin > 0; kelvin++)
        if (!run_scf(self, x, *results, *kelvin, XTB_ITERATIONS))
            return false;
    return run_scf(self, x, *results, XTB_TEMPERATURE, 2 * XTB_ITERATIONS);
}

static bool solve(Polarised *self, const double *x, xtb_TResults *results, Error *error) {
    int limit =
        self->options.model.max_iterations ? self->options.model.max_iterations : XTB_ITERATIONS;
    return run_scf(self, x, *results, XTB_TEMPERATURE, limit) || retry_scf(self, x, results) ||
           fail(error, ERROR_SCF, XTB_SCF_HINT,
                "the embedded xTB calculation failed, also when retried: %s", self->problem);
}

static bool read_results(Polarised *self, xtb_TResults results, Point *point, double *mulliken,
                         Error *error) {
    int n = self->options.model.n_atoms;
    xtb_getEnergy(self->environment, results, &point->energy);
    xtb_getGradient(self->environment, results, point->gradient);
    xtb_getCharges(self->environment, results, mulliken);
    if (self->options.n_charges)
        xtb_getPCGradient(self->environment, results, point->gradient + 3 * (size_t)n);
    if (!succeeded(self))
        point->energy = NAN;
    return xtb_check_result(&self->options.model, point, mulliken, error);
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

bool polarised_evaluate(Polarised *self, Point *point, bool keep, double *mulliken, Error *error) {
    int n_points = self->options.model.n_atoms + self->options.n_charges;
    g_autofree double *x = g_new(double, 3 * (size_t)n_points);
    turn(n_points, point->x, x);
    int n_threads = omp_get_max_threads();
    omp_set_num_threads(xtb_threads(&self->options.model));
    xtb_TResults results = xtb_copyResults(self->kept);
    bool ok =
        solve(self, x, &results, error) && read_results(self, results, point, mulliken, error);
    if (ok)
        turn(n_points, point->gradient, point->gradient);
    xtb_delResults(ok && keep ? &self->kept : &results);
    if (ok && keep)
        self->kept = results;
    omp_set_num_threads(n_threads);
    return ok;
}

static bool open_calculator(Polarised *self) {
    const XtbOptions *model = &self->options.model;
    self->environment = new_environment();
    self->calculator = xtb_newCalculator();
    self->kept = xtb_newResults();
    self->molecule =
        xtb_newMolecule(self->environment, &model->n_atoms, self->numbers, self->x,
                        &(double){model->charge}, &(int){model->multiplicity - 1}, NULL, NULL);
    if (!succeeded(self))
        return false;
    (model->gfn1 ? xtb_loadGFN1xTB : xtb_loadGFN2xTB)(self->environment, self->molecule,
                                                      self->calculator, NULL);
    xtb_setAccuracy(self->environment, self->calculator, ACCURACY);
    return succeeded(self);
}

Polarised *polarised_new(const PolarisedOptions *options, const double *x, Error *error) {
    if (!xtb_check_plan(&options->model, error))
        return NULL;
    size_t n = (size_t)options->model.n_atoms;
    Polarised *self = g_new0(Polarised, 1);
    self->options = *options;
    self->options.model.numbers = self->numbers =
        g_memdup2(options->model.numbers, n * sizeof(int));
    self->x = g_memdup2(x, 3 * n * sizeof *x);
    openblas_set_num_threads(1); /* as in xtb_new */
    G_LOCK(setting_up);
    bool ok = open_calculator(self);
    G_UNLOCK(setting_up);
    if (ok)
        return self;
    error_set(error, ERROR_INPUT, "look for atoms that clash", "xTB refuses the QM region: %s",
              self->problem);
    polarised_free(self);
    return NULL;
}

Polarised *polarised_clone(const Polarised *self, Error *error) {
    Polarised *copy = polarised_new(&self->options, self->x, error);
    if (copy) {
        xtb_delResults(&copy->kept);
        copy->kept = xtb_copyResults(self->kept);
    }
    return copy;
}

void polarised_free(Polarised *self) {
    if (!self)
        return;
    xtb_delResults(&self->kept);
    xtb_delCalculator(&self->calculator);
    xtb_delMolecule(&self->molecule);
    xtb_delEnvironment(&self->environment);
    g_free(self->numbers);
    g_free(self->x);
    g_free(self);
}

double polarised_last_gap(const Polarised *self) {
    int n_orbitals = 0;
    xtb_getNao(self->environment, self->kept, &n_orbitals);
    g_autofree double *levels = g_new0(double, 2 * (size_t)n_orbitals + 1);
    xtb_getOrbitalEigenvalues(self->environment, self->kept, levels);
    xtb_getOrbitalOccupations(self->environment, self->kept, levels + n_orbitals);
    return xtb_gap(&self->options.model, n_orbitals, levels, levels + n_orbitals);
}
