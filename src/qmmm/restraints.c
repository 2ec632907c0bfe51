#include "qmmm/restraints.h"

#include <string.h>

typedef struct {
    Potential base;
    Potential *inner;
    bool owns_inner;
    GArray *restraints;
} Restrained;

double restraints_energy(const GArray *restraints, const double *x) {
    double energy = 0;
    for (guint i = 0; i < restraints->len; i++) {
        const Restraint *restraint = &g_array_index(restraints, Restraint, i);
        double strain = restraint_strain(restraint, x);
        energy += restraint->k * strain * strain / 2;
    }
    return energy;
}

static void add_restraints(const Restrained *self, Point *point) {
    point->energy += restraints_energy(self->restraints, point->x);
    for (guint i = 0; i < self->restraints->len; i++) {
        const Restraint *restraint = &g_array_index(self->restraints, Restraint, i);
        const CollectiveVariable *variable = &restraint->variable;
        Vec d[2 * VARIABLE_MOST_DISTANCES] = {0};
        double strain = variable_offset(variable, variable_derivatives(variable, point->x, d),
                                        restraint->target);
        for (int k = 0; k < variable->n_atoms; k++)
            if (self->base.movable[variable->atoms[k]])
                vec_accumulate(point->gradient, variable->atoms[k], restraint->k * strain, d[k]);
    }
}

static bool evaluate(Potential *self, Point *points, size_t n_points, Error *error) {
    Restrained *restrained = (Restrained *)self;
    if (!potential_evaluate(restrained->inner, points, n_points, error))
        return false;
    for (size_t i = 0; i < n_points; i++)
        add_restraints(restrained, &points[i]);
    return true;
}

static void low_level_part(Restrained *self, void (*inner_part)(Potential *, Point *),
                           Point *point) {
    if (inner_part) {
        inner_part(self->inner, point);
    } else {
        point->energy = 0;
        memset(point->gradient, 0, 3 * (size_t)self->base.n_atoms * sizeof *point->gradient);
    }
    add_restraints(self, point);
}

static void low_level_exact(Potential *self, Point *point) {
    Restrained *restrained = (Restrained *)self;
    low_level_part(restrained, restrained->inner->ops->low_level_exact, point);
}

static void low_level_approximate(Potential *self, Point *point) {
    Restrained *restrained = (Restrained *)self;
    low_level_part(restrained, restrained->inner->ops->low_level_approximate, point);
}

static void low_level_rough(Potential *self, Point *point) {
    Restrained *restrained = (Restrained *)self;
    const PotentialOps *ops = restrained->inner->ops;
    low_level_part(restrained, ops->low_level_rough ? ops->low_level_rough : ops->low_level_exact,
                   point);
}

static void start_trajectory(Potential *self, const double *x) {
    Potential *inner = ((Restrained *)self)->inner;
    inner->ops->start_trajectory(inner, x);
}

static bool evaluate_group(Potential *self, ForceGroup group, Point *point, Error *error) {
    Restrained *restrained = (Restrained *)self;
    if (!restrained->inner->ops->evaluate_group(restrained->inner, group, point, error))
        return false;
    if (group == GROUP_HIGH_LEVEL)
        add_restraints(restrained, point);
    return true;
}

static void primitives(const Potential *self, const double *x, GArray *list) {
    const Restrained *restrained = (const Restrained *)self;
    if (potential_has_low_level(restrained->inner))
        restrained->inner->ops->primitives(restrained->inner, x, list);
    for (guint i = 0; i < restrained->restraints->len; i++) {
        const Restraint *restraint = &g_array_index(restrained->restraints, Restraint, i);
        variable_add_primitives(&restraint->variable, x, restraint->k, list);
    }
}

static void add_low_level_hessian(Potential *self, const double *x, const int *slot,
                                  size_t dimension, double *hessian) {
    Restrained *restrained = (Restrained *)self;
    if (potential_has_low_level(restrained->inner))
        restrained->inner->ops->add_low_level_hessian(restrained->inner, x, slot, dimension,
                                                      hessian);
    for (guint i = 0; i < restrained->restraints->len; i++) {
        const Restraint *r = &g_array_index(restrained->restraints, Restraint, i);
        variable_add_hessian(&r->variable, x, r->k * restraint_strain(r, x), r->k,
                             &(HessianView){slot, dimension, hessian});
    }
}

static bool high_level(Potential *self, Point *points, size_t n_points, Error *error) {
    return potential_high_level(((Restrained *)self)->inner, points, n_points, error);
}

static bool add_high_level_hessian(Potential *self, const double *x, const HessianView *hessian,
                                   QmHessianControl control, Error *error) {
    Potential *inner = ((Restrained *)self)->inner;
    return inner->ops->add_high_level_hessian(inner, x, hessian, control, error);
}

static bool refresh(Potential *self, const double *x, Error *error) {
    return potential_refresh(((Restrained *)self)->inner, x, error);
}

static void add_field_gradient(Potential *self, const double *x, int atom, double *gradient) {
    Potential *inner = ((Restrained *)self)->inner;
    inner->ops->add_field_gradient(inner, x, atom, gradient);
}

static Potential *clone_restrained(const Potential *self, Error *error) {
    const Restrained *restrained = (const Restrained *)self;
    Potential *inner = potential_clone(restrained->inner, error);
    if (!inner)
        return NULL;
    Potential *copy = restrained_new(inner, restrained->restraints);
    ((Restrained *)copy)->owns_inner = true;
    return copy;
}

static void destroy(Potential *self) {
    Restrained *restrained = (Restrained *)self;
    if (restrained->owns_inner)
        potential_free(restrained->inner);
    g_array_unref(restrained->restraints);
    g_free(restrained);
}

Potential *restrained_new(Potential *inner, GArray *restraints) {
    static const PotentialOps ops = {evaluate,
                                     clone_restrained,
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
    Restrained *restrained = g_new(Restrained, 1);
    *restrained = (Restrained){*inner, inner, false, g_array_ref(restraints)};
    restrained->base.ops = &ops;
    return &restrained->base;
}
