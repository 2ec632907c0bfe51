#include "chem/atom_set.h"

#include "chem/geometry.h"

AtomSet *atom_set_new(int n_atoms, const bool *first, const bool *second) {
    AtomSet *set = g_new(AtomSet, 1);
    *set = (AtomSet){0, g_new(int, n_atoms), g_new(int, n_atoms)};
    for (int atom = 0; atom < n_atoms; atom++) {
        set->slot[atom] = first[atom] && second[atom] ? set->size : -1;
        if (set->slot[atom] >= 0)
            set->atoms[set->size++] = atom;
    }
    return set;
}

void atom_set_free(AtomSet *set) {
    if (!set)
        return;
    g_free(set->atoms);
    g_free(set->slot);
    g_free(set);
}

void atom_set_gather(const AtomSet *set, const double *whole, double *compact) {
    for (int i = 0; i < set->size; i++)
        vec_put(compact, i, vec_at(whole, set->atoms[i]));
}

void atom_set_scatter(const AtomSet *set, const double *compact, double *whole) {
    for (int i = 0; i < set->size; i++)
        vec_put(whole, set->atoms[i], vec_at(compact, i));
}
