#include "qmmm/oniom.h"

#include "chem/geometry.h"
#include "qmmm/link_terms.h"

#include <string.h>

typedef struct {
    Potential base;
    OniomOptions options;
    bool *core;
    ForceField *field;
    QmState *high;
} Oniom;

/* MM(real) - MM(model), of the terms whose atoms are all in `only`, unless that is NULL. */
static ForceField *new_low_level(const OniomOptions *options, const bool *only) {
    g_autofree bool *in_qm = qm_region_mask(options->region, options->n_atoms);
    g_auto(TermLists) terms = link_terms_subtract(options->topology, options->region);
    return force_field_new(&(ForceFieldOptions){.topology = options->topology,
                                                .only = only,
                                                .omitted = in_qm,
                                                .movable = options->movable,
                                                .without_cmap = options->without_cmap,
                                                .max_threads = options->max_mm_threads,
                                                .terms = terms.of_kind});
}

static bool *new_core_mask(const OniomOptions *options) {
    bool *core = qm_region_mask(options->region, options->n_atoms);
    for (int i = 0; options->region && i < options->region->n_links; i++)
        core[options->region->links[i].m1] = true;
    return core;
}

/* The whole batch goes to the high level at once, for one that works best so. */
static bool add_high_level(Oniom *oniom, Point *points, size_t n_points, bool in_trajectory,
                           Error *error) {
    const QmRegion *model = oniom->options.region;
    size_t size = 3 * (size_t)qm_region_size(model);
    g_autofree double *storage = g_new(double, 2 * size * n_points);
    g_autofree QmPoint *models = g_new(QmPoint, n_points);
    for (size_t i = 0; i < n_points; i++) {
        double *model_x = storage + 2 * size * i;
        qm_region_place(model, points[i].x, model_x);
        models[i] =
            (QmPoint){.x = model_x, .gradient = model_x + size, .in_trajectory = in_trajectory};
    }
    if (!qm_evaluate(oniom->high, models, n_points, error))
        return false;
    for (size_t i = 0; i < n_points; i++) {
        points[i].energy += models[i].energy;
        qm_region_add_gradient(model, points[i].x, models[i].gradient, points[i].gradient);
        potential_hold_frozen(&oniom->base, points[i].gradient);
    }
    return true;
}

static bool evaluate_low_level(Oniom *oniom, Point *point, Error *error) {
    QmPoint reply = {.x = point->x, .gradient = point->gradient};
    if (!oniom->options.openmm)
        reply.energy = force_field_evaluate(oniom->field, point->x, point->gradient);
    else if (worker_pool_evaluate(oniom->options.openmm, &reply, 1, error))
        potential_hold_frozen(&oniom->base, point->gradient);
    else
        return false;
    point->energy = reply.energy;
    return isfinite(point->energy) ||
           fail(error, ERROR_SEARCH, "look for atoms that clash", "the MM energy is not finite");
}

static bool evaluate(Potential *self, Point *points, size_t n_points, Error *error) {
    Oniom *oniom = (Oniom *)self;
    for (Point *point = points; point < points + n_points; point++)
        if (!evaluate_low_level(oniom, point, error))
            return false;
    return !oniom->high || add_high_level(oniom, points, n_points, false, error);
}

static bool high_level(Potential *self, Point *points, size_t n_points, Error *error) {
    Oniom *oniom = (Oniom *)self;
    for (Point *point = points; point < points + n_points; point++) {
        memset(point->gradient, 0, 3 * (size_t)self->n_atoms * sizeof *point->gradient);
        point->energy = 0;
    }
    return !oniom->high || add_high_level(oniom, points, n_points, false, error);
}

static bool add_high_level_hessian(Potential *self, const double *x, const HessianView *hessian,
                                   QmHessianControl control, Error *error) {
    Oniom *oniom = (Oniom *)self;
    const QmRegion *model = oniom->options.region;
    g_autofree double *model_x = g_new(double, 3 * (size_t)qm_region_size(model));
    qm_region_place(model, x, model_x);
    g_auto(QmHessian) of_model = {.x = model_x, .control = control};
    if (!qm_hessian(oniom->high, &of_model, error))
        return false;
    qm_region_add_hessian(model, x, of_model.gradient, of_model.atoms, hessian);
    return true;
}

static void add_low_level_hessian(Potential *self, const double *x, const int *slot,
                                  size_t dimension, double *hessian) {
    force_field_add_hessian(((Oniom *)self)->field, x, slot, dimension, hessian);
}

static void low_level_exact(Potential *self, Point *point) {
    point->energy = force_field_exact(((Oniom *)self)->field, point->x, point->gradient);
}

