#include "qm/xtb/functional_ops.h"

#include "math/vec3.h"
#include "math/vector.h"
#include "qm/xtb/halogen_bond.h"
#include "qm/xtb/on_site.h"

#include <string.h>

#define LARGEST_MULTIPOLE_RADIUS 5.0 /* bohr */
/* The share of a shell's hardness that its third-order term may take away in the Coulomb matrix. */
#define MOST_SOFTENING 0.2

static const FunctionalKernels *kernels_of(const Functional *self) {
    static const FunctionalKernels *const kernels[N_INSTRUCTION_SETS] =
        BY_INSTRUCTION_SET(&functional_kernels);
    return kernels[self->basis->set];
}

/* Lays the arrays out in one block, and returns its length. With NULL it only counts. */
static size_t lay_out(Functional *self, double *block) {
    const Basis *basis = self->basis;
    size_t n = (size_t)basis->n_slots;
    size_t n_references = (size_t)self->dispersion->n_references;
    const struct {
        double **array;
        size_t size;
    } arrays[] = {{&self->x_atoms, 3 * n},
                  {&self->x_atoms_cutoffs, 3 * n},
                  {&self->x, 3 * n},
                  {&self->x_cutoffs, 3 * n},
                  {&self->gradient, 3 * n},
                  {&self->coordination[0], n},
                  {&self->coordination[1], n},
                  {&self->by_coordination[0], n},
                  {&self->by_coordination[1], n},
                  {&self->radii, n},
                  {&self->radius_slopes, n},
                  {&self->by_radius, n},
                  {&self->external, (size_t)basis->n_shells},
                  {&self->moments, (size_t)basis->n_moments},
                  {&self->charges, n},
                  {&self->repulsion, n},
                  {&self->c6, n_references * n},
                  {&self->c6_slopes, n_references * n},
                  {&self->by_weight, MOST_REFERENCES * n},
                  {&self->pairs, basis->gfn2 ? N_PAIR_VALUES * n * n : 0},
                  {&self->chunk_sums, (size_t)basis->n_chunks * N_TRIPLE_SUMS * n}};
    size_t size = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); size += arrays[i++].size)
        *arrays[i].array = block ? block + size : NULL;
    return size;
}

Functional *functional_new(const Dispersion *dispersion, PointCharges charges, bool polarised) {
    const Basis *basis = dispersion->basis;
    Functional *self = g_new(Functional, 1);
    *self = (Functional){basis,
                         dispersion,
                         charge_field_new(basis, charges),
                         polarised,
                         .unscaled = reference_weights_new(basis),
                         .weights = reference_weights_new(basis)};
    lay_out(self, g_aligned_alloc0(lay_out(self, NULL), sizeof(double), 64));
    return self;
}

void functional_free(Functional *self) {
    if (!self)
        return;
    charge_field_free(self->field);
    reference_weights_clear(&self->unscaled);
    reference_weights_clear(&self->weights);
    g_aligned_free(self->x_atoms);
    g_free(self);
}

static void for_each_group(const Functional *self, void (*kernel)(const Functional *, int)) {
#pragma omp parallel for schedule(dynamic) num_threads(self->n_threads)
    for (int group = 0; group < self->basis->n_groups; group++)
        kernel(self, group);
}

static void set_multipole_radius(Functional *self, int slot) {
    const XtbElement *element = basis_group_of(self->basis, slot)->species->element;
    double excess = self->coordination[CN_HAMILTONIAN][slot] - element->valence - 1.2;
    double share = 1 / (1 + exp(-4 * excess));
    double range = LARGEST_MULTIPOLE_RADIUS - element->multipole_radius;
    self->radii[slot] = element->multipole_radius + range * share;
    self->radius_slopes[slot] = 4 * range * share * (1 - share);
}

void functional_place(Functional *self, const double *x, const double *x_cutoffs, int n_threads) {
    const Basis *basis = self->basis;
    self->n_threads = n_threads;
    vector_assign(3 * (size_t)basis->n_atoms, self->x_atoms, x);
    vector_assign(3 * (size_t)basis->n_atoms, self->x_atoms_cutoffs, x_cutoffs);
    basis_place(basis, x, self->x);
    basis_place(basis, x_cutoffs, self->x_cutoffs);
    for_each_group(self, kernels_of(self)->coordination);
    for (int slot = 0; basis->gfn2 && slot < basis->n_slots; slot++)
        set_multipole_radius(self, slot);
    dispersion_weigh(self->dispersion, self->coordination[CN_DISPERSION], &self->unscaled);
    charge_field_place(self->field, x, n_threads);
    charge_field_potentials(self->field, self->external);
}

/* Sums over an atom's reference systems. */
static double weighted_sum(const Functional *self, const double *weights, int slot) {
    double sum = 0;
    for (int i = 0, at = slot; i < MOST_REFERENCES; i++, at += self->basis->n_slots)
        sum += weights[at] * self->by_weight[at];
    return sum;
}

static double add_on_site(const Functional *self, int slot, double *potentials) {
    const Basis *basis = self->basis;
    const AtomGroup *group = basis_group_of(basis, slot);
    AtomSite site = {basis, slot, self->moments, potentials};
    double of_dispersion = weighted_sum(self, self->weights.by_charge, slot);
    double energy = weighted_sum(self, self->weights.values, slot) / 2;
    for (int s = 0; s < group->species->n_shells; s++) {
        int shell = group->first_shell + s * basis->lanes + slot % basis->lanes;
        potentials[shell] += self->external[shell] + of_dispersion;
        energy += self->external[shell] * self->moments[shell];
    }
    energy += on_site_levels(site, self->coordination[CN_HAMILTONIAN][slot]);
    energy += on_site_third_order(site, self->charges[slot]);
    energy += basis->gfn2 ? on_site_multipoles(site) : 0;
    return energy + (self->polarised ? on_site_spin(site) : 0);
}

