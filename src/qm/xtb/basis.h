/* How a molecule's atoms, shells and orbitals are laid out for the vector kernels.
 *
 * Atoms of one element form groups, as many to a group as a vector has lanes. A slot is a lane of a
 * group, and spare slots hold no atom. Arrays by atom or by shell have a place for every slot, so a
 * group's values load as one vector. Matrices have no spare places: a group's orbitals follow each
 * other function by function, each for all its atoms.
 *
 * The moments of a density are one array: the shell charges; eight rows of atomic multipoles (x, y,
 * z, and xx, yy, xy, xz, yz of the traceless quadrupole); the shells' spin populations; and their
 * Hueckel populations, whose potentials are the shells' levels. */
#pragma once

#include "math/instruction_set.h"
#include "qm/engine.h"
#include "qm/xtb/tables/tables.h"

enum { N_MULTIPOLES = 8 };

typedef struct {
    int number;
    const XtbElement *element;
    const ElementConstants *constants;
    int n_shells, n_orbitals;
    int first_orbital[MOST_SHELLS];
    double hardness[MOST_SHELLS];          /* hartree */
    double atomic_radius, covalent_radius; /* bohr; the second is scaled as in D3 */
} Species;

typedef struct {
    const Species *species;
    int count;
    int first_orbital; /* function k of lane i is first_orbital + k count + i */
    int first_shell;   /* shell s of lane i is first_shell + s lanes + i */
} AtomGroup;

typedef struct {
    bool gfn2;
    InstructionSet set;
    int lanes;
    int n_atoms, n_species, n_groups, n_slots, n_shells, n_orbitals;
    Species *species;
    AtomGroup *groups;
    int *slot_of; /* by atom */
    int *atom_of; /* by slot, or -1 */
    int *shell_of_orbital;
    int *slot_of_shell;
    double *occupations;                       /* by shell: those of neutral atoms */
    int multipoles, spins, hueckel, n_moments; /* where each kind begins, and their end */
    int n_chunks; /* of sums that threads share, so that their order is always the same */
} Basis;

Basis *basis_new(QmMolecule molecule, bool gfn2);
void basis_free(Basis *basis);

static inline const AtomGroup *basis_group_of(const Basis *basis, int slot) {
    return &basis->groups[slot / basis->lanes];
}

/* Which of its atom's shells it is. */
static inline int basis_shell_index(const Basis *basis, int shell) {
    return (shell - basis_group_of(basis, basis->slot_of_shell[shell])->first_shell) / basis->lanes;
}

static inline int basis_atom_of_orbital(const Basis *basis, int orbital) {
    return basis->atom_of[basis->slot_of_shell[basis->shell_of_orbital[orbital]]];
}

static inline int atom_group_end_orbital(const AtomGroup *group) {
    return group->first_orbital + group->count * group->species->n_orbitals;
}

double basis_sum_shells(const Basis *basis, const double *by_shell, int atom);

/* From [n_atoms][3] to [3][n_slots]. Spare slots are put far away. */
void basis_place(const Basis *basis, const double *x, double *by_slot);
/* Adds [3][n_slots] to [n_atoms][3]. */
void basis_add_to_atoms(const Basis *basis, const double *by_slot, double *by_atom);
