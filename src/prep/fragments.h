/* Parts of a structure as free molecules: an aspartate's side chain becomes acetate. */
#pragma once

#include "base/log.h"
#include "chem/structure.h"

/* The atoms that `selection` names, with a hydrogen in the place of each bond that it cuts. A
 * residue that is cut is no longer what its name says, so it becomes FR1, FR2 and so on, with a
 * warning. Its number and its atoms' names stay. */
Structure *fragments_cut_out(const Structure *structure, const char *selection, Log *log,
                             Error *error);
