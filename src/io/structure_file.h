/* Reads and writes a structure in the format that its file's suffix names. */
#pragma once

#include "chem/structure.h"

/* The first model or frame. NetCDF is known by its content, under any name. */
Structure *structure_read(const char *path, Error *error);
/* A file with names: mmCIF if the suffix says so, and otherwise PDB. */
Structure *structure_read_pdb(const char *path, Error *error);

bool path_is_cif(const char *path);

/* As mmCIF or PDB, like structure_read_pdb, with each Atom.model as a model. Creates the
 * directory. */
bool structure_write(const char *path, const Structure *structure, Error *error);
