#include "math/anderson.h"

#include "math/matrix.h"
#include "math/vector.h"

#include <lapacke.h>

/* Added to the unit diagonal of the overlaps, which bounds the weights. */
#define REGULARISATION 1e-4

struct Anderson {
    size_t n;
    int memory, n_points;
    double *last_x, *last_step;
    double *moves, *changes; /* [memory][n]: of x and of the step, over the length of the second */
    double *overlaps;        /* [memory][memory], of the changes */
};

Anderson *anderson_new(size_t n, int memory) {
    size_t m = (size_t)memory;
    return g_memdup2(&(Anderson){n, memory, 0, vector_new(n), vector_new(n), matrix_new(m, n),
                                 matrix_new(m, n), matrix_new(m, m)},
                     sizeof(Anderson));
}

void anderson_free(Anderson *self) {
    g_free(self->last_x);
    g_free(self->last_step);
    g_free(self->moves);
    g_free(self->changes);
    g_free(self->overlaps);
    g_free(self);
}

void anderson_forget(Anderson *self) {
    self->n_points = 0;
}

static void remember(Anderson *self, const double *x, const double *step, int count) {
    size_t n = self->n;
    int row = (self->n_points - 1) % self->memory;
    double *move = self->moves + (size_t)row * n;
    double *change = self->changes + (size_t)row * n;
    vector_subtract(n, move, x, self->last_x);
    vector_subtract(n, change, step, self->last_step);
    double length = vector_normalise(n, change);
    vector_scale(n, move, length > 0 ? 1 / length : 0);
    for (int i = 0; i < count; i++)
        self->overlaps[i * self->memory + row] = self->overlaps[row * self->memory + i] =
            vector_dot(n, change, self->changes + (size_t)i * n) + (i == row) * REGULARISATION;
}

void anderson_advance(Anderson *self, double *x, const double *step, double damping) {
    size_t n = self->n;
    int count = MIN(self->n_points, self->memory);
    if (count)
        remember(self, x, step, count);
    self->n_points++;
    vector_assign(n, self->last_x, x);
    vector_assign(n, self->last_step, step);
    vector_add(n, x, damping, step);
    g_autofree double *factor = vector_copy((size_t)count * (size_t)self->memory, self->overlaps);
    g_autofree double *weights = vector_new((size_t)count);
    for (int i = 0; i < count; i++)
        weights[i] = vector_dot(n, step, self->changes + (size_t)i * n);
    if (!count ||
        LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', count, 1, factor, self->memory, weights, count))
        return;
    for (int i = 0; i < count; i++) {
        vector_add(n, x, -weights[i], self->moves + (size_t)i * n);
        vector_add(n, x, -damping * weights[i], self->changes + (size_t)i * n);
    }
}
