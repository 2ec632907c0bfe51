#include "qm/xtb/integrals_ops.h"

#include "math/vector.h"

#include <string.h>

static const IntegralKernels *kernels_of(const Integrals *self) {
    static const IntegralKernels *const kernels[N_INSTRUCTION_SETS] =
        BY_INSTRUCTION_SET(&integral_kernels);
    return kernels[self->basis->set];
}

Integrals *integrals_new(const ShellPairs *pairs) {
    const Basis *basis = pairs->basis;
    size_t most_tiles = (size_t)basis->n_slots * (size_t)(basis->n_groups + 1) / 2;
    Integrals *self = g_new(Integrals, 1);
    *self =
        (Integrals){basis,
                    pairs,
                    .x = vector_new(3 * (size_t)basis->n_slots),
                    .tiles = g_new(Tile, most_tiles),
                    .first_tile = g_new0(int, basis->n_slots + 1),
                    .chunk_moments = vector_new((size_t)basis->n_chunks * (size_t)basis->n_moments),
                    .tile_gradients = vector_new(most_tiles * 3 * (size_t)basis->lanes)};
    return self;
}

void integrals_free(Integrals *self) {
    if (!self)
        return;
    g_free(self->x);
    g_free(self->tiles);
    g_free(self->first_tile);
    g_aligned_free(self->values);
    g_free(self->chunk_moments);
    g_free(self->tile_gradients);
    g_free(self);
}

static double nearest_in_group(const Integrals *self, int slot, int group) {
    const double *x = self->x;
    int n = self->basis->n_slots;
    double nearest = INFINITY;
    for (int k = group * self->basis->lanes; k < (group + 1) * self->basis->lanes; k++) {
        Vec d = {x[k] - x[slot], x[n + k] - x[n + slot], x[2 * n + k] - x[2 * n + slot]};
        nearest = MIN(nearest, vec_dot(d, d));
    }
    return nearest;
}

/* Returns the number of values. */
static size_t list_tiles(Integrals *self) {
    const Basis *basis = self->basis;
    size_t size = 0;
    int n_tiles = 0;
    for (int slot = 0; slot < basis->n_slots; slot++) {
        const Species *species = basis_group_of(basis, slot)->species;
        for (int g = 0; basis->atom_of[slot] >= 0 && g <= slot / basis->lanes; g++) {
            Tile tile = {g, species_pair(self->pairs, species, basis->groups[g].species),
                         nearest_in_group(self, slot, g), size};
            if (tile.nearest >= tile.pair->reach)
                continue;
            self->tiles[n_tiles++] = tile;
            size += tile.pair->n_vectors * (size_t)basis->lanes;
        }
        self->first_tile[slot + 1] = n_tiles;
    }
    return size;
}

void integrals_compute(Integrals *self, const double *x, Vec shift, int n_threads) {
    const Basis *basis = self->basis;
    basis_place(basis, x, self->x);
    self->shift = shift;
    self->n_threads = n_threads;
    size_t size = list_tiles(self);
    if (size > self->capacity) {
        g_aligned_free(self->values);
        self->capacity = size + size / 8;
        self->values = g_aligned_alloc(self->capacity, sizeof(double), 64);
    }
#pragma omp parallel for schedule(static, 1) num_threads(n_threads)
    for (int slot = 0; slot < basis->n_slots; slot++) /* each thread keeps its slots throughout */
        kernels_of(self)->compute(self, slot);
}

void integrals_fock(const Integrals *self, const double *of_rows, const double *of_columns,
                    Submatrix fock) {
    const Basis *basis = self->basis;
#pragma omp parallel for schedule(static, 1) num_threads(self->n_threads)
    for (int slot = 0; slot < basis->n_slots; slot++)
        if (basis->atom_of[slot] >= 0)
            kernels_of(self)->fock(self, slot, of_rows, of_columns, fock);
}

void integrals_moments(const Integrals *self, Submatrix density, double *moments) {
    const Basis *basis = self->basis;
    size_t n = (size_t)basis->n_moments;
#pragma omp parallel for schedule(static, 1) num_threads(self->n_threads)
    for (int chunk = 0; chunk < basis->n_chunks; chunk++) {
        double *sums = memset(self->chunk_moments + (size_t)chunk * n, 0, n * sizeof *sums);
        for (int slot = chunk; slot < basis->n_slots; slot += basis->n_chunks)
            if (basis->atom_of[slot] >= 0)
                kernels_of(self)->add_moments(self, slot, density, sums);
    }
    vector_assign(n, moments, self->chunk_moments);
    for (int chunk = 1; chunk < basis->n_chunks; chunk++)
        vector_add(n, moments, 1, self->chunk_moments + (size_t)chunk * n);
}

void integrals_gradient(const Integrals *self, const double *potentials, Submatrix density,
                        Submatrix weighted_density, PairGradient take, void *context) {
    const Basis *basis = self->basis;
    int lanes = basis->lanes;
#pragma omp parallel for schedule(static, 1) num_threads(self->n_threads)
    for (int slot = 0; slot < basis->n_slots; slot++)
        kernels_of(self)->gradient(self, slot, potentials, density, weighted_density);
    for (int slot = 0; slot < basis->n_slots; slot++)
        for (int t = self->first_tile[slot]; t < self->first_tile[slot + 1]; t++) {
            const double *g = self->tile_gradients + 3 * (size_t)(t * lanes);
            int group = self->tiles[t].group;
            for (int i = 0; i < basis->groups[group].count; i++)
                if (group * lanes + i != slot)
                    take(basis->atom_of[slot], basis->atom_of[group * lanes + i],
                         (Vec){g[i], g[lanes + i], g[2 * lanes + i]}, context);
        }
}

void integrals_complete(const Basis *basis, Submatrix matrix) {
    for (const AtomGroup *group = basis->groups; group < basis->groups + basis->n_groups; group++) {
        Submatrix block =
            submatrix_square(matrix, group->first_orbital, atom_group_end_orbital(group));
        submatrix_mirror(block, 1, block, 1);
    }
}
