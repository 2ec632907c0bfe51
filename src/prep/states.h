/* The protonation states of side chains and water, under Amber's names. */
#pragma once

#include "chem/structure.h"

typedef struct {
    const char *name;
    const char *family;   /* the PDB's name */
    const char *atoms[2]; /* that bear its protons; the second may be NULL */
    int hydrogens[2];
    bool is_usual; /* at pH 7 */
} State;

/* What HIS asks for in a list of states: HID or HIE, whichever suits its neighbours. */
extern const State state_neutral_histidine;

/* By name, in any case; NULL if there is none. HIS is only a family. */
const State *state_find(const char *name);
/* The usual state of the family that a residue's name belongs to, or NULL. */
const State *state_usual(const char *name);
/* The state of a family with this many hydrogens on each atom, or NULL. */
const State *state_with(const char *family, int first, int second);

/* "A:57=HIP,102=ASH": sets `states`, which is by atom, for all atoms of those residues. */
bool states_parse(const Structure *structure, const char *text, const State **states, Error *error);
