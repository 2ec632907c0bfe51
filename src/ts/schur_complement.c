/* The Schur complement of the environment's block of the Hessian, by Cholesky factorisation. */
#include "ts/schur_complement.h"

#include "chem/geometry.h"
#include "math/matrix.h"
#include "math/vector.h"

#include <lapacke.h>

/* Added to the environment's diagonal (hartree / bohr^2), and raised until that is positive. */
#define LEAST_SHIFT 1e-4
#define GREATEST_SHIFT 1e3

enum { MOST_RESPONDING_ATOMS = 900 };

typedef struct {
    double distance;
    int atom;
} NearAtom;

static int by_distance(const void *first, const void *second) {
    const NearAtom *a = first;
    const NearAtom *b = second;
    return (a->distance > b->distance) - (a->distance < b->distance);
}

bool *core_neighbourhood(const Potential *potential, const double *x, int most) {
    g_autoptr(AtomSet) core = atom_set_new(potential->n_atoms, potential->core, potential->core);
    bool *mask = g_memdup2(potential->core, (size_t)potential->n_atoms * sizeof *mask);
    g_autoptr(GArray) environment = g_array_new(FALSE, FALSE, sizeof(NearAtom));
    for (int atom = 0; atom < potential->n_atoms; atom++) {
        if (!potential->movable[atom] || potential->core[atom])
            continue;
        NearAtom near = {INFINITY, atom};
        for (int i = 0; i < core->size; i++)
            near.distance = fmin(near.distance, atom_distance(x, atom, core->atoms[i]));
        g_array_append_val(environment, near);
    }
    g_array_sort(environment, by_distance);
    for (guint i = 0; i < MIN(environment->len, (guint)most); i++)
        mask[g_array_index(environment, NearAtom, i).atom] = true;
    return mask;
}

/* The slots are the environment's nearest atoms, then the core. Returns the number of the
 * former. */
static int assign_slots(const Potential *potential, const AtomSet *core, const double *x,
                        int *slot) {
    g_autofree bool *near = core_neighbourhood(potential, x, MOST_RESPONDING_ATOMS);
    int count = 0;
    for (int atom = 0; atom < potential->n_atoms; atom++)
        slot[atom] = near[atom] && !potential->core[atom] ? count++ : -1;
    for (int i = 0; i < core->size; i++)
        slot[core->atoms[i]] = count + i;
    return count;
}

/* Factorises the leading block [m][m] of A [n][n] in one triangle; the other keeps a copy. */
static bool factorise(size_t n, size_t m, double *a) {
    g_autofree double *diagonal = vector_new(m);
    cblas_dcopy((int)m, a, (int)n + 1, diagonal, 1);
    double shift = LEAST_SHIFT;
    while (shift < GREATEST_SHIFT) {
        for (size_t i = 0; i < m; i++)
            a[i * n + i] = diagonal[i] + shift;
        if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)m, a, (int)n) == 0)
            return true;
        for (size_t i = 0; i < m; i++)
            for (size_t j = 0; j < i; j++)
                a[j * n + i] = a[i * n + j];
        shift *= 10;
    }
    return false;
}

Hessian *schur_complement(Potential *potential, const double *x, Error *error) {
    g_autoptr(Hessian) core = hessian_new(potential->n_atoms, potential->movable, potential->core);
    g_autofree int *slot = g_new(int, potential->n_atoms);
    size_t m = 3 * (size_t)assign_slots(potential, core->set, x, slot);
    size_t c = atom_set_dimension(core->set);
    size_t n = m + c;
    g_autofree double *a = matrix_new(n, n);
    potential->ops->add_low_level_hessian(potential, x, slot, n, a);
    G_GNUC_UNUSED g_auto(WideAlgebra) wide = wide_algebra(n);
    if (!factorise(n, m, a)) {
        error_set(error, ERROR_SEARCH, "look for atoms that clash",
                  "the environment is far from any minimum");
        return NULL;
    }
    double *coupling = a + m * n; /* the core's rows, which become those of H_ce L^-T */
    for (size_t i = 0; i < c; i++)
        vector_assign(c, core->values + i * c, coupling + i * n + m);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, (int)m, (int)c, 1,
                a, (int)n, coupling, (int)n);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, (int)c, (int)c, (int)m, -1, coupling,
                (int)n, coupling, (int)n, 1, core->values, (int)c);
    return g_steal_pointer(&core);
}
