/* A mutant of a whole system: new side chains in their best rotamers, with the water around them
 * cleared or refilled, and the net charge of the wild type. */
#pragma once

#include "prep/mutation/protein.h"
#include "prep/mutation/templates.h"
#include "prep/mutation/variant.h"
#include "prep/solvent/library.h"

/* What all mutants of one topology are built from. It starts zeroed. */
typedef struct {
    GString *text; /* of the topology */
    ResidueTemplates templates;
    SolventLibrary solvent; /* zeroed if there is no water */
} MutationLibrary;

/* For those variants, a GArray of Variant. */
bool mutation_library_load(MutationLibrary *library, const char *path, const Topology *topology,
                           const GArray *variants, Log *log, Error *error);
void mutation_library_clear(MutationLibrary *library);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MutationLibrary, mutation_library_clear)

/* `wild` has its layers as B-factors. `ion_costs` says by atom how much it would disturb the
 * calculation to have a counter-ion there, and is INFINITY where none may go. */
bool mutant_build(const MutationLibrary *library, const Structure *wild, const Variant *variant,
                  const double *ion_costs, Protein *mutant, MutantChanges *changes, Error *error);
