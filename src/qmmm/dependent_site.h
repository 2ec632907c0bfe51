/* A point that real atoms carry along, such as a link atom, and the way of its second derivatives
 * into their Hessian. */
#pragma once

#include "chem/extra_points.h"

typedef struct {
    int n_parents;
    int parents[MOST_PARENTS];
    Tensor shares[MOST_PARENTS]; /* d point / d parent, with the point's axes down the rows */
} Follower;

static inline Follower follower_alone(int atom) {
    return (Follower){1, {atom}, {tensor_diagonal(1)}};
}

/* Adds the block with `a` down and `b` across. */
void followers_add_block(const HessianView *hessian, const Follower *a, const Follower *b,
                         Tensor block);
/* Adds the four blocks of an energy that depends only on the vector between the two, given its
 * second derivative by that vector. */
void followers_add_pair(const HessianView *hessian, const Follower *a, const Follower *b,
                        Tensor block);
