/* mmCIF files. gemmi reads and edits them, in workers/mmcif.py. */
#pragma once

#include "chem/structure.h"

#include <stdio.h>

/* Every model, under the authors' chain names and residue numbers. */
Structure *cif_parse_all(const GString *text, const char *path, Error *error);

/* The file again with one column of _atom_site replaced. `values` is a line with a word for each
 * atom, and "drop" leaves the atom out. */
GString *cif_edit(const GString *text, const char *path, const char *column, const GString *values,
                  Error *error);

/* A file is its header and then any number of models, numbered from 1; x is in bohr. Atoms
 * need ids that run on through the file. */
void cif_write_header(FILE *out, const PeriodicBox *box);
void cif_write_model(FILE *out, const Structure *structure, const double *x, int model,
                     size_t first_id);
