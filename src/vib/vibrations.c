#include "vib/vibrations.h"

#include "chem/element.h"
#include "chem/rigid_motions.h"
#include "math/lanczos.h"
#include "math/vector.h"

#include <lapacke.h>

/* The RMS distance from the long axis, over that from the centre, below which a molecule may be
 * linear: three atoms at about 150 degrees. */
#define NEARLY_LINEAR 0.15
/* The ratio of curvatures below is 1 in a harmonic well about the line, 1/3 in a quartic one, and 0
 * at a bent stationary point. */
#define LINEAR_RATIO 0.25

enum { FEWEST_ATOMS_FOR_LANCZOS = 100 };

static double *weigh(const Vibrations *vibrations, const Hessian *hessian) {
    size_t n = atom_set_dimension(hessian->set);
    double *weighted = matrix_new(n, n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            weighted[i * n + j] = hessian->values[i * n + j] /
                                  (vibrations->root_masses[i / 3] * vibrations->root_masses[j / 3]);
    return weighted;
}

static double curvature_along(size_t n, const double *matrix, const double *direction) {
    g_autofree double *product = vector_new(n);
    matrix_apply(n, matrix, direction, product);
    return vector_dot(n, direction, product) / vector_dot(n, direction, direction);
}

/* In a linear molecule that a search has left slightly bent, the turn about the long axis is no
 * rotation, but the second component of the bend, and as stiff as the first. */
static bool turn_is_a_bend(const Vibrations *v, const double *x, const double *weighted,
                           const double *turn) {
    size_t n = atom_set_dimension(v->set);
    g_autofree double *masses = vector_new((size_t)v->n_atoms);
    g_autofree double *bend = vector_new(n);
    for (int i = 0; i < v->set->size; i++)
        masses[v->set->atoms[i]] = v->root_masses[i] * v->root_masses[i];
    Line axis = long_axis(x, masses, v->set->atoms, v->set->size);
    double extent = 0;
    for (int i = 0; i < v->set->size; i++) {
        Vec position = vec_at(x, v->set->atoms[i]);
        vec_put(bend, i, vec_scale(v->root_masses[i], offset_from_line(axis, position)));
        extent = hypot(extent, v->root_masses[i] * vec_norm(vec_sub(position, axis.point)));
    }
    return vector_norm(n, bend) < NEARLY_LINEAR * extent &&
           curvature_along(n, weighted, turn) / curvature_along(n, weighted, bend) > LINEAR_RATIO;
}

/* Fills in all but the spectrum, and returns the matrix that it is the spectrum of. */
static double *prepare(Vibrations *v, const Potential *potential, const double *x,
                       const Hessian *hessian) {
    size_t n = atom_set_dimension(hessian->set);
    g_autofree bool *active = g_new(bool, potential->n_atoms);
    for (int atom = 0; atom < potential->n_atoms; atom++)
        active[atom] = hessian->set->slot[atom] >= 0;
    *v = (Vibrations){.n_atoms = potential->n_atoms,
                      .set = atom_set_new(potential->n_atoms, active, active),
                      .wavenumbers = vector_new(n),
                      .root_masses = vector_new(n / 3)};
    for (int i = 0; i < v->set->size; i++)
        v->root_masses[i] = sqrt(element_mass(potential->numbers[v->set->atoms[i]]));
    /* Sites without mass, such as a water's fourth, follow their atoms and do not count as
     * fixed. */
    for (int atom = 0; atom < potential->n_atoms; atom++)
        active[atom] |= potential->numbers[atom] == 0;
    g_autofree double *rigid = matrix_new(MAX_RIGID_MOTIONS, n);
    size_t n_rigid = rigid_motions(potential->n_atoms, x, active, v->set, v->root_masses, rigid);
    double *weighted = weigh(v, hessian);
    if (n_rigid == MAX_RIGID_MOTIONS && turn_is_a_bend(v, x, weighted, rigid + (n_rigid - 1) * n))
        n_rigid--;
    matrix_set_aside(n, weighted, rigid, n_rigid);
    v->n_modes = n - n_rigid;
    return weighted;
}

/* The matrix is spoilt. */
static bool is_above_cutoff(size_t n, double *weighted, double cutoff) {
    for (size_t i = 0; i < n; i++)
        weighted[i * n + i] += pow(cutoff / WAVENUMBER_PER_ROOT_CURVATURE, 2);
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, weighted, (int)n) == 0;
}

