#include "qm/xtb/hessian.h"

#include "math/matrix.h"
#include "math/vector.h"
#include "qm/xtb/charge_hessian.h"

#include <lapacke.h>

#define STEP 1e-7 /* in atomic units; G has no noise but that of rounding */

/* Fills in one row: the changes of the potentials, and for a coordinate those of the gradient too.
 */
static void differentiate(const Scf *scf, const MomentList *list, Functional *functional, int index,
                          const double *centre, double *row) {
    const Basis *basis = scf->basis;
    int n = basis->n_atoms;
    g_autofree double *x = vector_copy(3 * (size_t)n, scf->x);
    g_autofree double *moments = vector_copy((size_t)basis->n_moments, scf->moments);
    g_autofree double *potentials = vector_new((size_t)basis->n_moments + 3 * (size_t)n);
    double *gradient = potentials + basis->n_moments;
    int coordinate = index - list->size;
    double *moved = coordinate < 0 ? &moments[list->moments[index]]
                                   : &x[3 * list->atoms[coordinate % n] + coordinate / n];
    double before = *moved;
    *moved += centre ? STEP : 0;
    if (coordinate >= 0)
        functional_place(functional, x, scf->x, 1);
    functional_potentials(functional, moments, potentials);
    for (int i = 0; i < list->size; i++)
        row[i] = potentials[list->moments[i]];
    if (coordinate >= 0)
        functional_add_gradient(functional, gradient);
    for (int i = 0; i < 3 * n; i++)
        row[list->size + i] = gradient[3 * list->atoms[i % n] + i / n];
    for (int i = 0; centre && i < list->size + 3 * n; i++)
        row[i] = (row[i] - centre[i]) / (*moved - before);
}

/* All of it but the rows of the moments by the coordinates, and the terms of point charges. It is
 * linear in the Hueckel populations. */
static Submatrix functional_hessian(const Scf *scf, const MomentList *list) {
    int size = list->size + 3 * scf->basis->n_atoms;
    Submatrix hessian = submatrix_new(size, size);
#pragma omp parallel num_threads(scf->work.multiplier.n_threads)
    {
        g_autoptr(Functional) functional =
            functional_new(scf->molecule->dispersion, (PointCharges){0}, scf->molecule->polarised);
        g_autofree double *centre = vector_new((size_t)size);
        differentiate(scf, list, functional, list->size, NULL, centre);
#pragma omp for schedule(static, 1) /* in order, so the positions stay put for the moments */
        for (int i = 0; i < size; i++)
            if (i < list->n_spinless - list->n_shells || i >= list->n_spinless)
                differentiate(scf, list, functional, i, centre, submatrix_row(hessian, i));
    }
    return hessian;
}

/* A row of du for each coordinate, and then for a unit potential on each of some shells. */
static bool solve_moments(Scf *scf, int n_moments, Submatrix band, Submatrix functional,
                          Submatrix changes, Error *error) {
    Multiplier *multiplier = &scf->work.multiplier;
    int n_coordinates = band.rows - n_moments;
    Submatrix susceptibility = submatrix_square(band, 0, n_moments);
    Submatrix of_coordinates = submatrix_rows(changes, 0, n_coordinates);
    submatrix_assign(of_coordinates, submatrix_rows(band, n_moments, band.rows));
    multiply(multiplier, of_coordinates, 1,
             submatrix_columns(submatrix_rows(functional, n_moments, band.rows), 0, n_moments),
             susceptibility, PRODUCT_ADDS);
    submatrix_assign(submatrix_rows(changes, n_coordinates, changes.rows), susceptibility);
    g_auto(Submatrix) system = submatrix_new(n_moments, n_moments);
    multiply(multiplier, system, -1, submatrix_square(functional, 0, n_moments), susceptibility, 0);
    for (int i = 0; i < n_moments; i++)
        submatrix_row(system, i)[i] += 1;
    g_autofree int *pivots = g_new(int, n_moments);
    return !LAPACKE_dgesv(LAPACK_COL_MAJOR, n_moments, changes.rows, system.at, (int)system.stride,
                          pivots, changes.at, (int)changes.stride) ||
           fail(error, ERROR_SCF, "take --hessian-calc-mode FiniteDifference",
                "xTB's wavefunction is at the edge of stability, and has no Hessian");
}

/* `functional` is left with dv in the place of G_xu. */
static void assemble(Scf *scf, const MomentList *list, Submatrix band, Submatrix functional,
                     Submatrix changes, double *hessian) {
    Multiplier *multiplier = &scf->work.multiplier;
    int m = list->size;
    int n = scf->basis->n_atoms;
    Submatrix sum = submatrix_square(functional, m, band.rows);
    Submatrix du = submatrix_rows(changes, 0, 3 * n);
    Submatrix dv = submatrix_columns(submatrix_rows(functional, m, band.rows), 0, m);
    multiply(multiplier, sum, 1, dv, du, TRANSPOSE_B | PRODUCT_ADDS);
    multiply(multiplier, dv, 1, du, submatrix_square(functional, 0, m), PRODUCT_ADDS);
    multiply(multiplier, sum, 1, submatrix_columns(submatrix_rows(band, m, band.rows), 0, m), dv,
             TRANSPOSE_B | PRODUCT_ADDS);
    for (int i = 0; i < 3 * n; i++)
        for (int j = 0; j < 3 * n; j++)
            hessian[(3 * list->atoms[i % n] + i / n) * 3 * n + 3 * list->atoms[j % n] + j / n] +=
                submatrix_row(sum, i)[j] + submatrix_row(band, m + i)[m + j];
    matrix_symmetrise(3 * (size_t)n, hessian);
}

bool xtb_hessian(Scf *scf, QmHessian *hessian, Error *error) {
    QmPoint point = {.x = hessian->x, .gradient = hessian->gradient};
    if (!scf_run(scf, (ScfAttempt){.temperature = SCF_TEMPERATURE}, &point, error) ||
        !scf_diagonalise(scf, error))
        return false;
    g_auto(MomentList) list = moment_list(scf);
    int n_coordinates = 3 * scf->basis->n_atoms;
    g_auto(Submatrix) band = submatrix_new(list.size + n_coordinates, list.size + n_coordinates);
    for (int spin = 0; spin < scf->spins.n_spins; spin++)
        if (!response_add(scf, spin, &list, hessian->control.cancelled, band, error))
            return false;
    submatrix_mirror(band, 1, band, scf->work.multiplier.n_threads);
    g_auto(Submatrix) functional = functional_hessian(scf, &list);
    if (scf->charges.size)
        charge_hessian_begin(scf, &list, submatrix_rows(functional, list.size, band.rows), hessian);
    g_auto(Submatrix) changes = submatrix_new(n_coordinates + hessian->rank, list.size);
    if (!solve_moments(scf, list.size, band, functional, changes, error))
        return false;
    assemble(scf, &list, band, functional, changes, hessian->atoms);
    if (hessian->rank)
        charge_hessian_finish(scf, &list, changes, hessian);
    return true;
}
