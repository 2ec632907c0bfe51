#include "qmmm/embedding.h"

#include "chem/extra_points.h"
#include "math/vector.h"
#include "qmmm/gradient_correction.h"

/* What a potential and its clones have in common. Reference-counted. */
typedef struct {
    const Topology *topology;
    const QmRegion *region;
    const EmbeddingCharges *charges;
    Coulomb *coulomb;
    double *fixed; /* the core's charges in the low level */
    CorrectionCache *corrections;
} Common;

typedef struct {
    Potential base;
    Common *common;
    Potential *mechanical; /* MM(real) - MM(model) */
    QmState *high;
    GradientCorrection *correction; /* that the low level adds; may be NULL */
} Embedding;

static Blend low_level_blend(const Common *common) {
    return (Blend){-1, 1, common->fixed};
}

/* Hands the gradient of extra points on, and drops that of frozen atoms. */
static void finish_gradient(const Embedding *self, const double *settled, double *gradient) {
    extra_points_spread(self->common->topology->names->extra_points, settled, gradient);
    potential_hold_frozen(&self->base, gradient);
}

static void add_coulomb(const Embedding *self, Blend blend, Point *point) {
    g_autofree double *x = embedding_charges_settle(self->common->topology, point->x);
    point->energy += coulomb_add(self->common->coulomb, blend, x, point->gradient);
    finish_gradient(self, x, point->gradient);
}

/* The engine's results for a batch. One g_free releases them with their arrays. */
static QmPoint *run_engine(const Embedding *self, const Point *points, size_t n_points,
                           Error *error) {
    const Common *common = self->common;
    size_t n_atoms = (size_t)qm_region_size(common->region);
    size_t size = 3 * (n_atoms + (size_t)common->charges->size);
    g_autofree QmPoint *results =
        g_malloc0(n_points * (sizeof(QmPoint) + (2 * size + n_atoms) * sizeof(double)));
    for (size_t i = 0; i < n_points; i++) {
        g_autofree double *settled = embedding_charges_settle(common->topology, points[i].x);
        double *own = (double *)(results + n_points) + i * (2 * size + n_atoms);
        embedding_charges_place(common->charges, common->region, settled, own);
        results[i] = (QmPoint){own, 0, own + size, own + 2 * size};
    }
    return qm_evaluate(self->high, results, n_points, error) ? g_steal_pointer(&results) : NULL;
}

/* Adds the engine's result, less the surrogate that the low level holds. For a `whole` energy it
 * then adds the low level's Coulomb terms, and returns what they miss. */
static GradientCorrection *add_result(Embedding *self, const QmPoint *result, bool whole,
                                      Point *point) {
    const Common *common = self->common;
    size_t n = 3 * (size_t)self->base.n_atoms;
    g_autofree double *x = embedding_charges_settle(common->topology, point->x);
    g_autofree double *gradient = vector_new(n);
    Point rest = {point->x, result->energy, gradient};
    qm_region_add_gradient(common->region, x, result->gradient, gradient);
    for (int i = 0; i < common->charges->size; i++)
        vec_accumulate(gradient, common->charges->atoms[i], 1,
                       vec_at(result->gradient, qm_region_size(common->region) + i));
    finish_gradient(self, x, gradient);
    add_coulomb(self, (Blend){0, -1, common->fixed}, &rest);
    point->energy += rest.energy;
    vector_add(n, point->gradient, 1, gradient);
    if (!whole)
        return NULL;
    add_coulomb(self, low_level_blend(common), point);
    return gradient_correction_new(
        &self->base, point->x, gradient,
        coulomb_core_charges(common->coulomb, x, result->atomic_charges));
}

static bool add_high_level(Embedding *self, bool whole, Point *points, size_t n_points,
                           Error *error) {
    g_autofree QmPoint *results = run_engine(self, points, n_points, error);
    for (size_t i = 0; results && i < n_points; i++) {
        GradientCorrection *correction = add_result(self, &results[i], whole, &points[i]);
        if (!correction)
            continue;
        correction_cache_keep(self->common->corrections, correction);
        gradient_correction_release(n_points == 1 ? self->correction : correction);
        if (n_points == 1)
            self->correction = correction;
    }
    return results != NULL;
}

static bool evaluate(Potential *potential, Point *points, size_t n_points, Error *error) {
    Embedding *self = (Embedding *)potential;
    return potential_evaluate(self->mechanical, points, n_points, error) &&
           add_high_level(self, true, points, n_points, error);
}

static bool high_level(Potential *potential, Point *points, size_t n_points, Error *error) {
    Embedding *self = (Embedding *)potential;
    return potential_high_level(self->mechanical, points, n_points, error) &&
           add_high_level(self, false, points, n_points, error);
}

static void add_low_level(const Embedding *self, Point *point) {
    add_coulomb(self, low_level_blend(self->common), point);
    if (self->correction)
        gradient_correction_add(self->correction, point);
}

