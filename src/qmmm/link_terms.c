#include "qmmm/link_terms.h"

/* Is it one of the model's, with link atoms for its MM atoms? Each of those must end the term, at a
 * cut bond. */
static bool is_link_term(const Term *term, int n_atoms, const Graph *bonds, const bool *in_qm) {
    int n_outside = 0;
    for (int i = 0; i < n_atoms; i++) {
        if (in_qm[term->atoms[i]])
            continue;
        int n_partners[2] = {0, 0}; /* MM and QM */
        for (int j = 0; j < n_atoms; j++)
            n_partners[in_qm[term->atoms[j]]] += graph_joins(bonds, term->atoms[i], term->atoms[j]);
        if (n_partners[0] != 0 || n_partners[1] != 1)
            return false;
        n_outside++;
    }
    return n_outside > 0;
}

static void replace_if_cut(Term *bond, const QmRegion *region) {
    for (const LinkAtom *link = region->links; link < region->links + region->n_links; link++)
        if (MIN(link->q1, link->m1) == MIN(bond->atoms[0], bond->atoms[1]) &&
            MAX(link->q1, link->m1) == MAX(bond->atoms[0], bond->atoms[1])) {
            bond->harmonic.k = link->k;
            bond->harmonic.rest = link->rest;
        }
}

static GArray *subtract_from(const GArray *terms, TermKind kind, const QmRegion *region,
                             const Graph *bonds, const bool *in_qm) {
    GArray *kept = g_array_sized_new(FALSE, FALSE, sizeof(Term), terms->len);
    for (guint i = 0; i < terms->len; i++) {
        Term term = g_array_index(terms, Term, i);
        if (kind == TERM_BOND)
            replace_if_cut(&term, region);
        if (kind == TERM_BOND || !is_link_term(&term, term_n_atoms(kind), bonds, in_qm))
            g_array_append_val(kept, term);
    }
    return kept;
}

TermLists link_terms_subtract(const Topology *topology, const QmRegion *region) {
    bool cut = region && region->n_links;
    g_autoptr(Graph) bonds = cut ? topology_bonds(topology) : NULL;
    g_autofree bool *in_qm = qm_region_mask(region, topology->n_atoms);
    TermLists lists;
    for (TermKind kind = 0; kind < N_TERM_KINDS; kind++) {
        bool bonded = kind == TERM_BOND || term_n_atoms(kind) > 2;
        lists.of_kind[kind] = cut && bonded
                                  ? subtract_from(topology->terms[kind], kind, region, bonds, in_qm)
                                  : g_array_ref(topology->terms[kind]);
    }
    return lists;
}

void term_lists_clear(TermLists *lists) {
    for (int kind = 0; kind < N_TERM_KINDS; kind++)
        g_clear_pointer(&lists->of_kind[kind], g_array_unref);
}
