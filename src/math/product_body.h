/* The product in one precision. The file that includes this defines Real, and NAMED(name), which
 * tells the two precisions' names apart.
 *
 * b is packed into panels of a few vectors' width, each of which stays in the second cache. A block
 * of the result stays in registers while its sums run, always in the same order. */

#define WIDTH ((int)(sizeof(Lanes) / sizeof(Real)))

typedef Real NAMED(Reals) __attribute__((vector_size(sizeof(Lanes))));
typedef Real NAMED(LanesOfReals) __attribute__((vector_size(LANES * sizeof(Real))));

/* Floats lose what lies below 1e-17, or their products would be subnormal, and slow. */
LANES_INLINE void NAMED(put)(Real *to, Lanes values) {
    NAMED(LanesOfReals) reals = __builtin_convertvector(values, NAMED(LanesOfReals));
    if (WIDTH > LANES)
        reals = (reals + 1e-10F) - 1e-10F;
    memcpy(to, &reals, sizeof reals);
}

/* Fills `width` values, the last of them with zeros. */
LANES_INLINE void NAMED(pack_row)(Real *to, int width, const double *from, int count) {
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        NAMED(put)(to + i, lanes_load(from + i));
    for (; i < width; i += LANES)
        NAMED(put)(to + i, lanes_load_some(from + i, count - i));
}

static void NAMED(pack_transposed)(Real *to, int width, Submatrix b) {
    for (int i = 0; i < width; i += LANES)
        for (int k = 0; k < b.columns; k += LANES) {
            Lanes square[LANES];
            UNROLLED for (int j = 0; j < LANES; j++) square[j] =
                i + j < b.rows ? lanes_load_some(submatrix_row(b, i + j) + k, b.columns - k)
                               : (Lanes){0};
            lanes_transpose(square);
            UNROLLED for (int j = 0; j < LANES; j++) if (k + j < b.columns)
                NAMED(put)(to + (size_t)(k + j) * (size_t)width + i, square[j]);
        }
}

static Real *NAMED(panel_at)(const Product *p, int first_column) {
    return (Real *)p->packed + (size_t)first_column * (size_t)p->depth;
}

static void NAMED(pack_panel)(const Product *p, Panel panel) {
    Real *to = NAMED(panel_at)(p, panel.first);
    int width = panel.n_vectors * WIDTH;
    if (p->flags & TRANSPOSE_B) {
        NAMED(pack_transposed)(to, width, submatrix_rows(p->b, panel.first, panel.end));
        return;
    }
    for (int k = 0; k < p->depth; k++, to += width)
        NAMED(pack_row)(to, width, submatrix_row(p->b, k) + panel.first, panel.end - panel.first);
}

LANES_INLINE void NAMED(sum_block)(const Real *const rows[BLOCK_ROWS], size_t step, const Real *b,
                                   int depth, int n_vectors, Real *block) {
    NAMED(Reals) sums[BLOCK_ROWS][BLOCK_VECTORS];
    UNROLLED for (int i = 0; i < BLOCK_ROWS; i++) UNROLLED for (int j = 0; j < n_vectors; j++)
        sums[i][j] = (NAMED(Reals)){0};
    const NAMED(Reals) *from = (const NAMED(Reals) *)b;
    for (size_t k = 0; k < step * (size_t)depth; k += step, from += n_vectors)
        UNROLLED for (int i = 0; i < BLOCK_ROWS; i++) UNROLLED for (int j = 0; j < n_vectors; j++)
            sums[i][j] += rows[i][k] * from[j];
    UNROLLED for (int i = 0; i < BLOCK_ROWS; i++)
        UNROLLED for (int j = 0; j < n_vectors; j++)((NAMED(Reals) *)block)[i * BLOCK_VECTORS + j] =
            sums[i][j];
}

static void NAMED(unpack_row)(const Product *p, double *to, const Real *from, int count) {
    bool adds = p->flags & PRODUCT_ADDS;
    for (int i = 0; i < count; i += LANES) {
        NAMED(LanesOfReals) reals;
        memcpy(&reals, from + i, sizeof reals);
        Lanes values = p->factor * __builtin_convertvector(reals, Lanes);
        lanes_store_some(to + i, count - i,
                         adds ? values + lanes_load_some(to + i, count - i) : values);
    }
}

static void NAMED(run_block)(const Product *p, const Real *a, size_t stride, int first,
                             Panel panel) {
    bool turned = p->flags & TRANSPOSE_A;
    const Real *rows[BLOCK_ROWS];
    for (int i = 0; i < BLOCK_ROWS; i++)
        rows[i] = a + (size_t)MIN(first + i, p->c.rows - 1) * (turned ? 1 : stride);
    size_t step = turned ? stride : 1;
    int depth = p->flags & TRIANGULAR_A ? MIN(p->depth, first + BLOCK_ROWS) : p->depth;
    const Real *b = NAMED(panel_at)(p, panel.first);
    _Alignas(Lanes) Real block[BLOCK_ROWS][BLOCK_VECTORS * WIDTH];
    /* Each width gets a loop of its own. */
    UNROLLED for (int n = 1; n <= BLOCK_VECTORS; n++) if (n == panel.n_vectors)
        NAMED(sum_block)(rows, step, b, depth, n, block[0]);
    for (int i = 0; i < MIN(BLOCK_ROWS, p->c.rows - first); i++)
        NAMED(unpack_row)(p, submatrix_row(p->c, first + i) + panel.first, block[i],
                          panel.end - panel.first);
}

/* By every thread of a team, each for its own rows, which then tend to stay in its cache from one
 * product to the next. In double precision, a is read where it lies. */
static void NAMED(run)(const Product *p) {
    int n_vectors = (p->c.columns + WIDTH - 1) / WIDTH;
    int n_panels = (n_vectors + BLOCK_VECTORS - 1) / BLOCK_VECTORS;
    bool converts = WIDTH > LANES;
    Real *a = converts ? NAMED(panel_at)(p, n_vectors * WIDTH) : (Real *)p->a.at;
    int padded = (p->a.columns + LANES - 1) / LANES * LANES;
    size_t stride = converts ? (size_t)padded : p->a.stride;
#pragma omp for schedule(static) nowait
    for (int i = 0; i < (converts ? p->a.rows : 0); i++)
        NAMED(pack_row)(a + (size_t)i * stride, padded, submatrix_row(p->a, i), p->a.columns);
#pragma omp for schedule(static)
    for (int i = 0; i < n_panels; i++)
        NAMED(pack_panel)(p, panel_of(p, i, n_panels, WIDTH));
    int first = first_row_of(p, omp_get_thread_num());
    int end = first_row_of(p, omp_get_thread_num() + 1);
    for (int i = 0; i < n_panels; i++) {
        Panel panel = panel_of(p, i, n_panels, WIDTH);
        for (int row = first; row < end; row += BLOCK_ROWS)
            if (!(p->flags & LOWER_RESULT) || row + BLOCK_ROWS > panel.first)
                NAMED(run_block)(p, a, stride, row, panel);
    }
}

#undef WIDTH
#undef Real
#undef NAMED
