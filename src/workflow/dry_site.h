/* A charge beside vacuum attracts its neighbours many times too strongly, and a crystal structure
 * has little of the water that would screen it. */
#pragma once

#include "workflow/model/system.h"

#define DRY_SITE_FINDING                                                                           \
    "the site is dry: the QM region has charged groups, and vacuum lies within 8 Å of it"

/* Is the site dry, or has the structure no more water than a crystal? A buried site still feels the
 * unscreened charges on the surface. */
bool structure_needs_water(const Structure *structure, const bool *region);

/* NULL, unless the QM region at x is both dry and charged: then the command that mends it, which
 * the caller frees. */
char *dry_site_remedy(const System *system, const double *x);
/* A small model is meant to lie in vacuum; an enzyme is not. */
bool dry_site_spoils_barrier(const System *system);
