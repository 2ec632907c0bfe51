#include "qm/tblite.h"

#include "chem/element.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <tblite.h>

#define HARTREE_PER_KELVIN 3.166808578545117e-6
#define DAMPING 0.4

enum {
    FEWEST_ATOMS_TO_THREAD = 40, /* below this, threads cost more than they give */
};

const double xtb_cooling[] = {10000, 5000, 2500, 1200, 600, 0};

/* tblite's shared timers corrupt the heap when two threads use them, so these take their place. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((weak)) void __tblite_timer_MOD_push(void) {
}
__attribute__((weak)) void __tblite_timer_MOD_pop(void) {
}
// NOLINTEND(bugprone-reserved-identifier)

typedef struct {
    Potential base;
    XtbOptions options;
    int *numbers;
    bool *all;
    double *x; /* of the last evaluation */
    tblite_error status;
    tblite_context context;
    tblite_structure molecule;
    tblite_calculator calculator;
    tblite_result result; /* holds the wavefunction */
    char problem[256];    /* tblite's last complaint */
} Xtb;

/* Takes every pending message off the context and the error handle. */
static bool succeeded(Xtb *xtb) {
    const int size = sizeof xtb->problem;
    bool ok = true;
    for (; tblite_check_context(xtb->context); ok = false)
        tblite_get_context_error(xtb->context, xtb->problem, &size);
    if (tblite_check_error(xtb->status)) {
        tblite_get_error(xtb->status, xtb->problem, &size);
        tblite_clear_error(xtb->status);
        ok = false;
    }
    return ok;
}

static void forget_wavefunction(Xtb *xtb) {
    tblite_delete_result(&xtb->result);
    xtb->result = tblite_new_result();
}

static bool run_scf(Xtb *xtb, double kelvin, double damping, int max_iterations) {
    tblite_set_calculator_temperature(xtb->context, xtb->calculator, kelvin * HARTREE_PER_KELVIN);
    tblite_set_calculator_mixer_damping(xtb->context, xtb->calculator, damping);
    tblite_set_calculator_max_iter(xtb->context, xtb->calculator, max_iterations);
    tblite_get_singlepoint(xtb->context, xtb->molecule, xtb->calculator, xtb->result);
    return succeeded(xtb);
}

/* First from scratch with gentle mixing; then cooling from a smearing at which nearly anything
 * converges. Only the run at the true temperature counts. */
static bool retry_scf(Xtb *xtb) {
    xtb->options.tally->n_retried++;
    forget_wavefunction(xtb);
    if (run_scf(xtb, XTB_TEMPERATURE, DAMPING / 4, 2 * XTB_ITERATIONS))
        return true;
    forget_wavefunction(xtb);
    for (const double *kelvin = xtb_cooling; *kelvin > 0; kelvin++)
        if (!run_scf(xtb, *kelvin, DAMPING / 4, XTB_ITERATIONS))
            return false;
    return run_scf(xtb, XTB_TEMPERATURE, DAMPING / 4, 2 * XTB_ITERATIONS);
}

bool xtb_check_result(const XtbOptions *options, const Point *point, const double *charges,
                      Error *error) {
    double charge = 0;
    for (int i = 0; i < options->n_atoms; i++)
        charge += charges[i];
    if (!isfinite(point->energy + cblas_dasum(3 * options->n_atoms, point->gradient, 1)))
        return fail(error, ERROR_SCF, "look for atoms that clash",
                    "xTB gave no finite energy and gradient");
    return fabs(charge - options->charge) < 1e-3 ||
           fail(error, ERROR_INPUT, "check the QM region's charge and multiplicity",
                "xTB's valence orbitals cannot hold charge %d with multiplicity %d",
                options->charge, options->multiplicity);
}

