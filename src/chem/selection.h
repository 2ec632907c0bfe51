/* The ways in which users name atoms. A mask is one bool for each atom; these only set entries. */
#pragma once

#include "chem/structure.h"

/* "1,5,8-12", with `base` (0 or 1) the number of the first atom. */
bool select_list(const char *list, int base, int n_atoms, bool *mask, Error *error);

/* The list, counted from 1, that gives these atoms; NULL if there are none. The caller frees it. */
char *list_of_selected(const bool *mask, int n_atoms);

/* A number, or a residue name, residue number and atom name in any order: "TYR,285,CA". A chain
 * may come first: "A:TYR,285,CA". */
bool select_atom(const Structure *structure, const char *text, int base, int *atom, Error *error);

/* What select_atom takes for it: "A:TYR,285,CA". An atom without a name gives its element. */
AtomLabel atom_selector(const Atom *atom);

/* The atoms of `structure` that `part` holds, matched on chain (a blank one matches any), residue
 * number, insertion code, residue name and atom name. Capping hydrogens (HL of LKH) are skipped. */
bool select_part(const Structure *structure, const Structure *part, bool *mask, Error *error);

/* Whole residues, from a list split at commas or spaces: 123, 123A, A:123, A:123A, SAM or A:SAM.
 * The items that match several residues are appended to `ambiguous`. */
bool select_residues(const Structure *structure, const char *list, bool *mask, GString *ambiguous,
                     Error *error);

/* The atoms that have the name and position of one of `part`. */
bool select_coincident(const Structure *structure, const Structure *part, bool *mask, Error *error);

/* The atoms within `radius` (bohr) of any atom of `centre`. */
void select_near(const Structure *structure, const bool *centre, double radius, bool *mask);
