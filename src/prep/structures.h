/* Reading and writing structures, as every step of preparation does it. */
#pragma once

#include "base/log.h"
#include "base/text.h"
#include "chem/layers.h"
#include "io/entry.h"
#include "prep/structure_source.h"

/* Writes the structure and, if it came from mmCIF, a .cif copy, unless that would replace
 * `input`. The absolute paths are appended to the array `written`. */
bool write_with_cif_copy(const char *path, const Structure *structure, const char *input,
                         GPtrArray *written, Error *error);

/* One structure, with its elements and without alternate locations. It warns of what it leaves out
 * or guesses. */
Structure *source_read_conformer(const StructureSource *source, Log *log, Error *error);
/* Its choice alone, as altlocs_choose gives it, for the structure that was read from the source. */
bool source_choose_conformer(const StructureSource *source, Structure *structure, bool *kept,
                             Log *log, Error *error);
/* A source as a file that is to be written again. Only a plain one keeps its text. */
Entry *source_read_entry(const StructureSource *source, Log *log, Error *error);

/* The charges of amino acids, ions and water are fixed, so say where -l gives one another. */
void warn_of_fixed_charges(const char *ligands, Log *log);

/* Sets the entries of `mask` for the atoms of the PDB file at `path`. */
bool select_by_file(const char *path, const Structure *structure, bool *mask, Error *error);

typedef struct {
    int n_atoms;
    int counts[N_LAYERS];
} LayerCounts;

/* Counts and prints them. */
LayerCounts layers_announce(const Layer *layers, int n_atoms, const Log *log);
