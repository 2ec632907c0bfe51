/* Where water goes in the empty part of a sphere. */
#pragma once

#include "prep/solvent/mixture.h"

/* Does a periodic snapshot's own cell, around the centre, hold the whole sphere? */
bool packing_is_needless(const Mixture *mixture);
/* Adds the library's water, repeated in space at the density of the liquid, wherever it has room.
 * Some of it ends too near its neighbours, and has to be relaxed. A periodic snapshot gets the
 * images of its own. */
void packing_tile(Mixture *mixture);
/* Adds one water to each cavity within the rim that has a polar wall. Returns how many. */
int packing_fill_cavities(Mixture *mixture);
/* Adds at most `most` waters to the room around `vacated`, a GArray of Vec: one at a time, each at
 * the length of a hydrogen bond from a polar atom. */
void packing_refill(Mixture *mixture, const GArray *vacated, int most);
