/* The residues around a ligand, trimmed into an active-site model. docs/preparation.md has the
 * rules. */
#pragma once

#include "chem/residue.h"

typedef struct {
    double radius, hetero_radius; /* bohr; the second is between atoms other than C and H */
    bool with_water, without_backbone;
    GHashTable *modified; /* a residue map: more amino acids, with their charges */
} PocketRules;

typedef struct {
    int start, end; /* its atoms */
    ResidueClass class;
    int charge;
    int before, after; /* the amino acids that it is linked to, or -1 */
    bool centre, selected;
    bool by_backbone; /* a backbone atom of it is in contact */
} PocketResidue;

typedef struct {
    const Structure *structure; /* with elements; must outlive the pocket */
    PocketRules rules;
    int n_residues;
    PocketResidue *residues;
    int *residue_of; /* by atom */
    bool *kept;      /* by atom, after pocket_finish */
} Pocket;

/* Starts with the residues that hold an atom of `centre`. */
Pocket *pocket_new(const Structure *structure, const PocketRules *rules, const bool *centre);
void pocket_free(Pocket *pocket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pocket, pocket_free)

/* Adds the residues that are in contact with the centre at the positions x (bohr). */
void pocket_add_contacts(Pocket *pocket, const double *x);
void pocket_add_residues(Pocket *pocket, const bool *atoms);
/* Adds the residues that those selected call for, trims, and grows until each cut is a plain C-C
 * bond. */
void pocket_finish(Pocket *pocket);

/* The covalent bonds that the pocket's edge cuts, as a GArray of Edge from the atom that is kept.
 */
GArray *pocket_cuts(const Pocket *pocket);
