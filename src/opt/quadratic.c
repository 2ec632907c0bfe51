#include "opt/quadratic.h"

#include "chem/geometry.h"
#include "math/matrix.h"
#include "math/vector.h"
#include "opt/bofill.h"
#include "opt/secant_fit.h"

/* Powell's damping: an update may soften the Hessian along a step by no more than this factor. */
#define SOFTEST_UPDATE 0.2

enum { MOST_REFINEMENTS = 4 };

/* The Hessian gains weight (u v' + v u'). */
typedef struct {
    double weight;
    const double *u, *v;
} Correction;

/* A step in q, and the change of gradient over it. */
typedef struct {
    double *s, *y;
} Secant;

struct Quadratic {
    QuadraticOptions options;
    Internals *internals;
    size_t n_x, n_q;
    double *slope; /* the gradient in q at the centre */
    GArray *corrections;
    GPtrArray *storage;
    double *shift, *gradient_q, *compact; /* scratch */
};

static void clear_sample(void *sample) {
    g_free(((Sample *)sample)->x);
    g_free(((Sample *)sample)->gradient);
}

GArray *samples_new(void) {
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    g_array_set_clear_func(samples, clear_sample);
    return samples;
}

/* A vector in q that lives as long as the model. */
static double *new_q(Quadratic *model) {
    double *vector = vector_new(model->n_q);
    g_ptr_array_add(model->storage, vector);
    return vector;
}

static void apply_hessian(const Quadratic *model, const double *in, double *out) {
    size_t n = model->n_q;
    for (size_t i = 0; i < n; i++)
        out[i] = internals_constants(model->internals)[i] * in[i];
    for (guint i = 0; i < model->corrections->len; i++) {
        Correction c = g_array_index(model->corrections, Correction, i);
        if (c.u == c.v) {
            vector_add(n, out, 2 * c.weight * vector_dot(n, c.u, in), c.u);
        } else {
            vector_add(n, out, c.weight * vector_dot(n, c.v, in), c.u);
            vector_add(n, out, c.weight * vector_dot(n, c.u, in), c.v);
        }
    }
}

static void correct(Quadratic *model, double weight, const double *u, const double *v) {
    Correction correction = {weight, u, v};
    g_array_append_val(model->corrections, correction);
}

/* s is a step, y the change of gradient over it, and hs the change that was expected. */
static void update_bfgs(Quadratic *model, const double *s, double *y, const double *hs) {
    size_t n = model->n_q;
    double expected = vector_dot(n, s, hs);
    double seen = vector_dot(n, s, y);
    if (seen < SOFTEST_UPDATE * expected) {
        double theta = (1 - SOFTEST_UPDATE) * expected / (expected - seen);
        vector_scale(n, y, theta);
        vector_add(n, y, 1 - theta, hs);
        seen = SOFTEST_UPDATE * expected;
    }
    correct(model, 0.5 / seen, y, y);
    correct(model, -0.5 / expected, hs, hs);
}

static double *times_constants(Quadratic *model, const double *s) {
    double *ks = new_q(model);
    for (size_t i = 0; i < model->n_q; i++)
        ks[i] = internals_constants(model->internals)[i] * s[i];
    return ks;
}

/* With lengths measured by the constants, so that a residual goes mostly to the stiff
 * coordinates. */
static void update_bofill(Quadratic *model, const double *s, double *y, const double *hs) {
    size_t n = model->n_q;
    double *residual = y;
    const double *ks = times_constants(model, s);
    vector_add(n, residual, -1, hs);
    double mm = 0;
    for (size_t i = 0; i < n; i++)
        mm += residual[i] * residual[i] / internals_constants(model->internals)[i];
    Bofill weights = bofill_weights(vector_dot(n, s, ks), vector_dot(n, residual, s), mm);
    correct(model, weights.residual_residual, residual, residual);
    correct(model, weights.residual_step, residual, ks);
    correct(model, weights.step_step, ks, ks);
}

static void update_from_step(Quadratic *model, Secant step) {
    double *hs = new_q(model);
    bool bfgs = model->options.update == UPDATE_BFGS;
    apply_hessian(model, step.s, hs);
    if (vector_dot(model->n_q, step.s, bfgs ? hs : step.s) > 1e-18)
        (bfgs ? update_bfgs : update_bofill)(model, step.s, step.y, hs);
}

