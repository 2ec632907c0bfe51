#include "qm/xtb/fermi.h"

#include <math.h>

enum { MOST_STEPS = 200 };
#define EDGE 40 /* in kT: a level that is farther off is full or empty */

/* Returns the surplus of electrons, and its derivative by the Fermi level. */
static double fill(int n, const double *levels, int n_electrons, double fermi_level, double kt,
                   double *occupations, double *slope) {
    double surplus = -n_electrons;
    *slope = 0;
    for (int i = 0; i < n; i++) {
        double t = (levels[i] - fermi_level) / kt;
        double f = occupations[i] = fabs(t) > EDGE ? t < 0 : 1 / (1 + exp(t));
        surplus += f;
        *slope += f * (1 - f) / kt;
    }
    return surplus;
}

/* Newton's method within a bracket. */
void fermi_occupy(int n, const double *levels, int n_electrons, double kt, double *occupations) {
    double low = INFINITY;
    double high = -INFINITY;
    for (int i = 0; i < n; i++) {
        low = fmin(low, levels[i] - 2 * EDGE * kt);
        high = fmax(high, levels[i] + 2 * EDGE * kt);
    }
    double level = n_electrons <= 0   ? low
                   : n_electrons >= n ? high
                                      : (levels[n_electrons - 1] + levels[n_electrons]) / 2;
    for (int step = 0; step < MOST_STEPS; step++) {
        double slope = 0;
        double surplus = fill(n, levels, n_electrons, level, kt, occupations, &slope);
        if (fabs(surplus) < 1e-13)
            return;
        *(surplus > 0 ? &high : &low) = level;
        level -= surplus / slope;
        if (!(level > low && level < high))
            level = (low + high) / 2;
    }
}

double fermi_entropy_energy(int n, const double *occupations, double kt) {
    double sum = 0;
    for (const double *f = occupations; f < occupations + n; f++)
        if (*f > 0 && *f < 1)
            sum += *f * log(*f) + (1 - *f) * log1p(-*f);
    return kt * sum;
}