bool vibrations_are_real(const Potential *potential, const double *x, const Hessian *hessian,
                         double cutoff) {
    size_t n = atom_set_dimension(hessian->set);
    g_autoptr(Vibrations) v = g_new(Vibrations, 1);
    g_autofree double *weighted = prepare(v, potential, x, hessian);
    G_GNUC_UNUSED g_auto(WideAlgebra) wide = wide_algebra(n);
    return is_above_cutoff(n, weighted, cutoff);
}

static double wavenumber_of(double curvature) {
    return copysign(sqrt(fabs(curvature)), curvature) * WAVENUMBER_PER_ROOT_CURVATURE;
}

/* With the lowest mode turned over, a Cholesky factor proves that no other is imaginary. */
static Vibrations *lone_imaginary(const Potential *potential, const double *x,
                                  const Hessian *hessian, double cutoff) {
    size_t n = atom_set_dimension(hessian->set);
    g_autoptr(Vibrations) v = g_new(Vibrations, 1);
    g_autofree double *weighted = prepare(v, potential, x, hessian);
    G_GNUC_UNUSED g_auto(WideAlgebra) wide = wide_algebra(n);
    double curvature = 0;
    v->lone_vector = vector_new(n);
    if (!lanczos_lowest(n, weighted, &curvature, v->lone_vector) || curvature >= 0)
        return NULL;
    v->n_modes = 1;
    v->wavenumbers[0] = wavenumber_of(curvature);
    matrix_add_outer(n, weighted, -curvature, v->lone_vector, v->lone_vector);
    return is_above_cutoff(n, weighted, cutoff) ? g_steal_pointer(&v) : NULL;
}

Vibrations *vibrations_imaginary(const Potential *potential, const double *x,
                                 const Hessian *hessian, double cutoff, Error *error) {
    Vibrations *lone = hessian->set->size < FEWEST_ATOMS_FOR_LANCZOS
                           ? NULL
                           : lone_imaginary(potential, x, hessian, cutoff);
    return lone ? lone : vibrations_new(potential, x, hessian, error);
}

Vibrations *vibrations_new(const Potential *potential, const double *x, const Hessian *hessian,
                           Error *error) {
    g_autoptr(Vibrations) v = g_new(Vibrations, 1);
    double *weighted = prepare(v, potential, x, hessian);
    size_t n = atom_set_dimension(hessian->set);
    /* A frozen layer leaves no mode so soft that single precision could change its sign. */
    v->spectrum = spectrum_new(n, weighted, v->n_modes == n, error);
    if (!v->spectrum)
        return NULL;
    for (size_t i = 0; i < v->n_modes; i++)
        v->wavenumbers[i] = wavenumber_of(v->spectrum->values[i]);
    return g_steal_pointer(&v);
}

void vibrations_free(Vibrations *vibrations) {
    if (!vibrations)
        return;
    atom_set_free(vibrations->set);
    g_clear_pointer(&vibrations->spectrum, spectrum_free);
    g_free(vibrations->lone_vector);
    g_free(vibrations->wavenumbers);
    g_free(vibrations->root_masses);
    g_free(vibrations);
}

size_t vibrations_count_imaginary(const Vibrations *vibrations, double cutoff) {
    size_t count = 0;
    while (count < vibrations->n_modes && vibrations->wavenumbers[count] < -cutoff)
        count++;
    return count;
}

double *vibrations_modes(const Vibrations *vibrations, size_t count, Error *error) {
    size_t n = atom_set_dimension(vibrations->set);
    size_t size = 3 * (size_t)vibrations->n_atoms;
    g_autofree double *vectors = vibrations->spectrum
                                     ? spectrum_vectors(vibrations->spectrum, count, error)
                                     : vector_copy(n, vibrations->lone_vector);
    if (!vectors)
        return NULL;
    double *modes = matrix_new(count, size);
    for (size_t k = 0; k < count; k++) {
        double *vector = vectors + k * n;
        for (size_t i = 0; i < n; i++)
            vector[i] /= vibrations->root_masses[i / 3];
        vector_scale(n, vector,
                     copysign(1 / vector_norm(n, vector), vector[cblas_idamax((int)n, vector, 1)]));
        atom_set_scatter(vibrations->set, vector, modes + k * size);
    }
    return modes;
}
