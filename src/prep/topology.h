/* Builds an Amber topology with AmberTools. */
#pragma once

#include "base/error.h"
#include "base/log.h"
#include "chem/structure.h"

/* Which free ligands get their charges at their AM1 minimum. */
typedef enum { RELAX_NONE, RELAX_SMALL, RELAX_ALL } Relaxation;

typedef struct {
    const char *input;
    const char *reference, *topology; /* which name the atoms of an input without names; or NULL */
    int frame;
    const char *prefix; /* of <prefix>.parm7, .rst7, each ligand's parameters and a failure's log */
    /* The structure in the topology's order. If NULL, it is written as <prefix>_parm.pdb, and only
     * where the input is not in that order. */
    const char *pdb;
    const char *chains, *drop; /* the chains to keep, and residues to leave out; or NULL */
    const char *altlocs;       /* as in a StructureSource */
    const char *keep;          /* a selection, to be cut out as free molecules; or NULL */
    const char *ligand_charge, *ligand_multiplicity; /* as the flags take them, or NULL */
    const char *const *templates, *const *frcmods;   /* paths, ended by NULL */
    const char *const *ligands; /* NAME=SMILES or NAME=FILE, ended by NULL; or NULL */
    const char *states;         /* as the flag takes them, or NULL */
    Relaxation relaxation;
    bool ff14sb; /* with TIP3P, in the place of ff19SB with OPC3 */
    bool end_chains_at_gaps, keep_scratch;
    bool images_quietly; /* as a later step will say what it moves in a periodic snapshot */
    bool add_hydrogens, flip_side_chains;
    bool completes_assembly; /* only for an input that is a PDB or mmCIF file */
    double ph;
    bool dry_run; /* stop before anything slow, and write nothing */
} TopologyOptions;

/* A residue that the force field lacks. */
typedef struct {
    char *name, *formula;
    int charge, multiplicity, n_copies;
    const char *bonds_from;  /* "--ligand", "dictionary" or "geometry" */
    const char *charge_from; /* an option, "hydrogens", "pH" or "usual oxidation state" */
    GPtrArray *links;        /* its bonds to other residues, in words */
    char *mol2, *frcmod; /* the parameters that were made for a free organic molecule; or NULL */
} LigandResult;

/* A protonation state of note. */
typedef struct {
    AtomLabel residue;
    const char *state, *reason;
    double pka; /* NAN if it played no part */
    bool near_site;
    char partners[2][64]; /* in words, the hydrogen bonds of its two atoms; or empty */
} StateResult;

typedef struct {
    Atom atom;
    double distance; /* angstrom */
} MetalLigand;

typedef struct {
    AtomLabel residue;
    int number;
    double oxidation_state; /* the mean in its residue; NAN with the user's template */
    int site_charge;
    GArray *ligands; /* of MetalLigand */
} MetalResult;

/* A dry run has only the ligands, and the states that need no pKa. */
typedef struct {
    GArray *ligands, *states, *metals; /* of LigandResult, StateResult and MetalResult */
    GArray *flips;                     /* of AtomLabel: the side chains that were turned over */
    int n_atoms, n_residues, n_disulfides;
    double total_charge;
    char *parm7, *rst7, *pdb; /* the last is NULL if none was written */
    /* The input has the topology's atoms in its order, so that calculations can take it as it is.
     */
    bool input_matches;
    GPtrArray *written; /* absolute paths */
} TopologyResult;

void topology_result_clear(TopologyResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TopologyResult, topology_result_clear)

typedef struct {
    bool is_wanted;
    bool is_known;         /* not if it lacks hydrogens on carbon, for instance */
    bool is_from_geometry; /* for it has no chemical component */
    int charge;
} LigandCharge;

/* The charges that stage_topology would give the wanted residues, with the hydrogens that they
 * have. `charges` is by residue. It needs no AmberTools. */
void topology_judge_ligands(const Structure *structure, LigandCharge *charges);

bool stage_topology(const TopologyOptions *options, Log *log, TopologyResult *result, Error *error);
