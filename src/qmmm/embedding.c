#include "qmmm/embedding.h"

#include "chem/extra_points.h"
#include "qm/libxtb.h"
#include "qmmm/gradient_correction.h"

#include <omp.h>
#include <string.h>

/* What a potential and its clones have in common. Reference-counted. */
typedef struct {
    EmbeddingOptions options;
    Coulomb *coulomb;
    int *elements; /* of the set */
    double *fixed; /* the core's charges in the low level */
    CorrectionCache *corrections;
} Common;

/* The SCFs of one thread. */
typedef struct {
    Polarised *in_field, *in_vacuum; /* the second only for a correction */
} Solvers;

typedef struct {
    Potential base;
    Common *common;
    Potential *mechanical;
    Solvers solvers;
    GradientCorrection *correction; /* that the low level adds; may be NULL */
    EmbeddingReport last;
} Embedding;

static Blend low_level_blend(const Common *common) {
    return (Blend){-1, 1, common->fixed};
}

/* Hands the gradient of extra points on, and drops that of frozen atoms. */
static void finish_gradient(const Embedding *self, const double *settled, double *gradient) {
    extra_points_spread(self->common->options.topology->names->extra_points, settled, gradient);
    potential_hold_frozen(&self->base, gradient);
}

static double add_coupling(const Embedding *self, Blend blend, Point *point) {
    g_autofree double *x = embedding_charges_settle(self->common->options.topology, point->x);
    double energy = coulomb_add(self->common->coulomb, blend, x, point->gradient);
    finish_gradient(self, x, point->gradient);
    point->energy += energy;
    return energy;
}

static bool subtract_vacuum(const Solvers *solvers, int n_model, bool keep, Point *field,
                            Error *error) {
    g_autofree double *storage = g_new(double, 4 * (size_t)n_model);
    Point vacuum = {field->x, 0, storage + n_model};
    if (!polarised_evaluate(solvers->in_vacuum, &vacuum, keep, storage, error))
        return false;
    field->energy -= vacuum.energy;
    for (int i = 0; i < n_model; i++)
        vec_accumulate(field->gradient, i, -1, vec_at(vacuum.gradient, i));
    return true;
}

/* Adds xTB's terms to `point`. Returns the core's charges. */
static double *add_xtb(const Embedding *self, const Solvers *solvers, bool keep, Point *point,
                       Error *error) {
    const EmbeddingOptions *options = &self->common->options;
    int n_model = qm_region_size(options->model);
    size_t size = 3 * (size_t)(n_model + options->set->size);
    g_autofree double *x = embedding_charges_settle(options->topology, point->x);
    g_autofree double *storage = g_new(double, 2 * size + (size_t)n_model);
    double *mulliken = storage + 2 * size;
    Point field = {storage, 0, storage + size};
    embedding_charges_place(options->set, options->model, x, storage);
    if (!polarised_evaluate(solvers->in_field, &field, keep, mulliken, error) ||
        (solvers->in_vacuum && !subtract_vacuum(solvers, n_model, keep, &field, error)))
        return NULL;
    point->energy += field.energy;
    qm_region_add_gradient(options->model, x, field.gradient, point->gradient);
    for (int i = 0; i < options->set->size; i++)
        vec_accumulate(point->gradient, options->set->atoms[i], 1,
                       vec_at(field.gradient, n_model + i));
    finish_gradient(self, x, point->gradient);
    return coulomb_core_charges(self->common->coulomb, x, mulliken);
}

/* How a batch is worked off. */
typedef struct {
    bool whole; /* add the low level too, and remember what it misses */
    bool alone; /* there is one geometry, which becomes the potential's present one */
} Errand;

static bool add_point(Embedding *self, const Solvers *solvers, Errand errand, Point *point,
                      Error *error) {
    Common *common = self->common;
    g_autofree double *gradient = g_new0(double, 3 * (size_t)self->base.n_atoms);
    Point rest = {point->x, 0, gradient};
    g_autofree double *charges = add_xtb(self, solvers, errand.alone, &rest, error);
    if (!charges)
        return false;
    if (!common->options.as_correction)
        common->options.xtb.tally->n_gradients++;
    if (errand.alone)
        self->last.xtb = rest.energy;
    double damped = -add_coupling(self, (Blend){0, -1, common->fixed}, &rest);
    point->energy += rest.energy;
    for (int atom = 0; atom < self->base.n_atoms; atom++)
        vec_accumulate(point->gradient, atom, 1, vec_at(gradient, atom));
    if (!errand.whole)
        return true;
    double coulomb = damped - add_coupling(self, low_level_blend(common), point);
    GradientCorrection *correction =
        gradient_correction_new(&self->base, point->x, gradient, g_steal_pointer(&charges));
    correction_cache_keep(common->corrections, correction);
    gradient_correction_release(errand.alone ? self->correction : correction);
    if (errand.alone) {
        self->correction = correction;
        self->last.coulomb = coulomb;
    }
    return true;
}

static void clear_solvers(Solvers *solvers) {
    polarised_free(solvers->in_field);
    polarised_free(solvers->in_vacuum);
}

