/* Turns an ONIOM input file of Gaussian or ORCA into an XYZ file and a layered PDB file. */
#pragma once

#include "prep/structures.h"

typedef struct {
    const char *input;
    const char *program;   /* as oniom_input_mode gives it */
    const char *reference; /* a PDB file with the atoms' names, or NULL */
    bool trust_order;      /* of that file, where the input has no digest */
    const char *prefix;    /* of <prefix>.xyz and <prefix>_layered.pdb */
    bool dry_run;
} ImportOptions;

typedef struct {
    LayerCounts layers;
    int charge, multiplicity;
    GPtrArray *written; /* absolute paths; the caller frees it either way */
} ImportResult;

bool stage_import(const ImportOptions *options, Log *log, ImportResult *result, Error *error);
