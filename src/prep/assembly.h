/* A crystal's asymmetric unit may hold only a part of an oligomer, and so a part of an active site.
 */
#pragma once

#include "base/error.h"
#include "base/log.h"
#include "chem/structure.h"

/* The structure, which was read from the entry at `path`, followed by each chain of the entry's
 * biological assembly that it lacks and that touches one of its ligands or metals. */
Structure *assembly_complete_sites(const Structure *structure, const char *path, Log *log,
                                   Error *error);

/* Warns of the chains outside `kept` that touch a ligand or a metal within it, unless that is
 * `dropped`. */
void assembly_warn_of_cut_sites(const Structure *structure, const bool *kept, const bool *dropped,
                                Log *log);
