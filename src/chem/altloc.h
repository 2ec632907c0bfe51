/* Alternate locations. */
#pragma once

#include "base/log.h"
#include "base/text.h"
#include "chem/structure.h"

typedef struct {
    int n_residues;  /* that had alternate locations */
    GArray *orphans; /* of int: atoms that are dropped though the kept conformer has none of their
                        name */
    Examples poses;  /* the ligands whose conformers differ much, with the label that each keeps */
} AltlocChoice;

/* Chooses one label for each residue: that of the highest mean occupancy, and the first on a tie.
 * Residues that are bonded or collide then agree on one. Conformers may be different residues. A
 * water or a ligand that another label's atom displaces is dropped. A conformer with atoms in
 * `wanted`, which may be NULL, is taken whatever its occupancy. Fills `kept`, and blanks every
 * label. */
AltlocChoice altlocs_choose(Structure *structure, const bool *wanted, bool *kept);
/* Marks in `wanted` the atoms of the conformers that a text such as "A:502=B,A:25=B" names. */
bool altlocs_select(const Structure *structure, const char *text, bool *wanted, Error *error);

void altlocs_warn_of_orphans(const Structure *structure, const char *path, const GArray *orphans,
                             Log *log);

/* The first atom that has a label, or -1. */
int altlocs_first(const Structure *structure);
