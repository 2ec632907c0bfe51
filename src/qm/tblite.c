/* xTB in vacuum, through tblite. */
#include "qm/xtb_ops.h"

#include <math.h>
#include <omp.h>
#include <tblite.h>

#define HARTREE_PER_KELVIN 3.166808578545117e-6
#define DAMPING 0.4

/* tblite's shared timers corrupt the heap when two threads use them, so these take their place. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((weak)) void __tblite_timer_MOD_push(void) {
}
__attribute__((weak)) void __tblite_timer_MOD_pop(void) {
}
// NOLINTEND(bugprone-reserved-identifier)

typedef struct {
    const QmEngine *engine;
    tblite_error status;
    tblite_context context;
    tblite_structure molecule;
    tblite_calculator calculator;
    tblite_result result; /* holds the wavefunction */
    char complaint[256];  /* tblite's last */
} Tblite;

/* Takes every pending message off the context and the error handle. */
static bool succeeded(Tblite *self) {
    const int size = sizeof self->complaint;
    bool ok = true;
    for (; tblite_check_context(self->context); ok = false)
        tblite_get_context_error(self->context, self->complaint, &size);
    if (tblite_check_error(self->status)) {
        tblite_get_error(self->status, self->complaint, &size);
        tblite_clear_error(self->status);
        ok = false;
    }
    return ok;
}

static void copy_wavefunction(void *to, const void *from) {
    Tblite *self = to;
    const Tblite *other = from;
    tblite_delete_result(&self->result);
    self->result = other ? tblite_copy_result(other->result) : tblite_new_result();
}

static bool read_result(Tblite *self, QmPoint *point, Error *error) {
    g_autofree double *charges = g_new0(double, self->engine->molecule.n_atoms);
    tblite_get_result_energy(self->status, self->result, &point->energy);
    tblite_get_result_gradient(self->status, self->result, point->gradient);
    tblite_get_result_charges(self->status, self->result, charges);
    if (!succeeded(self))
        point->energy = NAN;
    return xtb_finish_point(&self->engine->molecule, charges, point, error);
}

static bool run_scf(void *state, ScfAttempt attempt, QmPoint *point, Error *error) {
    Tblite *self = state;
    tblite_update_structure_geometry(self->status, self->molecule, point->x, NULL);
    if (!succeeded(self))
        return xtb_fail_scf(self->complaint, error);
    tblite_set_calculator_temperature(self->context, self->calculator,
                                      attempt.temperature * HARTREE_PER_KELVIN);
    tblite_set_calculator_mixer_damping(self->context, self->calculator,
                                        attempt.damped ? DAMPING / 4 : DAMPING);
    tblite_set_calculator_max_iter(self->context, self->calculator,
                                   xtb_iterations(self->engine->data, attempt));
    int n_threads = omp_get_max_threads();
    omp_set_num_threads(xtb_threads(self->engine));
    tblite_get_singlepoint(self->context, self->molecule, self->calculator, self->result);
    omp_set_num_threads(n_threads);
    return succeeded(self) ? read_result(self, point, error) : xtb_fail_scf(self->complaint, error);
}

static void free_state(void *state) {
    Tblite *self = state;
    tblite_delete_result(&self->result);
    tblite_delete_calculator(&self->calculator);
    tblite_delete_structure(&self->molecule);
    tblite_delete_context(&self->context);
    tblite_delete_error(&self->status);
    g_free(self);
}

static bool open_calculator(Tblite *self, const double *x) {
    const QmMolecule *molecule = &self->engine->molecule;
    const XtbOptions *options = self->engine->data;
    self->status = tblite_new_error();
    self->context = tblite_new_context();
    self->result = tblite_new_result();
    tblite_set_context_verbosity(self->context, 0);
    self->molecule = tblite_new_structure(self->status, molecule->n_atoms, molecule->numbers, x,
                                          &(double){molecule->charge},
                                          &(int){molecule->multiplicity - 1}, NULL, NULL);
    if (!succeeded(self))
        return false;
    self->calculator = options->gfn1 ? tblite_new_gfn1_calculator(self->context, self->molecule)
                                     : tblite_new_gfn2_calculator(self->context, self->molecule);
    tblite_set_calculator_accuracy(self->context, self->calculator, XTB_ACCURACY);
    return succeeded(self);
}

/* tblite sets a calculator up through static variables. */
G_LOCK_DEFINE_STATIC(setting_up);

static void *new_state(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                       const double *x, Error *error) {
    (void)charges, (void)counts;
    Tblite *self = g_new0(Tblite, 1);
    self->engine = engine;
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
    const Tblite *self = state;
    int n_orbitals = 0;
    tblite_get_result_number_of_orbitals(self->status, self->result, &n_orbitals);
    g_autofree double *levels = g_new0(double, 2 * (size_t)n_orbitals + 1);
    g_autofree double *occupations = g_new0(double, 2 * (size_t)n_orbitals + 1);
    tblite_get_result_orbital_energies(self->status, self->result, levels);
    tblite_get_result_orbital_occupations(self->status, self->result, occupations);
    xtb_analyse_orbitals(&self->engine->molecule, n_orbitals, levels, occupations, analysis);
}

const QmEngineOps tblite_ops = {g_free,  new_state,         free_state, copy_wavefunction,
                                run_scf, .analyse = analyse};
