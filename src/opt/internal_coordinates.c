#include "opt/internal_coordinates.h"

#include "chem/primitive.h"
#include "math/lbfgs.h"
#include "math/vector.h"
#include "opt/tric.h"

enum { MOST_FITTING_STEPS = 100 };

/* The primitives' values and derivatives at one geometry. */
typedef struct {
    double *q;
    Vec (*d)[4];
} Frame;

struct Internals {
    InternalsOptions options;
    size_t n_primitives, n_x, n_q;
    Frame centre, there;
    double *constants;
    Preconditioner *stiffness;
    TricFragments *fragments;  /* or NULL */
    double *compact, *weighed; /* scratch, in x and in q */
};

static const Primitive *primitive_at(const Internals *internals, size_t index) {
    return &g_array_index(internals->options.primitives, Primitive, index);
}

static void measure(const Internals *internals, const double *x, Frame *frame) {
    for (size_t s = 0; s < internals->n_primitives; s++)
        frame->q[s] = primitive_value(primitive_at(internals, s), x, frame->d[s]);
}

static Frame new_frame(size_t n_primitives) {
    return (Frame){vector_new(n_primitives), (Vec(*)[4])vector_new(12 * n_primitives)};
}

Internals *internals_new(const InternalsOptions *options) {
    size_t n_primitives = options->primitives->len;
    size_t n_x = atom_set_dimension(options->set);
    Internals *internals = g_new(Internals, 1);
    *internals = (Internals){.options = *options,
                             .n_primitives = n_primitives,
                             .n_x = n_x,
                             .n_q = n_primitives + n_x,
                             .centre = new_frame(n_primitives),
                             .there = new_frame(n_primitives),
                             .constants = vector_new(n_primitives + n_x),
                             .stiffness = preconditioner_new(options->set, options->primitives,
                                                             options->diagonal, options->x),
                             .compact = vector_new(n_x),
                             .weighed = vector_new(n_primitives + n_x)};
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
    g_free(internals->there.q);
    g_free(internals->there.d);
    g_free(internals->constants);
    preconditioner_free(internals->stiffness);
    g_clear_pointer(&internals->fragments, tric_free);
    g_free(internals->compact);
    g_free(internals->weighed);
    g_free(internals);
}

size_t internals_size(const Internals *internals) {
    return internals->n_q;
}

const double *internals_constants(const Internals *internals) {
    return internals->constants;
}

void internals_push(const Internals *internals, const double *compact, double *q) {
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

static void pull(const Internals *internals, const Frame *frame, const double *q, double *compact) {
    vector_assign(internals->n_x, compact, q + internals->n_primitives);
    if (internals->fragments && frame == &internals->there)
        tric_pull_back(internals->fragments, compact);
    for (size_t s = 0; s < internals->n_primitives; s++) {
        const Primitive *primitive = primitive_at(internals, s);
        for (int i = 0; i < primitive_n_atoms(primitive); i++) {
            int slot = internals->options.set->slot[primitive->atoms[i]];
            if (slot >= 0)
                vec_accumulate(compact, slot, q[s], frame->d[s][i]);
        }
    }
}

void internals_pull(const Internals *internals, const double *q, double *compact) {
    pull(internals, &internals->centre, q, compact);
}

static void weigh(const Internals *internals, const double *q, double *out) {
    for (size_t i = 0; i < internals->n_q; i++)
        out[i] = internals->constants[i] * q[i];
}

void internals_load(Internals *internals, const double *compact, double *q) {
    vector_assign(internals->n_x, internals->compact, compact);
    preconditioner_solve(internals->stiffness, internals->compact);
    internals_push(internals, internals->compact, q);
    weigh(internals, q, q);
}

static bool is_delocalised(const Internals *internals) {
    return internals->options.coordinates >= COORDINATES_DELOCALISED;
}

/* The delocalised coordinates are (B' K B)^-1 B' K q; this gives them as a displacement in q. */
static void delocalise(Internals *internals, double *shift) {
    weigh(internals, shift, shift);
    internals_pull(internals, shift, internals->compact);
    preconditioner_solve(internals->stiffness, internals->compact);
    internals_push(internals, internals->compact, shift);
}

void internals_visit(Internals *internals, const double *x, double *shift) {
    const AtomSet *set = internals->options.set;
    for (int i = 0; i < set->size; i++)
        vec_put(internals->compact, i,
                vec_sub(vec_at(x, set->atoms[i]), vec_at(internals->options.x, set->atoms[i])));
    if (internals->options.coordinates == COORDINATES_CARTESIAN) {
        internals_push(internals, internals->compact, shift);
        return;
    }
    if (internals->fragments)
        tric_displace(internals->fragments, x, internals->compact);
    vector_assign(internals->n_x, shift + internals->n_primitives, internals->compact);
    measure(internals, x, &internals->there);
    for (size_t s = 0; s < internals->n_primitives; s++) {
        shift[s] = internals->there.q[s] - internals->centre.q[s];
        if (primitive_at(internals, s)->kind == PRIMITIVE_TORSION && fabs(shift[s]) > G_PI)
            shift[s] -= copysign(2 * G_PI, shift[s]);
    }
    if (is_delocalised(internals))
        delocalise(internals, shift);
}

void internals_pull_there(Internals *internals, const double *q, double *compact) {
    if (is_delocalised(internals)) {
        internals_pull(internals, q, compact);
        internals_load(internals, compact, internals->weighed);
        q = internals->weighed;
    }
    pull(internals,
         internals->options.coordinates == COORDINATES_CARTESIAN ? &internals->centre
                                                                 : &internals->there,
         q, compact);
}

typedef struct {
    Internals *internals;
    double *x;
    double *target, *miss, *strain; /* in q */
} Fit;

static double misfit(const double *compact_x, double *gradient, void *context) {
    Fit *fit = context;
    Internals *internals = fit->internals;
    atom_set_scatter(internals->options.set, compact_x, fit->x);
    internals_visit(internals, fit->x, fit->miss);
    vector_add(internals->n_q, fit->miss, -1, fit->target);
    weigh(internals, fit->miss, fit->strain);
    internals_pull_there(internals, fit->strain, gradient);
    return vector_dot(internals->n_q, fit->miss, fit->strain) / 2;
}

/* Redundant coordinates cannot all take their values, so the stiff ones get their way. */
void internals_follow(Internals *internals, const double *step, double *x) {
    g_autofree double *storage = vector_new(3 * internals->n_q);
    g_autofree double *compact_x = vector_new(internals->n_x);
    g_autoptr(Lbfgs) lbfgs = lbfgs_new(internals->n_x);
    Fit fit = {internals, x, storage, storage + internals->n_q, storage + 2 * internals->n_q};
    internals_push(internals, step, fit.target);
    atom_set_gather(internals->options.set, internals->options.x, compact_x);
    vector_add(internals->n_x, compact_x, 1, step);
    lbfgs_minimise(lbfgs,
                   &(LbfgsOptions){misfit, &fit, preconditioner_apply, internals->stiffness,
                                   INFINITY, 1e-4 * vector_largest(internals->n_x, step), INFINITY,
                                   MOST_FITTING_STEPS},
                   compact_x);
    atom_set_scatter(internals->options.set, compact_x, x);
}
