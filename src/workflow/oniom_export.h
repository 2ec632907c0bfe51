/* Writes a system as an ONIOM input file for Gaussian or ORCA. */
#pragma once

#include "prep/structures.h"
#include "workflow/model/system.h"

typedef struct {
    SystemOptions system;
    double movable_radius; /* bohr; for a system whose layers do not say what moves */
    const char *output;
    bool for_orca;
    const char *method;
    bool electrostatic;    /* embedding; else mechanical */
    bool has_total_charge; /* else it is the topology's */
    int total_charge;
    int total_multiplicity; /* 0: the QM region's */
    int n_cores;
    const char *memory;      /* Gaussian's */
    const char *force_field; /* ORCA's file; NULL: named after the topology */
    bool convert_force_field;
    bool dry_run;
} ExportOptions;

typedef struct {
    LayerCounts layers;
    bool used_radius;
    int charge, multiplicity, total_charge, n_links;
    char *force_field; /* ORCA's, or NULL; the caller frees it either way */
} ExportResult;

bool stage_export(const ExportOptions *options, Log *log, ExportResult *result, Error *error);
