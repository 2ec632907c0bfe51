/* Lets added water find its hydrogen bonds, while everything else is held. */
#pragma once

#include "base/log.h"
#include "prep/solvent/mixture.h"

/* Pushes apart what is too close, runs dynamics at 300 K, and fills the cavities that form. In the
 * dynamics the oxygens of the rim are held too, so that the water inside keeps its density. */
bool settle_water(Mixture *mixture, guint64 seed, Log *log, Error *error);
