/* Lets added water find its hydrogen bonds, while everything else is held. */
#pragma once

#include "prep/solvent/mixture.h"

/* Pushes apart what is too close, and then runs `time` (atomic units) of dynamics at 300 K. In that
 * the oxygens of the rim are held too, so that the water inside keeps its density. */
bool settle_water(Mixture *mixture, double time, guint64 seed, Error *error);
