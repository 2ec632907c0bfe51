/* The steps of stage_topology, in order. */
#pragma once

#include "chem/topology.h"
#include "prep/scratch_directory.h"
#include "prep/topology.h"

typedef struct {
    const TopologyOptions *options;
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
    PeriodicBox box;     /* the input's, which the PDB file keeps */
} Build;

static inline void build_replace_structure(Build *build, Structure *structure) {
    structure_free(build->structure);
    build->structure = structure;
}

/* topology_leap.c */

/* Starts the commands that load the force field and the user's files. */
bool build_load_libraries(Build *build, Error *error);
/* Has tleap load a mol2 file of the scratch directory as the template of a residue. */
void build_load_mol2(Build *build, const char *residue, const char *file);
/* Asks tleap which residues it has no template for. */
bool build_find_ligands(Build *build, Error *error);
/* Leaves system.parm7 and system.rst7 in the scratch directory. */
bool build_run_leap(Build *build, Error *error);
/* The structure as other programs get it: residues numbered from 1, and no chain names. */
Structure *build_numbered_copy(const Build *build);
GString *pdb_text(const Structure *structure, Error *error);

/* topology_hydrogens.c: on amino acids and water. */
bool build_add_hydrogens(Build *build, Error *error);

/* topology_ligands.c: completes and checks every ligand, and then makes its template. Appends a
 * LigandResult for each to `described`. */
bool build_ligands(Build *build, GArray *described, Error *error);

/* topology_review.c: the built system under the input's chains and numbers, after checks that tleap
 * lost nothing, and warnings of what it added. */
Structure *build_review(Build *build, const Topology *topology, Error *error);
