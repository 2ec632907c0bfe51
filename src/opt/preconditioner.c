#include "opt/preconditioner.h"

#include "chem/graph.h"
#include "chem/primitive.h"
#include "math/vector.h"

struct Preconditioner {
    int size;      /* atoms */
    int *rank;     /* by slot of the set: the atom's place in the matrix */
    size_t *first; /* by row: its first column */
    size_t *end;   /* by row: one past its diagonal entry in `values` */
    double *values;
    double *work;
};

/* Indexable by column, from first[row] to row. */
static double *row_of(const Preconditioner *preconditioner, size_t row) {
    return preconditioner->values + (preconditioner->end[row] - 1 - row);
}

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

/* Reverse Cuthill-McKee order, without its sort by degree. */
static int *rank_atoms(const Graph *graph) {
    int n = graph->n_nodes;
    int *rank = g_new0(int, n + 1);
    g_autofree int *queue = g_new(int, n + 1);
    g_autofree bool *seen = g_new0(bool, n + 1);
    for (int seed = 0, head = 0, tail = 0; seed < n; seed++) {
        if (seen[seed])
            continue;
        seen[seed] = true;
        for (queue[tail++] = seed; head < tail; head++) {
            int node = queue[head];
            rank[node] = n - 1 - head;
            for (int i = 0; i < graph_degree(graph, node); i++) {
                int next = graph_neighbours(graph, node)[i];
                if (!seen[next])
                    queue[tail++] = next;
                seen[next] = true;
            }
        }
    }
    return rank;
}

static void lay_out(Preconditioner *preconditioner, const Graph *graph) {
    size_t n_rows = 3 * (size_t)preconditioner->size;
    preconditioner->first = g_new0(size_t, n_rows + 1);
    preconditioner->end = g_new0(size_t, n_rows + 1);
    for (int slot = 0; slot < preconditioner->size; slot++) {
        int lowest = preconditioner->rank[slot];
        for (int i = 0; i < graph_degree(graph, slot); i++)
            lowest = MIN(lowest, preconditioner->rank[graph_neighbours(graph, slot)[i]]);
        for (size_t axis = 0; axis < 3; axis++)
            preconditioner->first[3 * (size_t)preconditioner->rank[slot] + axis] =
                3 * (size_t)lowest;
    }
    size_t total = 0;
    for (size_t row = 0; row < n_rows; row++) {
        total += row + 1 - preconditioner->first[row];
        preconditioner->end[row] = total;
    }
    preconditioner->values = vector_new(total);
    preconditioner->work = vector_new(n_rows);
}

static void add_primitive(Preconditioner *preconditioner, const AtomSet *set,
                          const Primitive *primitive, const double *x) {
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
            rows[n++] = 3 * (size_t)preconditioner->rank[slot] + axis;
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            row_of(preconditioner, MAX(rows[i], rows[j]))[MIN(rows[i], rows[j])] +=
                primitive->k * slopes[i] * slopes[j];
}

/* Rows are short, and a call into BLAS for each would cost more than the sum. */
static inline double short_dot(const double *a, const double *b, size_t from, size_t to) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = from; i < to; i++)
        sum += a[i] * b[i];
    return sum;
}

/* L L', in place. The diagonal holds the inverse of L's. */
static void factorise(Preconditioner *preconditioner) {
    for (size_t i = 0; i < 3 * (size_t)preconditioner->size; i++) {
        double *row = row_of(preconditioner, i);
        size_t first = preconditioner->first[i];
        for (size_t j = first; j < i; j++) {
            const double *above = row_of(preconditioner, j);
            row[j] = (row[j] - short_dot(row, above, MAX(first, preconditioner->first[j]), j)) *
                     above[j];
        }
        row[i] = 1 / sqrt(row[i] - short_dot(row, row, first, i));
    }
}

Preconditioner *preconditioner_new(const AtomSet *set, const GArray *primitives,
                                   const double *diagonal, const double *x) {
    g_autoptr(Graph) graph = connection_graph(set, primitives);
    Preconditioner *preconditioner = g_new0(Preconditioner, 1);
    preconditioner->size = set->size;
    preconditioner->rank = rank_atoms(graph);
    lay_out(preconditioner, graph);
    for (int slot = 0; slot < set->size; slot++)
        for (size_t axis = 0; axis < 3; axis++) {
            size_t row = 3 * (size_t)preconditioner->rank[slot] + axis;
            row_of(preconditioner, row)[row] = diagonal[slot];
        }
    for (guint s = 0; s < primitives->len; s++)
        add_primitive(preconditioner, set, &g_array_index(primitives, Primitive, s), x);
    factorise(preconditioner);
    return preconditioner;
}

void preconditioner_free(Preconditioner *preconditioner) {
    if (!preconditioner)
        return;
    g_free(preconditioner->rank);
    g_free(preconditioner->first);
    g_free(preconditioner->end);
    g_free(preconditioner->values);
    g_free(preconditioner->work);
    g_free(preconditioner);
}

void preconditioner_solve(Preconditioner *preconditioner, double *vector) {
    size_t n_rows = 3 * (size_t)preconditioner->size;
    double *work = preconditioner->work;
    for (int slot = 0; slot < preconditioner->size; slot++)
        vec_put(work, preconditioner->rank[slot], vec_at(vector, slot));
    for (size_t i = 0; i < n_rows; i++) {
        const double *row = row_of(preconditioner, i);
        work[i] = (work[i] - short_dot(row, work, preconditioner->first[i], i)) * row[i];
    }
    for (size_t i = n_rows; i-- > 0;) {
        const double *row = row_of(preconditioner, i);
        double value = work[i] *= row[i];
#pragma omp simd
        for (size_t j = preconditioner->first[i]; j < i; j++)
            work[j] -= value * row[j];
    }
    for (int slot = 0; slot < preconditioner->size; slot++)
        vec_put(vector, slot, vec_at(work, preconditioner->rank[slot]));
}
