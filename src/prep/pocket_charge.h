/* The formal charge of a pocket, from the names of its residues and from what its ligands are. */
#pragma once

#include "base/log.h"
#include "chem/pocket.h"
#include "chem/topology.h"

typedef struct {
    AtomLabel name;
    double charge;
} NamedCharge;

typedef struct {
    double total, amino_acids, ions, ligands;
    GArray *by_ion, *by_ligand; /* of NamedCharge: under a residue's label, and under its name */
} PocketCharge;

/* `ligands` is a total or a map for the unknown residues, or NULL. Those that it leaves out have
 * the charge of `topology`, which has the structure's atoms, or if that is NULL the one that
 * mm-parm would give them. Warns of what puts the result in doubt. The caller frees its arrays, if
 * they are set. */
bool pocket_charge(const Pocket *pocket, const char *ligands, const Topology *topology, Log *log,
                   PocketCharge *result, Error *error);
