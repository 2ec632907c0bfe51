/* A reaction whose transition state is known from another conformer, variant or region. Its
 * reacting distances lead to the new transition state without a path search. */
#pragma once

#include "workflow/pipeline/context.h"

/* It starts zeroed. Atoms are counted within the QM region, so the rest of the system may differ.
 */
typedef struct KnownReaction {
    int n_atoms;
    double *states[N_STATES];        /* [n_atoms][3], bohr */
    GArray *pairs;                   /* of Edge: the bonds that change */
    double barrier, reaction_energy; /* hartree */
    bool starts_at_top; /* the pipeline's structure is near the transition state, and no reactant */
} KnownReaction;

/* `states` has the reactant, the transition state and the product. */
void known_reaction_set(KnownReaction *known, const Task *task, const Frames *states);
void known_reaction_clear(KnownReaction *known);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KnownReaction, known_reaction_clear)

/* Sets the result's `path` to one that rises from the pipeline's structure to that reaction's
 * transition state, after the dynamics that the options ask for. As with pipeline_find_path, a
 * failed check leaves none. */
bool pipeline_follow_known_reaction(Pipeline *pipeline, Error *error);
