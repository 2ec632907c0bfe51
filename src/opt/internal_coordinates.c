#include "opt/internal_coordinates.h"

#include "chem/primitive.h"
#include "math/lbfgs.h"
#include "math/vector.h"
#include "opt/preconditioner.h"
#include "opt/tric.h"

enum { MOST_FITTING_STEPS = 100 };

/* The primitives' values and derivatives at one geometry. */
typedef struct {
    double *q;
    Vec (*d)[4];
} PrimitiveValues;

struct Internals {
    InternalsOptions options;
    size_t n_primitives, n_x, n_q;
    PrimitiveValues centre, current;
    double *constants;
    Preconditioner *preconditioner;
    TricFragments *fragments;   /* or NULL */
    double *compact, *weighted; /* scratch, in x and in q */
};

static const Primitive *primitive_at(const Internals *internals, size_t index) {
    return &g_array_index(internals->options.primitives, Primitive, index);
}

static void measure(const Internals *internals, const double *x, PrimitiveValues *values) {
    for (size_t s = 0; s < internals->n_primitives; s++)
        values->q[s] = primitive_value(primitive_at(internals, s), x, values->d[s]);
}

static PrimitiveValues new_values(size_t n_primitives) {
    return (PrimitiveValues){vector_new(n_primitives), (Vec(*)[4])vector_new(12 * n_primitives)};
}

Internals *internals_new(const InternalsOptions *options) {
    size_t n_primitives = options->primitives->len;
    size_t n_x = atom_set_dimension(options->set);
    Internals *internals = g_new(Internals, 1);
    *internals = (Internals){.options = *options,
                             .n_primitives = n_primitives,
                             .n_x = n_x,
                             .n_q = n_primitives + n_x,
                             .centre = new_values(n_primitives),
                             .current = new_values(n_primitives),
                             .constants = vector_new(n_primitives + n_x),
                             .preconditioner = preconditioner_new(options->set, options->primitives,
                                                                  options->diagonal, options->x),
                             .compact = vector_new(n_x),
                             .weighted = vector_new(n_primitives + n_x)};
    for (size_t i = 0; i < internals->n_q; i++)
        internals->constants[i] = i < n_primitives ? primitive_at(internals, i)->k
                                                   : options->diagonal[(i - n_primitives) / 3];
    measure(internals, options->x, &internals->centre);
    if (options->coordinates == COORDINATES_TRIC)
        internals->fragments = tric_new(options->set, options->primitives, options->x);
    return internals;
}

void internals_free(Internals *internals) {
    g_free(internals->centre.q);
    g_free(internals->centre.d);
    g_free(internals->current.q);
    g_free(internals->current.d);
    g_free(internals->constants);
    preconditioner_free(internals->preconditioner);
    g_clear_pointer(&internals->fragments, tric_free);
    g_free(internals->compact);
    g_free(internals->weighted);
    g_free(internals);
}

size_t internals_size(const Internals *internals) {
    return internals->n_q;
}

const double *internals_constants(const Internals *internals) {
    return internals->constants;
}

void internals_apply_b(const Internals *internals, const double *compact, double *q) {
    vector_assign(internals->n_x, q + internals->n_primitives, compact);
    for (size_t s = 0; s < internals->n_primitives; s++) {
        const Primitive *primitive = primitive_at(internals, s);
        q[s] = 0;
        for (int i = 0; i < primitive_n_atoms(primitive); i++) {
            int slot = internals->options.set->slot[primitive->atoms[i]];
            if (slot >= 0)
                q[s] += vec_dot(internals->centre.d[s][i], vec_at(compact, slot));
        }
    }
}

static void transform_gradient(const Internals *internals, const PrimitiveValues *values,
                               const double *q, double *compact) {
    vector_assign(internals->n_x, compact, q + internals->n_primitives);
    if (internals->fragments && values == &internals->current)
        tric_gradient_to_x(internals->fragments, compact);
    for (size_t s = 0; s < internals->n_primitives; s++) {
        const Primitive *primitive = primitive_at(internals, s);
        for (int i = 0; i < primitive_n_atoms(primitive); i++) {
            int slot = internals->options.set->slot[primitive->atoms[i]];
            if (slot >= 0)
                vec_accumulate(compact, slot, q[s], values->d[s][i]);
        }
    }
}

