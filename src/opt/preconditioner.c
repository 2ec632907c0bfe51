#include "opt/preconditioner.h"

#include "chem/graph.h"
#include "chem/primitive.h"
#include "math/sparse_cholesky.h"

struct Preconditioner {
    SparseCholesky *factor; /* a block for each slot of the set */
};

static Graph *connection_graph(const AtomSet *set, const GArray *primitives) {
    g_autoptr(GArray) edges = g_array_sized_new(FALSE, FALSE, sizeof(Edge), 4 * primitives->len);
    for (guint s = 0; s < primitives->len; s++) {
        const Primitive *primitive = &g_array_index(primitives, Primitive, s);
        for (int i = 1; i < primitive_n_atoms(primitive); i++)
            for (int j = 0; j < i; j++) {
                Edge edge = {set->slot[primitive->atoms[i]], set->slot[primitive->atoms[j]]};
                if (edge.a >= 0 && edge.b >= 0)
                    g_array_append_val(edges, edge);
            }
    }
    return graph_new(set->size, edges);
}

static void add_primitive(SparseCholesky *matrix, const AtomSet *set, const Primitive *primitive,
                          const double *x) {
    Vec d[4];
    primitive_value(primitive, x, d);
    size_t rows[12];
    double slopes[12];
    int n = 0;
    for (int i = 0; i < primitive_n_atoms(primitive); i++) {
        int slot = set->slot[primitive->atoms[i]];
        if (slot < 0)
            continue;
        vec_put(slopes, n / 3, d[i]);
        for (size_t axis = 0; axis < 3; axis++)
            rows[n++] = sparse_cholesky_index(matrix, slot, axis);
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            *sparse_cholesky_entry(matrix, rows[i], rows[j]) +=
                primitive->k * slopes[i] * slopes[j];
}

Preconditioner *preconditioner_new(const AtomSet *set, const GArray *primitives,
                                   const double *diagonal, const double *x) {
    g_autoptr(Graph) graph = connection_graph(set, primitives);
    SparseCholesky *matrix =
        sparse_cholesky_new(&(BlockPattern){graph->n_nodes, graph->start, graph->neighbours});
    for (int slot = 0; slot < set->size; slot++)
        for (size_t axis = 0; axis < 3; axis++) {
            size_t row = sparse_cholesky_index(matrix, slot, axis);
            *sparse_cholesky_entry(matrix, row, row) = diagonal[slot];
        }
    for (guint s = 0; s < primitives->len; s++)
        add_primitive(matrix, set, &g_array_index(primitives, Primitive, s), x);
    sparse_cholesky_factorise(matrix);
    Preconditioner *preconditioner = g_new(Preconditioner, 1);
    preconditioner->factor = matrix;
    return preconditioner;
}

void preconditioner_free(Preconditioner *preconditioner) {
    if (!preconditioner)
        return;
    sparse_cholesky_free(preconditioner->factor);
    g_free(preconditioner);
}

void preconditioner_solve(Preconditioner *preconditioner, double *vector) {
    sparse_cholesky_solve(preconditioner->factor, vector);
}