static bool read_result(Xtb *xtb, Point *point, Error *error) {
    g_autofree double *charges = g_new0(double, xtb->base.n_atoms);
    tblite_get_result_energy(xtb->status, xtb->result, &point->energy);
    tblite_get_result_gradient(xtb->status, xtb->result, point->gradient);
    tblite_get_result_charges(xtb->status, xtb->result, charges);
    if (!succeeded(xtb))
        point->energy = NAN;
    return xtb_check_result(&xtb->options, point, charges, error);
}

static bool evaluate_one(Xtb *xtb, Point *point, Error *error) {
    int first_limit = xtb->options.max_iterations ? xtb->options.max_iterations : XTB_ITERATIONS;
    xtb->options.tally->n_gradients++;
    memcpy(xtb->x, point->x, 3 * (size_t)xtb->base.n_atoms * sizeof *xtb->x);
    tblite_update_structure_geometry(xtb->status, xtb->molecule, point->x, NULL);
    if (succeeded(xtb) && (run_scf(xtb, XTB_TEMPERATURE, DAMPING, first_limit) || retry_scf(xtb)))
        return read_result(xtb, point, error);
    forget_wavefunction(xtb);
    return fail(error, ERROR_SCF, XTB_SCF_HINT, "the xTB calculation failed, also when retried: %s",
                xtb->problem);
}

static void copy_wavefunction(Xtb *to, const Xtb *from) {
    tblite_delete_result(&to->result);
    to->result = tblite_copy_result(from->result);
}

static Potential *clone_xtb(const Potential *self, Error *error) {
    const Xtb *xtb = (const Xtb *)self;
    Xtb *copy = (Xtb *)xtb_new(&xtb->options, xtb->x, error);
    if (!copy)
        return NULL;
    copy_wavefunction(copy, xtb);
    return &copy->base;
}

/* One geometry to a thread. Each starts from the present wavefunction, which stays as it is, so
 * the results do not depend on the number of threads. */
static bool evaluate_batch(const Xtb *xtb, Point *points, size_t n_points, Error *error) {
    int n_threads = (int)MIN((size_t)omp_get_max_threads(), n_points);
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)potential_free);
    for (int i = 0; i < n_threads; i++) {
        g_ptr_array_add(copies, xtb_new(&xtb->options, xtb->x, error));
        if (!copies->pdata[i])
            return false;
    }
    atomic_bool ok = true;
#pragma omp parallel for schedule(dynamic) num_threads(n_threads)
    for (size_t i = 0; i < n_points; i++) {
        Xtb *copy = copies->pdata[omp_get_thread_num()];
        Error problem;
        omp_set_num_threads(1); /* for this thread's own regions */
        copy_wavefunction(copy, xtb);
        if (!ok || evaluate_one(copy, &points[i], &problem))
            continue;
        ok = false;
#pragma omp critical
        *error = problem;
    }
    return ok;
}

int xtb_threads(const XtbOptions *options) {
    return options->one_thread || options->n_atoms < FEWEST_ATOMS_TO_THREAD ? 1
                                                                            : omp_get_max_threads();
}

static bool evaluate(Potential *self, Point *points, size_t n_points, Error *error) {
    Xtb *xtb = (Xtb *)self;
    if (n_points > 1)
        return evaluate_batch(xtb, points, n_points, error);
    int n_threads = omp_get_max_threads();
    omp_set_num_threads(xtb_threads(&xtb->options));
    bool ok = !n_points || evaluate_one(xtb, points, error);
    omp_set_num_threads(n_threads);
    return ok;
}

static void destroy(Potential *self) {
    Xtb *xtb = (Xtb *)self;
    tblite_delete_result(&xtb->result);
    tblite_delete_calculator(&xtb->calculator);
    tblite_delete_structure(&xtb->molecule);
    tblite_delete_context(&xtb->context);
    tblite_delete_error(&xtb->status);
    g_free(xtb->numbers);
    g_free(xtb->all);
    g_free(xtb->x);
    g_free(xtb);
}