/* The least change, measured by the constants, that fits this probe and still fits the `earlier`
 * ones of the same place. Those are kept as a Secant of s and K s / s'Ks. */
static void update_from_probe(Quadratic *model, Secant probe, GArray *earlier) {
    size_t n = model->n_q;
    double *residual = probe.y;
    apply_hessian(model, probe.s, model->gradient_q);
    vector_add(n, residual, -1, model->gradient_q);
    for (guint i = 0; i < earlier->len; i++) {
        Secant other = g_array_index(earlier, Secant, i);
        vector_add(n, probe.s, -vector_dot(n, other.y, probe.s), other.s);
    }
    Secant dual = {probe.s, times_constants(model, probe.s)};
    double size = vector_dot(n, dual.s, dual.y);
    if (size < 1e-12)
        return;
    vector_scale(n, dual.y, 1 / size);
    correct(model, 1, residual, dual.y);
    correct(model, -0.5 * vector_dot(n, residual, probe.s), dual.y, dual.y);
    g_array_append_val(earlier, dual);
}

/* `transport` transforms the gradient with the B matrix of the centre. This corrects y for the B
 * matrix at the sample, which must be the last displacement's, for as long as that converges. */
static void refine(Quadratic *model, const Sample *sample, double *y) {
    size_t n = model->n_q;
    double last_size = INFINITY;
    vector_assign(n, model->gradient_q, y);
    for (int round = 0; round < MOST_REFINEMENTS; round++) {
        vector_add(n, model->gradient_q, 1, model->slope);
        internals_gradient_to_x(model->internals, model->gradient_q, model->compact);
        vector_subtract(model->n_x, model->compact, sample->gradient, model->compact);
        internals_gradient_to_q(model->internals, model->compact, model->shift);
        double size = 0;
        for (size_t i = 0; i < n; i++)
            size += model->shift[i] * model->shift[i] / internals_constants(model->internals)[i];
        if (size > last_size)
            return;
        last_size = size;
        vector_subtract(n, y, model->gradient_q, model->slope);
        vector_assign(n, model->gradient_q, y);
        vector_add(n, model->gradient_q, 1, model->shift);
    }
}

/* A sample as a displacement from the centre and a change of gradient. `x` is scratch. */
static Secant transport(Quadratic *model, const Sample *sample, double *x) {
    Secant secant = {new_q(model), new_q(model)};
    atom_set_scatter(model->options.internals.set, sample->x, x);
    internals_displacement(model->internals, x, secant.s);
    internals_gradient_to_x(model->internals, model->slope, model->compact);
    vector_subtract(model->n_x, model->compact, sample->gradient, model->compact);
    internals_gradient_to_q(model->internals, model->compact, secant.y);
    refine(model, sample, secant.y);
    return secant;
}

static void fit_samples(Quadratic *model) {
    const QuadraticOptions *options = &model->options;
    size_t n = model->n_q;
    size_t size = options->n_samples * n;
    g_autofree double *x =
        vector_copy(3 * (size_t)options->internals.n_atoms, options->internals.x);
    g_autofree double *rows = vector_new(3 * size);
    SecantFit fit = {n,    0,           internals_constants(model->internals),
                     rows, rows + size, rows + 2 * size};
    Secant last = {NULL, NULL};
    for (const Sample *sample = options->samples; sample < options->samples + options->n_samples;
         sample++) {
        Secant here = transport(model, sample, x);
        if (last.s) {
            double *row = rows + fit.n_steps++ * n;
            vector_subtract(n, row, here.s, last.s);
            vector_subtract(n, row + size, here.y, last.y);
            vector_add(n, row + 2 * size, 0.5, here.s);
            vector_add(n, row + 2 * size, 0.5, last.s);
        }
        last = sample->is_probe ? last : here;
    }
    double *u = vector_new(2 * size);
    g_ptr_array_add(model->storage, u);
    size_t rank = fit.n_steps ? secant_fit(&fit, u, u + size) : 0;
    for (size_t i = 0; i < rank; i++)
        correct(model, 1, u + i * n, u + size + i * n);
}

