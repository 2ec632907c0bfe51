/* Means of correlated samples. */
#pragma once

typedef struct {
    double mean, variance; /* of one sample */
} Moments;

Moments series_moments(const double *values, int count);

/* The variance of their mean, by Geyer's initial positive sequence (Stat. Sci. 7, 473, 1992), with
 * Wolff's correction for a mean that is itself estimated (Comput. Phys. Commun. 156, 143, 2004). It
 * works on the means of blocks of `block` samples. */
double series_variance_of_mean(const double *values, int count, int block);

/* The same for independent values, from their spread. Those that are not finite are left out, and
 * fewer than two give 0. */
double independent_variance_of_mean(const double *values, int count);

/* Where the equilibrated part starts: the cut, within the first half, that leaves the most
 * independent samples (Chodera, J. Chem. Theory Comput. 12, 1799, 2016). */
int series_equilibrated_from(const double *values, int count, int block);
