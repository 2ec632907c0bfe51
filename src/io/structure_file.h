/* Reads and writes a structure in the format that its file's suffix names. */
#pragma once

#include "chem/structure.h"

/* The first model or frame. NetCDF is known by its content, under any name. */
Structure *structure_read(const char *path, Error *error);
/* Any of them, as frame_choice.h counts them. `names` has the atoms that are expected, for a format
 * that does not count its own; it may be NULL. */
Structure *structure_read_frame(const char *path, int frame, const Structure *names, Error *error);
/* A file with names: mmCIF if the suffix says so, and otherwise PDB. */
Structure *structure_read_pdb(const char *path, Error *error);

bool path_is_cif(const char *path);
/* Does its suffix name a format that has positions, but no names? */
bool path_lacks_names(const char *path);

/* As mmCIF or PDB, like structure_read_pdb, with each Atom.model as a model. Creates the
 * directory. */
bool structure_write(const char *path, const Structure *structure, Error *error);
