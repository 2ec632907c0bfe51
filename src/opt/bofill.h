/* The Hessian update of Bofill 1994: the symmetric rank-one and Powell updates, mixed by the angle
 * between the step s and the residual m, which is the change of gradient less the one expected. It
 * lets the Hessian be indefinite. */
#pragma once

/* The Hessian gains weight (u v' + v u') for each of the three pairs. */
typedef struct {
    double residual_residual, residual_step, step_step;
} Bofill;

/* From the three dot products. */
static inline Bofill bofill_weights(double ss, double ms, double mm) {
    if (mm * ss == 0)
        return (Bofill){0, 0, 0};
    double powell = 1 - ms * ms / (mm * ss);
    return (Bofill){0.5 * ms / (mm * ss), powell / ss, -0.5 * powell * ms / (ss * ss)};
}
