#include "support.h"

#include "chem/graph.h"
#include "math/matrix.h"
#include "math/sparse_cholesky.h"

static GArray *random_edges(GRand *random, int n_blocks, int count) {
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (int i = 0; i < count; i++) {
        Edge edge = {g_rand_int_range(random, 0, n_blocks), g_rand_int_range(random, 0, n_blocks)};
        if (edge.a != edge.b)
            g_array_append_val(edges, edge);
    }
    return edges;
}

/* Fills both with the same matrix, which is diagonally dominant and so positive definite. */
static void fill(GRand *random, const Graph *graph, SparseCholesky *sparse, double *dense) {
    size_t n = 3 * (size_t)graph->n_nodes;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            int a = (int)(i / 3);
            int b = (int)(j / 3);
            if (a != b && !graph_joins(graph, a, b))
                continue;
            double value =
                i == j ? 3.0 * (graph_degree(graph, a) + 1) : g_rand_double_range(random, -1, 1);
            dense[i * n + j] = dense[j * n + i] = value;
            *sparse_cholesky_entry(sparse, sparse_cholesky_index(sparse, a, i % 3),
                                   sparse_cholesky_index(sparse, b, j % 3)) = value;
        }
}

/* The patterns range from unconnected blocks, through separate islands, to nearly full. */
static void a_solve_undoes_the_dense_product(void **unused) {
    (void)unused;
    for (guint32 seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        int n_blocks = 1 + (int)seed / 2;
        size_t n = 3 * (size_t)n_blocks;
        g_autoptr(GArray) edges = random_edges(random, n_blocks, n_blocks * (int)(seed % 7) / 2);
        g_autoptr(Graph) graph = graph_new(n_blocks, edges);
        SparseCholesky *sparse =
            sparse_cholesky_new(&(BlockPattern){n_blocks, graph->start, graph->neighbours});
        g_autofree double *dense = matrix_new(n, n);
        g_autofree double *x = matrix_new(2, n);
        fill(random, graph, sparse, dense);
        for (size_t i = 0; i < n; i++)
            x[i] = g_rand_double_range(random, -1, 1);
        matrix_apply(n, dense, x, x + n);
        sparse_cholesky_factorise(sparse);
        sparse_cholesky_solve(sparse, x + n);
        sparse_cholesky_free(sparse);
        for (size_t i = 0; i < n; i++)
            assert_true(fabs(x[n + i] - x[i]) < 1e-13);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_solve_undoes_the_dense_product)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
