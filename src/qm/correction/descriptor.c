#include "qm/correction/descriptor.h"

#include "chem/element.h"
#include "math/instruction_set.h"
#include "math/vector.h"

#define DECAY_LENGTH 2.0 /* bohr */

static const PotentialKernels *kernels(void) {
    static const PotentialKernels *const by_set[N_INSTRUCTION_SETS] =
        BY_INSTRUCTION_SET(&potential_kernels);
    return by_set[instruction_set()];
}

Descriptor *descriptor_new(QmMolecule molecule, PointCharges charges) {
    size_t n = (size_t)molecule.n_atoms;
    size_t stride = ((size_t)charges.size + WIDEST_LANES - 1) / WIDEST_LANES * WIDEST_LANES;
    FeatureCounts counts = {molecule.n_atoms, charges.size, n * (n - 1) / 2,
                            .n_potentials = charges.size ? 2 * n : 0};
    counts.size = counts.n_pairs + counts.n_potentials;
    Descriptor *self = g_new(Descriptor, 1);
    *self = (Descriptor){
        counts,
        vector_new(n),
        {(int)stride, vector_new(stride), vector_new(3 * stride), vector_new(3 * stride)},
        vector_new(3 * n),
        vector_new(counts.size),
        vector_new(3 * counts.n_pairs)};
    vector_assign((size_t)charges.size, self->charges.values, charges.values);
    for (size_t atom = 0; atom < n; atom++)
        self->radii[atom] = element_radius(molecule.numbers[atom]);
    return self;
}

void descriptor_free(Descriptor *self) {
    if (!self)
        return;
    g_free(self->radii);
    g_free(self->charges.values);
    g_free(self->charges.x);
    g_free(self->charges.gradient);
    g_free(self->atoms);
    g_free(self->features);
    g_free(self->pair_slopes);
    g_free(self);
}

static void place_pairs(Descriptor *self) {
    for (int i = 0, pair = 0; i < self->counts.n_atoms; i++)
        for (int j = 0; j < i; j++, pair++) {
            Vec r = vec_between(self->atoms, j, i);
            double length = vec_norm(r);
            double value = exp((self->radii[i] + self->radii[j] - length) / DECAY_LENGTH);
            self->features[pair] = value;
            vec_put(self->pair_slopes, pair, vec_scale(-value / (DECAY_LENGTH * length), r));
        }
}

static double mean_of(int n, const double *values) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += values[i];
    return sum / n;
}

/* Both levels have the same total charge, so a uniform potential is no part of their difference. */
static void place_potentials(Descriptor *self, const double *x) {
    int n = self->counts.n_atoms;
    double *potentials = self->features + self->counts.n_pairs;
    const PotentialKernels *kernel = kernels();
    for (int axis = 0; axis < 3; axis++)
        cblas_dcopy(self->counts.n_charges, x + 3 * n + axis, 3,
                    self->charges.x + axis * self->charges.stride, 1);
    for (int atom = 0; atom < n; atom++) {
        double both[2];
        kernel->potentials(self->charges, vec_at(x, atom), both);
        potentials[atom] = both[0];
        potentials[n + atom] = both[1];
    }
    double mean = mean_of(n, potentials);
    for (int atom = 0; atom < n; atom++)
        potentials[atom] -= mean;
}

void descriptor_place(Descriptor *self, const double *x) {
    vector_assign(3 * (size_t)self->counts.n_atoms, self->atoms, x);
    place_pairs(self);
    if (self->counts.n_potentials)
        place_potentials(self, x);
}

void pairs_add_gradient(int n_atoms, const double *pair_slopes, const double *slopes,
                        double *gradient) {
    for (int i = 0, pair = 0; i < n_atoms; i++)
        for (int j = 0; j < i; j++, pair++) {
            vec_accumulate(gradient, i, slopes[pair], vec_at(pair_slopes, pair));
            vec_accumulate(gradient, j, -slopes[pair], vec_at(pair_slopes, pair));
        }
}

void descriptor_add_field_gradient(Descriptor *self, const double *slopes, double *gradient) {
    int n = self->counts.n_atoms;
    if (!self->counts.n_potentials)
        return;
    const PotentialKernels *kernel = kernels();
    double mean = mean_of(n, slopes);
    memset(self->charges.gradient, 0, 3 * (size_t)self->charges.stride * sizeof(double));
    for (int atom = 0; atom < n; atom++)
        vec_accumulate(gradient, atom, 1,
                       kernel->gradient(self->charges, vec_at(self->atoms, atom),
                                        slopes[atom] - mean, slopes[n + atom]));
    for (int axis = 0; axis < 3; axis++)
        cblas_daxpy(self->counts.n_charges, 1, self->charges.gradient + axis * self->charges.stride,
                    1, gradient + 3 * n + axis, 3);
}

void descriptor_add_gradient(Descriptor *self, const double *slopes, double *gradient) {
    pairs_add_gradient(self->counts.n_atoms, self->pair_slopes, slopes, gradient);
    descriptor_add_field_gradient(self, slopes + self->counts.n_pairs, gradient);
}

double *descriptor_potential_gradient(Descriptor *self, size_t index) {
    g_autofree double *unit = vector_new(self->counts.n_potentials);
    double *gradient = vector_new(descriptor_dimension(self));
    unit[index] = 1;
    descriptor_add_field_gradient(self, unit, gradient);
    return gradient;
}
