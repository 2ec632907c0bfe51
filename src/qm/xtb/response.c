/* Second-order perturbation theory for Fermi-smeared orbitals in a basis that moves. With F and S
 * the first-order changes of the Fock and overlap matrices, each two orbitals with f_p >= f_q give
 *
 *   (f_p - f_q) / (e_p - e_q) (F - e_p S)(F - e_p S)  -  f_q (S G + G S),
 *
 * where G = F - (e_p + e_q) S / 2. Both sums over the pairs are matrix products, taken a batch of
 * pairs at a time. */
#include "qm/xtb/response.h"

#include "math/vector.h"
#include "qm/xtb/perturbations.h"
#include "qm/xtb/transition_ops.h"

enum { BATCH = 384 };
#define DEGENERATE 1e-8     /* hartree */
#define LEAST_RESPONSE 1e-9 /* 1 / hartree */

typedef struct {
    int p, q;
    double factor, level; /* the row is factor (F - level S) */
} OrbitalPair;

typedef struct {
    Scf *scf;
    const Orbitals *orbitals;
    const Perturbations *perturbations;
    bool (*cancelled)(void);
    int n_coordinates;
    Submatrix sum;        /* of this spin, over the spinless moments and the coordinates */
    Submatrix of_overlap; /* the sum of S G */
    Submatrix rows;       /* a batch: G, and then S */
} PairSums;

static void pair_sums_clear(PairSums *sums) {
    submatrix_free(&sums->sum);
    submatrix_free(&sums->of_overlap);
    submatrix_free(&sums->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PairSums, pair_sums_clear)

static void fill_row(const PairSums *sums, OrbitalPair pair, double *row) {
    static const TransitionKernel *const kernels[N_INSTRUCTION_SETS] =
        BY_INSTRUCTION_SET(&transition_kernel);
    const Basis *basis = sums->scf->basis;
    const Perturbations *perturbations = sums->perturbations;
    Submatrix c = sums->orbitals->coefficients;
    for (int kind = 0; kind < perturbations->n_kinds; kind++) {
        Submatrix half = perturbations->halves[kind];
        Transition transition = {{submatrix_row(c, pair.p), submatrix_row(c, pair.q)},
                                 {submatrix_row(half, pair.p), submatrix_row(half, pair.q)},
                                 pair.factor};
        bool by_shell = kind == 0 || kind == perturbations->n_moment_kinds - 1;
        row = (*kernels[basis->set])(basis, &transition, by_shell, row);
    }
    vector_add((size_t)sums->n_coordinates, row - 2 * sums->n_coordinates, -pair.level,
               row - sums->n_coordinates);
}

static bool add_pairs(PairSums *sums, const GArray *pairs, bool of_overlap, Error *error) {
    Multiplier *multiplier = &sums->scf->work.multiplier;
    int size = sums->sum.columns;
    for (guint first = 0; first < pairs->len; first += BATCH) {
        if (!carry_on(sums->cancelled, error))
            return false;
        Submatrix rows = submatrix_rows(sums->rows, 0, (int)MIN(BATCH, pairs->len - first));
#pragma omp parallel for schedule(static) num_threads(multiplier->n_threads)
        for (int i = 0; i < rows.rows; i++)
            fill_row(sums, g_array_index(pairs, OrbitalPair, first + (guint)i),
                     submatrix_row(rows, i));
        Submatrix g = submatrix_columns(rows, 0, size);
        if (of_overlap)
            multiply(multiplier, sums->of_overlap, 1, submatrix_columns(rows, size, rows.columns),
                     g, TRANSPOSE_A | PRODUCT_ADDS);
        else
            multiply(multiplier, sums->sum, -1, g, g, TRANSPOSE_A | PRODUCT_ADDS | LOWER_RESULT);
    }
    return true;
}

/* Minus the divided difference of the occupations. */
static double response_of(const Orbitals *o, int p, int q, double kt) {
    double gap = o->levels[q] - o->levels[p];
    return gap > DEGENERATE ? (o->occupations[p] - o->occupations[q]) / gap
                            : o->occupations[p] * (1 - o->occupations[p]) / kt;
}

static bool add_rotations(PairSums *sums, Error *error) {
    const Orbitals *o = sums->orbitals;
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(OrbitalPair));
    for (int p = 0; p < o->n_occupied; p++)
        for (int q = MAX(p + 1, o->n_full); q < o->n; q++) {
            double response = response_of(o, p, q, sums->scf->kt);
            OrbitalPair pair = {p, q, sqrt(2 * response), o->levels[p]};
            if (response > LEAST_RESPONSE)
                g_array_append_val(pairs, pair);
        }
    return add_pairs(sums, pairs, false, error);
}

