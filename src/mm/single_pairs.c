#include "mm/single_pairs.h"

#include "chem/element.h"

#include <omp.h>

/* Beyond every excluded pair, and far enough for far_field.h's series to hold over an angstrom. */
#define NEAR_RADIUS (6.5 * BOHR_PER_ANGSTROM)
/* In bohr: where a block's spare lanes sit. No power of it that the kernel takes is subnormal. */
#define NOWHERE 1e4F

enum { FEWEST_BLOCKS_TO_THREAD = 16, ALL_LANES = 0xFFFF };

typedef struct {
    int site;
    uint16_t lanes;
} HiddenLanes;

typedef struct {
    SingleBlock block;
    int first, count;        /* its sites */
    GArray *hidden;          /* of HiddenLanes: the pairs that have no term */
    GArray *near, *in_range; /* sites: of single_pairs_list, and of single_pairs_split */
    double energy;
} MovableBlock;

struct SinglePairs {
    Pairs *pairs;
    SingleKernel kernel;
    Vec origin;
    SingleSite *sites;
    int n_blocks;
    MovableBlock *blocks;
    SingleCoefficients *coefficients; /* [n_blocks][n_types] */
    uint16_t *marks;                  /* [n_threads][n_sites]; all zero between blocks */
};

static void hide(MovableBlock *block, int site, unsigned lanes) {
    g_array_append_vals(block->hidden, &(HiddenLanes){site, (uint16_t)lanes}, 1);
}

static void list_hidden(const Pairs *pairs, const int *site_of, MovableBlock *block) {
    const Graph *excluded = pairs->topology->excluded;
    unsigned omitted_lanes = 0;
    for (int lane = 0; lane < block->count; lane++) {
        int atom = pairs->atom_of[block->first + lane];
        hide(block, block->first + lane, 1U << lane);
        for (int i = 0; i < graph_degree(excluded, atom); i++)
            if (site_of[graph_neighbours(excluded, atom)[i]] >= 0)
                hide(block, site_of[graph_neighbours(excluded, atom)[i]], 1U << lane);
        omitted_lanes |= (unsigned)pairs->omitted[atom] << lane;
    }
    for (int site = 0; omitted_lanes && site < pairs->n_sites; site++)
        if (pairs->omitted[pairs->atom_of[site]])
            hide(block, site, omitted_lanes);
}

static void load_parameters(const Pairs *pairs, MovableBlock *block, SingleCoefficients *by_type) {
    const Topology *topology = pairs->topology;
    block->block.coefficients = by_type;
    for (int lane = block->count; lane < SINGLE_BLOCK_SIZE; lane++)
        block->block.x[lane] = NOWHERE;
    for (int lane = 0; lane < block->count; lane++) {
        size_t row = (size_t)pairs->types[block->first + lane] * (size_t)topology->n_types;
        block->block.q[lane] = (float)pairs->sites[block->first + lane].q;
        for (size_t type = 0; type < (size_t)topology->n_types; type++) {
            by_type[type].a[lane] = (float)topology->lj_a[row + type];
            by_type[type].b[lane] = (float)topology->lj_b[row + type];
        }
    }
}

SinglePairs *single_pairs_new(Pairs *pairs) {
    static const SingleKernel kernels[N_INSTRUCTION_SETS] = BY_INSTRUCTION_SET(single_kernel);
    size_t n_types = (size_t)pairs->topology->n_types;
    int n_blocks = (pairs->n_movable + SINGLE_BLOCK_SIZE - 1) / SINGLE_BLOCK_SIZE;
    SinglePairs *single = g_new(SinglePairs, 1);
    *single = (SinglePairs){
        pairs,
        kernels[instruction_set()],
        .sites = g_new(SingleSite, pairs->n_sites + 1),
        .n_blocks = n_blocks,
        .blocks = g_aligned_alloc0((size_t)n_blocks + 1, sizeof(MovableBlock), 64),
        .coefficients =
            g_aligned_alloc0((size_t)n_blocks * n_types + 1, sizeof(SingleCoefficients), 64),
        .marks = g_new0(uint16_t, (size_t)pairs->n_threads *(size_t)pairs->n_sites + 1)};
    g_autofree int *site_of = g_new0(int, pairs->topology->n_atoms);
    for (int atom = 0; atom < pairs->topology->n_atoms; atom++)
        site_of[atom] = -1;
    for (int site = 0; site < pairs->n_sites; site++)
        site_of[pairs->atom_of[site]] = site;
    for (int b = 0; b < n_blocks; b++) {
        MovableBlock *block = &single->blocks[b];
        block->first = b * SINGLE_BLOCK_SIZE;
        block->count = MIN(SINGLE_BLOCK_SIZE, pairs->n_movable - block->first);
        block->hidden = g_array_new(FALSE, FALSE, sizeof(HiddenLanes));
        block->near = g_array_new(FALSE, FALSE, sizeof(int));
        block->in_range = g_array_new(FALSE, FALSE, sizeof(int));
        list_hidden(pairs, site_of, block);
        load_parameters(pairs, block, single->coefficients + (size_t)b * n_types);
    }
    return single;
}

