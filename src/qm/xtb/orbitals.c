#include "qm/xtb/orbitals.h"

#include "chem/units.h"
#include "math/cholesky.h"
#include "math/vector.h"
#include "qm/xtb/fermi.h"
#include "qm/xtb/rotation.h"

#include <lapacke.h>

/* The frontier holds every orbital whose gap to one across the Fermi level is narrower. */
#define LEAST_GAP (2.0 / EV_PER_HARTREE)
#define LEAST_GAP_IN_KT 50
#define LEAST_OCCUPATION 1e-12
/* In radians. A larger rotation is beyond perturbation theory. */
#define LARGEST_ANGLE 0.35
/* The occupied and the empty orbitals are diagonalised among themselves once their couplings are
 * this part of their distance from the other side. */
#define MOST_COUPLING 0.3

Orbitals orbitals_new(int n, int n_electrons) {
    return (Orbitals){n,
                      n_electrons,
                      submatrix_new(n, n),
                      vector_new((size_t)n),
                      vector_new((size_t)n),
                      .fock = submatrix_new(n, n),
                      .half_fock = submatrix_new(n, n)};
}

void orbitals_clear(Orbitals *o) {
    submatrix_free(&o->coefficients);
    submatrix_free(&o->fock);
    submatrix_free(&o->half_fock);
    g_free(o->levels);
    g_free(o->occupations);
}

void orbitals_reset(Orbitals *o) {
    submatrix_zero(o->coefficients);
    for (int i = 0; i < o->n; i++)
        submatrix_row(o->coefficients, i)[i] = 1;
}

static bool solved(int status, Error *error) {
    return !status || fail(error, ERROR_SCF, "look for atoms that clash",
                           "xTB's orbitals are not independent, or not finite");
}

/* Gram and Schmidt's method, by the Cholesky factor of their overlaps. */
bool orbitals_orthonormalise(Orbitals *o, OrbitalWork *work, Submatrix overlap, Error *error) {
    Submatrix c = o->coefficients;
    Submatrix factor = work->scratch[0];
    multiply(&work->multiplier, o->half_fock, 1, c, overlap, 0);
    multiply(&work->multiplier, factor, 1, o->half_fock, c, TRANSPOSE_B | LOWER_RESULT);
    if (!solved(!cholesky_invert(&work->multiplier, factor, work->scratch[1]), error))
        return false;
    multiply(&work->multiplier, c, 1, factor, c, TRIANGULAR_A);
    return true;
}

/* The eigenvectors of a block of the Fock matrix, as rows. Its levels are set, and it is zeroed. */
static int solve_block(Orbitals *o, Submatrix vectors, int first, int end) {
    Submatrix block = submatrix_square(o->fock, first, end);
    submatrix_assign(vectors, block);
    submatrix_zero(block);
    for (int i = 0; i < vectors.rows; i++)
        submatrix_row(vectors, i)[i] = o->levels[first + i];
    return first == end ? 0
                        : LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', vectors.rows, vectors.at,
                                         (int)vectors.stride, o->levels + first);
}

static void turn_rows(OrbitalWork *work, Submatrix vectors, Submatrix m, int first) {
    Submatrix rows = submatrix_rows(m, first, first + vectors.rows);
    multiply(&work->multiplier, rows, 1, vectors, rows, 0);
}

/* Takes the orbitals of a block to its eigenvectors, with the upper triangle of the Fock matrix. */
static void turn_block(Orbitals *o, OrbitalWork *work, Submatrix vectors, int first) {
    int end = first + vectors.rows;
    turn_rows(work, vectors, o->coefficients, first);
    turn_rows(work, vectors, o->half_fock, first);
    turn_rows(work, vectors, submatrix_columns(o->fock, end, o->n), first);
    Submatrix above = submatrix_columns(submatrix_rows(o->fock, 0, first), first, end);
    Submatrix before = submatrix_corner(work->scratch[1], above.rows, above.columns);
    submatrix_assign(before, above);
    multiply(&work->multiplier, above, 1, before, vectors, TRANSPOSE_B);
}

/* The rotation reads the upper triangle, and these two blocks below it. */
static void mirror_frontier(Orbitals *o) {
    for (int i = o->frontier; i < o->frontier_end; i++) {
        for (int j = 0; j < o->frontier; j++)
            submatrix_row(o->fock, i)[j] = submatrix_row(o->fock, j)[i];
        for (int j = o->frontier_end; j < o->n; j++)
            submatrix_row(o->fock, j)[i] = submatrix_row(o->fock, i)[j];
    }
}

