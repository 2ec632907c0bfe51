/* Alternate locations. */
#pragma once

#include "base/log.h"
#include "chem/structure.h"

typedef struct {
    int n_residues;  /* that had alternate locations */
    GArray *orphans; /* of int: atoms that are dropped though the kept conformer has none of their
                        name */
} AltlocChoice;

/* Chooses one label for each residue: that of the highest mean occupancy, and the first on a tie.
 * Residues that are bonded or collide then agree on one. Conformers may be different residues. A
 * water or a ligand that another label's atom displaces is dropped. Fills `kept`, and blanks every
 * label. */
AltlocChoice altlocs_choose(Structure *structure, bool *kept);

void altlocs_warn_of_orphans(const Structure *structure, const char *path, const GArray *orphans,
                             Log *log);

/* The first atom that has a label, or -1. */
int altlocs_first(const Structure *structure);
