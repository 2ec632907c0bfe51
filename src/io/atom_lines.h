/* The lines of a frame's atoms, remembered for the next. Most atoms of an enzyme never move, and
 * printing their numbers again would take longer than the search that made the frames. */
#pragma once

#include "chem/geometry.h"
#include "chem/structure.h"

#include <stdio.h>

/* Start it zeroed. */
typedef struct {
    GStrv lines;
    double *x;
} AtomLines;

/* Returns the atom's text, which the caller frees. The position is in angstrom. */
typedef char *(*AtomPrinter)(const Structure *structure, int atom, Vec position);

/* Writes every atom at x (bohr). `memory` may be NULL. */
void atom_lines_write(AtomLines *memory, FILE *out, const Structure *structure, const double *x,
                      AtomPrinter print);
void atom_lines_clear(AtomLines *memory);
