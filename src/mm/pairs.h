/* Nonbonded sums without a cutoff, in memory that grows only as the number of atoms.
 *
 * Atoms become sites, the movable ones first. Sites are cut into blocks of BLOCK_SIZE, and each
 * block meets the sites from its own onwards. Work is dealt into a fixed number of chunks that
 * are summed in order, so the result does not depend on the number of threads. */
#pragma once

#include "chem/geometry.h"
#include "chem/topology.h"
#include "mm/kernel.h"

typedef struct {
    int site;
    uint8_t lanes;
} Hidden;

typedef struct {
    int first, count; /* its sites */
    GArray *hidden;   /* of Hidden: the pairs that have no term */
} BlockLayout;

typedef struct Chunk Chunk;

typedef struct {
    const Topology *topology;
    Kernel kernel;
    int n_threads;
    int n_sites, n_movable;
    bool *omitted; /* by atom */
    int *atom_of;  /* by site */
    Site *sites;
    int *types;
    int *in_order; /* 0, 1, 2, ...: a range of sites as a list */
    int n_blocks, n_movable_blocks;
    BlockLayout *blocks;
    Chunk *chunks;
    /* If set, one thread of the next sum does this first, while the others start on the pairs. */
    void (*side_task)(void *context);
    void *side_task_context;
} Pairs;

static inline Vec pairs_position(const Pairs *pairs, int site) {
    return (Vec){pairs->sites[site].x, pairs->sites[site].y, pairs->sites[site].z};
}

/* Masks are by atom. Takes the atoms of `present`, and leaves out pairs within `omitted`. */
Pairs *pairs_new(const Topology *topology, const bool *present, const bool *omitted,
                 const bool *movable, Kernel kernel, int n_threads);
void pairs_free(Pairs *pairs);

/* Takes the positions (bohr) of the movable atoms; those of the frozen ones, and says if any of
 * those has moved. */
void pairs_place_movable(Pairs *pairs, const double *x);
bool pairs_place_frozen(Pairs *pairs, const double *x);

double pairs_frozen_energy(Pairs *pairs);
/* The energy of the pairs with a movable atom; adds the gradient on those atoms. With `near`, a
 * GArray of sites for each movable block, the frozen partners are only those. */
double pairs_movable_energy(Pairs *pairs, GArray *const *near, double *gradient);
