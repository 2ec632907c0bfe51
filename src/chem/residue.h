/* What a residue's name says about it. */
#pragma once

#include "chem/structure.h"

#define CAP_RESIDUE "LKH" /* of the hydrogens that cap a pocket */

typedef enum { RESIDUE_UNKNOWN, RESIDUE_AMINO_ACID, RESIDUE_ION, RESIDUE_WATER } ResidueClass;

/* `charge` gets the formal charge, 0 for an unknown residue. */
ResidueClass residue_classify(const char *name, int *charge);

/* One of the twenty, in any protonation state. */
bool residue_is_plain_amino_acid(const char *name);
/* One of the eight, also under Amber's name for a chain's end. */
bool residue_is_nucleotide(const char *name);
/* Gives the PDB's name for an ion, if it has one. */
bool residue_name_ion(int number, int charge, char *name, size_t size);
/* Has the element ions of several charges, among which -l may choose? */
bool residue_ion_varies(int number);

/* The residue that starts at atom `start`. */
void residue_rename(Structure *structure, int start, const char *name);

bool atom_is_in_water(const Atom *atom);

/* The element that an atom's name and residue imply, or 0. */
int residue_guess_element(const Atom *atom);

/* These two take the residue that starts at atom `start`. */
/* Is it an amino acid without hydrogens on its alpha carbon, or a water without two? */
bool residue_lacks_hydrogens(const Structure *structure, int start);
/* Amber's name for the protonation state that the hydrogens of a HIS, ASP, GLU or LYS show, if it
 * is not the usual one; else NULL. */
const char *residue_variant(const Structure *structure, int start);

/* Has it the N, CA and C of an amino acid, whatever its name? */
bool residue_has_backbone(const Structure *structure, int start);

/* The atom that bears a hydrogen; any other atom itself. */
int atom_bearer(const Structure *structure, const Graph *bonds, int atom);
/* By the name of that: N, CA, C, O or OXT. */
bool atom_is_backbone(const Structure *structure, const Graph *bonds, int atom);

/* Is there a peptide bond from the residue that starts at atom `first` to the one at `second`? */
bool residues_linked(const Structure *structure, int first, int second);

/* By its name: EP or LP and anything, or in a water M. */
bool residue_is_extra_point(const Atom *atom);

/* "GPP:-3,SAM:1" or "GPP=-3", as a table from upper-case names to doubles. NULL gives an empty one.
 */
GHashTable *residue_map_parse(const char *text, Error *error);
/* The value for a name in any case, or NULL. */
const double *residue_map_get(GHashTable *map, const char *name);

/* May -l give it another charge: a modified amino acid, or a metal of several oxidation states? */
bool residue_takes_listed_charge(const char *name);
/* Of what `model` holds of the amino acid, ion or water at atom `start`, whose name counts for
 * `usual`. A charge in the map is the whole residue's, with any terminus. */
double residue_charge(const Structure *structure, const bool *model, int start, GHashTable *map,
                      int usual);

/* What the ends of a chain, or an amide on a metal, add to the charge of the amino acid from
 * `start` up to `end`, if their atoms are in `model` and its name does not count them already. */
int residue_terminal_charge(const Structure *structure, const bool *model, int start, int end);

/* The formal charge of the residues that hold an atom of `model`. `ligands` gives the unknown
 * ones: their total, or a map such as "GPP:-3,SAM:1". `unlisted` gets the names of those that a
 * map leaves at 0. */
bool residues_charge(const Structure *structure, const bool *model, const char *ligands,
                     int *charge, GString *unlisted, Error *error);
