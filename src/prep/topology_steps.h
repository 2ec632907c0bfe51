/* The steps of stage_mm_parm, in order. */
#pragma once

#include "chem/topology.h"
#include "prep/scratch_directory.h"
#include "prep/topology.h"

typedef struct {
    const Settings *settings;
    const TopologyOptions *plan;
    Log *log;
    ScratchDirectory scratch;
    Structure *structure;       /* the steps change its atoms, but never its residues */
    GArray *disulfides;         /* of Edge, between residues */
    GHashTable *charges;        /* a residue map; see `total_charge` */
    const double *total_charge; /* --ligand-charge, if that is one number */
    /* tleap's commands: later ones win, so estimates go with the first and the user's files with
     * the second. */
    GString *force_field, *additions;
    GHashTable *aliases; /* residue name -> the variable that holds its template in tleap */
    GPtrArray *ligands;  /* the names of the residues that need a template made */
} Build;

void build_replace_structure(Build *build, Structure *structure);

/* mm_parm_leap.c */

/* Starts the commands that load the force field and the user's files. */
bool build_load_libraries(Build *build, Error *error);
/* Has tleap load a mol2 file of the workshop as the template of a residue. */
void build_load_mol2(Build *build, const char *residue, const char *file);
/* Asks tleap which residues it has no template for. */
bool build_find_ligands(Build *build, Error *error);
/* Leaves system.parm7 and system.rst7 in the workshop. */
bool build_run_leap(Build *build, Error *error);
/* The structure as other programs get it: residues numbered from 1, and no chain names. */
Structure *build_numbered_copy(const Build *build);
GString *pdb_text(const Structure *structure, Error *error);

/* mm_parm_hydrogens.c: on amino acids and water. */
bool build_add_hydrogens(Build *build, Error *error);

/* mm_parm_ligands.c: completes and checks every ligand, and then makes its template. Appends a
 * description of each to `described`. */
bool build_ligands(Build *build, json_t *described, Error *error);

/* mm_parm_review.c: the built system under the input's chains and numbers, after checks that tleap
 * lost nothing, and warnings of what it added. */
Structure *build_review(Build *build, const Topology *topology, Error *error);
