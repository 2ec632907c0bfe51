/* Amber's water models, with their ions and a box of equilibrated water, as tleap has them. */
#pragma once

#include "base/log.h"
#include "chem/topology.h"

typedef struct {
    GString *text; /* of a topology of one water, one Na+ and one Cl-, in that order */
    Topology *topology;
    Structure *box; /* of three-point water, with its periodic box */
} SolventLibrary;

/* The first atom of its first water, or -1. */
int first_water(const Structure *structure);
/* The model that a topology's water is nearest to. Without water, the one that its protein force
 * field was made for; and without a protein either, that of the default force field, so that a
 * reference reaction gets the water that its enzyme did. */
const char *water_model_of(const Topology *topology);

bool solvent_library_load(SolventLibrary *library, const char *water_model, Log *log, Error *error);
void solvent_library_clear(SolventLibrary *library);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SolventLibrary, solvent_library_clear)
