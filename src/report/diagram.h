/* The figures of a reaction: the energy along some frames, and its states as a level diagram. */
#pragma once

#include "base/json.h"
#include "workflow/task.h"

/* Draws and lists a profile of the frames' energies, above that of the first. */
bool draw_profile(const Task *task, const char *name, const char *x_label, const Frames *frames,
                  Error *error);

typedef struct {
    const char *directory;
    const char *name; /* its file is energy_diagram_<name>.png */
    const char *y_label;
    const double *energies; /* hartree: the reactant's, and then each step's top and end */
    guint n_states;
    bool unconverged; /* its tops are the highest images of a path that did not converge */
} Diagram;

/* The caller frees it. */
char *diagram_path(const Diagram *diagram);
bool diagram_draw(const Diagram *diagram, Error *error);
/* Its entry in a summary's `energy_diagrams`. */
json_t *diagram_describe(const Diagram *diagram);
/* Those of its fields that give the states: `labels`, `energies_au` and `energies_kcal`. */
json_t *diagram_describe_states(const Diagram *diagram);
/* Appends it as a table. */
void diagram_print(const Diagram *diagram, const char *title, GString *text);
