/* Residues that lack a template and are bonded to each other get their templates together. Where a
 * chain goes on from them, its first two bonds are kept as a cap. */
#pragma once

#include "base/json.h"
#include "prep/molecule.h"
#include "prep/topology/steps.h"

typedef struct {
    int residue;
    int head, tail;          /* its atoms in the molecule that the chain goes on from, or -1 */
    json_t *definition;      /* as workers/components.py gives it, or NULL; not owned */
    const char *bonds_from;  /* as in LigandResult */
    const char *charge_from; /* likewise */
    int multiplicity;
} Member;

typedef struct {
    GArray *members; /* of Member */
    Molecule molecule;
    GArray *metal_bonds;  /* of Edge, from a metal to a ligand in its own residue */
    bool orders_doubtful; /* the bond orders do not explain the charge */
} Cluster;

#define EACH_MEMBER(member, cluster)                                                               \
    for (Member * (member) = (Member *)(void *)(cluster)->members->data;                           \
         (member) < (Member *)(void *)(cluster)->members->data + (cluster)->members->len;          \
         (member)++)

/* cluster.c: a GArray of Cluster, with heavy atoms and single bonds. Standard residues that are
 * bonded to one join it. */
GArray *clusters_find(Build *build, Error *error);
/* Is it bonded to another residue? */
bool cluster_atom_is_linked(const Cluster *cluster, int atom);
const Atom *member_atom(const Build *build, const Member *member);

/* definitions.c: sets each member's definition, and returns what owns them. */
json_t *clusters_define(const Build *build, GArray *clusters, Error *error);
/* "NAME=SMILES" or "NAME=FILE", into a table from upper-case names. */
bool definition_parse(const char *text, GHashTable *table, Error *error);

/* bond_orders.c: gives the molecule its multiple bonds, and each atom its hydrogens. */
bool cluster_assign_bonds(Build *build, Cluster *cluster, Error *error);

/* charges.c: settles protons and oxidation states, and makes atoms of the hydrogens. */
bool cluster_assign_charges(Build *build, Cluster *cluster, GHashTable *multiplicities,
                            Error *error);

/* gaff.c */

typedef struct {
    char text[5];
} TypeName;

/* By atom of the molecule. */
typedef struct {
    TypeName *gaff; /* empty for a metal */
    TypeName *type; /* in the topology */
    double *charge;
} Parameters;

/* The element of GAFF2 that stands in for one that it lacks: sulfur for selenium. 0 if none can. */
int gaff_stand_in(int number);
/* Sets GAFF2 types and AM1-BCC charges, with the caps'. */
bool cluster_run_antechamber(Build *build, const Cluster *cluster, Parameters *parameters,
                             Error *error);
/* Has parmchk2 write the terms that GAFF2 lacks to the scratch file `frcmod`; or `all` terms. */
bool cluster_run_parmchk(Build *build, const Cluster *cluster, const Parameters *parameters,
                         bool all, const char *frcmod, Error *error);
/* A residue `label` of the molecule's `atoms`, a GArray of int. Without `types` and `charges` it is
 * for AmberTools to type, and has plain names and the elements that stand in. */
GString *mol2_text(const Cluster *cluster, const GArray *atoms, const char *label,
                   const TypeName *types, const double *charges);

/* terms.c: the parameter file of a cluster whose types are not GAFF2's alone, from the `gaff` file
 * that has all its terms. `is_own` marks the atoms whose types were made for it. */
GString *cluster_terms(const Cluster *cluster, const Parameters *parameters, const bool *is_own,
                       const GString *gaff);

/* templates.c */

/* A residue's atoms in its template's order, as a GArray of int: the input's come first. */
GArray *cluster_residue_atoms(const Cluster *cluster, int residue);
/* Makes the templates, and sets the members' aliases. A free organic molecule's files are left in
 * the scratch directory as residue<number>.mol2 and .frcmod, and `is_plain` says so. */
bool cluster_make_templates(Build *build, const Cluster *cluster, bool *is_plain, Error *error);
