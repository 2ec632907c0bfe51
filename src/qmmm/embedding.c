#include "qmmm/embedding.h"

#include "chem/extra_points.h"
#include "chem/geometry.h"
#include "math/vector.h"
#include "qmmm/embedding_hessian.h"
#include "qmmm/gradient_correction.h"

/* The field of frozen atoms beyond this is smooth enough to be modelled with the high level. */
#define NEAR_RADIUS (7.0 * BOHR_PER_ANGSTROM)

/* What a potential and its clones have in common. Reference-counted. */
typedef struct {
    const Topology *topology;
    const QmRegion *region;
    const EmbeddingCharges *charges;
    Coulomb *near, *far;   /* the charges in the low level, and the others */
    double *first_charges; /* the core's before any SCF: the topology's */
    CorrectionCache *corrections;
} Common;

typedef struct {
    Potential base;
    Common *common;
    Potential *mechanical; /* MM(real) - MM(model) */
    QmState *high;
    GradientCorrection *correction; /* that the low level adds; may be NULL */
} Embedding;

static const double *core_charges(const Embedding *self) {
    return self->correction ? self->correction->core_charges : self->common->first_charges;
}

static Blend low_level_blend(const Embedding *self) {
    return (Blend){-1, 1, core_charges(self)};
}

/* Hands the gradient of extra points on, and drops that of frozen atoms. */
static void finish_gradient(const Embedding *self, const double *settled, double *gradient) {
    extra_points_spread(self->common->topology->names->extra_points, settled, gradient);
    potential_hold_frozen(&self->base, gradient);
}

static void add_coulomb(const Embedding *self, Blend blend, Point *point) {
    g_autofree double *x = embedding_charges_settle(self->common->topology, point->x);
    point->energy += coulomb_add(self->common->near, blend, x, point->gradient);
    finish_gradient(self, x, point->gradient);
}

/* The engine's results for a batch. One g_free releases them with their arrays. */
static QmPoint *run_engine(const Embedding *self, const Point *points, size_t n_points,
                           bool in_trajectory, Error *error) {
    const Common *common = self->common;
    size_t n_atoms = (size_t)qm_region_size(common->region);
    size_t size = 3 * (n_atoms + (size_t)common->charges->size);
    g_autofree QmPoint *results =
        g_malloc0(n_points * (sizeof(QmPoint) + (2 * size + n_atoms) * sizeof(double)));
    for (size_t i = 0; i < n_points; i++) {
        g_autofree double *settled = embedding_charges_settle(common->topology, points[i].x);
        double *own = (double *)(results + n_points) + i * (2 * size + n_atoms);
        embedding_charges_place(common->charges, common->region, settled, own);
        results[i] = (QmPoint){own, 0, own + size, own + 2 * size, in_trajectory};
    }
    return qm_evaluate(self->high, results, n_points, error) ? g_steal_pointer(&results) : NULL;
}

static void add_engine_gradient(const Common *common, const QmPoint *result, const double *settled,
                                double *gradient) {
    qm_region_add_gradient(common->region, settled, result->gradient, gradient);
    for (int i = 0; i < common->charges->size; i++)
        vec_accumulate(gradient, common->charges->atoms[i], 1,
                       vec_at(result->gradient, qm_region_size(common->region) + i));
}

/* Adds the engine's result, less the surrogate with these charges and less the force field's terms
 * with the far charges. Leaves the gradient of that in `rest`. */
static void add_result(const Embedding *self, const QmPoint *result, const double *charges,
                       Point *point, double *rest) {
    const Common *common = self->common;
    g_autofree double *x = embedding_charges_settle(common->topology, point->x);
    add_engine_gradient(common, result, x, rest);
    point->energy += result->energy + coulomb_add(common->near, (Blend){0, -1, charges}, x, rest) +
                     coulomb_add(common->far, (Blend){.plain = -1}, x, rest);
    finish_gradient(self, x, rest);
    vector_add(3 * (size_t)self->base.n_atoms, point->gradient, 1, rest);
}

