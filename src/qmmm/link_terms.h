/* What makes a cut bond count once: MM(model) includes the bonded terms of the link atoms, as in
 * ONIOM (Dapprich et al. 1999).
 *
 * A link atom lies on its bond, so its angles and torsions are M1's, and with M1's parameters they
 * cancel (Ryde 1996): the high level alone bends and twists the QM end of the bond. Its stretch
 * takes out of the cut bond's term what the high level puts in. */
#pragma once

#include "qmmm/link_atoms.h"

typedef struct {
    GArray *of_kind[N_TERM_KINDS]; /* of Term */
} TermLists;

/* The topology's terms, less those of the link atoms. `region` may be NULL. */
TermLists link_terms_subtract(const Topology *topology, const QmRegion *region);
void term_lists_clear(TermLists *lists);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TermLists, term_lists_clear)
