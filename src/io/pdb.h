/* Protein Data Bank files. Parsers take the text, and `path` only to name it in errors. */
#pragma once

#include "io/atom_lines.h"

#include <stdio.h>

/* The first model. */
Structure *pdb_parse(const GString *text, const char *path, Error *error);
/* Every model. */
Structure *pdb_parse_all(const GString *text, const char *path, Error *error);

/* If not, a long chain name is written as a blank, and other names are cut short. */
bool pdb_holds_names(const Atom *atom);

/* The atoms at positions x (bohr), as MODEL number `model`, or bare if that is 0. Fails if a
 * coordinate does not fit the format's columns. The caller ends the file with pdb_write_end. */
bool pdb_write_model(FILE *out, const Structure *structure, const double *x, int model,
                     AtomLines *memory, Error *error);
void pdb_write_end(FILE *out);
/* The CRYST1 record, which comes before the atoms, if there is a box. */
void pdb_write_box(FILE *out, const PeriodicBox *box);

typedef enum { FIELD_ALTLOC, FIELD_ELEMENT, FIELD_B_FACTOR, FIELD_B_FACTOR_AND_POSITION } AtomField;

/* The text that pdb_parse_all made `structure` of, with only the atoms of `kept` (NULL: all), and
 * with one field as the structure has it now. */
GString *pdb_edit(const GString *text, const Structure *structure, AtomField field,
                  const bool *kept);
