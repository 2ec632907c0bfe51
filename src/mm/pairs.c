#include "mm/pairs.h"

#include <omp.h>
#include <string.h>

enum { N_CHUNKS = 16, FEWEST_BLOCKS_TO_THREAD = 32 };

#define NOWHERE 1e9 /* bohr: where a block's spare lanes sit */

struct Chunk {
    alignas(64) double energy; /* a cache line each */
    double (*gradient)[4];     /* by movable site */
    uint8_t *hidden;           /* by site; all zero between blocks */
    BlockCoefficients *coefficients;
};

static void hide(BlockLayout *block, int site, unsigned lanes) {
    Hidden hidden = {site, (uint8_t)lanes};
    g_array_append_val(block->hidden, hidden);
}

static BlockLayout lay_out_block(const Pairs *pairs, int first, int end, const int *site_of,
                                 const bool *omitted) {
    const Graph *excluded = pairs->topology->excluded;
    BlockLayout block = {first, MIN(BLOCK_SIZE, end - first),
                         g_array_new(FALSE, FALSE, sizeof(Hidden))};
    unsigned omitted_lanes = 0;
    for (int lane = 0; lane < block.count; lane++) {
        int atom = pairs->atom_of[first + lane];
        hide(&block, first + lane, 0xFFU << lane); /* within the block, each pair once */
        for (int i = 0; i < graph_degree(excluded, atom); i++) {
            int site = site_of[graph_neighbours(excluded, atom)[i]];
            if (site >= first)
                hide(&block, site, 1U << lane);
        }
        omitted_lanes |= (unsigned)omitted[atom] << lane;
    }
    for (int site = first; omitted_lanes && site < pairs->n_sites; site++)
        if (omitted[pairs->atom_of[site]])
            hide(&block, site, omitted_lanes);
    return block;
}

static void lay_out_blocks(Pairs *pairs, const int *site_of, const bool *omitted) {
    pairs->blocks = g_new(BlockLayout, pairs->n_sites / BLOCK_SIZE + 2);
    for (int first = 0; first < pairs->n_movable; first += BLOCK_SIZE)
        pairs->blocks[pairs->n_blocks++] =
            lay_out_block(pairs, first, pairs->n_movable, site_of, omitted);
    pairs->n_movable_blocks = pairs->n_blocks;
    for (int first = pairs->n_movable; first < pairs->n_sites; first += BLOCK_SIZE)
        pairs->blocks[pairs->n_blocks++] =
            lay_out_block(pairs, first, pairs->n_sites, site_of, omitted);
}

static void add_sites(Pairs *pairs, const bool *present, const bool *movable, bool wanted,
                      int *site_of) {
    const Topology *topology = pairs->topology;
    for (int atom = 0; atom < topology->n_atoms; atom++) {
        if (movable[atom] != wanted)
            continue;
        site_of[atom] = present[atom] ? pairs->n_sites++ : -1;
        int site = site_of[atom];
        if (site < 0)
            continue;
        pairs->atom_of[site] = atom;
        pairs->sites[site] = (Site){NAN, NAN, NAN, topology->charge[atom] * sqrt(COULOMB)};
        pairs->types[site] = topology->type[atom];
        pairs->in_order[site] = site;
    }
}

Pairs *pairs_new(const Topology *topology, const bool *present, const bool *omitted,
                 const bool *movable, Kernel kernel, int n_threads) {
    int n = topology->n_atoms;
    Pairs *pairs = g_new(Pairs, 1);
    *pairs = (Pairs){.topology = topology,
                     .kernel = kernel,
                     .n_threads = MIN(n_threads, N_CHUNKS),
                     .omitted = g_memdup2(omitted, (size_t)n * sizeof *omitted),
                     .atom_of = g_new0(int, n),
                     .sites = g_new(Site, n),
                     .types = g_new(int, n),
                     .in_order = g_new(int, n)};
    g_autofree int *site_of = g_new0(int, n);
    add_sites(pairs, present, movable, true, site_of);
    pairs->n_movable = pairs->n_sites;
    add_sites(pairs, present, movable, false, site_of);
    lay_out_blocks(pairs, site_of, omitted);
    pairs->chunks = g_aligned_alloc0(N_CHUNKS, sizeof(Chunk), alignof(Chunk));
    for (Chunk *chunk = pairs->chunks; chunk < pairs->chunks + N_CHUNKS; chunk++) {
        chunk->gradient =
            g_aligned_alloc0((size_t)pairs->n_movable + 1, sizeof *chunk->gradient, 64);
        chunk->hidden = g_new0(uint8_t, n);
        chunk->coefficients =
            g_aligned_alloc0((size_t)topology->n_types, sizeof(BlockCoefficients), 64);
    }
    return pairs;
}

void pairs_free(Pairs *pairs) {
    for (Chunk *chunk = pairs->chunks; chunk < pairs->chunks + N_CHUNKS; chunk++) {
        g_aligned_free(chunk->gradient);
        g_free(chunk->hidden);
        g_aligned_free(chunk->coefficients);
    }
    for (int i = 0; i < pairs->n_blocks; i++)
        g_array_unref(pairs->blocks[i].hidden);
    g_aligned_free(pairs->chunks);
    g_free(pairs->blocks);
    g_free(pairs->omitted);
    g_free(pairs->atom_of);
    g_free(pairs->sites);
    g_free(pairs->types);
    g_free(pairs->in_order);
    g_free(pairs);
}