/* Sets `out` to a - b. */
static Secant difference(const Quadratic *model, Secant out, Secant a, Secant b) {
    vector_subtract(model->n_q, out.s, a.s, b.s);
    vector_subtract(model->n_q, out.y, a.y, b.y);
    return out;
}

static void update_in_turn(Quadratic *model) {
    const QuadraticOptions *options = &model->options;
    g_autofree double *x =
        vector_copy(3 * (size_t)options->internals.n_atoms, options->internals.x);
    g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(Secant));
    Secant last = {NULL, NULL};
    for (const Sample *sample = options->samples; sample < options->samples + options->n_samples;
         sample++) {
        Secant here = transport(model, sample, x);
        if (last.s && sample->is_probe)
            update_from_probe(model, difference(model, here, here, last), probes);
        else if (last.s)
            update_from_step(model, difference(model, last, here, last));
        if (!sample->is_probe) {
            last = here;
            g_array_set_size(probes, 0);
        }
    }
}

Quadratic *quadratic_new(const QuadraticOptions *options) {
    Quadratic *model = g_new(Quadratic, 1);
    *model = (Quadratic){.options = *options,
                         .internals = internals_new(&options->internals),
                         .n_x = atom_set_dimension(options->internals.set),
                         .corrections = g_array_new(FALSE, FALSE, sizeof(Correction)),
                         .storage = g_ptr_array_new_with_free_func(g_free)};
    model->n_q = internals_size(model->internals);
    model->slope = new_q(model);
    model->shift = new_q(model);
    model->gradient_q = new_q(model);
    model->compact = new_q(model);
    internals_gradient_to_q(model->internals, options->gradient, model->slope);
    if (options->n_samples)
        (options->update == UPDATE_FIT ? fit_samples : update_in_turn)(model);
    return model;
}

void quadratic_free(Quadratic *model) {
    if (!model)
        return;
    internals_free(model->internals);
    g_array_unref(model->corrections);
    g_ptr_array_unref(model->storage);
    g_free(model);
}

Internals *quadratic_internals(const Quadratic *model) {
    return model->internals;
}

double quadratic_evaluate(Quadratic *model, const double *x, double *gradient) {
    const AtomSet *set = model->options.internals.set;
    size_t n = model->n_q;
    internals_displacement(model->internals, x, model->shift);
    apply_hessian(model, model->shift, model->gradient_q);
    double energy = vector_dot(n, model->shift, model->slope) +
                    vector_dot(n, model->shift, model->gradient_q) / 2;
    vector_add(n, model->gradient_q, 1, model->slope);
    internals_gradient_to_x(model->internals, model->gradient_q, model->compact);
    for (int i = 0; i < set->size; i++)
        vec_accumulate(gradient, set->atoms[i], 1, vec_at(model->compact, i));
    return energy;
}

/* Subtracts the second derivatives of q, each times the other gradient's component in q. */
static void add_coordinate_curvature(Quadratic *model, const double *other, double *hessian) {
    const double step = 1e-6;
    const InternalsOptions *internals = &model->options.internals;
    g_autofree double *x = vector_copy(3 * (size_t)internals->n_atoms, internals->x);
    internals_gradient_to_q(model->internals, other, model->gradient_q);
    for (size_t row = 0; row < model->n_x; row++) {
        size_t index = 3 * (size_t)internals->set->atoms[row / 3] + row % 3;
        x[index] += step;
        internals_displacement(model->internals, x, model->shift);
        internals_gradient_to_x(model->internals, model->gradient_q, model->compact);
        x[index] = internals->x[index];
        vector_add(model->n_x, model->compact, -1, other);
        vector_add(model->n_x, hessian + row * model->n_x, -1 / step, model->compact);
    }
}

void quadratic_hessian(Quadratic *model, const double *other, double *hessian) {
    g_autofree double *unit = vector_new(model->n_x);
    for (size_t row = 0; row < model->n_x; row++) {
        unit[row] = 1;
        internals_apply_b(model->internals, unit, model->shift);
        apply_hessian(model, model->shift, model->gradient_q);
        internals_apply_b_transposed(model->internals, model->gradient_q,
                                     hessian + row * model->n_x);
        unit[row] = 0;
    }
    if (other)
        add_coordinate_curvature(model, other, hessian);
    matrix_symmetrise(model->n_x, hessian);
}
