/* Where to look first for the mode of a reaction, when nothing is known but the geometry. */
#pragma once

#include "ts/eigenbasis.h"

/* Writes amounts of the modes of the eigenbasis. They move the bonds that are half broken, and a
 * little of everything else, so that no symmetry of the geometry can hide the mode. */
void mode_guess(const Eigenbasis *eigenbasis, const LocalModel *local, const double *x,
                double *amounts);
