/* The states of a reaction, R, TS1, IM1, ... P, as a level diagram. */
#pragma once

#include "workflow/task.h"

/* `energies` (hartree) are those of the reactant and then of each step's top and end, so their
 * number is odd. Writes energy_diagram_<name>.png, and returns its entry for a summary. */
json_t *diagram_write(const Task *task, const char *name, const char *y_label,
                      const GArray *energies, Error *error);

/* Appends a step. Where the last one ended is taken for where this one starts. */
void diagram_add_step(GArray *energies, const double step[3]);
