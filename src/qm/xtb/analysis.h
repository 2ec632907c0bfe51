/* The gap, Mulliken's charges and spins, and Mayer's bond orders. */
#pragma once

#include "qm/xtb/scf.h"

/* Of the state's last run. */
void xtb_analyse(Scf *scf, QmAnalysis *analysis);