void internals_apply_b_transposed(const Internals *internals, const double *q, double *compact) {
    transform_gradient(internals, &internals->centre, q, compact);
}

static void weigh(const Internals *internals, const double *q, double *out) {
    for (size_t i = 0; i < internals->n_q; i++)
        out[i] = internals->constants[i] * q[i];
}

void internals_gradient_to_q(Internals *internals, const double *compact, double *q) {
    vector_assign(internals->n_x, internals->compact, compact);
    preconditioner_solve(internals->preconditioner, internals->compact);
    internals_apply_b(internals, internals->compact, q);
    weigh(internals, q, q);
}

static bool is_delocalised(const Internals *internals) {
    return internals->options.coordinates >= COORDINATES_DELOCALISED;
}

/* The delocalised coordinates are (B' K B)^-1 B' K q; this gives them as a displacement in q. */
static void delocalise(Internals *internals, double *shift) {
    weigh(internals, shift, shift);
    internals_apply_b_transposed(internals, shift, internals->compact);
    preconditioner_solve(internals->preconditioner, internals->compact);
    internals_apply_b(internals, internals->compact, shift);
}

void internals_displacement(Internals *internals, const double *x, double *shift) {
    const AtomSet *set = internals->options.set;
    for (int i = 0; i < set->size; i++)
        vec_put(internals->compact, i,
                vec_sub(vec_at(x, set->atoms[i]), vec_at(internals->options.x, set->atoms[i])));
    if (internals->options.coordinates == COORDINATES_CARTESIAN) {
        internals_apply_b(internals, internals->compact, shift);
        return;
    }
    if (internals->fragments)
        tric_displace(internals->fragments, x, internals->compact);
    vector_assign(internals->n_x, shift + internals->n_primitives, internals->compact);
    measure(internals, x, &internals->current);
    for (size_t s = 0; s < internals->n_primitives; s++) {
        shift[s] = internals->current.q[s] - internals->centre.q[s];
        if (primitive_at(internals, s)->kind == PRIMITIVE_TORSION && fabs(shift[s]) > G_PI)
            shift[s] -= copysign(2 * G_PI, shift[s]);
    }
    if (is_delocalised(internals))
        delocalise(internals, shift);
}

void internals_gradient_to_x(Internals *internals, const double *q, double *compact) {
    if (is_delocalised(internals)) {
        internals_apply_b_transposed(internals, q, compact);
        internals_gradient_to_q(internals, compact, internals->weighted);
        q = internals->weighted;
    }
    transform_gradient(internals,
                       internals->options.coordinates == COORDINATES_CARTESIAN
                           ? &internals->centre
                           : &internals->current,
                       q, compact);
}

typedef struct {
    Internals *internals;
    double *x;
    double *target, *residual, *strain; /* in q */
} Fit;

static double misfit(const double *compact_x, double *gradient, void *context) {
    Fit *fit = context;
    Internals *internals = fit->internals;
    atom_set_scatter(internals->options.set, compact_x, fit->x);
    internals_displacement(internals, fit->x, fit->residual);
    vector_add(internals->n_q, fit->residual, -1, fit->target);
    weigh(internals, fit->residual, fit->strain);
    internals_gradient_to_x(internals, fit->strain, gradient);
    return vector_dot(internals->n_q, fit->residual, fit->strain) / 2;
}

/* Redundant coordinates cannot all reach their targets, so this is a least-squares fit, weighted by
 * the force constants. */
void internals_back_transform(Internals *internals, const double *step, double *x) {
    g_autofree double *storage = vector_new(3 * internals->n_q);
    g_autofree double *compact_x = vector_new(internals->n_x);
    g_autoptr(Lbfgs) lbfgs = lbfgs_new(internals->n_x);
    Fit fit = {internals, x, storage, storage + internals->n_q, storage + 2 * internals->n_q};
    internals_apply_b(internals, step, fit.target);
    atom_set_gather(internals->options.set, internals->options.x, compact_x);
    vector_add(internals->n_x, compact_x, 1, step);
    lbfgs_minimise(lbfgs,
                   &(LbfgsOptions){misfit, &fit, preconditioner_apply, internals->preconditioner,
                                   INFINITY, 1e-4 * vector_largest(internals->n_x, step), INFINITY,
                                   .max_steps = MOST_FITTING_STEPS},
                   compact_x);
    atom_set_scatter(internals->options.set, compact_x, x);
}
