#include "base/call_context.h"
#include "qm/engine_ops.h"

#include "math/threads.h"
#include "math/vector.h"

#include <omp.h>

const char *const population_names[N_POPULATIONS] = {"mulliken", "lowdin", "iao"};

struct QmState {
    const QmEngine *engine;
    void *data;
    PointCharges charges;
    QmCounts *counts;
    double *x; /* a sound geometry of the atoms, for copies */
    double last_energy;
};

/* The retry ladder: from the last wavefunction; from scratch with damping; and cooling from a
 * smearing at which nearly anything converges. Only a rung at the true temperature counts. */
static const ScfAttempt first_attempt = {false, false, SCF_TEMPERATURE};
static const ScfAttempt damped_attempt = {true, true, SCF_TEMPERATURE};
static const ScfAttempt cooling[] = {{true, true, 10000}, {false, true, 5000},
                                     {false, true, 2500}, {false, true, 1200},
                                     {false, true, 600},  {false, true, SCF_TEMPERATURE}};

QmEngine *qm_engine_new(const QmEngineOps *ops, void *data, QmMolecule molecule, unsigned traits) {
    return g_memdup2(&(QmEngine){ops, data, molecule, traits}, sizeof(QmEngine));
}

void qm_engine_free(QmEngine *engine) {
    if (engine)
        engine->ops->free(engine->data);
    g_free(engine);
}

QmRuntime qm_engine_runtime(const QmEngine *engine) {
    return engine->ops->runtime ? engine->ops->runtime(engine->data) : (QmRuntime){0};
}

QmState *qm_state_new(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                      const double *x, Error *error) {
    g_assert(!charges.size || engine->traits & QM_TAKES_CHARGES);
    void *data = engine->ops->new_state(engine, charges, counts, x, error);
    if (!data)
        return NULL;
    double *copy = g_memdup2(x, 3 * (size_t)engine->molecule.n_atoms * sizeof *x);
    return g_memdup2(&(QmState){engine, data, charges, counts, copy, NAN}, sizeof(QmState));
}

void qm_copy_wavefunction(QmState *to, const QmState *from) {
    if (to->engine->ops->copy_wavefunction)
        to->engine->ops->copy_wavefunction(to->data, from ? from->data : NULL);
}

void qm_state_forget(QmState *state) {
    qm_copy_wavefunction(state, NULL);
}

QmState *qm_state_clone(const QmState *state, Error *error) {
    QmState *copy = qm_state_new(state->engine, state->charges, state->counts, state->x, error);
    if (copy)
        qm_copy_wavefunction(copy, state);
    return copy;
}

void qm_state_free(QmState *state) {
    if (!state)
        return;
    state->engine->ops->free_state(state->data);
    g_free(state->x);
    g_free(state);
}

const QmEngine *qm_state_engine(const QmState *state) {
    return state->engine;
}

static bool attempt_scf(QmState *state, ScfAttempt attempt, QmPoint *point, Error *error) {
    if (attempt.from_scratch)
        qm_copy_wavefunction(state, NULL);
    return state->engine->ops->run_scf(state->data, attempt, point, error);
}

static bool retry_scf(QmState *state, QmPoint *point, Error *error) {
    if (attempt_scf(state, damped_attempt, point, error))
        return true;
    if (error->kind != ERROR_SCF || !(state->engine->traits & QM_SMEARS))
        return false;
    for (size_t rung = 0; rung < G_N_ELEMENTS(cooling); rung++)
        if (!attempt_scf(state, cooling[rung], point, error))
            return false;
    return true;
}

static bool solve(QmState *state, QmPoint *point, Error *error) {
    if (attempt_scf(state, first_attempt, point, error))
        return true;
    if (error->kind == ERROR_SCF && retry_scf(state, point, error)) {
        state->counts->n_retried++;
        return true;
    }
    qm_copy_wavefunction(state, NULL);
    if (error->kind == ERROR_SCF)
        error_prefix(error, "the SCF failed, also when retried: ");
    return false;
}

/* One geometry to a thread. */
static bool solve_batch(const QmState *state, QmPoint *points, size_t n_points, Error *error) {
    int n_threads = (int)MIN((size_t)threads_available(), n_points);
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)qm_state_free);
    for (int i = 0; i < n_threads; i++) {
        g_ptr_array_add(copies, qm_state_clone(state, error));
        if (!copies->pdata[i])
            return false;
    }
    atomic_bool ok = true;
    CallContext *call = call_context();
#pragma omp parallel for schedule(dynamic) num_threads(n_threads)
    for (size_t i = 0; i < n_points; i++) {
        WITHIN_CALL(call);
        QmState *copy = copies->pdata[omp_get_thread_num()];
        Error problem;
        omp_set_num_threads(1); /* for this thread's own regions */
        qm_copy_wavefunction(copy, state);
        if (!ok || solve(copy, &points[i], &problem))
            continue;
        ok = false;
#pragma omp critical
        *error = problem;
    }
    return ok;
}

