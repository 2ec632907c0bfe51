#include "qm/correction/covariance.h"

#include "math/vector.h"

#define NEAR_FEATURE 0.25 /* bonds, angles and the closer contacts lie above it */
#define OFFSET_SPREAD 0.1 /* hartree */
/* The net force and torque on the atoms only mirror those on the charges, which no feature can tell
 * in full. So they are given this much noise (hartree / bohr), and count for nothing. */
#define RIGID_NOISE 0.1

Prior prior_new(Hyperparameters hyper, const GPtrArray *observations) {
    const Observation *first = observations->pdata[0];
    Prior prior = {hyper, first->counts, g_array_new(FALSE, FALSE, sizeof(size_t)),
                   vector_copy(first->counts.size, first->features)};
    for (size_t pair = 0; pair < prior.counts.n_pairs; pair++) {
        bool near = false;
        for (guint i = 0; !near && i < observations->len; i++)
            near = ((const Observation *)observations->pdata[i])->features[pair] > NEAR_FEATURE;
        if (near)
            g_array_append_val(prior.near_pairs, pair);
    }
    return prior;
}

void prior_clear(Prior *prior) {
    g_clear_pointer(&prior->near_pairs, g_array_unref);
    g_free(prior->origin);
}

static double square_of(const Prior *prior, Hyperparameter which) {
    return prior->hyper.values[which] * prior->hyper.values[which];
}

/* The Matern kernel, and its derivatives by the square of the scaled distance. */
typedef struct {
    double value, first, second;
    double by_pair, by_potential; /* the inverse squares of the scales */
} Matern;

/* `scaled` gets the features' differences, each over the square of its scale. */
static Matern matern_between(const Prior *prior, const double *a, const double *b, double *scaled) {
    Matern k = {.by_pair = 1 / square_of(prior, HYPER_PAIR_SCALE),
                .by_potential = 1 / square_of(prior, HYPER_POTENTIAL_SCALE)};
    size_t n = prior->counts.n_pairs;
    size_t m = prior->counts.n_potentials;
    vector_subtract(n + m, scaled, a, b);
    double r = sqrt(5 * (k.by_pair * vector_dot(n, scaled, scaled) +
                         k.by_potential * vector_dot(m, scaled + n, scaled + n)));
    vector_scale(n, scaled, k.by_pair);
    vector_scale(m, scaled + n, k.by_potential);
    double decay = square_of(prior, HYPER_AMPLITUDE) * exp(-r);
    k.value = (1 + r + r * r / 3) * decay;
    k.first = -5.0 / 6 * (1 + r) * decay;
    k.second = 25.0 / 12 * decay;
    return k;
}

/* The whole kernel, with its derivatives by the features of a and of b. The mixed second derivative
 * is the diagonal, plus `outer` times the outer product of `scaled`. */
typedef struct {
    double value, outer;
    double *scaled, *by_a, *by_b, *diagonal;
} KernelDerivatives;

static void differentiate(const Prior *prior, const double *a, const double *b,
                          KernelDerivatives *k) {
    Matern matern = matern_between(prior, a, b, k->scaled);
    k->value = matern.value + OFFSET_SPREAD * OFFSET_SPREAD;
    k->outer = -4 * matern.second;
    for (size_t i = 0; i < prior->counts.size; i++) {
        k->by_a[i] = 2 * matern.first * k->scaled[i];
        k->by_b[i] = -k->by_a[i];
        k->diagonal[i] =
            -2 * matern.first * (i < prior->counts.n_pairs ? matern.by_pair : matern.by_potential);
    }
    double sharpness = 1 / square_of(prior, HYPER_BOND_SCALE);
    for (guint near = 0; near < prior->near_pairs->len; near++) {
        size_t i = g_array_index(prior->near_pairs, size_t, near);
        double step = (a[i] - b[i]) * sharpness;
        double value = square_of(prior, HYPER_BOND_AMPLITUDE) * exp(-step * (a[i] - b[i]) / 2);
        k->value += value;
        k->by_a[i] -= value * step;
        k->by_b[i] += value * step;
        k->diagonal[i] += value * (sharpness - step * step);
    }
    double linear = square_of(prior, HYPER_CHARGE);
    for (size_t i = prior->counts.n_pairs; i < prior->counts.size; i++) {
        k->value += linear * (a[i] - prior->origin[i]) * (b[i] - prior->origin[i]);
        k->by_a[i] += linear * (b[i] - prior->origin[i]);
        k->by_b[i] += linear * (a[i] - prior->origin[i]);
        k->diagonal[i] += linear;
    }
}

static void add_outer(double *block, size_t stride, int i, int j, double factor, const double *u,
                      const double *v) {
    for (size_t row = 0; row < 3; row++)
        for (size_t column = 0; column < 3; column++)
            block[(3 * (size_t)i + row) * stride + 3 * (size_t)j + column] +=
                factor * u[row] * v[column];
}

