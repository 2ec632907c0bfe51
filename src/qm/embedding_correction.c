#include "qm/embedding_correction.h"

#include "math/vector.h"
#include "qm/engine_ops.h"

typedef enum { TERM_IN_FIELD, TERM_REFERENCE, TERM_VACUUM, N_CORRECTION_TERMS } CorrectionTerm;

typedef struct {
    QmEngine *vacuum, *polarisable;
} CorrectionEngines;

typedef struct {
    QmState *terms[N_CORRECTION_TERMS];
} CorrectionState;

static void free_engines(void *data) {
    CorrectionEngines *engines = data;
    qm_engine_free(engines->vacuum);
    qm_engine_free(engines->polarisable);
    g_free(engines);
}

static void free_state(void *state) {
    CorrectionState *self = state;
    for (int term = 0; term < N_CORRECTION_TERMS; term++)
        qm_state_free(self->terms[term]);
    g_free(self);
}

static void *new_state(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                       const double *x, Error *error) {
    const CorrectionEngines *engines = engine->data;
    CorrectionState *self = g_new0(CorrectionState, 1);
    for (int term = 0; term < N_CORRECTION_TERMS; term++) {
        self->terms[term] =
            qm_state_new(term == TERM_VACUUM ? engines->vacuum : engines->polarisable,
                         term == TERM_IN_FIELD ? charges : (PointCharges){0}, counts, x, error);
        if (!self->terms[term]) {
            free_state(self);
            return NULL;
        }
    }
    return self;
}

static void copy_wavefunction(void *to, const void *from) {
    CorrectionState *self = to;
    const CorrectionState *other = from;
    for (int term = 0; term < N_CORRECTION_TERMS; term++)
        qm_copy_wavefunction(self->terms[term], other ? other->terms[term] : NULL);
}

static bool add_vacuum_term(QmState *state, double sign, QmPoint *points, size_t n_points,
                            Error *error) {
    size_t size = 3 * (size_t)qm_state_engine(state)->molecule.n_atoms;
    g_autofree double *gradients = vector_new(size * n_points);
    g_autofree QmPoint *terms = g_new(QmPoint, n_points);
    for (size_t i = 0; i < n_points; i++)
        terms[i] = (QmPoint){.x = points[i].x,
                             .gradient = gradients + i * size,
                             .in_trajectory = points[i].in_trajectory};
    if (!qm_evaluate_part(state, terms, n_points, error))
        return false;
    for (size_t i = 0; i < n_points; i++) {
        points[i].energy += sign * terms[i].energy;
        vector_add(size, points[i].gradient, sign, terms[i].gradient);
    }
    return true;
}

static bool evaluate(void *state, QmPoint *points, size_t n_points, Error *error) {
    CorrectionState *self = state;
    return qm_evaluate_part(self->terms[TERM_IN_FIELD], points, n_points, error) &&
           add_vacuum_term(self->terms[TERM_REFERENCE], -1, points, n_points, error) &&
           add_vacuum_term(self->terms[TERM_VACUUM], 1, points, n_points, error);
}

static bool add_vacuum_hessian(QmState *state, double sign, QmHessian *sum, Error *error) {
    size_t size = 3 * (size_t)qm_state_engine(state)->molecule.n_atoms;
    g_auto(QmHessian) term = {.x = sum->x, .control = sum->control};
    if (!qm_hessian_part(state, &term, error))
        return false;
    vector_add(size * size, sum->atoms, sign, term.atoms);
    return true;
}

static bool hessian(void *state, QmHessian *sum, Error *error) {
    CorrectionState *self = state;
    return qm_hessian_of_part(self->terms[TERM_IN_FIELD], sum, error) &&
           add_vacuum_hessian(self->terms[TERM_REFERENCE], -1, sum, error) &&
           add_vacuum_hessian(self->terms[TERM_VACUUM], 1, sum, error);
}

static void analyse(const void *state, QmAnalysis *analysis) {
    const CorrectionState *self = state;
    g_auto(QmAnalysis) reference = qm_analyse(self->terms[TERM_REFERENCE]);
    *analysis = qm_analyse(self->terms[TERM_IN_FIELD]);
    /* Electrons that leak in vacuum spoil the difference as well. */
    analysis->gap = fmin(analysis->gap, reference.gap);
    analysis->excited_electrons = fmax(analysis->excited_electrons, reference.excited_electrons);
}

static QmRuntime runtime(const void *data) {
    const CorrectionEngines *engines = data;
    return qm_engine_runtime(engines->vacuum);
}

QmEngine *embedding_correction_new(QmEngine *vacuum, QmEngine *polarisable) {
    static const QmEngineOps ops = {
        free_engines,         new_state,          free_state,         copy_wavefunction,
        .evaluate = evaluate, .hessian = hessian, .analyse = analyse, .runtime = runtime};
    CorrectionEngines engines = {vacuum, polarisable};
    return qm_engine_new(&ops, g_memdup2(&engines, sizeof engines), vacuum->molecule,
                         QM_HAS_GRADIENT | QM_TAKES_CHARGES | QM_SMEARS |
                             (vacuum->traits & QM_IN_WORKER) |
                             (vacuum->traits & polarisable->traits & QM_HAS_HESSIAN));
}