void single_pairs_free(SinglePairs *single) {
    for (int b = 0; b < single->n_blocks; b++) {
        g_array_unref(single->blocks[b].hidden);
        g_array_unref(single->blocks[b].near);
        g_array_unref(single->blocks[b].in_range);
    }
    g_aligned_free(single->blocks);
    g_aligned_free(single->coefficients);
    g_free(single->sites);
    g_free(single->marks);
    g_free(single);
}

static SingleSite round_site(const SinglePairs *single, int site) {
    Vec position = vec_sub(pairs_position(single->pairs, site), single->origin);
    return (SingleSite){(float)position.x, (float)position.y, (float)position.z,
                        (float)single->pairs->sites[site].q};
}

void single_pairs_place_frozen(SinglePairs *single) {
    const Pairs *pairs = single->pairs;
    single->origin = (Vec){0, 0, 0};
    for (int site = 0; site < pairs->n_movable; site++)
        single->origin =
            vec_add(single->origin, vec_scale(1.0 / pairs->n_movable, pairs_position(pairs, site)));
    for (int site = pairs->n_movable; site < pairs->n_sites; site++)
        single->sites[site] = round_site(single, site);
}

static void place_block(SinglePairs *single, MovableBlock *block) {
    for (int lane = 0; lane < block->count; lane++) {
        SingleSite site = single->sites[block->first + lane] =
            round_site(single, block->first + lane);
        block->block.x[lane] = site.x;
        block->block.y[lane] = site.y;
        block->block.z[lane] = site.z;
    }
}

static bool is_near(const SingleBlock *block, SingleSite site, double radius) {
    int count = 0;
#pragma omp simd reduction(+ : count)
    for (int lane = 0; lane < SINGLE_BLOCK_SIZE; lane++) {
        float dx = block->x[lane] - site.x;
        float dy = block->y[lane] - site.y;
        float dz = block->z[lane] - site.z;
        count += dx * dx + dy * dy + dz * dz < (float)(radius * radius);
    }
    return count > 0;
}

/* `always` is by atom, or NULL. */
static GArray *list_near(SinglePairs *single, int b, const bool *always) {
    MovableBlock *block = &single->blocks[b];
    place_block(single, block);
    g_array_set_size(block->near, 0);
    for (int site = single->pairs->n_movable; site < single->pairs->n_sites; site++)
        if ((always && always[single->pairs->atom_of[site]]) ||
            is_near(&block->block, single->sites[site], NEAR_RADIUS))
            g_array_append_val(block->near, site);
    return block->near;
}

GArray *single_pairs_list(SinglePairs *single, int b) {
    return list_near(single, b, NULL);
}

void single_pairs_divide(SinglePairs *single) {
    const Pairs *pairs = single->pairs;
    const Topology *topology = pairs->topology;
    g_autofree bool *moves = g_new0(bool, 2 * (size_t)topology->n_atoms);
    bool *always = moves + topology->n_atoms;
    for (int site = 0; site < pairs->n_movable; site++)
        moves[pairs->atom_of[site]] = true;
    for (guint i = 0; i < topology->terms[TERM_BOND]->len; i++) {
        const int *ends = g_array_index(topology->terms[TERM_BOND], Term, i).atoms;
        if (moves[ends[0]] != moves[ends[1]] &&
            MIN(topology->names->atoms[ends[0]].number, topology->names->atoms[ends[1]].number) ==
                HYDROGEN)
            always[ends[0]] = always[ends[1]] = true;
    }
    for (int b = 0; b < single->n_blocks; b++)
        list_near(single, b, always);
}

static void list_in_range(const SinglePairs *single, MovableBlock *block) {
    const SingleSite *own = single->sites + block->first;
    Vec first = {own->x, own->y, own->z};
    double reach = 0;
    for (int lane = 1; lane < block->count; lane++)
        reach = fmax(reach, vec_norm(vec_sub((Vec){own[lane].x, own[lane].y, own[lane].z}, first)));
    reach += SPLIT_RADIUS;
    g_array_set_size(block->in_range, 0);
    for (int site = 0; site < single->pairs->n_sites; site++) {
        SingleSite other = single->sites[site];
        Vec d = vec_sub((Vec){other.x, other.y, other.z}, first);
        if (vec_dot(d, d) < reach * reach && is_near(&block->block, other, SPLIT_RADIUS))
            g_array_append_val(block->in_range, site);
    }
}

