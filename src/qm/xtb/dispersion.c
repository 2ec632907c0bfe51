#include "qm/xtb/dispersion.h"

#include "math/vector.h"

#include <string.h>

typedef struct DispersionReference {
    int index; /* in its table */
    int n_gaussians;
    double coordination, charge;
} Reference;

/* The Casimir-Polder integral, by the trapezoidal rule on D4's frequencies. */
static double d4_c6(const D4Reference *a, const D4Reference *b) {
    static const double grid[N_D4_FREQUENCIES] = {1e-6, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6,
                                                  0.7,  0.8,  0.9, 1.0, 1.2, 1.4, 1.6, 1.8,
                                                  2.0,  2.5,  3.0, 4.0, 5.0, 7.5, 10.0};
    double sum = 0;
    for (int i = 0; i < N_D4_FREQUENCIES; i++)
        sum += (grid[MIN(i + 1, N_D4_FREQUENCIES - 1)] - grid[MAX(i - 1, 0)]) / 2 *
               a->polarisability[i] * b->polarisability[i];
    return 3 / G_PI * sum;
}

static double reference_c6(bool d4, int a, int b) {
    return d4 ? d4_c6(&d4_references[a], &d4_references[b])
              : d3_c6[MAX(a, b) * (MAX(a, b) + 1) / 2 + MIN(a, b)];
}

static void list_references(Dispersion *self, int number) {
    for (int i = 0; self->basis->gfn2 && d4_references[i].number; i++) {
        const D4Reference *r = &d4_references[i];
        if (r->number == number)
            self->references[self->n_references++] =
                (Reference){i, r->n_gaussians, r->coordination, r->charge};
    }
    for (int i = 0; !self->basis->gfn2 && d3_references[i].number; i++)
        if (d3_references[i].number == number)
            self->references[self->n_references++] =
                (Reference){i, 1, d3_references[i].coordination, 0};
}

Dispersion *dispersion_new(const Basis *basis) {
    Dispersion *self = g_new(Dispersion, 1);
    *self = basis->gfn2 ? (Dispersion){basis, .s8 = 2.7, .s9 = 5, .a1 = 0.52, .a2 = 5}
                        : (Dispersion){basis, .s8 = 2.4, .s9 = 0, .a1 = 0.63, .a2 = 5};
    self->first = g_new0(int, basis->n_species + 1);
    self->references = g_new(Reference, MOST_REFERENCES * basis->n_species);
    self->sizes = g_new(double, basis->n_species);
    for (int s = 0; s < basis->n_species; s++) {
        const Species *species = &basis->species[s];
        list_references(self, species->number);
        self->first[s + 1] = self->n_references;
        self->sizes[s] = sqrt(0.5 * species->constants->r4_over_r2 * sqrt(species->number));
    }
    int n = self->n_references;
    self->c6 = g_new(double, n *n);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            self->c6[i * n + j] =
                reference_c6(basis->gfn2, self->references[i].index, self->references[j].index);
    return self;
}

void dispersion_free(Dispersion *self) {
    g_free(self->first);
    g_free(self->references);
    g_free(self->c6);
    g_free(self->sizes);
    g_free(self);
}

ReferenceWeights reference_weights_new(const Basis *basis) {
    size_t size = MOST_REFERENCES * (size_t)basis->n_slots;
    double *all = vector_new(3 * size);
    return (ReferenceWeights){all, all + size, all + 2 * size};
}

void reference_weights_clear(ReferenceWeights *weights) {
    g_free(weights->values);
}

/* Returns how many references the atom has. */
static int references_of(const Dispersion *self, int slot, int *first) {
    ptrdiff_t species = basis_group_of(self->basis, slot)->species - self->basis->species;
    *first = self->first[species];
    return self->first[species + 1] - *first;
}

/* Each Gaussian is taken over the largest, so that their sum cannot vanish. */
static void weigh_atom(const Dispersion *self, int slot, double coordination,
                       const ReferenceWeights *weights) {
    double steepness = self->basis->gfn2 ? 6 : 4;
    int first = 0;
    int n = references_of(self, slot, &first);
    const Reference *references = self->references + first;
    double least = INFINITY;
    for (int i = 0; i < n; i++)
        least = fmin(least, fabs(coordination - references[i].coordination));
    double largest = exp(-steepness * least * least);
    double values[MOST_REFERENCES + 1] = {0}; /* the last is their sum */
    double slopes[MOST_REFERENCES + 1] = {0};
    for (int i = 0; i < n; i++) {
        double d = coordination - references[i].coordination;
        double gaussian = exp(steepness * (least * least - d * d));
        double term = gaussian;
        for (int k = 1; k <= references[i].n_gaussians; k++, term *= gaussian * largest) {
            values[i] += term;
            slopes[i] -= 2 * steepness * k * d * term;
        }
        values[n] += values[i];
        slopes[n] += slopes[i];
    }
    for (int i = 0, at = slot; i < n; i++, at += self->basis->n_slots) {
        weights->values[at] = values[i] / values[n];
        weights->by_coordination[at] = (slopes[i] - weights->values[at] * slopes[n]) / values[n];
    }
}

void dispersion_weigh(const Dispersion *self, const double *coordination,
                      const ReferenceWeights *weights) {
    for (int atom = 0; atom < self->basis->n_atoms; atom++) {
        int slot = self->basis->slot_of[atom];
        weigh_atom(self, slot, coordination[slot], weights);
    }
}

/* D4's zeta function. */
static double charge_scale(const ElementConstants *element, double reference, double charge,
                           double *slope) {
    const double height = 3;
    double steepness = 2 * element->hardness;
    double nuclear = element->nuclear_charge + charge;
    *slope = 0;
    if (nuclear <= 0)
        return exp(height);
    double ratio = (element->nuclear_charge + reference) / nuclear;
    double inner = exp(steepness * (1 - ratio));
    double scale = exp(height * (1 - inner));
    *slope = -height * steepness * inner * scale * ratio / nuclear;
    return scale;
}

void dispersion_scale(const Dispersion *self, const ReferenceWeights *unscaled,
                      const double *charges, const ReferenceWeights *weights) {
    const Basis *basis = self->basis;
    for (int atom = 0; atom < basis->n_atoms; atom++) {
        int slot = basis->slot_of[atom];
        int first = 0;
        int n = references_of(self, slot, &first);
        double scale = 1;
        double slope = 0;
        for (int i = 0, at = slot; i < n; i++, at += basis->n_slots) {
            if (basis->gfn2)
                scale = charge_scale(basis_group_of(basis, slot)->species->constants,
                                     self->references[first + i].charge,
                                     charges ? charges[slot] : 0, &slope);
            weights->values[at] = scale * unscaled->values[at];
            weights->by_coordination[at] = scale * unscaled->by_coordination[at];
            weights->by_charge[at] = slope * unscaled->values[at];
        }
    }
}

void dispersion_blend(const Dispersion *self, const double *weights, double *c6) {
    const Basis *basis = self->basis;
    int n_all = self->n_references;
    for (int atom = 0; atom < basis->n_atoms; atom++) {
        int slot = basis->slot_of[atom];
        int first = 0;
        int n = references_of(self, slot, &first);
        double *row = memset(c6 + slot * n_all, 0, (size_t)n_all * sizeof *c6);
        for (int i = 0; i < n; i++) {
            double weight = weights[i * basis->n_slots + slot];
#pragma omp simd
            for (int j = 0; j < n_all; j++)
                row[j] += weight * self->c6[(first + i) * n_all + j];
        }
    }
}
