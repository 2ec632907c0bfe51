/* Puts another amino acid in the place of one. */
#pragma once

#include "prep/mutation/protein.h"
#include "prep/mutation/templates.h"

/* Replaces the residue that starts at atom `start`. The new one has the template's charges, and the
 * template's terms wherever an atom besides N, H, CA, C, O and OXT takes part; all other parameters
 * stay. Its side chain has the old one's layer and, as far as both go, its torsions. The atoms that
 * those place are marked in `inherited`, which is by atom of the new residue. */
bool side_chain_replace(Protein *protein, int start, const ResidueTemplate *template,
                        bool *inherited, Error *error);
