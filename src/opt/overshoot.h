/* An embedding's low level lacks some of the high level's curvature in the environment. A loosely
 * held water may then overshoot in every cycle, and swing to and fro for good. So a search measures
 * the missing curvature along such a step, and gives it to the atoms that moved as springs. */
#pragma once

#include "opt/minimum_state.h"

/* From the step that led from state->x to `reached`. */
void overshoot_learn(Minimum *state, const Potential *potential, const Point *reached);

/* Returns the energy at x of the springs, which rest at state->x, and adds their gradient. */
double overshoot_add_springs(const Minimum *state, const double *x, double *gradient);