static bool add_overlaps(PairSums *sums, Error *error) {
    const Orbitals *o = sums->orbitals;
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(OrbitalPair));
    for (int p = 0; p < o->n_occupied; p++)
        for (int q = p; q < o->n_occupied; q++) {
            OrbitalPair pair = {p, q, sqrt((p == q ? 1 : 2) * o->occupations[q]),
                                (o->levels[p] + o->levels[q]) / 2};
            g_array_append_val(pairs, pair);
        }
    return add_pairs(sums, pairs, true, error);
}

/* Electrons move between levels as these shift against their mean, which the Fermi level follows.
 */
static void add_occupations(PairSums *sums) {
    const Orbitals *o = sums->orbitals;
    size_t size = (size_t)sums->sum.columns;
    g_auto(Submatrix) rows = submatrix_new(o->n_occupied - o->n_full, sums->rows.columns);
    g_autofree double *mean = vector_new(size);
    double total = 0;
    for (int p = o->n_full; p < o->n_occupied; p++) {
        double *row = submatrix_row(rows, p - o->n_full);
        fill_row(sums, (OrbitalPair){p, p, 1, o->levels[p]}, row);
        vector_add(size, mean, response_of(o, p, p, sums->scf->kt), row);
        total += response_of(o, p, p, sums->scf->kt);
    }
    if (total < LEAST_RESPONSE)
        return;
    for (int p = o->n_full; p < o->n_occupied; p++) {
        vector_add(size, submatrix_row(rows, p - o->n_full), -1 / total, mean);
        vector_scale(size, submatrix_row(rows, p - o->n_full),
                     sqrt(response_of(o, p, p, sums->scf->kt)));
    }
    Submatrix g = submatrix_columns(rows, 0, (int)size);
    multiply(&sums->scf->work.multiplier, sums->sum, -1, g, g,
             TRANSPOSE_A | PRODUCT_ADDS | LOWER_RESULT);
}

/* Completes the spin's matrix, with both triangles. */
static void gather(const PairSums *sums, double weight) {
    Submatrix sum = sums->sum;
    int n_moments = sum.rows - sums->n_coordinates;
    for (int i = 0; i < sum.rows; i++)
        vector_scale((size_t)i + 1, submatrix_row(sum, i), weight);
    for (int x = 0; x < sums->n_coordinates; x++) {
        double *row = submatrix_row(sum, n_moments + x);
        vector_add((size_t)sum.columns, row, -weight, submatrix_row(sums->of_overlap, x));
        vector_add((size_t)sum.columns, row, 1, submatrix_row(sums->perturbations->explicit, x));
        for (int y = 0; y <= x; y++)
            row[n_moments + y] -= weight * submatrix_row(sums->of_overlap, y)[n_moments + x];
    }
    submatrix_mirror(sum, 1, sum, 1);
}

/* A spin's potential acts on it as a shell charge's does, with the spin's sign. */
static void add_to_both_spins(Submatrix own, const MomentList *list, int spin, Submatrix sum) {
    int n_spins = list->size - list->n_spinless;
    g_autofree int *sources = g_new(int, sum.rows);
    g_autofree double *signs = g_new(double, sum.rows);
    for (int i = 0; i < sum.rows; i++) {
        bool of_spin = i >= list->n_spinless && i < list->size;
        sources[i] = i < list->n_spinless ? i : i - (of_spin ? list->n_spinless : n_spins);
        signs[i] = of_spin && !spin ? -1 : 1;
    }
    for (int i = 0; i < sum.rows; i++)
        for (int j = 0; j <= i; j++)
            submatrix_row(sum, i)[j] +=
                signs[i] * signs[j] * submatrix_row(own, sources[i])[sources[j]];
}

bool response_add(Scf *scf, int spin, const MomentList *list, bool (*cancelled)(void),
                  Submatrix sum, Error *error) {
    int n_coordinates = 3 * scf->basis->n_atoms;
    int size = list->n_spinless + n_coordinates;
    g_auto(Perturbations) perturbations = perturbations_new(scf, spin, list);
    g_auto(PairSums) sums = {scf,
                             &scf->spins.orbitals[spin],
                             &perturbations,
                             cancelled,
                             n_coordinates,
                             submatrix_new(size, size),
                             submatrix_new(n_coordinates, size),
                             submatrix_new(BATCH, size + n_coordinates)};
    scf->work.multiplier.single = scf->basis->n_orbitals >= FEWEST_ORBITALS_IN_SINGLE;
    bool ok = add_rotations(&sums, error) && add_overlaps(&sums, error);
    scf->work.multiplier.single = false;
    if (!ok)
        return false;
    add_occupations(&sums);
    gather(&sums, spins_weight(&scf->spins));
    add_to_both_spins(sums.sum, list, spin, sum);
    return true;
}