void single_pairs_split(SinglePairs *single) {
    for (int b = 0; b < single->n_blocks; b++)
        place_block(single, &single->blocks[b]);
#pragma omp parallel for schedule(dynamic) num_threads(single->pairs->n_threads)
    for (int b = 0; b < single->n_blocks; b++)
        list_in_range(single, &single->blocks[b]);
}

/* One block's sum. A pair of movable atoms is met from both sides, which costs less than handing
 * forces back. */
typedef struct {
    const SinglePairs *single;
    MovableBlock *block;
    uint16_t *marks;
} BlockSum;

static void mark_hidden(BlockSum sum, bool on) {
    for (guint i = 0; i < sum.block->hidden->len; i++) {
        HiddenLanes hidden = g_array_index(sum.block->hidden, HiddenLanes, i);
        sum.marks[hidden.site] = on ? sum.marks[hidden.site] | hidden.lanes : 0;
    }
}

static double sum_sites(BlockSum sum, PairForm form, const int *list, int count) {
    return sum.single->kernel(&sum.block->block,
                              (SinglePartners){sum.single->sites, sum.single->pairs->types,
                                               sum.marks, list, (size_t)count, form});
}

/* The list rises, so its movable sites come first. */
static double sum_listed(BlockSum sum, PairForm form, const GArray *sites) {
    const int *list = (const int *)sites->data;
    int n = 0;
    while (n < (int)sites->len && list[n] < sum.single->pairs->n_movable)
        n++;
    double energy = sum_sites(sum, form, list, n) / 2;
    return n == (int)sites->len ? energy
                                : energy + sum_sites(sum, form, list + n, (int)sites->len - n);
}

/* Of the frozen sites, and with `movable` of the others too. It clears the listed sites' marks. */
static double sum_unlisted(BlockSum sum, PairForm form, const GArray *sites, bool movable) {
    const Pairs *pairs = sum.single->pairs;
    for (guint i = 0; i < sites->len; i++)
        sum.marks[g_array_index(sites, int, i)] = ALL_LANES;
    double energy = movable ? sum_sites(sum, form, pairs->in_order, pairs->n_movable) / 2 : 0;
    energy +=
        sum_sites(sum, form, pairs->in_order + pairs->n_movable, pairs->n_sites - pairs->n_movable);
    for (guint i = 0; i < sites->len; i++)
        sum.marks[g_array_index(sites, int, i)] = 0;
    return energy;
}

static double sum_group(BlockSum sum, PairGroup group) {
    const Pairs *pairs = sum.single->pairs;
    double first = 0; /* the order of the sums is fixed */
    switch (group) {
    case PAIRS_NEAR:
        first = sum_sites(sum, FORM_WHOLE, pairs->in_order, pairs->n_movable) / 2;
        return first + sum_listed(sum, FORM_WHOLE, sum.block->near);
    case PAIRS_FAR:
        return sum_unlisted(sum, FORM_WHOLE, sum.block->near, false);
    case PAIRS_SHORT_RANGE:
        return sum_listed(sum, FORM_SHORT_RANGE, sum.block->in_range);
    default:
        first = sum_listed(sum, FORM_LONG_RANGE, sum.block->in_range);
        return first + sum_unlisted(sum, FORM_COULOMB, sum.block->in_range, true);
    }
}

static void sum_block(const SinglePairs *single, PairGroup group, MovableBlock *block) {
    BlockSum sum = {single, block,
                    single->marks + (size_t)omp_get_thread_num() * (size_t)single->pairs->n_sites};
    for (int lane = 0; lane < SINGLE_BLOCK_SIZE; lane++)
        block->block.gx[lane] = block->block.gy[lane] = block->block.gz[lane] = 0;
    mark_hidden(sum, true);
    block->energy = sum_group(sum, group);
    mark_hidden(sum, false);
}

double single_pairs_energy(SinglePairs *single, PairGroup group, double *gradient) {
    Pairs *pairs = single->pairs;
    G_GNUC_UNUSED int n_threads = single->n_blocks < FEWEST_BLOCKS_TO_THREAD
                                      ? 1
                                      : MIN(pairs->n_threads, omp_get_max_threads());
    for (int b = 0; b < single->n_blocks; b++)
        place_block(single, &single->blocks[b]);
#pragma omp parallel for schedule(dynamic) num_threads(n_threads)
    for (int b = pairs->side_task ? -1 : 0; b < single->n_blocks; b++)
        if (b < 0)
            pairs->side_task(pairs->side_task_context);
        else
            sum_block(single, group, &single->blocks[b]);
    pairs->side_task = NULL;
    double energy = 0;
    for (const MovableBlock *b = single->blocks; b < single->blocks + single->n_blocks; b++) {
        energy += b->energy;
        for (int lane = 0; lane < b->count; lane++)
            vec_accumulate(gradient, pairs->atom_of[b->first + lane], 1,
                           (Vec){b->block.gx[lane], b->block.gy[lane], b->block.gz[lane]});
    }
    return energy;
}
