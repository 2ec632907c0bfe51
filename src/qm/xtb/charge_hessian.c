#include "qm/xtb/charge_hessian.h"

#include "math/vector.h"

#include <string.h>

#define STEP 1e-4 /* bohr */

/* The gradient of a unit charge on one shell. */
static void unit_gradient(const Scf *scf, const ChargeField *field, int shell, double *gradient) {
    g_autofree double *unit = vector_new((size_t)scf->basis->n_shells);
    unit[shell] = 1;
    memset(gradient, 0, 3 * (size_t)(scf->basis->n_atoms + scf->charges.size) * sizeof *gradient);
    charge_field_add_gradient(field, unit, gradient);
}

static int atom_of_shell(const Basis *basis, int shell) {
    return basis->atom_of[basis->slot_of_shell[shell]];
}

/* Each term depends on the vector between an atom and a charge, so all atoms can be shifted at
 * once. */
static void add_shift(const Scf *scf, const MomentList *list, ChargeField *field, int axis,
                      double step, QmHessian *hessian) {
    int n = scf->basis->n_atoms;
    size_t size = 3 * (size_t)(n + scf->charges.size);
    g_autofree double *x = vector_copy(size, hessian->x);
    g_autofree double *gradient = vector_new(size);
    for (int atom = 0; atom < n; atom++)
        x[3 * atom + axis] += step;
    charge_field_place(field, x, scf->work.multiplier.n_threads);
    for (const int *shell = list->moments; shell < list->moments + list->n_shells; shell++) {
        int atom = atom_of_shell(scf->basis, *shell);
        size_t row = 3 * (size_t)atom + (size_t)axis;
        double weight = scf->moments[*shell] / (2 * step);
        unit_gradient(scf, field, *shell, gradient);
        vec_accumulate(hessian->atoms + row * 3 * (size_t)n, atom, weight, vec_at(gradient, atom));
        for (int k = 0; k < hessian->n_charges; k++) {
            Vec pull = vec_at(gradient, n + hessian->charges[k]);
            vec_accumulate(hessian->coupling + row * 3 * (size_t)hessian->n_charges, k, weight,
                           pull);
            vec_accumulate(hessian->diagonal, 3 * k + axis, -weight, pull);
        }
    }
}

void charge_hessian_begin(Scf *scf, const MomentList *list, Submatrix by_coordinate,
                          QmHessian *hessian) {
    int n = scf->basis->n_atoms;
    size_t width = 3 * (size_t)hessian->n_charges;
    ChargeField *field = charge_field_new(scf->basis, scf->charges);
    for (int axis = 0; axis < 3; axis++) {
        add_shift(scf, list, field, axis, STEP, hessian);
        add_shift(scf, list, field, axis, -STEP, hessian);
    }
    hessian->rank = hessian->n_charges ? list->n_shells : 0;
    hessian->left = vector_new((size_t)list->n_shells * width);
    g_autofree double *gradient = vector_new(3 * (size_t)(n + scf->charges.size));
    charge_field_place(field, hessian->x, scf->work.multiplier.n_threads);
    for (int s = 0; s < list->n_shells; s++) {
        unit_gradient(scf, field, list->moments[s], gradient);
        for (int i = 0; i < 3 * n; i++)
            submatrix_row(by_coordinate, i)[s] += gradient[3 * list->atoms[i % n] + i / n];
        for (int k = 0; k < hessian->n_charges; k++)
            vec_put(hessian->left + (size_t)s * width, k,
                    vec_at(gradient, n + hessian->charges[k]));
    }
    charge_field_free(field);
}

void charge_hessian_finish(Scf *scf, const MomentList *list, Submatrix changes,
                           QmHessian *hessian) {
    int n = scf->basis->n_atoms;
    int width = 3 * hessian->n_charges;
    Submatrix fields = {hessian->left, hessian->rank, width, (size_t)width};
    g_auto(Submatrix) by_coordinate = submatrix_new(3 * n, hessian->rank);
    for (int i = 0; i < 3 * n; i++)
        vector_assign((size_t)hessian->rank,
                      submatrix_row(by_coordinate, 3 * list->atoms[i % n] + i / n),
                      submatrix_row(changes, i));
    multiply(&scf->work.multiplier, (Submatrix){hessian->coupling, 3 * n, width, (size_t)width}, 1,
             by_coordinate, fields, PRODUCT_ADDS);
    hessian->right = vector_new((size_t)hessian->rank * (size_t)width);
    multiply(&scf->work.multiplier,
             (Submatrix){hessian->right, hessian->rank, width, (size_t)width}, 1,
             submatrix_columns(submatrix_rows(changes, 3 * n, changes.rows), 0, hessian->rank),
             fields, 0);
}