/* Adds what the diagonal gives to the covariance of the slopes. It is the same for each potential.
 */
static void add_diagonal(const Observation *a, const Observation *b, const double *diagonal,
                         double *block, size_t stride) {
    int m = (int)a->counts.n_potentials;
    for (int i = 0, pair = 0; i < a->counts.n_atoms; i++)
        for (int j = 0; j < i; j++, pair++) {
            const double *u = a->pair_slopes + 3 * pair;
            const double *v = b->pair_slopes + 3 * pair;
            add_outer(block, stride, i, i, diagonal[pair], u, v);
            add_outer(block, stride, j, j, diagonal[pair], u, v);
            add_outer(block, stride, i, j, -diagonal[pair], u, v);
            add_outer(block, stride, j, i, -diagonal[pair], u, v);
        }
    if (m)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)a->n_slopes, (int)b->n_slopes, m,
                    diagonal[a->counts.n_pairs], a->field_rows, m, b->field_rows, m, 1, block,
                    (int)stride);
}

void prior_covariance(const Prior *prior, const Observation *a, const Observation *b, double *block,
                      size_t stride) {
    size_t n = prior->counts.size;
    g_autofree double *storage = vector_new(4 * n);
    g_autofree double *left = vector_new(a->n_slopes);
    g_autofree double *right = vector_new(b->n_slopes);
    KernelDerivatives k = {0, 0, storage, storage + n, storage + 2 * n, storage + 3 * n};
    differentiate(prior, a->features, b->features, &k);
    block[0] = k.value;
    observation_project(b, k.by_b, block + 1);
    observation_project(a, k.by_a, left);
    for (size_t row = 0; row < a->n_slopes; row++)
        block[(1 + row) * stride] = left[row];
    if (!a->n_slopes || !b->n_slopes)
        return;
    observation_project(a, k.scaled, left);
    observation_project(b, k.scaled, right);
    double *of_slopes = block + stride + 1;
    for (size_t row = 0; row < a->n_slopes; row++)
        for (size_t column = 0; column < b->n_slopes; column++)
            of_slopes[row * stride + column] = k.outer * left[row] * right[column];
    add_diagonal(a, b, k.diagonal, of_slopes, stride);
}

void prior_add_noise(const Prior *prior, const Observation *a, double *block, size_t stride) {
    size_t of_atoms = 3 * (size_t)a->counts.n_atoms;
    double *of_slopes = block + stride + 1;
    block[0] += square_of(prior, HYPER_ENERGY_NOISE);
    for (size_t i = 0; i < a->n_slopes; i++)
        of_slopes[i * stride + i] +=
            square_of(prior, i < of_atoms ? HYPER_ATOM_NOISE : HYPER_FIELD_NOISE);
    for (const double *v = a->rigid; v < a->rigid + a->n_rigid * of_atoms; v += of_atoms)
        cblas_dger(CblasRowMajor, (int)of_atoms, (int)of_atoms, RIGID_NOISE * RIGID_NOISE, v, 1, v,
                   1, of_slopes, (int)stride);
}

double prior_add_term(const Prior *prior, KernelTerm term, const double *features, double *slopes,
                      double *scratch) {
    size_t n = prior->counts.n_pairs;
    size_t m = prior->counts.n_potentials;
    const double *w = term.slope_weights;
    Matern k = matern_between(prior, features, term.features, scratch);
    double along = vector_dot(n + m, w, scratch);
    double sum = term.weight * (k.value + OFFSET_SPREAD * OFFSET_SPREAD) - 2 * k.first * along;
    vector_add(n + m, slopes, 2 * term.weight * k.first - 4 * k.second * along, scratch);
    vector_add(n, slopes, -2 * k.first * k.by_pair, w);
    vector_add(m, slopes + n, -2 * k.first * k.by_potential, w + n);
    double sharpness = 1 / square_of(prior, HYPER_BOND_SCALE);
    double variance = square_of(prior, HYPER_BOND_AMPLITUDE);
    for (guint near = 0; near < prior->near_pairs->len; near++) {
        size_t i = g_array_index(prior->near_pairs, size_t, near);
        double change = features[i] - term.features[i];
        double value = variance * exp(-sharpness * change * change / 2);
        double share = value * (term.weight + w[i] * sharpness * change);
        sum += share;
        slopes[i] += sharpness * (value * w[i] - share * change);
    }
    double linear = square_of(prior, HYPER_CHARGE);
    for (size_t i = n; i < n + m; i++) {
        double charge = linear * (term.weight * (term.features[i] - prior->origin[i]) + w[i]);
        sum += charge * (features[i] - prior->origin[i]);
        slopes[i] += charge;
    }
    return sum;
}
