/* Counter-ions. */
#pragma once

#include "prep/solvent/mixture.h"

/* Of the kept atoms, in e. */
double mixture_own_charge(const Mixture *mixture);

/* Puts sodium or chloride in the place of waters until `charge` is cancelled: one at a time, where
 * the solute and the ions before it attract it most. They go to the frozen rim, so that none can
 * wander to the reaction. Returns false, and changes nothing, if the rim has too little water.
 *
 * `costs` is NULL, or by atom of the structure. The ions then replace those of its own waters whose
 * oxygens cost least, whatever the attraction. */
bool ions_place(Mixture *mixture, int charge, const double *costs);