bool xtb_check_plan(const XtbOptions *options, Error *error) {
    if (options->n_atoms > XTB_MAX_ATOMS)
        return fail(error, ERROR_INPUT,
                    "choose a smaller QM region, and give a topology with --parm",
                    "the QM region has %d atoms, and the limit for xTB is %d", options->n_atoms,
                    XTB_MAX_ATOMS);
    for (int i = 0; i < options->n_atoms; i++)
        if (options->numbers[i] > XTB_LAST_ELEMENT)
            return fail(error, ERROR_INPUT, "keep that atom out of the QM region",
                        "xTB has no parameters for %s", element_symbol(options->numbers[i]));
    return true;
}

static bool open_calculator(Xtb *xtb) {
    double charge = xtb->options.charge;
    int unpaired = xtb->options.multiplicity - 1;
    xtb->status = tblite_new_error();
    xtb->context = tblite_new_context();
    xtb->result = tblite_new_result();
    tblite_set_context_verbosity(xtb->context, 0);
    xtb->molecule = tblite_new_structure(xtb->status, xtb->options.n_atoms, xtb->numbers, xtb->x,
                                         &charge, &unpaired, NULL, NULL);
    if (!succeeded(xtb))
        return false;
    xtb->calculator = xtb->options.gfn1 ? tblite_new_gfn1_calculator(xtb->context, xtb->molecule)
                                        : tblite_new_gfn2_calculator(xtb->context, xtb->molecule);
    tblite_set_calculator_accuracy(xtb->context, xtb->calculator, XTB_ACCURACY);
    return succeeded(xtb);
}

Potential *xtb_new(const XtbOptions *options, const double *x, Error *error) {
    static const PotentialOps ops = {.evaluate = evaluate, .clone = clone_xtb, .destroy = destroy};
    if (!xtb_check_plan(options, error))
        return NULL;
    size_t n = (size_t)options->n_atoms;
    Xtb *xtb = g_new0(Xtb, 1);
    xtb->options = *options;
    xtb->options.numbers = xtb->numbers = g_memdup2(options->numbers, n * sizeof(int));
    xtb->all = memset(g_new(bool, n), true, n);
    xtb->x = g_memdup2(x, 3 * n * sizeof *x);
    xtb->base = (Potential){&ops, options->n_atoms, xtb->numbers, xtb->all, xtb->all, 0};
    /* OpenBLAS keeps a pool of its own, which would fight OpenMP's for the cores. */
    openblas_set_num_threads(1);
    bool opened = false;
#pragma omp critical(tblite) /* it sets a calculator up through static variables */
    opened = open_calculator(xtb);
    if (opened)
        return &xtb->base;
    error_set(error, ERROR_INPUT, "look for atoms that clash", "xTB refuses the QM region: %s",
              xtb->problem);
    destroy(&xtb->base);
    return NULL;
}

double xtb_last_gap(const Potential *potential) {
    const Xtb *xtb = (const Xtb *)potential;
    int n_orbitals = 0;
    tblite_get_result_number_of_orbitals(xtb->status, xtb->result, &n_orbitals);
    g_autofree double *levels = g_new0(double, 2 * (size_t)n_orbitals + 1);
    g_autofree double *occupations = g_new0(double, 2 * (size_t)n_orbitals + 1);
    tblite_get_result_orbital_energies(xtb->status, xtb->result, levels);
    tblite_get_result_orbital_occupations(xtb->status, xtb->result, occupations);
    return xtb_gap(&xtb->options, n_orbitals, levels, occupations);
}

double xtb_gap(const XtbOptions *options, int n_orbitals, const double *levels,
               const double *occupations) {
    double n_electrons = 0;
    for (int i = 0; i < n_orbitals; i++)
        n_electrons += occupations[i];
    long n_alpha = lround((n_electrons + options->multiplicity - 1) / 2);
    return n_alpha > 0 && n_alpha < n_orbitals ? levels[n_alpha] - levels[n_alpha - 1] : INFINITY;
}