static void low_level_approximate(Potential *self, Point *point) {
    point->energy = force_field_approximate(((Oniom *)self)->field, point->x, point->gradient);
}

static void low_level_rough(Potential *self, Point *point) {
    point->energy = force_field_rough(((Oniom *)self)->field, point->x, point->gradient);
}

static PairGroup pairs_of(const Oniom *oniom, ForceGroup group) {
    if (oniom->options.splits_coulomb)
        return group == GROUP_NEAR ? PAIRS_SHORT_RANGE : PAIRS_LONG_RANGE;
    return group == GROUP_NEAR ? PAIRS_NEAR : PAIRS_FAR;
}

static void start_trajectory(Potential *self, const double *x) {
    Oniom *oniom = (Oniom *)self;
    if (oniom->field)
        force_field_divide(oniom->field, pairs_of(oniom, GROUP_NEAR), x);
    if (oniom->high)
        qm_state_forget(oniom->high);
}

static bool evaluate_group(Potential *self, ForceGroup group, Point *point, Error *error) {
    Oniom *oniom = (Oniom *)self;
    if (group != GROUP_HIGH_LEVEL && oniom->field) {
        point->energy =
            force_field_group(oniom->field, pairs_of(oniom, group), point->x, point->gradient);
        return true;
    }
    memset(point->gradient, 0, 3 * (size_t)self->n_atoms * sizeof *point->gradient);
    point->energy = 0;
    return group != GROUP_HIGH_LEVEL || !oniom->high ||
           add_high_level(oniom, point, 1, true, error);
}

static void primitives(const Potential *self, const double *x, GArray *list) {
    force_field_primitives(((const Oniom *)self)->field, x, list);
}

static Potential *clone_oniom(const Potential *self, Error *error) {
    const Oniom *oniom = (const Oniom *)self;
    QmState *high = oniom->high ? qm_state_clone(oniom->high, error) : NULL;
    return oniom->high && !high ? NULL : oniom_new(&oniom->options, high);
}

static void destroy(Potential *self) {
    Oniom *oniom = (Oniom *)self;
    force_field_free(oniom->field);
    qm_state_free(oniom->high);
    g_free(oniom->core);
    g_free(oniom);
}

/* A worker's analytic Hessian is little faster than its batches, and needs much memory. */
unsigned oniom_hessian_traits(const QmState *high) {
    unsigned traits = qm_state_engine(high)->traits;
    if (!(traits & QM_HAS_HESSIAN))
        return 0;
    return POTENTIAL_HAS_HESSIAN | (traits & QM_IN_WORKER ? 0 : POTENTIAL_PREFERS_HESSIAN);
}

Potential *oniom_new(const OniomOptions *options, QmState *high) {
    static const PotentialOps with_mm = {evaluate,
                                         clone_oniom,
                                         destroy,
                                         low_level_exact,
                                         low_level_approximate,
                                         primitives,
                                         add_low_level_hessian,
                                         high_level,
                                         add_high_level_hessian,
                                         .low_level_rough = low_level_rough,
                                         .start_trajectory = start_trajectory,
                                         .evaluate_group = evaluate_group};
    static const PotentialOps without_mm = {.evaluate = high_level,
                                            .clone = clone_oniom,
                                            .destroy = destroy,
                                            .add_high_level_hessian = add_high_level_hessian,
                                            .start_trajectory = start_trajectory,
                                            .evaluate_group = evaluate_group};
    Oniom *oniom = g_new0(Oniom, 1);
    oniom->options = *options;
    oniom->high = high;
    oniom->core = new_core_mask(options);
    oniom->field = options->topology ? new_low_level(options, NULL) : NULL;
    oniom->base = (Potential){options->topology ? &with_mm : &without_mm,
                              options->n_atoms,
                              options->numbers,
                              options->movable,
                              oniom->core,
                              high ? oniom_hessian_traits(high) : 0};
    return &oniom->base;
}

/* All its terms lie within the core, so it is what the low level lacks there. */
double oniom_model_mm_energy(const OniomOptions *options, const double *x) {
    if (!options->topology)
        return 0;
    g_autofree bool *core = new_core_mask(options);
    g_autofree double *gradient = g_new(double, 3 * (size_t)options->n_atoms);
    g_autoptr(ForceField) whole = force_field_new(&(ForceFieldOptions){
        .topology = options->topology, .only = core, .without_cmap = options->without_cmap});
    g_autoptr(ForceField) low_level = new_low_level(options, core);
    return force_field_evaluate(whole, x, gradient) - force_field_evaluate(low_level, x, gradient);
}