/* Adds all the electrostatics of the core, and returns the correction for that geometry. */
static GradientCorrection *add_whole_result(const Embedding *self, const QmPoint *result,
                                            Point *point) {
    g_autofree double *rest = vector_new(3 * (size_t)self->base.n_atoms);
    double *charges = coulomb_core_charges(self->common->near, point->x, result->atomic_charges);
    add_result(self, result, charges, point, rest);
    add_coulomb(self, (Blend){-1, 1, charges}, point);
    return gradient_correction_new(&self->base, point->x, rest, charges);
}

static bool evaluate(Potential *potential, Point *points, size_t n_points, Error *error) {
    Embedding *self = (Embedding *)potential;
    if (!potential_evaluate(self->mechanical, points, n_points, error))
        return false;
    g_autofree QmPoint *results = run_engine(self, points, n_points, false, error);
    for (size_t i = 0; results && i < n_points; i++) {
        GradientCorrection *correction = add_whole_result(self, &results[i], &points[i]);
        correction_cache_keep(self->common->corrections, correction);
        gradient_correction_release(n_points == 1 ? self->correction : correction);
        if (n_points == 1)
            self->correction = correction;
    }
    return results != NULL;
}

static bool high_level(Potential *potential, Point *points, size_t n_points, Error *error) {
    Embedding *self = (Embedding *)potential;
    if (!potential_high_level(self->mechanical, points, n_points, error))
        return false;
    g_autofree QmPoint *results = run_engine(self, points, n_points, false, error);
    for (size_t i = 0; results && i < n_points; i++) {
        g_autofree double *rest = vector_new(3 * (size_t)potential->n_atoms);
        add_result(self, &results[i], core_charges(self), &points[i], rest);
    }
    return results != NULL;
}

static bool refresh(Potential *potential, const double *x, Error *error) {
    Embedding *self = (Embedding *)potential;
    if (correction_cache_recall(self->common->corrections, x, &self->correction))
        return true;
    g_autofree double *gradient = vector_new(3 * (size_t)potential->n_atoms);
    return evaluate(potential, &(Point){x, 0, gradient}, 1, error);
}

static void add_field_gradient(Potential *potential, const double *x, int atom, double *gradient) {
    const Embedding *self = (const Embedding *)potential;
    g_autofree double *by_atom = vector_new((size_t)potential->n_atoms);
    by_atom[atom] = 1;
    g_autofree double *unit = coulomb_gather_charges(self->common->near, by_atom);
    add_coulomb(self, (Blend){0, 1, unit}, &(Point){x, 0, gradient});
}

