/* From raw structures to layered ones with a topology and a charge. */
#pragma once

#include "prep/extract.h"
#include "prep/topology.h"
#include "workflow/pipeline/context.h"

typedef struct {
    const char *const *inputs; /* ended by NULL */
    SystemOptions system;      /* as they were given; its `reference` is that of the first input */
    ExtractOptions pocket;     /* but for its files; without a centre, none is cut */
    TopologyOptions topology;  /* but for its files */
    bool atoms_are_numbered;   /* by some option that could not follow a change of their order */
    bool solvates;             /* a dry structure whose topology is built */
} PreparationOptions;

typedef struct {
    GPtrArray
        *inputs;    /* to calculate on, ended by NULL; a dry run writes nothing, so may have none */
    char *topology; /* the one that was built, or NULL */
    bool has_charge; /* the pocket gave it */
    int charge;
    /* If the topology has the atoms in another order: the first input as it was given, and by atom
     * of that, its place now. */
    Structure *given;
    int *places;
} Preparation;

void preparation_clear(Preparation *preparation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Preparation, preparation_clear)

/* Cuts the pocket, builds the topology, writes the layers and adds water, as far as the options
 * ask. */
bool pipeline_prepare(Pipeline *pipeline, const PreparationOptions *options, Preparation *result,
                      Error *error);