static bool place(Pairs *pairs, const double *x, int first, int end) {
    bool moved = false;
    for (int i = first; i < end; i++) {
        Site *site = &pairs->sites[i];
        Vec position = vec_at(x, pairs->atom_of[i]);
        moved |= site->x != position.x || site->y != position.y || site->z != position.z;
        *site = (Site){position.x, position.y, position.z, site->q};
    }
    return moved;
}

void pairs_place_movable(Pairs *pairs, const double *x) {
    place(pairs, x, 0, pairs->n_movable);
}

bool pairs_place_frozen(Pairs *pairs, const double *x) {
    return place(pairs, x, pairs->n_movable, pairs->n_sites);
}

static void load_block(const Pairs *pairs, const BlockLayout *layout, Chunk *chunk, Block *block) {
    const Topology *topology = pairs->topology;
    *block = (Block){.coefficients = chunk->coefficients};
    for (int lane = 0; lane < BLOCK_SIZE; lane++) {
        bool used = lane < layout->count;
        Site site =
            used ? pairs->sites[layout->first + lane] : (Site){NOWHERE, NOWHERE, NOWHERE, 0};
        size_t row =
            used ? (size_t)pairs->types[layout->first + lane] * (size_t)topology->n_types : 0;
        block->x[lane] = site.x;
        block->y[lane] = site.y;
        block->z[lane] = site.z;
        block->q[lane] = site.q;
        for (size_t type = 0; type < (size_t)topology->n_types; type++) {
            chunk->coefficients[type].a[lane] = used ? topology->lj_a[row + type] : 0;
            chunk->coefficients[type].b[lane] = used ? topology->lj_b[row + type] : 0;
        }
    }
}

static void mark_hidden(const BlockLayout *layout, uint8_t *by_site, bool on) {
    for (guint i = 0; i < layout->hidden->len; i++) {
        Hidden hidden = g_array_index(layout->hidden, Hidden, i);
        by_site[hidden.site] = on ? by_site[hidden.site] | hidden.lanes : 0;
    }
}

static void sum_block(const Pairs *pairs, const BlockLayout *layout, const GArray *near,
                      Chunk *chunk) {
    Block block;
    load_block(pairs, layout, chunk, &block);
    mark_hidden(layout, chunk->hidden, true);
    Partners partners = {pairs->sites, pairs->types, chunk->hidden, NULL, 0, NULL};
    int first_frozen = MAX(layout->first, pairs->n_movable);
    partners.list = near ? (const int *)near->data : pairs->in_order + first_frozen;
    partners.count = near ? near->len : (size_t)(pairs->n_sites - first_frozen);
    chunk->energy += pairs->kernel(&block, &partners);
    if (layout->first < pairs->n_movable) {
        partners.list = pairs->in_order + layout->first;
        partners.count = (size_t)(pairs->n_movable - layout->first);
        partners.gradient = chunk->gradient;
        chunk->energy += pairs->kernel(&block, &partners);
        for (int lane = 0; lane < layout->count; lane++) {
            double *g = chunk->gradient[layout->first + lane];
            g[0] += block.gx[lane];
            g[1] += block.gy[lane];
            g[2] += block.gz[lane];
        }
    }
    mark_hidden(layout, chunk->hidden, false);
}

static void sum_chunk(Pairs *pairs, int c, int first, int end, GArray *const *near) {
    if (c < 0) {
        pairs->side_task(pairs->side_task_context);
        return;
    }
    Chunk *chunk = &pairs->chunks[c];
    chunk->energy = 0;
    memset(chunk->gradient, 0, (size_t)pairs->n_movable * sizeof *chunk->gradient);
    for (int b = first + c; b < end; b += N_CHUNKS)
        sum_block(pairs, &pairs->blocks[b], near ? near[b] : NULL, chunk);
}

/* Where searches run side by side, the chunks are tasks, so that one that has finished helps. */
static double sum_blocks(Pairs *pairs, int first, int end, GArray *const *near) {
    bool shared = pairs->n_threads > 1 && end - first >= FEWEST_BLOCKS_TO_THREAD;
    int from = pairs->side_task ? -1 : 0;
    if (shared && omp_in_parallel()) {
        for (int c = from; c < N_CHUNKS; c++) {
#pragma omp task
            sum_chunk(pairs, c, first, end, near);
        }
#pragma omp taskwait
    } else {
#pragma omp parallel for schedule(dynamic) num_threads(pairs->n_threads) if (shared)
        for (int c = from; c < N_CHUNKS; c++)
            sum_chunk(pairs, c, first, end, near);
    }
    pairs->side_task = NULL;
    double energy = 0;
    for (int c = 0; c < N_CHUNKS; c++)
        energy += pairs->chunks[c].energy;
    return energy;
}

double pairs_frozen_energy(Pairs *pairs) {
    return sum_blocks(pairs, pairs->n_movable_blocks, pairs->n_blocks, NULL);
}

double pairs_movable_energy(Pairs *pairs, GArray *const *near, double *gradient) {
    double energy = sum_blocks(pairs, 0, pairs->n_movable_blocks, near);
    for (int c = 0; c < MIN(N_CHUNKS, pairs->n_movable_blocks); c++)
        for (int site = 0; site < pairs->n_movable; site++)
            vec_accumulate(gradient, pairs->atom_of[site], 1,
                           vec_at(pairs->chunks[c].gradient[site], 0));
    return energy;
}
