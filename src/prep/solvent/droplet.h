/* A sphere of water and counter-ions around an active site, with a frozen rim. */
#pragma once

#include "prep/structures.h"

/* Lengths are in angstrom. */
typedef struct {
    StructureSource source;
    /* Selections. Either stands in for the other, and the input's QM layer for both. */
    const char *centre, *model;
    double radius;        /* 0: enough for the movable layer and a rim */
    double radius_freeze; /* from the QM region; may be INFINITY. NAN: as the input's layers, or the
                             usual */
    bool alone;           /* keep only the molecules of the centre */
    bool keeps_solvent;   /* even that of a periodic snapshot, so that atom numbers hold */
    bool neutralise;
    const char *water_model; /* for a topology without water; NULL: that of its force field */
    guint64 seed;
    const char *output_pdb, *output_topology;
    bool dry_run;
} DropletOptions;

typedef struct {
    LayerCounts layers;
    int n_waters, n_waters_added, n_ions_added;
    const char *ion; /* that was added */
    const char *water_model;
    double net_charge;
    FormalCharge qm_charge;
    Vec centre;    /* angstrom */
    double radius; /* angstrom */
} DropletResult;

bool stage_droplet(const DropletOptions *options, Log *log, DropletResult *result, Error *error);
