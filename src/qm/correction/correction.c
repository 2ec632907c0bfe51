#include "qm/correction/correction.h"

#include "math/matrix.h"
#include "math/vector.h"

/* Of the central differences of the analytic gradient, in atomic units. */
#define STEP 1e-3

Correction correction_new(const GaussianProcess *process, QmMolecule molecule,
                          PointCharges charges) {
    FeatureCounts counts = gaussian_process_counts(process);
    return (Correction){process,
                        descriptor_new(molecule, counts.n_charges ? charges : (PointCharges){0}),
                        vector_new(counts.size)};
}

void correction_clear(Correction *self) {
    descriptor_free(self->descriptor);
    g_free(self->slopes);
}

static double predict(Correction *self, const double *x) {
    descriptor_place(self->descriptor, x);
    return gaussian_process_predict(self->process, self->descriptor->features, self->slopes);
}

double correction_add(Correction *self, const double *x, double *gradient) {
    double energy = predict(self, x);
    descriptor_add_gradient(self->descriptor, self->slopes, gradient);
    return energy;
}

void correction_add_charges(const Correction *self, double *charges) {
    FeatureCounts counts = self->descriptor->counts;
    const double *slopes = self->slopes + counts.n_pairs;
    double sum = 0;
    for (int atom = 0; counts.n_potentials && atom < counts.n_atoms; atom++)
        sum += slopes[atom];
    for (int atom = 0; counts.n_potentials && atom < counts.n_atoms; atom++)
        charges[atom] += slopes[atom] - sum / counts.n_atoms;
}

/* Adds a gradient's entries on the Hessian's charges, each to every `stride`th vector of `to`. */
static void add_on_charges(const Correction *self, const QmHessian *hessian, double factor,
                           const double *gradient, double *to, int stride) {
    FeatureCounts counts = self->descriptor->counts;
    for (int k = 0; counts.n_charges && k < hessian->n_charges; k++)
        vec_accumulate(to, stride * k, factor,
                       vec_at(gradient, counts.n_atoms + hessian->charges[k]));
}

static void add_atom_rows(Correction *self, QmHessian *hessian) {
    size_t n = 3 * (size_t)self->descriptor->counts.n_atoms;
    size_t size = descriptor_dimension(self->descriptor);
    g_autofree double *x = vector_copy(size, hessian->x);
    for (size_t row = 0; row < n; row++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            g_autofree double *gradient = vector_new(size);
            x[row] = hessian->x[row] + sign * STEP;
            correction_add(self, x, gradient);
            vector_add(n, hessian->atoms + row * n, sign / (2 * STEP), gradient);
            add_on_charges(self, hessian, sign / (2 * STEP), gradient,
                           hessian->coupling + row * 3 * (size_t)hessian->n_charges, 1);
        }
        x[row] = hessian->x[row];
    }
    matrix_symmetrise(n, hessian->atoms);
}

/* At fixed slopes each charge feels only the atoms, so all charges can be shifted at once. */
static void add_charge_diagonal(Correction *self, QmHessian *hessian) {
    FeatureCounts counts = self->descriptor->counts;
    size_t size = descriptor_dimension(self->descriptor);
    predict(self, hessian->x);
    for (int axis = 0; axis < 3; axis++)
        for (int sign = -1; sign <= 1; sign += 2) {
            g_autofree double *x = vector_copy(size, hessian->x);
            g_autofree double *gradient = vector_new(size);
            for (int k = 0; k < counts.n_charges; k++)
                x[3 * (counts.n_atoms + k) + axis] += sign * STEP;
            descriptor_place(self->descriptor, x);
            descriptor_add_field_gradient(self->descriptor, self->slopes + counts.n_pairs,
                                          gradient);
            add_on_charges(self, hessian, sign / (2 * STEP), gradient, hessian->diagonal + 3 * axis,
                           3);
        }
}

/* The second derivatives by the potentials, at the descriptor's geometry. */
static double *polarisabilities(Correction *self) {
    FeatureCounts counts = self->descriptor->counts;
    size_t m = counts.n_potentials;
    double *matrix = matrix_new(m, m);
    for (size_t j = 0; j < m; j++)
        for (int sign = -1; sign <= 1; sign += 2) {
            g_autofree double *features = vector_copy(counts.size, self->descriptor->features);
            features[counts.n_pairs + j] += sign * STEP;
            gaussian_process_predict(self->process, features, self->slopes);
            vector_add(m, matrix + j * m, sign / (2 * STEP), self->slopes + counts.n_pairs);
        }
    matrix_symmetrise(m, matrix);
    return matrix;
}

static void add_polarisation(Correction *self, QmHessian *hessian) {
    size_t m = self->descriptor->counts.n_potentials;
    size_t width = 3 * (size_t)hessian->n_charges;
    size_t before = (size_t)hessian->rank * width;
    hessian->rank += (int)m;
    hessian->left = g_renew(double, hessian->left, before + m * width);
    hessian->right = g_renew(double, hessian->right, before + m * width);
    double *left = memset(hessian->left + before, 0, m * width * sizeof(double));
    descriptor_place(self->descriptor, hessian->x);
    for (size_t j = 0; j < m; j++) {
        g_autofree double *gradient = descriptor_potential_gradient(self->descriptor, j);
        add_on_charges(self, hessian, 1, gradient, left + j * width, 1);
    }
    g_autofree double *second = polarisabilities(self);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)m, (int)width, (int)m, 1, second,
                (int)m, left, (int)width, 0, hessian->right + before, (int)width);
}

void correction_add_hessian(Correction *self, QmHessian *hessian) {
    add_atom_rows(self, hessian);
    if (!hessian->n_charges || !self->descriptor->counts.n_charges)
        return;
    add_charge_diagonal(self, hessian);
    add_polarisation(self, hessian);
}
