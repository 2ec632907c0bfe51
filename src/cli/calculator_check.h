/* A --calc-file may load weights and modules that no option names, and so neither a run's identity
 * nor the model's hash sees them change. Its energy does. */
#pragma once

#include "workflow/task.h"

/* Keeps the high level's energy at `x` among the checkpoints. If one is there already, it fails
 * unless the calculator still gives that. */
bool calculator_check_unchanged(const Task *task, const double *x, Error *error);
