/* The terms of the functional that belong to one atom. */
#pragma once

#include "qm/xtb/basis.h"

typedef struct {
    const Basis *basis;
    int slot;
    const double *moments;
    double *potentials; /* added to */
} AtomSite;

/* Each returns its energy. */
double on_site_levels(AtomSite site, double coordination);
double on_site_third_order(AtomSite site, double charge);
double on_site_multipoles(AtomSite site);
double on_site_spin(AtomSite site);

/* Of the first by the coordination number. */
double on_site_level_slope(AtomSite site);
/* Of the second by the charges of two shells of the atom, which count from 0. */
double on_site_third_order_curvature(AtomSite site, int a, int b);
