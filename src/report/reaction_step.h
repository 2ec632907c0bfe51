/* What a step's three states say beyond their energies. */
#pragma once

#include "base/json.h"
#include "workflow/pipeline/result.h"

/* Adds the enthalpy and the entropy of activation, for a kind of free energy that the step has. */
void report_activation(const ReactionStep *step, EnergyKind kind, json_t *energies);
/* The lengths at R, TS and P of the bonds that change. The step must have its states. */
json_t *describe_distances(const Task *task, const ReactionStep *step);
json_t *describe_basin(const BasinOutcome *basin);
/* Appends the first two as text, as far as the step has them. */
void print_step(const Task *task, const ReactionStep *step, GString *text);
