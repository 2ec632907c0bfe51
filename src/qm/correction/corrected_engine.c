#include "qm/correction/corrected_engine.h"

#include "math/vector.h"
#include "qm/correction/correction.h"
#include "qm/engine_ops.h"

typedef struct {
    const QmEngine *lower;
    const GaussianProcess *process;
    /* The anchor's term, offset + tilt . (x - origin), over `dimension` coordinates. */
    size_t dimension;
    double offset, *tilt, *origin;
} Corrected;

typedef struct {
    const Corrected *engine;
    QmState *lower;
    Correction correction;
} CorrectedState;

static void free_corrected(void *data) {
    Corrected *self = data;
    g_free(self->tilt);
    g_free(self->origin);
    g_free(self);
}

static void *new_state(const QmEngine *engine, PointCharges charges, QmCounts *counts,
                       const double *x, Error *error) {
    const Corrected *corrected = engine->data;
    QmState *lower = qm_state_new(corrected->lower, charges, counts, x, error);
    if (!lower)
        return NULL;
    CorrectedState state = {corrected, lower,
                            correction_new(corrected->process, engine->molecule, charges)};
    return g_memdup2(&state, sizeof state);
}

static void free_state(void *state) {
    CorrectedState *self = state;
    qm_state_free(self->lower);
    correction_clear(&self->correction);
    g_free(self);
}

static void copy_wavefunction(void *to, const void *from) {
    const CorrectedState *other = from;
    qm_copy_wavefunction(((CorrectedState *)to)->lower, other ? other->lower : NULL);
}

static double add_anchor_term(const Corrected *self, const double *x, double *gradient) {
    double energy = self->offset;
    for (size_t i = 0; i < self->dimension; i++) {
        energy += self->tilt[i] * (x[i] - self->origin[i]);
        gradient[i] += self->tilt[i];
    }
    return energy;
}

static bool evaluate(void *state, QmPoint *points, size_t n_points, Error *error) {
    CorrectedState *self = state;
    if (!qm_evaluate_part(self->lower, points, n_points, error))
        return false;
    for (QmPoint *point = points; point < points + n_points; point++) {
        point->energy += correction_add(&self->correction, point->x, point->gradient) +
                         add_anchor_term(self->engine, point->x, point->gradient);
        if (point->atomic_charges)
            correction_add_charges(&self->correction, point->atomic_charges);
    }
    return true;
}

static bool hessian(void *state, QmHessian *sum, Error *error) {
    CorrectedState *self = state;
    if (!qm_hessian_of_part(self->lower, sum, error))
        return false;
    correction_add_hessian(&self->correction, sum);
    return true;
}

static void analyse(const void *state, QmAnalysis *analysis) {
    *analysis = qm_analyse(((const CorrectedState *)state)->lower);
}

static QmRuntime runtime(const void *data) {
    return qm_engine_runtime(((const Corrected *)data)->lower);
}

static void set_anchor(Corrected *self, PointCharges charges, const Difference *anchor) {
    QmMolecule molecule = self->lower->molecule;
    g_auto(Correction) correction = correction_new(self->process, molecule, charges);
    self->dimension = 3 * (size_t)(molecule.n_atoms + charges.size);
    self->origin = vector_copy(self->dimension, anchor->x);
    self->tilt = vector_new(self->dimension);
    self->offset = anchor->energy - correction_add(&correction, anchor->x, self->tilt);
    vector_subtract(self->dimension, self->tilt, anchor->gradient, self->tilt);
}

QmEngine *corrected_engine_new(const QmEngine *lower, const QmEngine *upper, PointCharges charges,
                               const GaussianProcess *process, const Difference *anchor) {
    static const QmEngineOps ops = {
        free_corrected,       new_state,          free_state,         copy_wavefunction,
        .evaluate = evaluate, .hessian = hessian, .analyse = analyse, .runtime = runtime};
    Corrected *self = g_new(Corrected, 1);
    *self = (Corrected){lower, .process = process};
    if (anchor)
        set_anchor(self, charges, anchor);
    return qm_engine_new(&ops, self, lower->molecule,
                         lower->traits | (upper->traits & QM_BARE_COULOMB));
}
