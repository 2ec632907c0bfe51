#include "qm/xtb/extrapolation.h"

#include "math/vector.h"

void extrapolation_clear(Extrapolation *history) {
    for (int i = 0; i < EXTRAPOLATED_STEPS; i++) {
        g_free(history->moments[i]);
        submatrix_free(&history->projectors[i][0]);
        submatrix_free(&history->projectors[i][1]);
    }
}

void extrapolation_record(Extrapolation *history, const Spins *spins, const double *moments) {
    int place = history->n_steps++ % EXTRAPOLATED_STEPS;
    g_free(history->moments[place]);
    history->moments[place] = vector_copy((size_t)spins->basis->n_moments, moments);
    for (int spin = 0; spin < spins->n_spins; spin++) {
        const Orbitals *o = &spins->orbitals[spin];
        Submatrix *projector = &history->projectors[place][spin];
        Submatrix occupied = submatrix_rows(o->coefficients, 0, o->n_electrons);
        Submatrix half = submatrix_rows(spins->work->scratch[0], 0, o->n_electrons);
        if (!projector->at)
            *projector = submatrix_new(o->n, o->n);
        multiply(&spins->work->multiplier, half, 1, occupied, spins->overlap, 0);
        multiply(&spins->work->multiplier, *projector, 1, half, occupied, TRANSPOSE_A);
    }
}

/* The weight of the step that lies `back` steps back, of `count`. */
static double weight_of(int back, int count) {
    double weight = (4.0 * count - 2) / (count + 1);
    for (int m = 1; m < back; m++)
        weight *= -(m + 1.0) / m * (count - m) / (count + m + 1);
    return weight;
}

void extrapolation_predict(const Extrapolation *history, const Spins *spins, double *moments) {
    int count = MIN(history->n_steps, EXTRAPOLATED_STEPS);
    size_t n_moments = (size_t)spins->basis->n_moments;
    Submatrix sum = spins->work->scratch[0];
    vector_scale(n_moments, moments, 0);
    for (int back = 1; back <= count; back++)
        vector_add(n_moments, moments, weight_of(back, count),
                   history->moments[(history->n_steps - back) % EXTRAPOLATED_STEPS]);
    for (int spin = 0; spin < spins->n_spins; spin++) {
        const Orbitals *o = &spins->orbitals[spin];
        Submatrix occupied = submatrix_rows(o->coefficients, 0, o->n_electrons);
        Submatrix last = submatrix_rows(spins->work->scratch[1], 0, o->n_electrons);
        submatrix_zero(sum);
        for (int back = 1; back <= count; back++)
            vector_add(
                (size_t)sum.rows * sum.stride, sum.at, weight_of(back, count),
                history->projectors[(history->n_steps - back) % EXTRAPOLATED_STEPS][spin].at);
        submatrix_assign(last, occupied);
        multiply(&spins->work->multiplier, occupied, 1, last, sum, 0);
    }
}
