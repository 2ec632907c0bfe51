/* Amber's trajectories in ASCII: a title, and for each frame ten 8-column numbers to a line, and
 * perhaps a line with the box. The file does not say how many atoms it has. */
#pragma once

#include "chem/structure.h"

/* Is it one, and no restart, which shares the suffix .crd? */
bool mdcrd_is_format(const GString *text);
/* A frame, as frame_choice.h counts them, of the atoms of `names`. That lends its box's angles. */
Structure *mdcrd_parse(const GString *text, const Structure *names, int frame, const char *path,
                       Error *error);