static bool diagonalise(Orbitals *o, OrbitalWork *work, int first, int end, Error *error) {
    Submatrix vectors = submatrix_square(work->scratch[0], first, end);
    if (!solved(solve_block(o, vectors, first, end), error))
        return false;
    turn_block(o, work, vectors, first);
    return true;
}

static bool diagonalise_sides(Orbitals *o, OrbitalWork *work, Error *error) {
    int edges[] = {0, o->n_electrons, o->n};
    int status[2];
    Submatrix vectors[2];
#pragma omp parallel for num_threads(MIN(work->multiplier.n_threads, 2))
    for (int side = 0; side < 2; side++) {
        vectors[side] = submatrix_square(work->scratch[0], edges[side], edges[side + 1]);
        status[side] = solve_block(o, vectors[side], edges[side], edges[side + 1]);
    }
    for (int side = 0; side < 2; side++)
        turn_block(o, work, vectors[side], edges[side]);
    o->n_diagonalised++;
    return solved(status[0] || status[1], error);
}

static void take_diagonal(Orbitals *o, int first, int end) {
    for (int i = first; i < end; i++) {
        o->levels[i] = submatrix_row(o->fock, i)[i];
        submatrix_row(o->fock, i)[i] = 0;
    }
}

static void transform_all(Orbitals *o, OrbitalWork *work, Submatrix fock) {
    multiply(&work->multiplier, o->half_fock, 1, o->coefficients, fock, 0);
    multiply(&work->multiplier, o->fock, 1, o->half_fock, o->coefficients,
             TRANSPOSE_B | LOWER_RESULT);
    submatrix_mirror(o->fock, 1, o->fock, work->multiplier.n_threads);
    take_diagonal(o, 0, o->n);
}

/* Renews the rows up to the frontier's end, in the columns from its start. */
static void transform_occupied(Orbitals *o, OrbitalWork *work, Submatrix fock) {
    Submatrix c = o->coefficients;
    Submatrix half = submatrix_rows(o->half_fock, 0, o->frontier_end);
    multiply(&work->multiplier, half, 1, submatrix_rows(c, 0, half.rows), fock, 0);
    multiply(&work->multiplier,
             submatrix_columns(submatrix_rows(o->fock, 0, half.rows), o->frontier, o->n), 1, half,
             submatrix_rows(c, o->frontier, o->n), TRANSPOSE_B);
#pragma omp parallel for schedule(static) num_threads(work->multiplier.n_threads)
    for (int i = 0; i < o->frontier; i++)
        o->levels[i] = vector_dot((size_t)o->n, submatrix_row(half, i), submatrix_row(c, i));
    take_diagonal(o, o->frontier, o->frontier_end);
}

typedef struct {
    double homo, lumo, least_gap;
} Edges;

static Edges edges_of(const Orbitals *o, double kt) {
    Edges edges = {-INFINITY, INFINITY, fmax(LEAST_GAP, LEAST_GAP_IN_KT * kt)};
    for (int i = 0; i < o->n_electrons; i++)
        edges.homo = fmax(edges.homo, o->levels[i]);
    for (int i = o->n_electrons; i < o->n; i++)
        edges.lumo = fmin(edges.lumo, o->levels[i]);
    return edges;
}

static void find_frontier(Orbitals *o, double kt) {
    Edges edges = edges_of(o, kt);
    for (o->frontier = 0; o->frontier < o->n_electrons; o->frontier++)
        if (o->levels[o->frontier] > edges.lumo - edges.least_gap)
            break;
    for (o->frontier_end = o->n; o->frontier_end > o->n_electrons; o->frontier_end--)
        if (o->levels[o->frontier_end - 1] < edges.homo + edges.least_gap)
            break;
}

/* The longest row of the couplings within each side, over the distances from the other side. */
static double coupling_within_sides(const Orbitals *o, double kt, int n_threads) {
    Edges edges = edges_of(o, kt);
    g_autofree double *weights = vector_new((size_t)o->n);
    for (int i = 0; i < o->n; i++)
        weights[i] =
            1 / fmax(i < o->n_electrons ? edges.lumo - o->levels[i] : o->levels[i] - edges.homo,
                     edges.least_gap);
    double most = 0;
#pragma omp parallel for schedule(static) reduction(max : most) num_threads(n_threads)
    for (int i = 0; i < o->n; i++) {
        const double *row = submatrix_row(o->fock, i);
        int first = i < o->n_electrons ? 0 : o->n_electrons;
        int end = i < o->n_electrons ? o->n_electrons : o->n;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int j = first; j < end; j++)
            sum += weights[j] * row[j] * row[j];
        most = fmax(most, weights[i] * sum);
    }
    return sqrt(most);
}

