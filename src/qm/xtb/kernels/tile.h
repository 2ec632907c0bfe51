/* What the kernels on a row of tiles share. A is the row's atom, and B those of the tile's group.
 */
#pragma once

#include "qm/xtb/integrals_ops.h"
#include "qm/xtb/kernels/quadrupole.h"

#define EACH_TILE(self, slot, tile)                                                                \
    for (const Tile *(tile) = (self)->tiles + (self)->first_tile[slot];                            \
         (tile) < (self)->tiles + (self)->first_tile[(slot) + 1]; (tile)++)
#define EACH_SHELL_PAIR(tile, shells)                                                              \
    for (const ShellPair *(shells) = (tile)->pair->shell_pairs;                                    \
         (shells) < (tile)->pair->shell_pairs + (tile)->pair->n_shell_pairs; (shells)++)

typedef struct {
    const AtomGroup *own, *other;
    int lane;        /* A's */
    LaneVec r;       /* from A to B */
    LaneMask same;   /* where B is A */
    LaneMask within; /* reach; a shift does not change that */
} TilePlace;

LANES_INLINE TilePlace tile_place(const Integrals *self, int slot, const Tile *tile) {
    const Basis *basis = self->basis;
    TilePlace place = {&basis->groups[slot / LANES], &basis->groups[tile->group], slot % LANES,
                       lane_vec_sub(lane_vec_load(self->x + tile->group * LANES, basis->n_slots),
                                    lane_vec_repeat(self->x + slot, basis->n_slots)),
                       .same = lanes_index() == (double)(slot - tile->group * LANES)};
    place.within = lane_vec_dot(place.r, place.r) < tile->pair->reach;
    place.r =
        lane_vec_add(place.r, lanes_where(~place.same, lanes_of(1)), lane_vec_of(self->shift));
    return place;
}

/* A tile below the diagonal stands for its mirror image too. */
LANES_INLINE double tile_weight(const TilePlace *place) {
    return place->own == place->other ? 1 : 2;
}

LANES_INLINE int shell_of_a(const TilePlace *place, const ShellPair *shells) {
    return place->own->first_shell + shells->a * LANES + place->lane;
}

LANES_INLINE int shells_of_b(const TilePlace *place, const ShellPair *shells) {
    return place->other->first_shell + shells->b * LANES;
}

/* Where the elements of A's function i begin. Those of each function of B follow the last. */
LANES_INLINE double *elements_of(Submatrix m, const TilePlace *place, const ShellPair *shells,
                                 int i) {
    const AtomGroup *own = place->own;
    const AtomGroup *other = place->other;
    int function = own->species->first_orbital[shells->a] + i;
    return submatrix_row(m, own->first_orbital + function * own->count + place->lane) +
           other->first_orbital + other->species->first_orbital[shells->b] * other->count;
}

/* The factor of each operator's integral in the Fock matrix, from the potentials of both atoms'
 * multipoles. B's are carried over to A. */
LANES_INLINE void multipole_factors(const Basis *basis, const double *on_a, const double *on_b,
                                    LaneVec r, Lanes factors[N_OPERATORS]) {
    int n = basis->n_slots;
    LaneVec dipole = lane_vec_load(on_b, n);
    Traceless quadrupole = traceless_load(on_b + 3 * n, n);
    LaneVec slope = traceless_apply(traceless_of_potentials(quadrupole), r);
    factors[0] = 0.5 * lane_vec_dot(lane_vec_sub(dipole, slope), r);
    factors[1] = slope.x - 0.5 * (dipole.x + on_a[0]);
    factors[2] = slope.y - 0.5 * (dipole.y + on_a[n]);
    factors[3] = slope.z - 0.5 * (dipole.z + on_a[2 * n]);
    UNROLLED for (int i = 0; i < N_QUADRUPOLES; i++) factors[4 + i] =
        -0.5 * (quadrupole.of[i] + on_a[(3 + i) * n]);
}
