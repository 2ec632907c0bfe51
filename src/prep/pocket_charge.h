/* The formal charge of a pocket, from the names of its residues. */
#pragma once

#include "base/log.h"
#include "chem/pocket.h"

typedef struct {
    AtomLabel name;
    double charge;
} NamedCharge;

typedef struct {
    double total, amino_acids, ions, ligands;
    GArray *by_ion, *by_ligand; /* of NamedCharge: under a residue's label, and under its name */
} PocketCharge;

/* `ligands` is a total or a map for the unknown residues, or NULL. Warns of what puts the result in
 * doubt. The caller frees its arrays, if they are set. */
bool pocket_charge(const Pocket *pocket, const char *ligands, Log *log, PocketCharge *result,
                   Error *error);