static void occupy(Orbitals *o, double kt) {
    for (int i = 0; i < o->n; i++)
        o->occupations[i] = i < o->frontier;
    fermi_occupy(o->frontier_end - o->frontier, o->levels + o->frontier,
                 o->n_electrons - o->frontier, kt, o->occupations + o->frontier);
    o->n_full = o->frontier;
    o->n_occupied = o->frontier_end;
    while (o->n_full < o->n_electrons && o->occupations[o->n_full] > 1 - LEAST_OCCUPATION)
        o->occupations[o->n_full++] = 1;
    while (o->n_occupied > o->n_electrons && o->occupations[o->n_occupied - 1] < LEAST_OCCUPATION)
        o->occupations[--o->n_occupied] = 0;
}

static bool update_exactly(Orbitals *o, OrbitalWork *work, double kt, Error *error) {
    if (!diagonalise(o, work, 0, o->n, error))
        return false;
    o->n_diagonalised++;
    find_frontier(o, kt);
    occupy(o, kt);
    return true;
}

bool orbitals_update(Orbitals *o, OrbitalWork *work, Submatrix fock, OrbitalUpdate update,
                     double *remaining, Error *error) {
    *remaining = 0;
    (update.kind == UPDATE_OCCUPIED ? transform_occupied : transform_all)(o, work, fock);
    if (update.kind == UPDATE_EXACTLY)
        return update_exactly(o, work, update.kt, error);
    if (update.kind == UPDATE_ALL) {
        double coupling = coupling_within_sides(o, update.kt, work->multiplier.n_threads);
        if (coupling > MOST_COUPLING && !diagonalise_sides(o, work, error))
            return false;
        find_frontier(o, update.kt);
    }
    if (!diagonalise(o, work, o->frontier, o->frontier_end, error))
        return false;
    mirror_frontier(o);
    occupy(o, update.kt);
    Rotation rotation = rotation_find(o, work, update.kind == UPDATE_ALL);
    if (!(rotation.norm <= LARGEST_ANGLE)) {
        update.kind = UPDATE_EXACTLY;
        return orbitals_update(o, work, fock, update, remaining, error);
    }
    rotation_apply(rotation, o, work, update.tolerance);
    *remaining = 0.1 * rotation.norm;
    return true;
}

void orbitals_density(const Orbitals *o, OrbitalWork *work, double weight, Submatrix density) {
    Submatrix full = submatrix_rows(o->coefficients, 0, o->n_occupied);
    Submatrix filled = full;
    if (o->n_full < o->n_occupied) {
        filled = submatrix_corner(work->scratch[0], full.rows, full.columns);
        submatrix_assign_shared(filled, full, work->multiplier.n_threads);
        for (int i = o->n_full; i < o->n_occupied; i++)
            vector_scale((size_t)o->n, submatrix_row(filled, i), o->occupations[i]);
    }
    multiply(&work->multiplier, density, weight, full, filled, TRANSPOSE_A | LOWER_RESULT);
}

/* W = C' L C, where L is the Fock matrix among the occupied orbitals, times their mean occupations.
 * Only the products with C need to be exact. */
double orbitals_weighted_density(const Orbitals *o, OrbitalWork *work, double weight,
                                 Submatrix density) {
    int m = o->n_occupied;
    Submatrix c = submatrix_rows(o->coefficients, 0, m);
    Submatrix multipliers = submatrix_corner(work->scratch[0], m, m);
    Submatrix half = submatrix_rows(work->scratch[1], 0, m);
    multiply(&work->multiplier, multipliers, weight, submatrix_rows(o->half_fock, 0, m), c,
             TRANSPOSE_B | LOWER_RESULT);
    double sum = 0;
    for (int i = 0; i < m; i++) {
        double *row = submatrix_row(multipliers, i);
        for (int j = 0; i >= o->n_full && j <= i; j++)
            row[j] *= (o->occupations[i] + o->occupations[j]) / 2;
        sum += row[i];
    }
    submatrix_mirror(multipliers, 1, multipliers, work->multiplier.n_threads);
    multiply(&work->multiplier, half, 1, multipliers, c, 0);
    multiply(&work->multiplier, density, 1, c, half, TRANSPOSE_A | LOWER_RESULT);
    return sum;
}
