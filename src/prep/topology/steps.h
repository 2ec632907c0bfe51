/* The steps of stage_topology, in order. */
#pragma once

#include "chem/topology.h"
#include "prep/scratch_directory.h"
#include "prep/topology.h"

#define OTHER_WAYS                                                                                 \
    "give its own parameters with --template and --frcmod, or leave it out with --drop"

typedef struct {
    int start, end;      /* its atoms */
    bool fills_gap;      /* it is not in the input */
    bool lacks_template; /* so one is made for it */
    bool is_standard; /* an amino acid or nucleotide that only its state or its bonds set apart */
    /* These are of a residue whose template was made. */
    char alias[4];    /* the variable that holds the template in tleap */
    Structure *whole; /* its atoms in the template's order */
    int n_given;      /* the first of those, which the input has */
    int charge;
} BuildResidue;

typedef struct {
    const TopologyOptions *options;
    Log *log;
    ScratchDirectory scratch;
    Structure *structure; /* after build_index, only its names and single atoms' places change */
    int n_residues;
    BuildResidue *residues;
    int *residue_of;            /* by atom, as are the next four */
    int *parent;                /* the atom that bears a hydrogen; else -1 */
    int *metal;                 /* the nearest metal that it binds, or -1 */
    double *oxidation;          /* of a metal whose template was made; else NAN */
    bool *dropped;              /* a hydrogen that the residue's state has no place for */
    Graph *bonds;               /* covalent, by distance */
    GArray *coordination;       /* of Edge, from a metal to its ligand */
    GArray *disulfides;         /* of Edge, between residues */
    GHashTable *charges;        /* a residue map; see `total_charge` */
    const double *total_charge; /* --ligand-charge, if that is one number */
    /* tleap's commands: later ones win, so estimates go with the first and the user's files with
     * the second. The third are for the system, once it is loaded. */
    GString *force_field, *additions, *links;
    GHashTable *aliases; /* residue name -> the variable that holds the user's template in tleap */
    int n_variables, n_own_types;
    PeriodicBox box; /* the input's, which the PDB file keeps */
} Build;

static inline void build_replace_structure(Build *build, Structure *structure) {
    structure_free(build->structure);
    build->structure = structure;
}

/* input.c: reads, chooses and completes the atoms, and indexes them. */
bool build_read_input(Build *build, Error *error);

/* residues.c */

/* Fills in what Build says of the structure's residues and atoms. */
void build_index(Build *build, const bool *fills_gap);
void build_index_clear(Build *build);
/* Fills in `metal` and `coordination` anew. */
void build_find_coordination(Build *build);
const Atom *build_first_atom(const Build *build, int residue);
/* The residue's atom of this name, or -1. */
int build_find(const Build *build, int residue, const char *name);
int build_count_hydrogens(const Build *build, int atom);
int build_count_heavy_neighbours(const Build *build, int atom);
/* Where a proton on it would point: away from its bonds to heavy atoms. Not a unit vector. */
Vec build_outward(const Build *build, int atom);
void build_drop_hydrogens(Build *build, int atom);
void build_rename(Build *build, int residue, const char *name);
/* Of the names in a residue map, which that option gave, that no residue has. */
void build_warn_of_unused(const Build *build, GHashTable *map, const char *option);
bool build_starts_chain(const Build *build, int residue);
bool build_ends_chain(const Build *build, int residue);
bool build_is_amino_acid(const Build *build, int residue);
/* An amino acid that is bonded to no other, such as a substrate. */
bool build_is_free_amino_acid(const Build *build, int residue);
/* Has it N, CA, C and O, bonded as in a peptide? */
bool build_has_backbone(const Build *build, int residue);
/* Are these atoms of two residues, which are as close as in a bond, more than a clash? */
bool build_joins(const Build *build, int a, int b);
/* Is an atom outside its backbone bonded to another residue? */
bool build_side_chain_is_linked(const Build *build, int residue);

/* gaps.c: caps the chain gaps of a structure whose chains were ended at them. Returns, by atom of
 * the new structure, whether it was added. */
bool *build_cap_gaps(Build *build);

/* metals.c */

/* Names each ion after its charge, and marks it as in need of a template. */
bool build_name_ions(Build *build, Error *error);
bool build_is_ion(const Build *build, int residue);
/* The sum of the oxidation states of a residue's metals, or an ion's charge, unless -l says more.
 */
int build_usual_metal_charge(const Build *build, int residue);
/* Appends a MetalResult for each metal. `charges` are by residue. */
void build_describe_metals(const Build *build, const double *charges, GArray *described);

/* flips.c: turns over the amides and imidazole rings that fit their neighbours clearly better that
 * way. Appends an AtomLabel for each. */
void build_flip_side_chains(Build *build, GArray *described);

/* protonation.c: names each amino acid after its state. Appends a StateResult for those of note. */
bool build_choose_states(Build *build, GArray *described, Error *error);

/* leap.c */

/* Starts the commands that load the force field and the user's files. */
bool build_load_libraries(Build *build, Error *error);
/* Has tleap load a mol2 file of the scratch directory into a new variable, whose name it gives. */
bool build_load_mol2(Build *build, const char *file, char alias[4], Error *error);
bool build_is_users_template(const Build *build, const char *name);
/* Asks tleap which residues it has no fitting template for. */
bool build_find_unknown(Build *build, Error *error);
/* tleap gets no hydrogens for the templates that it has, so that their names do not matter. */
bool build_withholds(const Build *build, int atom);
/* What tleap gets of a residue. */
Structure *build_atoms_for_leap(const Build *build, int residue);
/* Leaves system.parm7 and system.rst7 in the scratch directory. */
bool build_run_leap(Build *build, Error *error);
GString *pdb_text(const Structure *structure, Error *error);

/* ligands.c: completes and checks every residue that lacks a template, and then makes it one.
 * Appends a LigandResult for each kind to `described`. */
bool build_ligands(Build *build, GArray *described, Error *error);
/* Only finds the charges of those that are wanted. */
void build_judge_ligands(Build *build, LigandCharge *charges);

/* review.c: the built system under the input's chains and numbers and with its hydrogens, after
 * checks that tleap lost nothing, and warnings of what it added. */
Structure *build_review(Build *build, const Topology *topology, Error *error);

/* relax.c: moves the atoms that were added to where they fit. */
void build_relax(const Build *build, const Topology *topology, const bool *added, Structure *built);
