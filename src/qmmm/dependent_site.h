/* A point that real atoms carry along, such as a link atom, and the way of its second derivatives
 * into their Hessian. */
#pragma once

#include "chem/extra_points.h"
#include "chem/topology.h"

typedef struct {
    int n_parents;
    int parents[MOST_PARENTS];
    Tensor shares[MOST_PARENTS]; /* d point / d parent, with the point's axes down the rows */
} DependentSite;

static inline DependentSite dependent_site_of_atom(int atom) {
    return (DependentSite){1, {atom}, {tensor_diagonal(1)}};
}

/* An atom of the topology, which may be an extra point. `x` must have those in their places. */
DependentSite dependent_site_in(const Topology *topology, const double *x, int atom);

/* Adds the block with `a` down and `b` across. */
void dependent_sites_add_block(const HessianView *hessian, const DependentSite *a,
                               const DependentSite *b, Tensor block);
/* Adds the four blocks of an energy that depends only on the vector between the two, given its
 * second derivative by that vector. */
void dependent_sites_add_pair(const HessianView *hessian, const DependentSite *a,
                              const DependentSite *b, Tensor block);