static void add_low_level(const Embedding *self, Point *point) {
    add_coulomb(self, low_level_blend(self), point);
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

static void low_level_rough(Potential *potential, Point *point) {
    Embedding *self = (Embedding *)potential;
    self->mechanical->ops->low_level_rough(self->mechanical, point);
    add_low_level(self, point);
}

static void start_trajectory(Potential *potential, const double *x) {
    Embedding *self = (Embedding *)potential;
    self->mechanical->ops->start_trajectory(self->mechanical, x);
    qm_state_forget(self->high);
}

/* The force field's Coulomb terms leave it at the rate at which most of them entered. */
static bool evaluate_group(Potential *potential, ForceGroup group, Point *point, Error *error) {
    Embedding *self = (Embedding *)potential;
    const Common *common = self->common;
    if (!self->mechanical->ops->evaluate_group(self->mechanical, group, point, error))
        return false;
    g_autofree double *x = embedding_charges_settle(common->topology, point->x);
    if (group == GROUP_HIGH_LEVEL) {
        g_autofree QmPoint *result = run_engine(self, point, 1, true, error);
        if (!result)
            return false;
        point->energy += result->energy;
        add_engine_gradient(common, result, x, point->gradient);
    } else {
        point->energy += coulomb_add(group == GROUP_NEAR ? common->near : common->far,
                                     (Blend){.plain = -1}, x, point->gradient);
    }
    finish_gradient(self, x, point->gradient);
    return true;
}

static void primitives(const Potential *potential, const double *x, GArray *list) {
    const Potential *mechanical = ((const Embedding *)potential)->mechanical;
    mechanical->ops->primitives(mechanical, x, list);
}

static void add_low_level_hessian(Potential *potential, const double *x, const int *slot,
                                  size_t dimension, double *hessian) {
    Embedding *self = (Embedding *)potential;
    const Common *common = self->common;
    g_autofree double *settled = embedding_charges_settle(common->topology, x);
    correction_cache_recall(common->corrections, x, &self->correction);
    self->mechanical->ops->add_low_level_hessian(self->mechanical, x, slot, dimension, hessian);
    coulomb_add_hessian(common->near, low_level_blend(self), settled,
                        &(HessianView){slot, dimension, hessian});
}

static bool add_high_level_hessian(Potential *potential, const double *x,
                                   const HessianView *hessian, QmHessianControl control,
                                   Error *error) {
    const Embedding *self = (const Embedding *)potential;
    const Common *common = self->common;
    g_autofree double *settled = embedding_charges_settle(common->topology, x);
    coulomb_add_hessian(common->near, (Blend){0, -1, core_charges(self)}, settled, hessian);
    coulomb_add_hessian(common->far, (Blend){.plain = -1}, settled, hessian);
    EmbeddedModel model = {common->topology, common->region, common->charges, self->high, control};
    return embedded_model_add_hessian(&model, settled, hessian, error);
}

static void clear_common(void *box) {
    Common *common = box;
    coulomb_free(common->near);
    coulomb_free(common->far);
    correction_cache_free(common->corrections);
    g_free(common->first_charges);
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
                                     add_high_level_hessian,
                                     refresh,
                                     add_field_gradient,
                                     low_level_rough,
                                     start_trajectory,
                                     evaluate_group};
    Embedding *self = g_new(Embedding, 1);
    *self = (Embedding){*mechanical, common, mechanical, high, NULL};
    self->base.ops = &ops;
    self->base.traits = POTENTIAL_REACHES_OUT | oniom_hessian_traits(high);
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

/* Whatever can move, and the frozen atoms near the QM region. */
static bool *new_near_mask(const OniomOptions *options, const double *x) {
    const GArray *points = options->topology->names->extra_points;
    bool *near = g_memdup2(options->movable, (size_t)options->n_atoms * sizeof *near);
    for (int atom = 0; atom < options->n_atoms; atom++)
        for (int i = 0; !near[atom] && i < options->region->n_real; i++)
            near[atom] = atom_distance(x, atom, options->region->real[i]) < NEAR_RADIUS;
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        for (int k = 0; k < point->n_parents; k++)
            near[point->atom] |= options->movable[point->parents[k]];
    }
    return near;
}

Potential *embedding_new(const OniomOptions *options, const EmbeddingCharges *charges,
                         QmState *high, const double *x) {
    const Topology *topology = options->topology;
    g_autofree bool *mask = new_near_mask(options, x);
    Common *common = g_atomic_rc_box_new(Common);
    *common = (Common){topology, options->region, charges,
                       coulomb_new(topology, options->region, charges, mask),
                       .corrections = correction_cache_new(options->n_atoms)};
    for (int atom = 0; atom < options->n_atoms; atom++)
        mask[atom] = !mask[atom];
    if (qm_state_engine(high)->traits & QM_BARE_COULOMB)
        coulomb_harden(common->near);
    common->far = coulomb_new(topology, options->region, charges, mask);
    common->first_charges = coulomb_gather_charges(common->near, topology->charge);
    return &wrap(common, oniom_new(options, NULL), high)->base;
}

double embedding_coulomb_energy(const OniomOptions *options, const EmbeddingCharges *charges,
                                const double *x) {
    g_autoptr(Coulomb) coulomb = coulomb_new(options->topology, options->region, charges, NULL);
    g_autofree double *settled = embedding_charges_settle(options->topology, x);
    g_autofree double *gradient = vector_new(3 * (size_t)options->n_atoms);
    return coulomb_add(coulomb, (Blend){.plain = 1}, settled, gradient);
}
