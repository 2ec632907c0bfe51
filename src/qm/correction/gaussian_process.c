#include "qm/correction/gaussian_process.h"

#include "math/matrix.h"
#include "math/vector.h"

#include <lapacke.h>

struct GaussianProcess {
    Prior prior;
    GPtrArray *observations;
    double zero; /* hartree: the prior's mean */
    size_t n_rows;
    double *factor;        /* [n_rows][n_rows]: the lower Cholesky factor of the covariance */
    double *weights;       /* [n_observations] */
    double *slope_weights; /* [n_observations][n_features] */
    double evidence;
};

void gaussian_process_free(GaussianProcess *self) {
    if (!self)
        return;
    prior_clear(&self->prior);
    g_ptr_array_unref(self->observations);
    g_free(self->factor);
    g_free(self->weights);
    g_free(self->slope_weights);
    g_free(self);
}

static const Observation *observation_at(const GaussianProcess *self, guint index) {
    return self->observations->pdata[index];
}

/* Only the lower triangle is written, so the pages of the rest are never used. */
static bool factorise(GaussianProcess *self) {
    size_t n = self->n_rows;
    double *rows = self->factor = matrix_new(n, n);
    for (guint i = 0; i < self->observations->len; i++) {
        const Observation *a = observation_at(self, i);
        double *block = rows;
        for (guint j = 0; j < i; block += gaussian_process_rows(observation_at(self, j++)))
            prior_covariance(&self->prior, a, observation_at(self, j), block, n);
        prior_covariance(&self->prior, a, a, block, n);
        prior_add_noise(&self->prior, a, block, n);
        rows += gaussian_process_rows(a) * n;
    }
    G_GNUC_UNUSED g_auto(WideAlgebra) wide = wide_algebra(n);
    return !LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)n, self->factor, (int)n);
}

static void solve_factor(const GaussianProcess *self, CBLAS_TRANSPOSE transpose, double *v) {
    int n = (int)self->n_rows;
    cblas_dtrsv(CblasRowMajor, CblasLower, transpose, CblasNonUnit, n, self->factor, n, v, 1);
}

static void find_weights(GaussianProcess *self) {
    size_t n_features = self->prior.counts.size;
    g_autofree double *values = vector_new(self->n_rows);
    double *own = values;
    for (guint i = 0; i < self->observations->len; i++) {
        const Observation *a = observation_at(self, i);
        own[0] = a->energy - self->zero;
        vector_assign(a->n_slopes, own + 1, a->slopes);
        own += gaussian_process_rows(a);
    }
    solve_factor(self, CblasNoTrans, values);
    self->evidence = -vector_dot(self->n_rows, values, values) / 2;
    for (size_t row = 0; row < self->n_rows; row++)
        self->evidence -= log(self->factor[row * self->n_rows + row]);
    solve_factor(self, CblasTrans, values);
    self->weights = vector_new(self->observations->len);
    self->slope_weights = matrix_new(self->observations->len, n_features);
    own = values;
    for (guint i = 0; i < self->observations->len; i++) {
        self->weights[i] = own[0];
        observation_lift(observation_at(self, i), own + 1, self->slope_weights + i * n_features);
        own += gaussian_process_rows(observation_at(self, i));
    }
}

GaussianProcess *gaussian_process_new(Hyperparameters hyper, const GPtrArray *observations,
                                      Error *error) {
    g_autoptr(GaussianProcess) self = g_new0(GaussianProcess, 1);
    self->prior = prior_new(hyper, observations);
    self->observations = g_ptr_array_new();
    for (guint i = 0; i < observations->len; i++) {
        g_ptr_array_add(self->observations, observations->pdata[i]);
        self->n_rows += gaussian_process_rows(observation_at(self, i));
    }
    self->zero = observation_at(self, 0)->energy;
    if (!factorise(self)) {
        error_set(error, ERROR_SEARCH, "move the training points aside, and run it again",
                  "the covariance of the training points is singular");
        return NULL;
    }
    find_weights(self);
    return g_steal_pointer(&self);
}

FeatureCounts gaussian_process_counts(const GaussianProcess *self) {
    return self->prior.counts;
}

double gaussian_process_predict(const GaussianProcess *self, const double *features,
                                double *slopes) {
    size_t n = self->prior.counts.size;
    g_autofree double *scratch = vector_new(n);
    double sum = 0;
    memset(slopes, 0, n * sizeof *slopes);
    for (guint i = 0; i < self->observations->len; i++) {
        KernelTerm term = {observation_at(self, i)->features, self->weights[i],
                           self->slope_weights + i * n};
        sum += prior_add_term(&self->prior, term, features, slopes, scratch);
    }
    return self->zero + sum;
}

double gaussian_process_uncertainty(const GaussianProcess *self, const double *features) {
    Observation value = {self->prior.counts, .features = (double *)features};
    g_autofree double *covariances = vector_new(self->n_rows);
    double *block = covariances;
    for (guint i = 0; i < self->observations->len; i++) {
        prior_covariance(&self->prior, &value, observation_at(self, i), block, 0);
        block += gaussian_process_rows(observation_at(self, i));
    }
    double variance[2];
    prior_covariance(&self->prior, &value, &value, variance, 0);
    solve_factor(self, CblasNoTrans, covariances);
    return sqrt(fmax(variance[0] - vector_dot(self->n_rows, covariances, covariances), 0));
}

double gaussian_process_evidence(const GaussianProcess *self) {
    return self->evidence;
}
