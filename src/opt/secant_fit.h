/* A multisecant update: the change to a guessed Hessian that best explains many steps at once.
 *
 * A quasi-Newton update fits its last step exactly, and on the way to a transition state, where
 * curvatures change sign, that invents modes. Here each step counts for less the farther off it was
 * taken: in suitably scaled coordinates the change D minimises |D|^2 + sum |D s - residual|^2 /
 * variance, with a variance that grows as the squares of the step and of its distance. Probes
 * beside the centre are then met almost exactly. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t n, n_steps;
    const double *constants; /* [n]: the guess, which is diagonal */
    /* [n_steps][n]: each step, the change of gradient over it, and where its middle lies, seen from
     * the centre. */
    const double *s, *y, *middle;
} SecantFit;

/* Writes rows of u and v, which are [n_steps][n] and zeroed, and returns how many. D is the sum of
 * u v' + v u' over those. */
size_t secant_fit(const SecantFit *fit, double *u, double *v);
