#include "qm/correction/observation.h"

#include "chem/rigid_motions.h"
#include "math/matrix.h"
#include "math/vector.h"

/* A displacement that changes the potentials by less (hartree / e / bohr) says nothing of them. */
#define LEAST_SINGULAR_VALUE 2e-3

static void find_rigid_motions(Observation *self, const double *x) {
    int n = self->counts.n_atoms;
    g_autofree bool *all = g_new(bool, n);
    for (int atom = 0; atom < n; atom++)
        all[atom] = true;
    g_autoptr(AtomSet) set = atom_set_new(n, all, all);
    self->rigid = matrix_new(MAX_RIGID_MOTIONS, 3 * (size_t)n);
    self->n_rigid = rigid_motions(n, x, all, set, NULL, self->rigid);
}

/* With J = U S V' for the potentials by the charges' positions, V' g is S U' times their slopes. */
static bool add_field_slopes(Observation *self, Descriptor *descriptor, const double *gradient,
                             Error *error) {
    size_t m = self->counts.n_potentials;
    size_t of_atoms = self->n_slopes;
    size_t width = descriptor_dimension(descriptor) - of_atoms;
    g_autofree double *jacobian = matrix_new(m, width);
    g_autofree double *gram = matrix_new(m, m);
    g_autofree double *squares = vector_new(m);
    g_autofree double *pulls = vector_new(m);
    for (size_t j = 0; j < m; j++) {
        g_autofree double *row = descriptor_potential_gradient(descriptor, j);
        cblas_dcopy((int)of_atoms, row, 1, self->field_rows + j, (int)m);
        vector_assign(width, jacobian + j * width, row + of_atoms);
        pulls[j] = vector_dot(width, row + of_atoms, gradient + of_atoms);
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)m, (int)m, (int)width, 1, jacobian,
                (int)width, jacobian, (int)width, 0, gram, (int)m);
    if (!matrix_diagonalise(m, gram, squares, error))
        return false;
    for (size_t j = 0; j < m; j++) {
        double singular = sqrt(fmax(squares[j], 0));
        if (singular < LEAST_SINGULAR_VALUE)
            continue;
        vector_add(m, self->field_rows + self->n_slopes * m, singular, gram + j * m);
        self->slopes[self->n_slopes++] = vector_dot(m, gram + j * m, pulls) / singular;
    }
    return true;
}

Observation *observation_new(Descriptor *descriptor, Difference difference, Error *error) {
    FeatureCounts counts = descriptor->counts;
    descriptor_place(descriptor, difference.x);
    g_autoptr(Observation) self = g_new(Observation, 1);
    *self = (Observation){counts, vector_copy(counts.size, descriptor->features),
                          .energy = difference.energy};
    if (!difference.gradient)
        return g_steal_pointer(&self);
    self->pair_slopes = vector_copy(3 * counts.n_pairs, descriptor->pair_slopes);
    self->n_slopes = 3 * (size_t)counts.n_atoms;
    self->slopes = vector_new(self->n_slopes + counts.n_potentials);
    self->field_rows = matrix_new(self->n_slopes + counts.n_potentials, counts.n_potentials);
    vector_assign(self->n_slopes, self->slopes, difference.gradient);
    find_rigid_motions(self, difference.x);
    return !counts.n_potentials || add_field_slopes(self, descriptor, difference.gradient, error)
               ? g_steal_pointer(&self)
               : NULL;
}

void observation_free(Observation *self) {
    if (!self)
        return;
    g_free(self->features);
    g_free(self->pair_slopes);
    g_free(self->slopes);
    g_free(self->field_rows);
    g_free(self->rigid);
    g_free(self);
}

void observation_project(const Observation *self, const double *by_feature, double *slopes) {
    size_t m = self->counts.n_potentials;
    for (size_t row = 0; row < self->n_slopes; row++)
        slopes[row] = vector_dot(m, self->field_rows + row * m, by_feature + self->counts.n_pairs);
    if (self->n_slopes)
        pairs_add_gradient(self->counts.n_atoms, self->pair_slopes, by_feature, slopes);
}

void observation_lift(const Observation *self, const double *slopes, double *by_feature) {
    size_t m = self->counts.n_potentials;
    double *of_potentials = by_feature + self->counts.n_pairs;
    for (int i = 0, pair = 0; i < self->counts.n_atoms; i++)
        for (int j = 0; j < i; j++, pair++)
            by_feature[pair] = vec_dot(vec_at(self->pair_slopes, pair), vec_between(slopes, j, i));
    memset(of_potentials, 0, m * sizeof *of_potentials);
    for (size_t row = 0; row < self->n_slopes; row++)
        vector_add(m, of_potentials, slopes[row], self->field_rows + row * m);
}

double observation_distance(const Observation *a, const Observation *b) {
    double sum = 0;
    for (size_t i = 0; i < a->counts.size; i++)
        sum += pow(a->features[i] - b->features[i], 2);
    return sum;
}
