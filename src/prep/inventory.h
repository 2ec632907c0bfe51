/* What a structure holds: its chains, ligands and metals, and what touches what. */
#pragma once

#include "prep/structures.h"

typedef struct {
    int start, end; /* atoms */
} AtomRange;

typedef struct {
    int first, last; /* an atom of its first residue, and of its last */
    int n_residues;
    GArray *gaps; /* of Edge: the residues on either side, each by an atom */
} Chain;

/* Atoms keep their places in the file. Those of a conformer that is not taken have no element. */
typedef struct {
    Structure *structure;
    Graph *bonds;
    bool had_altlocs, has_hydrogens;
    int n_waters;
    GArray *chains; /* of Chain */
    GArray *
        ligands; /* of AtomRange: residues that are no amino acid, nucleotide, water or metal ion */
    GArray *metals; /* of int */
} Inventory;

bool inventory_read(const StructureSource *source, Inventory *inventory, Log *log, Error *error);
void inventory_clear(Inventory *inventory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inventory, inventory_clear)

/* The pairs of an atom of `mask` and one outside it, without hydrogens, as a GArray of Edge from
 * the nearest on. For each residue within `reach` (bohr) it has the nearest pair, and every other
 * pair of polar atoms that is near enough for a hydrogen bond. */
GArray *inventory_contacts(const Inventory *inventory, const bool *mask, double reach);
/* The atoms that a metal binds, as a GArray of int. */
GArray *inventory_first_shell(const Inventory *inventory, int metal);
