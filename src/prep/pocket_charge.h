/* The formal charge of a pocket, from the names of its residues. */
#pragma once

#include "base/log.h"
#include "chem/pocket.h"

/* `ligands` is a total or a map for the unknown residues, or NULL. Adds the total and its parts to
 * `summary`, and warns of what puts them in doubt. */
bool pocket_charge(const Pocket *pocket, const char *ligands, Log *log, json_t *summary,
                   Error *error);
