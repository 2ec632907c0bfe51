/* A system while it is being mutated. */
#pragma once

#include "chem/topology.h"

typedef struct {
    GString *text; /* of the topology */
    Topology *topology;
    Structure *structure; /* with its layers as B-factors */
    int *origin;          /* by atom: the same one of the wild type, or -1 */
    GArray *vacated;      /* of Vec: where the heavy atoms of the old side chains were */
} Protein;

static inline void protein_clear(Protein *protein) {
    if (protein->text)
        g_string_free(protein->text, TRUE);
    topology_free(protein->topology);
    structure_free(protein->structure);
    g_free(protein->origin);
    g_clear_pointer(&protein->vacated, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Protein, protein_clear)

typedef struct {
    int n_waters_removed, n_waters_added, n_ions_added;
    int n_rotamers_changed; /* side chains that did not keep the wild type's torsions */
    int charge_change;      /* of the protein */
    int qm_charge_change;
} MutantChanges;
