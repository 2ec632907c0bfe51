/* From potentials to the Fock matrix, and from a density matrix to its moments. */
#pragma once

#include "qm/xtb/kernels/tile.h"

/* The spare lanes' zeros run on into places that are written later. */
LANES_INLINE void fock_tile(const Integrals *self, int slot, const Tile *tile,
                            const double *of_rows, const double *of_columns, Submatrix fock,
                            int n_operators) {
    const Basis *basis = self->basis;
    TilePlace place = tile_place(self, slot, tile);
    Lanes factors[N_OPERATORS] = {0};
    if (n_operators > 1)
        multipole_factors(basis, of_rows + basis->multipoles + slot,
                          of_columns + basis->multipoles + tile->group * LANES, place.r, factors);
    const Lanes *values = (const Lanes *)(self->values + tile->offset);
    EACH_SHELL_PAIR(tile, shells) {
        const double *on_a = of_rows + shell_of_a(&place, shells);
        const double *on_b = of_columns + shells_of_b(&place, shells);
        Lanes levels = on_a[basis->hueckel] + lanes_load(on_b + basis->hueckel);
        Lanes of_overlap = factors[0] + 0.5 * (*values++ * levels - (*on_a + lanes_load(on_b)));
        for (int i = 0; i < shells->n_a; i++) {
            double *to = elements_of(fock, &place, shells, i);
            for (int j = 0; j < shells->n_b; j++, values += n_operators, to += place.other->count) {
                Lanes sum = of_overlap * values[0];
                UNROLLED for (int k = 1; k < n_operators; k++) sum += factors[k] * values[k];
                lanes_store(to, sum);
            }
        }
    }
}

static void fock_row(const Integrals *self, int slot, const double *of_rows,
                     const double *of_columns, Submatrix fock) {
    const AtomGroup *own = &self->basis->groups[slot / LANES];
    int end = atom_group_end_orbital(own);
    for (int row = own->first_orbital + slot % LANES; row < end; row += own->count)
        memset(submatrix_row(fock, row), 0, (size_t)end * sizeof(double));
    EACH_TILE(self, slot, tile) {
        if (self->basis->gfn2)
            fock_tile(self, slot, tile, of_rows, of_columns, fock, N_OPERATORS);
        else
            fock_tile(self, slot, tile, of_rows, of_columns, fock, 1);
    }
}

/* A's share of its row, lane by lane. */
typedef struct {
    Lanes charges[MOST_SHELLS], hueckel[MOST_SHELLS], multipoles[N_MULTIPOLES];
} RowMoments;

/* `sums` are the moments about A of the charge that each atom gets. */
LANES_INLINE void add_multipoles(const Lanes sums[N_OPERATORS], LaneVec r, RowMoments *row,
                                 double *of_b, int stride) {
    LaneVec dipole = {sums[1], sums[2], sums[3]};
    Traceless carried = traceless_outer(r, lane_vec_add(dipole, -0.5 * sums[0], r));
    lane_vec_add_to(of_b, stride, lane_vec_add(dipole, -sums[0], r));
    UNROLLED for (int i = 0; i < N_QUADRUPOLES; i++)
        lanes_add_to(of_b + (3 + i) * stride, sums[4 + i] - 2.0 * carried.of[i]);
    UNROLLED for (int i = 0; i < N_MULTIPOLES; i++) row->multipoles[i] += sums[1 + i];
}

LANES_INLINE void moments_tile(const Integrals *self, int slot, const Tile *tile, Submatrix density,
                               RowMoments *row, double *moments, int n_operators) {
    const Basis *basis = self->basis;
    TilePlace place = tile_place(self, slot, tile);
    double share = -tile_weight(&place) / 2;
    Lanes sums[N_OPERATORS] = {0};
    const Lanes *values = (const Lanes *)(self->values + tile->offset);
    EACH_SHELL_PAIR(tile, shells) {
        Lanes hueckel = *values++;
        Lanes charge = {0};
        for (int i = 0; i < shells->n_a; i++) {
            const double *from = elements_of(density, &place, shells, i);
            for (int j = 0; j < shells->n_b; j++, values += n_operators) {
                Lanes p = share * lanes_load(from + j * place.other->count);
                charge += p * values[0];
                UNROLLED for (int k = 1; k < n_operators; k++) sums[k] += p * values[k];
            }
        }
        sums[0] += charge;
        row->charges[shells->a] += charge;
        row->hueckel[shells->a] -= hueckel * charge;
        lanes_add_to(moments + shells_of_b(&place, shells), charge);
        lanes_add_to(moments + basis->hueckel + shells_of_b(&place, shells), -hueckel * charge);
    }
    if (n_operators > 1)
        add_multipoles(sums, place.r, row, moments + basis->multipoles + tile->group * LANES,
                       basis->n_slots);
}

static void add_moments_row(const Integrals *self, int slot, Submatrix density, double *moments) {
    const Basis *basis = self->basis;
    const AtomGroup *own = &basis->groups[slot / LANES];
    RowMoments row = {0};
    EACH_TILE(self, slot, tile) {
        if (basis->gfn2)
            moments_tile(self, slot, tile, density, &row, moments, N_OPERATORS);
        else
            moments_tile(self, slot, tile, density, &row, moments, 1);
    }
    for (int s = 0; s < own->species->n_shells; s++) {
        int shell = own->first_shell + s * LANES + slot % LANES;
        moments[shell] += lanes_sum(row.charges[s]);
        moments[basis->hueckel + shell] += lanes_sum(row.hueckel[s]);
    }
    for (int i = 0; basis->gfn2 && i < N_MULTIPOLES; i++)
        moments[basis->multipoles + i * basis->n_slots + slot] += lanes_sum(row.multipoles[i]);
}
