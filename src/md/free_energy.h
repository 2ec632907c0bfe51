/* From umbrella windows to a profile and a barrier. The variable rises from reactant to product.
 *
 * The barrier is that of transition-state theory (Dietschreit et al., J. Chem. Phys. 157, 084113,
 * 2022), so that Eyring's equation gives its rate, whatever the scale of the variable:
 *
 *   barrier = -kT log( density at the top x thermal wavelength / probability of the reactant )
 */
#pragma once

#include "md/mbar.h"

typedef struct {
    double start, end; /* the top is sought between these */
    double spacing;    /* of the profile's points */
} ProfileOptions;

/* Energies are in hartree. */
typedef struct {
    int n_points;
    double *values,
        *energies;       /* the latter from the reactant's minimum; infinite without samples */
    double kernel_width; /* each point is an average over a Gaussian that wide */
    int reactant, top, product; /* points; `top` is -1 if the profile has no barrier */
} FreeEnergyProfile;

FreeEnergyProfile profile_new(const Mbar *mbar, ProfileOptions options);
void profile_clear(FreeEnergyProfile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FreeEnergyProfile, profile_clear)
/* A point's free energy against the reactant's basin, by an MBAR that may be of other samples. */
double profile_height(const FreeEnergyProfile *profile, const Mbar *mbar, int point);
/* A new array of each point's standard error, against the reactant's basin. */
double *profile_errors(const FreeEnergyProfile *profile, const Mbar *mbar, int block);

typedef struct {
    double value, variance;
} Estimate;

/* These take the top from a profile that has one, which may be of other samples. `by_window` gets
 * each window's part of the variance, and may be NULL. `speed` is the mean root of the variable's
 * mobility at the top, in atomic units. */
Estimate profile_barrier(const FreeEnergyProfile *profile, const Mbar *mbar, double speed,
                         int block, double *by_window);
/* From basin to basin. */
Estimate profile_reaction_energy(const FreeEnergyProfile *profile, const Mbar *mbar, int block,
                                 double *by_window);

/* Eyring's, in 1 / s. */
double rate_constant(double barrier, double kt);
