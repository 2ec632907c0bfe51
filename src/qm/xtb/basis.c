#include "qm/xtb/basis.h"

#include "chem/units.h"
#include "math/vector.h"

#define FAR_AWAY 1e5 /* bohr */
enum { ATOMS_PER_CHUNK = 16, MOST_CHUNKS = 16 };

static Species species_of(int number, bool gfn2) {
    const XtbElement *element = &(gfn2 ? gfn2_elements : gfn1_elements)[number - 1];
    const ElementConstants *constants = &element_constants[number - 1];
    Species species = {number,
                       element,
                       constants,
                       element->n_shells,
                       .atomic_radius = constants->atomic_radius * BOHR_PER_ANGSTROM,
                       .covalent_radius = 4.0 / 3 * constants->covalent_radius * BOHR_PER_ANGSTROM};
    for (int s = 0; s < element->n_shells; s++) {
        species.first_orbital[s] = species.n_orbitals;
        species.n_orbitals += 2 * element->shells[s].l + 1;
        species.hardness[s] = element->hardness * element->shells[s].hardness;
    }
    return species;
}

static void add_species(Basis *basis, QmMolecule molecule, int number) {
    Species *species = &basis->species[basis->n_species];
    AtomGroup *group = NULL;
    for (int atom = 0; atom < molecule.n_atoms; atom++) {
        if (molecule.numbers[atom] != number)
            continue;
        if (!group)
            basis->species[basis->n_species++] = species_of(number, basis->gfn2);
        if (!group || group->count == basis->lanes) {
            group = &basis->groups[basis->n_groups++];
            *group = (AtomGroup){species, 0, basis->n_orbitals, basis->n_shells};
            basis->n_shells += species->n_shells * basis->lanes;
        }
        basis->slot_of[atom] = (basis->n_groups - 1) * basis->lanes + group->count++;
        basis->n_orbitals += species->n_orbitals;
    }
}

static void index_slot(Basis *basis, int slot) {
    const AtomGroup *group = basis_group_of(basis, slot);
    const Species *species = group->species;
    int lane = slot % basis->lanes;
    for (int s = 0; s < species->n_shells; s++) {
        const XtbShell *shell = &species->element->shells[s];
        int index = group->first_shell + s * basis->lanes + lane;
        basis->slot_of_shell[index] = slot;
        if (lane >= group->count)
            continue;
        basis->occupations[index] = shell->occupation;
        for (int k = species->first_orbital[s]; k <= species->first_orbital[s] + 2 * shell->l; k++)
            basis->shell_of_orbital[group->first_orbital + k * group->count + lane] = index;
    }
}

Basis *basis_new(QmMolecule molecule, bool gfn2) {
    static const int lanes[N_INSTRUCTION_SETS] = {8, 4, 2};
    int n = molecule.n_atoms;
    Basis *basis = g_new(Basis, 1);
    *basis = (Basis){gfn2,
                     instruction_set(),
                     lanes[instruction_set()],
                     n,
                     .species = g_new(Species, n + 1),
                     .groups = g_new(AtomGroup, n),
                     .slot_of = g_new(int, n),
                     .n_chunks = CLAMP(n / ATOMS_PER_CHUNK / 2 * 2, 1, MOST_CHUNKS)};
    for (int number = XTB_LAST_ELEMENT; number > 0; number--)
        add_species(basis, molecule, number);
    basis->n_slots = basis->n_groups * basis->lanes;
    basis->atom_of = g_new(int, basis->n_slots);
    basis->shell_of_orbital = g_new(int, basis->n_orbitals);
    basis->slot_of_shell = g_new(int, basis->n_shells);
    basis->occupations = vector_new((size_t)basis->n_shells);
    for (int slot = 0; slot < basis->n_slots; slot++) {
        basis->atom_of[slot] = -1;
        index_slot(basis, slot);
    }
    for (int atom = 0; atom < n; atom++)
        basis->atom_of[basis->slot_of[atom]] = atom;
    basis->multipoles = basis->n_shells;
    basis->spins = basis->multipoles + (gfn2 ? N_MULTIPOLES * basis->n_slots : 0);
    basis->hueckel = basis->spins + basis->n_shells;
    basis->n_moments = basis->hueckel + basis->n_shells;
    return basis;
}

void basis_free(Basis *basis) {
    g_free(basis->species);
    g_free(basis->groups);
    g_free(basis->slot_of);
    g_free(basis->atom_of);
    g_free(basis->shell_of_orbital);
    g_free(basis->slot_of_shell);
    g_free(basis->occupations);
    g_free(basis);
}

double basis_sum_shells(const Basis *basis, const double *by_shell, int atom) {
    int slot = basis->slot_of[atom];
    const AtomGroup *group = basis_group_of(basis, slot);
    double sum = 0;
    for (int s = 0; s < group->species->n_shells; s++)
        sum += by_shell[group->first_shell + s * basis->lanes + slot % basis->lanes];
    return sum;
}

void basis_place(const Basis *basis, const double *x, double *by_slot) {
    for (int axis = 0; axis < 3; axis++)
        for (int slot = 0; slot < basis->n_slots; slot++) {
            int atom = basis->atom_of[slot];
            by_slot[axis * basis->n_slots + slot] =
                atom < 0 ? x[axis] + FAR_AWAY : x[3 * atom + axis];
        }
}

void basis_add_to_atoms(const Basis *basis, const double *by_slot, double *by_atom) {
    for (int atom = 0; atom < basis->n_atoms; atom++)
        for (int axis = 0; axis < 3; axis++)
            by_atom[3 * atom + axis] += by_slot[axis * basis->n_slots + basis->slot_of[atom]];
}
