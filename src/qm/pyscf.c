#include "qm/pyscf.h"

#include "math/vector.h"
#include "qm/engine_ops.h"

typedef struct {
    const QmEngine *engine;
    PointCharges charges;
    json_t *reply; /* of the last SCF that converged */
} Pyscf;

/* A worker serves one call at a time. */
G_LOCK_DEFINE_STATIC(worker);

static void free_worker(void *worker) {
    worker_free(worker);
}

static void *new_state(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                       const double *x, Error *error) {
    (void)counts, (void)x, (void)error;
    return g_memdup2(&(Pyscf){engine, charges, NULL}, sizeof(Pyscf));
}

static void free_state(void *state) {
    Pyscf *self = state;
    json_decref(self->reply);
    g_free(self);
}

/* NULL where the basis does not allow that analysis. */
static double *read_column(const json_t *table, const char *key, int n_atoms) {
    const json_t *column = json_object_get(table, key);
    double *values = json_is_array(column) ? vector_new((size_t)n_atoms) : NULL;
    for (int i = 0; values && i < n_atoms; i++)
        values[i] = json_number_value(json_array_get(column, (size_t)i));
    return values;
}

/* The atomic charges are meta-Loewdin's, which a diffuse basis does not upset. */
static void take_results(const Pyscf *self, const double *results, size_t n_slopes,
                         QmPoint *point) {
    int n_atoms = self->engine->molecule.n_atoms;
    g_autofree double *charges = read_column(json_object_get(self->reply, "charges"),
                                             population_names[POPULATION_LOWDIN], n_atoms);
    point->energy = results[0];
    vector_assign(n_slopes, point->gradient, results + 1);
    if (point->atomic_charges)
        vector_assign((size_t)n_atoms, point->atomic_charges, charges);
}

static bool run_scf(void *state, ScfAttempt attempt, QmPoint *point, Error *error) {
    Pyscf *self = state;
    Worker *worker = self->engine->data;
    size_t n_charges = (size_t)self->charges.size;
    size_t n_coordinates = 3 * ((size_t)self->engine->molecule.n_atoms + n_charges);
    size_t n_slopes = self->engine->traits & QM_HAS_GRADIENT ? n_coordinates : 0;
    g_autofree double *numbers = vector_new(n_coordinates + n_charges);
    g_autofree double *results = vector_new(1 + n_slopes);
    vector_assign(n_coordinates, numbers, point->x);
    vector_assign(n_charges, numbers + n_coordinates, self->charges.values);
    json_auto_t *request = json_pack("{s:s, s:i, s:b, s:b}", "op", n_slopes ? "gradient" : "scf",
                                     "n_charges", self->charges.size, "damped", attempt.damped,
                                     "from_scratch", attempt.from_scratch);
    G_LOCK(worker);
    json_t *reply = worker_request(worker, request, numbers, n_coordinates + n_charges, error)
                        ? worker_receive(worker, results, 1 + n_slopes, error)
                        : NULL;
    G_UNLOCK(worker);
    json_decref(self->reply);
    self->reply = reply;
    if (reply)
        take_results(self, results, n_slopes, point);
    return reply != NULL;
}

static void analyse(const void *state, QmAnalysis *analysis) {
    const Pyscf *self = state;
    const json_t *reply = self->reply;
    const json_t *gap = json_object_get(reply, "gap");
    const json_t *elements = json_object_get(reply, "ecp_elements");
    int n_atoms = self->engine->molecule.n_atoms;
    for (int kind = 0; kind < N_POPULATIONS; kind++) {
        const char *key = population_names[kind];
        analysis->charges[kind] = read_column(json_object_get(reply, "charges"), key, n_atoms);
        analysis->spin_densities[kind] =
            read_column(json_object_get(reply, "spin_densities"), key, n_atoms);
    }
    analysis->gap = json_is_number(gap) ? json_number_value(gap) : INFINITY;
    analysis->spin_squared = json_get_number(reply, "spin_squared");
    analysis->n_basis_functions = (int)json_get_number(reply, "n_basis_functions");
    analysis->used_low_memory = json_is_true(json_object_get(reply, "used_lowmem"));
    analysis->ecp_elements = g_new0(char *, json_array_size(elements) + 1);
    for (size_t i = 0; i < json_array_size(elements); i++)
        analysis->ecp_elements[i] = g_strdup(json_string_value(json_array_get(elements, i)));
}

static QmRuntime runtime(const void *worker) {
    return worker_runtime(worker);
}

QmEngine *pyscf_engine_new(QmMolecule molecule, const PyscfOptions *options,
                           const WorkerOptions *worker, Error *error) {
    static const QmEngineOps ops = {free_worker,        new_state,          free_state,
                                    .run_scf = run_scf, .analyse = analyse, .runtime = runtime};
    json_auto_t *opening = worker_opening(molecule);
    json_object_update_new(opening, json_pack("{s:o, s:o, s:i, s:f, s:i, s:s, s:b}", "functional",
                                              json_text(options->functional), "basis",
                                              json_text(options->basis), "max_cycle",
                                              options->max_cycles, "conv_tol", options->tolerance,
                                              "grid_level", options->grid_level, "engine",
                                              options->device, "lowmem", options->low_memory));
    json_object_set_new(opening, "density_fit", json_boolean(options->density_fit));
    Worker *started = worker_launch(worker, opening, error);
    unsigned traits = QM_TAKES_CHARGES | QM_BARE_COULOMB | QM_IN_WORKER |
                      (options->with_gradient ? QM_HAS_GRADIENT : 0);
    return started ? qm_engine_new(&ops, started, molecule, traits) : NULL;
}

bool pyscf_estimate_seconds(const QmEngine *engine, const double *x, double *seconds,
                            Error *error) {
    json_auto_t *request = json_pack("{s:s}", "op", "estimate");
    json_auto_t *reply =
        worker_request(engine->data, request, x, 3 * (size_t)engine->molecule.n_atoms, error)
            ? worker_receive(engine->data, seconds, 1, error)
            : NULL;
    return reply != NULL;
}
