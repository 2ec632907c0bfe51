/* The water and the counter-ions of a mutant. */
#pragma once

#include "prep/mutation/protein.h"
#include "prep/solvent/library.h"

/* Removes the waters that the new side chains displace, and fills the room that the old ones left.
 * A change of charge is cancelled by ions in the place of distant waters, if there are such; and
 * `ion_costs` is as for mutant_build. */
bool hydration_adjust(Protein *protein, const SolventLibrary *library, const double *ion_costs,
                      MutantChanges *changes, Error *error);
