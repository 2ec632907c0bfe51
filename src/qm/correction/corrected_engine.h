/* An engine plus the learned difference to an upper level. */
#pragma once

#include "qm/correction/gaussian_process.h"

/* With an `anchor`, a term that is linear in the positions makes up what the process misses there,
 * so that the energy and the whole gradient are the upper level's own at that geometry. It suits a
 * search nearby; for dynamics give NULL.
 *
 * Of the upper engine it takes only the traits. The lower engine and the process must outlive it.
 * Its analysis is the lower engine's. */
QmEngine *corrected_engine_new(const QmEngine *lower, const QmEngine *upper, PointCharges charges,
                               const GaussianProcess *process, const Difference *anchor);
