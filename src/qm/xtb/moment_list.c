#include "qm/xtb/moment_list.h"

static void list_range(const Basis *basis, MomentList *list, int first, int count, bool of_shells) {
    for (int i = 0; i < count; i++)
        if (basis->atom_of[of_shells ? basis->slot_of_shell[i] : i % basis->n_slots] >= 0)
            list->moments[list->size++] = first + i;
}

MomentList moment_list(const Scf *scf) {
    const Basis *basis = scf->basis;
    MomentList list = {.moments = g_new(int, basis->n_moments),
                       .atoms = g_new(int, basis->n_atoms)};
    list_range(basis, &list, 0, basis->n_shells, true);
    list.n_shells = list.size;
    list_range(basis, &list, basis->multipoles, basis->spins - basis->multipoles, false);
    list_range(basis, &list, basis->hueckel, basis->n_shells, true);
    list.n_spinless = list.size;
    if (scf->spins.n_spins == 2)
        list_range(basis, &list, basis->spins, basis->n_shells, true);
    for (int slot = 0, n = 0; slot < basis->n_slots; slot++)
        if (basis->atom_of[slot] >= 0)
            list.atoms[n++] = basis->atom_of[slot];
    return list;
}

void moment_list_clear(MomentList *list) {
    g_free(list->moments);
    g_free(list->atoms);
}
