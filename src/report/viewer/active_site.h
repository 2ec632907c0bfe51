/* What a page shows around the atoms that react. `core` is a mask of those, and x is in bohr. */
#pragma once

#include "workflow/model/system.h"

/* Sets the core's entries of `mask`, and those of each residue with a heavy atom within 4 Å of one
 * of the core's, without the hydrogens on its carbons. */
void site_select(const System *system, const bool *core, const double *x, bool *mask);
/* The same for the residue that starts at that atom. */
void site_select_residue(const System *system, const double *x, int start, bool *mask);

/* The hydrogen bonds and the bonds to metals that have an end in the core, as a GArray of Edge
 * between heavy atoms. Of each, `a` is in the core. */
GArray *site_contacts(const System *system, const bool *core, const double *x);

/* "CHO 232 O7", or for an atom without a name "O12". */
AtomLabel site_atom_name(const System *system, int atom);
