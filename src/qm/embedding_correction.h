/* Lets an engine that takes no point charges feel them through one that does:
 *
 *   E = vacuum engine + polarisable engine among the charges - polarisable engine in vacuum */
#pragma once

#include "qm/engine.h"

/* Takes ownership of both. The atomic charges and the analysis are the second's. */
QmEngine *embedding_correction_new(QmEngine *vacuum, QmEngine *polarisable);
