#include "qm/xtb/frontier_model.h"

#include "math/matrix.h"
#include "math/vector.h"
#include "qm/xtb/fermi.h"

#include <lapacke.h>

enum { MOST_STEPS = 60, MOST_HALVINGS = 20 };
/* In hartree. The step of the SCF is a small difference of a residual and these changes. */
#define TOLERANCE 1e-13

/* Fills the levels after they have moved, and returns how far the moves are from those that this
 * causes. */
static double mismatch_of(const FrontierModel *model, const double *moves, double *changes,
                          double *mismatch) {
    int n = model->shifts.rows;
    for (int i = 0; i < n; i++)
        mismatch[i] = model->levels[i] + moves[i];
    for (int spin = 0; spin < model->n_spins; spin++) {
        int first = model->first[spin];
        fermi_occupy(model->first[spin + 1] - first, mismatch + first, model->n_electrons[spin],
                     model->kt, changes + first);
    }
    vector_add((size_t)n, changes, -1, model->occupations);
    for (int i = 0; i < n; i++)
        mismatch[i] = vector_dot((size_t)n, submatrix_row(model->shifts, i), changes) - moves[i];
    return vector_norm((size_t)n, mismatch);
}

/* Replaces the mismatch by Newton's step. Each spin keeps its electrons. */
static bool newton_step(const FrontierModel *model, const double *changes, double *mismatch) {
    size_t n = (size_t)model->shifts.rows;
    g_autofree double *slopes = vector_new(n);
    g_autofree double *jacobian = matrix_new(n, n); /* by columns */
    g_autofree int *pivots = g_new(int, n);
    for (size_t i = 0; i < n; i++) {
        double f = model->occupations[i] + changes[i];
        slopes[i] = fmax(f * (1 - f), 1e-30) / model->kt;
    }
    for (int spin = 0; spin < model->n_spins; spin++) {
        int first = model->first[spin];
        int count = model->first[spin + 1] - first;
        double total = cblas_dasum(count, slopes + first, 1);
        for (int i = 0; i < (int)n; i++) {
            const double *row = submatrix_row(model->shifts, i);
            double mean = vector_dot((size_t)count, row + first, slopes + first) / total;
            for (int j = first; j < first + count; j++)
                jacobian[(size_t)j * n + (size_t)i] = (i == j) + (row[j] - mean) * slopes[j];
        }
    }
    return !LAPACKE_dgesv_work(LAPACK_COL_MAJOR, (int)n, 1, jacobian, (int)n, pivots, mismatch,
                               (int)n);
}

void frontier_model_solve(const FrontierModel *model, double *changes) {
    size_t n = (size_t)model->shifts.rows;
    g_autofree double *moves = vector_new(3 * n);
    double *step = moves + n;
    double *mismatch = step + n;
    double size = mismatch_of(model, moves, changes, mismatch);
    for (int k = 0; k < MOST_STEPS && size > TOLERANCE && newton_step(model, changes, mismatch);
         k++) {
        double before = size;
        vector_assign(n, step, mismatch);
        vector_add(n, moves, 1, step);
        for (int i = 0; (size = mismatch_of(model, moves, changes, mismatch)) >= before; i++) {
            if (i == MOST_HALVINGS)
                return;
            vector_scale(n, step, 0.5);
            vector_add(n, moves, -1, step);
        }
    }
}
