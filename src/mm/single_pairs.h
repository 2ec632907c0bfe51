/* The pairs that have a movable atom, summed in single precision, which is several times faster.
 * Forces are good to about 1e-7 hartree / bohr and energies to 1e-5 hartree, which serves dynamics,
 * and microiterations until they are nearly converged.
 *
 * They fall into two groups. The near pairs are those among movable atoms, and those with the
 * frozen atoms that a block of movable ones lists; the far pairs are the rest.
 *
 * Where many thousands of atoms move, even the near pairs are too many for every step. Then each
 * Coulomb term is split into a short-range part, and a smooth long-range part that changes slowly.
 * That is rougher: the Lennard-Jones terms beyond the short range are left out. */
#pragma once

#include "mm/pairs.h"
#include "mm/single_kernel.h"

typedef struct SinglePairs SinglePairs;
typedef enum { PAIRS_NEAR, PAIRS_FAR, PAIRS_SHORT_RANGE, PAIRS_LONG_RANGE } PairGroup;

/* It works at the positions last given to the Pairs, which must outlive it. */
SinglePairs *single_pairs_new(Pairs *pairs);
void single_pairs_free(SinglePairs *single);

/* Call it whenever the frozen atoms have been placed anew. */
void single_pairs_place_frozen(SinglePairs *single);
/* Lists the frozen sites that are near block b now, whose sites start at b SINGLE_BLOCK_SIZE. The
 * result is a rising GArray of int, and always the same one. Threads may list different blocks. */
GArray *single_pairs_list(SinglePairs *single, int b);

/* Lists them for every block, for dynamics. The frozen end of a bond to hydrogen whose other end
 * moves is then near to all. Otherwise, where only hydrogens move, each group would have a large
 * net charge, and their opposite forces would heat the system at their different time steps. */
void single_pairs_divide(SinglePairs *single);
/* Lists the sites within the short range of every block. It pays if atoms that follow each other
 * lie close together. */
void single_pairs_split(SinglePairs *single);

/* Returns the energy, and adds the gradient. It does the Pairs' side task too. */
double single_pairs_energy(SinglePairs *single, PairGroup group, double *gradient);
