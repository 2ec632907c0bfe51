/* Some of a system's atoms. A search's vectors are compact: [size][3], in the set's order. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int size;
    int *atoms; /* [size] */
    int *slot;  /* by atom of the system: its place in the set, or -1 */
} AtomSet;

/* The atoms that are in both masks. */
AtomSet *atom_set_new(int n_atoms, const bool *first, const bool *second);
void atom_set_free(AtomSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AtomSet, atom_set_free)

static inline size_t atom_set_dimension(const AtomSet *set) {
    return 3 * (size_t)set->size;
}

void atom_set_gather(const AtomSet *set, const double *whole, double *compact);
void atom_set_scatter(const AtomSet *set, const double *compact, double *whole);