bool qm_evaluate_part(QmState *state, QmPoint *points, size_t n_points, Error *error) {
    const QmEngineOps *ops = state->engine->ops;
    if (!n_points)
        return true;
    bool ok = ops->evaluate   ? ops->evaluate(state->data, points, n_points, error)
              : n_points == 1 ? solve(state, points, error)
                              : solve_batch(state, points, n_points, error);
    if (ok && n_points == 1)
        state->last_energy = points->energy;
    return ok;
}

bool qm_evaluate(QmState *state, QmPoint *points, size_t n_points, Error *error) {
    if (state->engine->traits & QM_HAS_GRADIENT)
        state->counts->n_gradients += (int)n_points;
    return qm_evaluate_part(state, points, n_points, error);
}

static void allocate_blocks(const QmState *state, QmHessian *hessian) {
    size_t n = 3 * (size_t)state->engine->molecule.n_atoms;
    size_t m = 3 * (size_t)hessian->n_charges;
    hessian->gradient = vector_new(n + 3 * (size_t)state->charges.size);
    hessian->atoms = vector_new(n * n);
    hessian->coupling = vector_new(n * m);
    hessian->diagonal = vector_new(3 * m);
}

bool qm_hessian_part(QmState *state, QmHessian *hessian, Error *error) {
    allocate_blocks(state, hessian);
    QmPoint point = {.x = hessian->x, .gradient = hessian->gradient};
    return qm_evaluate_part(state, &point, 1, error) &&
           state->engine->ops->hessian(state->data, hessian, error);
}

typedef struct {
    const QmState *state;
    QmHessian *hessian;
} KeptHessian;

static void archive_hessian(Archive *archive, void *context) {
    const KeptHessian *kept = context;
    QmHessian *hessian = kept->hessian;
    size_t n = 3 * (size_t)kept->state->engine->molecule.n_atoms;
    size_t m = 3 * (size_t)hessian->n_charges;
    size_t n_factors = archive_count(archive, (guint)((size_t)hessian->rank * m));
    if (archive->reading) {
        allocate_blocks(kept->state, hessian);
        hessian->rank = m ? (int)(n_factors / m) : 0;
        hessian->left = vector_new(n_factors);
        hessian->right = vector_new(n_factors);
    }
    archive_doubles(archive, hessian->gradient, n + 3 * (size_t)kept->state->charges.size);
    archive_doubles(archive, hessian->atoms, n * n);
    archive_doubles(archive, hessian->coupling, n * m);
    archive_doubles(archive, hessian->diagonal, 3 * m);
    archive_doubles(archive, hessian->left, n_factors);
    archive_doubles(archive, hessian->right, n_factors);
}

bool qm_hessian(QmState *state, QmHessian *hessian, Error *error) {
    KeptHessian kept = {state, hessian};
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(hessian->control.checkpoints, "analytic-hessian", archive_hessian, &kept);
    size_t n_positions = (size_t)state->engine->molecule.n_atoms + (size_t)state->charges.size;
    checkpoint_depend(checkpoint, hessian->x, 3 * n_positions * sizeof *hessian->x);
    checkpoint_depend(checkpoint, hessian->charges,
                      (size_t)hessian->n_charges * sizeof *hessian->charges);
    bool found = false;
    if (!checkpoint_load(checkpoint, &found, error))
        return false;
    if (found)
        return true;
    state->counts->n_gradients++;
    state->counts->n_hessian_gradients++;
    return qm_hessian_part(state, hessian, error) && checkpoint_save(checkpoint, true, error);
}

void qm_hessian_clear(QmHessian *hessian) {
    g_free(hessian->gradient);
    g_free(hessian->atoms);
    g_free(hessian->coupling);
    g_free(hessian->diagonal);
    g_free(hessian->left);
    g_free(hessian->right);
}

double qm_last_energy(const QmState *state) {
    return state->last_energy;
}

QmAnalysis qm_analyse(const QmState *state) {
    QmAnalysis analysis = {.gap = NAN};
    if (state->engine->ops->analyse)
        state->engine->ops->analyse(state->data, &analysis);
    return analysis;
}

void qm_analysis_clear(QmAnalysis *analysis) {
    for (int kind = 0; kind < N_POPULATIONS; kind++) {
        g_free(analysis->charges[kind]);
        g_free(analysis->spin_densities[kind]);
    }
    g_free(analysis->bond_orders);
    g_strfreev(analysis->ecp_elements);
    *analysis = (QmAnalysis){.gap = NAN};
}
