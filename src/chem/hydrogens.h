/* The hydrogens of a molecule that no template describes. */
#pragma once

#include "chem/structure.h"

/* The number of hydrogens that its carbons seem to lack; `first` gets one such carbon. */
int hydrogens_missing_on_carbon(const Structure *molecule, int *first);

/* "C10H10O6". The caller frees it. */
char *structure_formula(const Structure *structure);
