/* Builds an Amber topology with AmberTools. */
#pragma once

#include "base/log.h"
#include "options/settings.h"

typedef struct {
    const char *input;
    const char *prefix; /* of <prefix>.parm7, .rst7, each ligand's parameters and a failure's log */
    /* The structure in the topology's order. If NULL, it is written as <prefix>_parm.pdb, and only
     * where the input is not in that order. */
    const char *pdb;
    const char *chains, *drop; /* the chains to keep, and residues to leave out; or NULL */
    bool add_hydrogens;
    double ph;
    bool dry_run; /* stop before anything slow, and write nothing */
} TopologyOptions;

/* The rest comes from the rows of options_topology, and "ligand_charge". Among the fields that it
 * adds to `summary` are the paths `parm7`, `rst7` and `pdb` (or null), and `input_matches`: whether
 * the input has the topology's atoms in its order, so that calculations can take it as it is. */
bool stage_mm_parm(const Settings *settings, const TopologyOptions *plan, Log *log, json_t *summary,
                   Error *error);
