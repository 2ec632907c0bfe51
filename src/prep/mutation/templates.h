/* The amino acids as tleap builds them, in the force field of a given topology. */
#pragma once

#include "base/log.h"
#include "io/parm7_assemble.h"

/* Amber's names of the residues that can be built. */
#define BUILDABLE_RESIDUES                                                                         \
    "ALA ARG ASN ASP CYS GLN GLU GLY HIE ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL "             \
    "HID HIP ASH GLH LYN CYM"
#define ONLY_INNER_RESIDUES "ASH GLH LYN CYM" /* which it lacks for the ends of chains */

typedef enum { POSITION_INNER, POSITION_FIRST, POSITION_LAST } ChainPosition;

/* One residue, between glycines or at the end of a chain with one. */
typedef struct {
    Parm7Source source;
    Structure *structure; /* of the whole peptide */
    int start, end;       /* the residue's atoms */
} ResidueTemplate;

typedef struct {
    const char *force_field; /* such as "ff14SB" */
    GHashTable *by_name;     /* of ResidueTemplate, as tleap names them: "ALA", "NALA", "CALA" */
} ResidueTemplates;

/* Finds the force field whose amino acids have the topology's charges and terms. With `ends`, those
 * for the ends of chains are built too. */
bool templates_load(ResidueTemplates *templates, const Parm7Source *source, bool ends, Log *log,
                    Error *error);
void templates_clear(ResidueTemplates *templates);

/* NULL if the force field has none. */
const ResidueTemplate *templates_find(const ResidueTemplates *templates, const char *name,
                                      ChainPosition position);

/* Where an amino acid joins its chain. An atom that is missing is -1. */
typedef enum {
    JOINT_N,
    JOINT_CA,
    JOINT_C,
    JOINT_O,
    JOINT_OXT,
    JOINT_H,
    JOINT_NEXT_N,
    JOINT_PREVIOUS_C,
    JOINT_PREVIOUS_O,
    JOINT_PREVIOUS_CA,
    N_JOINTS
} Joint;

/* Of the residue that starts at atom `start`. */
ChainPosition find_joints(const Structure *structure, const Graph *bonds, int start,
                          int joints[N_JOINTS]);
