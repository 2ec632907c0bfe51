/* XYZ files, in angstrom. */
#pragma once

#include "base/text.h"
#include "io/atom_lines.h"

#include <stdio.h>

/* The first frame. Elements are symbols in any case, or atomic numbers; X and EP, the extra points
 * of a water model, get the number 0. */
Structure *xyz_parse(const GString *text, const char *path, Error *error);

/* Frame by frame: takes the next off `lines`, and gives its comment line. */
bool xyz_has_frame(Lines lines);
Structure *xyz_next_frame(Lines *lines, Span *comment, const char *path, Error *error);
/* The energy that a comment line gives, in hartree. */
bool xyz_comment_energy(Span comment, double *energy, Error *error);

void xyz_write_commented(FILE *out, const Structure *structure, const double *x,
                         const char *comment);
/* One frame, with x in bohr and the energy (hartree) as its comment, unless that is NAN. */
void xyz_write_frame(FILE *out, const Structure *structure, const double *x, double energy,
                     AtomLines *memory);
