/* A prior's hyperparameters, from the marginal likelihood of the training points alone. */
#pragma once

#include "qm/correction/covariance.h"

/* The orders of magnitude that a difference between two levels has. */
Hyperparameters hyperparameters_typical(void);
/* Climbs from `start`, by a compass search. It takes some dozens of regressions. */
Hyperparameters hyperparameters_fit(Hyperparameters start, const GPtrArray *observations);