double functional_potentials(Functional *self, const double *moments, double *potentials) {
    const Basis *basis = self->basis;
    vector_assign((size_t)basis->n_moments, self->moments, moments);
    memset(potentials, 0, (size_t)basis->n_moments * sizeof *potentials);
    memset(self->charges, 0, (size_t)basis->n_slots * sizeof *self->charges);
    for (int shell = 0; shell < basis->n_shells; shell++)
        self->charges[basis->slot_of_shell[shell]] += moments[shell];
    dispersion_scale(self->dispersion, &self->unscaled, self->charges, &self->weights);
    dispersion_blend(self->dispersion, self->weights.values, self->c6);
#pragma omp parallel for schedule(dynamic) num_threads(self->n_threads)
    for (int group = 0; group < basis->n_groups; group++)
        kernels_of(self)->potentials(self, group, potentials);
    double energy = vector_dot((size_t)basis->spins, moments, potentials) / 2;
    for (int atom = 0; atom < basis->n_atoms; atom++)
        energy += add_on_site(self, basis->slot_of[atom], potentials);
    return energy;
}

/* The Axilrod-Teller-Muto term, whose coefficients are those of neutral atoms. */
static double add_three_body(Functional *self) {
    const Basis *basis = self->basis;
    size_t n = (size_t)basis->n_slots;
    dispersion_scale(self->dispersion, &self->unscaled, NULL, &self->weights);
    dispersion_blend(self->dispersion, self->weights.values, self->c6);
    dispersion_blend(self->dispersion, self->weights.by_coordination, self->c6_slopes);
#pragma omp parallel num_threads(self->n_threads)
    {
#pragma omp for schedule(static, 1)
        for (int atom = 0; atom < basis->n_atoms; atom++)
            kernels_of(self)->pairs(self, basis->slot_of[atom]);
#pragma omp for schedule(dynamic)
        for (int chunk = 0; chunk < basis->n_chunks; chunk++) {
            double *sums = self->chunk_sums + (size_t)chunk * N_TRIPLE_SUMS * n;
            memset(sums, 0, N_TRIPLE_SUMS * n * sizeof *sums);
            for (int slot = chunk; slot < basis->n_slots; slot += basis->n_chunks)
                if (basis->atom_of[slot] >= 0)
                    kernels_of(self)->add_triples(self, slot, sums);
        }
    }
    double energy = 0;
    for (int chunk = 0; chunk < basis->n_chunks; chunk++) {
        const double *sums = self->chunk_sums + (size_t)chunk * N_TRIPLE_SUMS * n;
        vector_add(3 * n, self->gradient, 1, sums);
        vector_add(n, self->by_coordination[CN_DISPERSION], 1, sums + TRIPLE_BY_CN * n);
        energy += sums[TRIPLE_ENERGY * n];
    }
    return energy;
}

double functional_add_gradient(Functional *self, double *gradient) {
    const Basis *basis = self->basis;
    for_each_group(self, kernels_of(self)->gradient);
    double energy = 0;
    for (int atom = 0; atom < basis->n_atoms; atom++) {
        int slot = basis->slot_of[atom];
        energy += self->repulsion[slot] / 2;
        self->by_coordination[CN_HAMILTONIAN][slot] =
            on_site_level_slope((AtomSite){basis, slot, self->moments, NULL}) +
            self->by_radius[slot] * self->radius_slopes[slot];
        self->by_coordination[CN_DISPERSION][slot] =
            weighted_sum(self, self->weights.by_coordination, slot);
    }
    energy += basis->gfn2
                  ? add_three_body(self)
                  : halogen_bonds_add(basis, self->x_atoms, self->x_atoms_cutoffs, gradient);
    for_each_group(self, kernels_of(self)->add_coordination_gradient);
    basis_add_to_atoms(basis, self->gradient, gradient);
    charge_field_add_gradient(self->field, self->moments, gradient);
    return energy;
}

static double coulomb_element(const Functional *self, const double *moments, int a, int b) {
    const Basis *basis = self->basis;
    int slots[] = {basis->slot_of_shell[a], basis->slot_of_shell[b]};
    int shells[] = {basis_shell_index(basis, a), basis_shell_index(basis, b)};
    if (basis->atom_of[slots[0]] < 0 || basis->atom_of[slots[1]] < 0)
        return 0;
    double s = basis_group_of(basis, slots[0])->species->hardness[shells[0]];
    double t = basis_group_of(basis, slots[1])->species->hardness[shells[1]];
    double mean = basis->gfn2 ? (s + t) / 2 : 2 * s * t / (s + t);
    Vec r = vec_between(self->x_atoms, basis->atom_of[slots[0]], basis->atom_of[slots[1]]);
    if (slots[0] != slots[1])
        return 1 / sqrt(vec_dot(r, r) + 1 / (mean * mean));
    AtomSite site = {basis, slots[0], moments, NULL};
    return mean +
           fmax(on_site_third_order_curvature(site, shells[0], shells[1]), -MOST_SOFTENING * mean);
}

void functional_coulomb_matrix(const Functional *self, const double *moments, Submatrix matrix) {
#pragma omp parallel for schedule(static, 1) num_threads(self->n_threads)
    for (int a = 0; a < matrix.rows; a++)
        for (int b = 0; b <= a; b++)
            submatrix_row(matrix, a)[b] = coulomb_element(self, moments, a, b);
    submatrix_mirror(matrix, 1, matrix, self->n_threads);
}