static void low_level_exact(Potential *potential, Point *point) {
    Embedding *self = (Embedding *)potential;
    correction_cache_recall(self->common->corrections, point->x, &self->correction);
    self->mechanical->ops->low_level_exact(self->mechanical, point);
    add_low_level(self, point);
}

static void low_level_approximate(Potential *potential, Point *point) {
    Embedding *self = (Embedding *)potential;
    self->mechanical->ops->low_level_approximate(self->mechanical, point);
    add_low_level(self, point);
}

static void primitives(const Potential *potential, const double *x, GArray *list) {
    const Potential *mechanical = ((const Embedding *)potential)->mechanical;
    mechanical->ops->primitives(mechanical, x, list);
}

/* The core's rows are completed by differences of the high level. Nothing completes the rest, so
 * there the fixed charges give way to the latest. */
static void add_low_level_hessian(Potential *potential, const double *x, const int *slot,
                                  size_t dimension, double *hessian) {
    Embedding *self = (Embedding *)potential;
    const Common *common = self->common;
    g_autofree double *settled = embedding_charges_settle(common->topology, x);
    self->mechanical->ops->add_low_level_hessian(self->mechanical, x, slot, dimension, hessian);
    coulomb_add_hessian(common->coulomb, low_level_blend(common), settled,
                        &(HessianView){slot, dimension, hessian});
    correction_cache_recall(common->corrections, x, &self->correction);
    if (!self->correction)
        return;
    g_autofree int *outside = g_new(int, potential->n_atoms);
    for (int atom = 0; atom < potential->n_atoms; atom++)
        outside[atom] = potential->core[atom] ? -1 : slot[atom];
    HessianView view = {outside, dimension, hessian};
    coulomb_add_hessian(common->coulomb, (Blend){0, -1, common->fixed}, settled, &view);
    coulomb_add_hessian(common->coulomb, (Blend){0, 1, self->correction->core_charges}, settled,
                        &view);
}

static void clear_common(void *box) {
    Common *common = box;
    coulomb_free(common->coulomb);
    correction_cache_free(common->corrections);
    g_free(common->fixed);
}

static void destroy(Potential *potential) {
    Embedding *self = (Embedding *)potential;
    qm_state_free(self->high);
    gradient_correction_release(self->correction);
    potential_free(self->mechanical);
    g_atomic_rc_box_release_full(self->common, clear_common);
    g_free(self);
}

static Potential *clone_embedding(const Potential *potential, Error *error);

static Embedding *wrap(Common *common, Potential *mechanical, QmState *high) {
    static const PotentialOps ops = {evaluate,
                                     clone_embedding,
                                     destroy,
                                     low_level_exact,
                                     low_level_approximate,
                                     primitives,
                                     add_low_level_hessian,
                                     high_level,
                                     NULL};
    Embedding *self = g_new(Embedding, 1);
    *self = (Embedding){*mechanical, common, mechanical, high, NULL};
    self->base.ops = &ops;
    self->base.traits = POTENTIAL_REACHES_OUT;
    return self;
}

static Potential *clone_embedding(const Potential *potential, Error *error) {
    const Embedding *self = (const Embedding *)potential;
    g_autoptr(QmState) high = qm_state_clone(self->high, error);
    Potential *mechanical = high ? potential_clone(self->mechanical, error) : NULL;
    if (!mechanical)
        return NULL;
    Embedding *copy =
        wrap(g_atomic_rc_box_acquire(self->common), mechanical, g_steal_pointer(&high));
    copy->correction = self->correction ? g_atomic_rc_box_acquire(self->correction) : NULL;
    return &copy->base;
}

Potential *embedding_new(const OniomOptions *options, const EmbeddingCharges *charges,
                         QmState *high, const double *x, Error *error) {
    Common *common = g_atomic_rc_box_new(Common);
    *common = (Common){options->topology,
                       options->region,
                       charges,
                       coulomb_new(options->topology, options->region, charges),
                       NULL,
                       correction_cache_new(options->n_atoms)};
    Embedding *self = wrap(common, oniom_new(options, NULL), high);
    g_autofree QmPoint *start = run_engine(self, &(Point){.x = x}, 1, error);
    if (!start) {
        destroy(&self->base);
        return NULL;
    }
    common->fixed = coulomb_core_charges(common->coulomb, x, start->atomic_charges);
    return &self->base;
}

double embedding_coulomb_energy(const OniomOptions *options, const EmbeddingCharges *charges,
                                const double *x) {
    g_autoptr(Coulomb) coulomb = coulomb_new(options->topology, options->region, charges);
    g_autofree double *settled = embedding_charges_settle(options->topology, x);
    g_autofree double *gradient = vector_new(3 * (size_t)options->n_atoms);
    return coulomb_add(coulomb, (Blend){.plain = 1}, settled, gradient);
}
