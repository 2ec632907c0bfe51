/* What `--model auto` starts from. */
#pragma once

#include "chem/structure.h"

/* Marks the atoms of the scan's or the restraints' tuples; or those whose bonds differ among
 * several inputs. `context` is a Settings. */
bool reacting_atoms_find(const Structure *structure, const void *context, bool *mask, Error *error);