static bool copy_solvers(Solvers *to, const Solvers *from, Error *error) {
    to->in_field = polarised_clone(from->in_field, error);
    to->in_vacuum =
        to->in_field && from->in_vacuum ? polarised_clone(from->in_vacuum, error) : NULL;
    return to->in_field && (to->in_vacuum || !from->in_vacuum);
}

/* As in xtb.c, each geometry starts from the present wavefunction, which stays as it is. */
static bool add_points(Embedding *self, bool whole, Point *points, size_t n_points, Error *error) {
    Errand errand = {whole, n_points == 1};
    if (errand.alone)
        return add_point(self, &self->solvers, errand, points, error);
    atomic_bool ok = true;
#pragma omp parallel
    {
        Solvers solvers;
        Error problem;
        bool going = copy_solvers(&solvers, &self->solvers, &problem);
        omp_set_num_threads(1); /* for this thread's own regions */
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < n_points; i++)
            going = going && (!ok || add_point(self, &solvers, errand, &points[i], &problem));
#pragma omp critical
        if (!going) {
            ok = false;
            *error = problem;
        }
        clear_solvers(&solvers);
    }
    return ok;
}

static bool evaluate(Potential *potential, Point *points, size_t n_points, Error *error) {
    Embedding *self = (Embedding *)potential;
    return potential_evaluate(self->mechanical, points, n_points, error) &&
           add_points(self, true, points, n_points, error);
}

static bool high_level(Potential *potential, Point *points, size_t n_points, Error *error) {
    Embedding *self = (Embedding *)potential;
    return potential_high_level(self->mechanical, points, n_points, error) &&
           add_points(self, false, points, n_points, error);
}

static void add_low_level(const Embedding *self, Point *point) {
    add_coupling(self, low_level_blend(self->common), point);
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
    g_autofree double *settled = embedding_charges_settle(common->options.topology, x);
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
    g_free(common->elements);
    g_free(common->fixed);
}

static void destroy(Potential *potential) {
    Embedding *self = (Embedding *)potential;
    clear_solvers(&self->solvers);
    gradient_correction_release(self->correction);
    potential_free(self->mechanical);
    g_atomic_rc_box_release_full(self->common, clear_common);
    g_free(self);
}

static Potential *clone_embedding(const Potential *potential, Error *error);

static Embedding *wrap(Common *common, Potential *mechanical) {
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
    *self = (Embedding){.base = *mechanical, .common = common, .mechanical = mechanical};
    self->base.ops = &ops;
    self->base.traits = POTENTIAL_REACHES_OUT;
    return self;
}

static Potential *clone_embedding(const Potential *potential, Error *error) {
    const Embedding *self = (const Embedding *)potential;
    Potential *mechanical = potential_clone(self->mechanical, error);
    if (!mechanical)
        return NULL;
    Embedding *copy = wrap(g_atomic_rc_box_acquire(self->common), mechanical);
    copy->correction = self->correction ? g_atomic_rc_box_acquire(self->correction) : NULL;
    if (copy_solvers(&copy->solvers, &self->solvers, error))
        return &copy->base;
    destroy(&copy->base);
    return NULL;
}

static bool fix_charges(Embedding *self, const double *x, Error *error) {
    Common *common = self->common;
    const EmbeddingOptions *options = &common->options;
    g_autofree double *model_x = g_new(double, 3 * (size_t)qm_region_size(options->model));
    g_autofree double *gradient = g_new0(double, 3 * (size_t)self->base.n_atoms);
    qm_region_place(options->model, x, model_x);
    PolarisedOptions field = {options->xtb, options->set->size, common->elements,
                              options->set->charges};
    PolarisedOptions vacuum = {.model = options->xtb};
    Solvers *solvers = &self->solvers;
    solvers->in_field = polarised_new(&field, model_x, error);
    solvers->in_vacuum = options->as_correction ? polarised_new(&vacuum, model_x, error) : NULL;
    if (!solvers->in_field || (options->as_correction && !solvers->in_vacuum))
        return false;
    common->fixed = add_xtb(self, &self->solvers, true, &(Point){x, 0, gradient}, error);
    if (common->fixed && !options->as_correction)
        options->xtb.tally->n_gradients++;
    return common->fixed != NULL;
}

Potential *embedding_new(const EmbeddingOptions *options, Potential *mechanical, const double *x,
                         Error *error) {
    Common *common = g_atomic_rc_box_new(Common);
    *common =
        (Common){*options, coulomb_new(options->topology, options->model, options->set),
                 g_new(int, options->set->size), NULL, correction_cache_new(mechanical->n_atoms)};
    /* Extra points, and elements that xTB lacks, take the hardness of the nearest that it has. */
    for (int i = 0; i < options->set->size; i++)
        common->elements[i] =
            CLAMP(mechanical->numbers[options->set->atoms[i]], 1, XTB_LAST_ELEMENT);
    Embedding *self = wrap(common, mechanical);
    if (fix_charges(self, x, error))
        return &self->base;
    destroy(&self->base);
    return NULL;
}

EmbeddingReport embedding_report(const Potential *potential) {
    const Embedding *self = (const Embedding *)potential;
    return (EmbeddingReport){self->last.xtb, self->last.coulomb,
                             polarised_last_gap(self->solvers.in_field)};
}
