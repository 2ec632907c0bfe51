/* What the subcommands that prepare files have in common. Returned strings are the caller's. */
#pragma once

#include "base/log.h"
#include "chem/layers.h"
#include "options/settings.h"

/* `given` if that is not NULL; else <input><tag>.pdb, or .cif for an mmCIF input. */
char *output_beside(const char *input, const char *given, const char *tag);

/* Fails if the options "inplace" and "output" are both given. */
bool check_inplace(const Settings *settings, Error *error);

/* An absolute path, as summaries give them. */
json_t *json_path(const char *path);

/* Writes the structure and, if it came from mmCIF, a .cif companion, unless that would replace
 * `input`. The paths are appended to the array `written`. */
bool write_with_companion(const char *path, const Structure *structure, const char *input,
                          json_t *written, Error *error);

/* The first model of a PDB or mmCIF file, with its elements and without alternate locations. It
 * warns of what it leaves out or guesses. */
Structure *read_one_conformer(const char *path, Log *log, Error *error);

/* Fills in the elements that the file at `path` leaves out, from the atoms' names. Only an extra
 * point may stay without one. */
bool guess_elements(Structure *structure, const char *path, Log *log, Error *error);

/* The charges of amino acids, ions and water are fixed, so say where -l gives one another. */
void warn_of_fixed_charges(const char *ligands, Log *log);

/* Prints the counts of atoms, and returns them as the fields `n_atoms` and `layers`. */
json_t *describe_layers(const Layer *layers, int n_atoms, const Log *log);

/* Collects the first few of many things for a message: "a, b, c and 7 more". */
typedef struct {
    char text[768];
    int count;
    size_t listed_length;
} Examples;

void examples_add(Examples *examples, const char *format, ...) G_GNUC_PRINTF(2, 3);
