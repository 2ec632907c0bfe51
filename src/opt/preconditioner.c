#include "opt/preconditioner.h"

#include "chem/graph.h"
#include "chem/primitive.h"
#include "math/vector.h"

struct Stiffness {
    int size;      /* atoms */
    int *rank;     /* by slot of the set: the atom's place in the matrix */
    size_t *first; /* by row: its first column */
    size_t *end;   /* by row: one past its diagonal entry in `values` */
    double *values;
    double *work;
};

/* Indexable by column, from first[row] to row. */
static double *row_of(const Stiffness *stiffness, size_t row) {
    return stiffness->values + (stiffness->end[row] - 1 - row);
}

static Graph *coupling_graph(const AtomSet *set, const GArray *springs) {
    g_autoptr(GArray) edges = g_array_sized_new(FALSE, FALSE, sizeof(Edge), 4 * springs->len);
    for (guint s = 0; s < springs->len; s++) {
        const Spring *spring = &g_array_index(springs, Spring, s);
        for (int i = 1; i < spring_n_atoms(spring); i++)
            for (int j = 0; j < i; j++) {
                Edge edge = {set->slot[spring->atoms[i]], set->slot[spring->atoms[j]]};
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

static void lay_out(Stiffness *stiffness, const Graph *graph) {
    size_t n_rows = 3 * (size_t)stiffness->size;
    stiffness->first = g_new0(size_t, n_rows + 1);
    stiffness->end = g_new0(size_t, n_rows + 1);
    for (int slot = 0; slot < stiffness->size; slot++) {
        int lowest = stiffness->rank[slot];
        for (int i = 0; i < graph_degree(graph, slot); i++)
            lowest = MIN(lowest, stiffness->rank[graph_neighbours(graph, slot)[i]]);
        for (size_t axis = 0; axis < 3; axis++)
            stiffness->first[3 * (size_t)stiffness->rank[slot] + axis] = 3 * (size_t)lowest;
    }
    size_t total = 0;
    for (size_t row = 0; row < n_rows; row++) {
        total += row + 1 - stiffness->first[row];
        stiffness->end[row] = total;
    }
    stiffness->values = vector_new(total);
    stiffness->work = vector_new(n_rows);
}

static void add_spring(Stiffness *stiffness, const AtomSet *set, const Spring *spring,
                       const double *x) {
    Vec d[4];
    spring_value(spring, x, d);
    size_t rows[12];
    double slopes[12];
    int n = 0;
    for (int i = 0; i < spring_n_atoms(spring); i++) {
        int slot = set->slot[spring->atoms[i]];
        if (slot < 0)
            continue;
        vec_put(slopes, n / 3, d[i]);
        for (size_t axis = 0; axis < 3; axis++)
            rows[n++] = 3 * (size_t)stiffness->rank[slot] + axis;
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            row_of(stiffness, MAX(rows[i], rows[j]))[MIN(rows[i], rows[j])] +=
                spring->k * slopes[i] * slopes[j];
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
static void factorise(Stiffness *stiffness) {
    for (size_t i = 0; i < 3 * (size_t)stiffness->size; i++) {
        double *row = row_of(stiffness, i);
        size_t first = stiffness->first[i];
        for (size_t j = first; j < i; j++) {
            const double *above = row_of(stiffness, j);
            row[j] =
                (row[j] - short_dot(row, above, MAX(first, stiffness->first[j]), j)) * above[j];
        }
        row[i] = 1 / sqrt(row[i] - short_dot(row, row, first, i));
    }
}

Stiffness *stiffness_new(const AtomSet *set, const GArray *springs, const double *diagonal,
                         const double *x) {
    g_autoptr(Graph) graph = coupling_graph(set, springs);
    Stiffness *stiffness = g_new0(Stiffness, 1);
    stiffness->size = set->size;
    stiffness->rank = rank_atoms(graph);
    lay_out(stiffness, graph);
    for (int slot = 0; slot < set->size; slot++)
        for (size_t axis = 0; axis < 3; axis++) {
            size_t row = 3 * (size_t)stiffness->rank[slot] + axis;
            row_of(stiffness, row)[row] = diagonal[slot];
        }
    for (guint s = 0; s < springs->len; s++)
        add_spring(stiffness, set, &g_array_index(springs, Spring, s), x);
    factorise(stiffness);
    return stiffness;
}

void stiffness_free(Stiffness *stiffness) {
    if (!stiffness)
        return;
    g_free(stiffness->rank);
    g_free(stiffness->first);
    g_free(stiffness->end);
    g_free(stiffness->values);
    g_free(stiffness->work);
    g_free(stiffness);
}

void stiffness_solve(Stiffness *stiffness, double *vector) {
    size_t n_rows = 3 * (size_t)stiffness->size;
    double *work = stiffness->work;
    for (int slot = 0; slot < stiffness->size; slot++)
        vec_put(work, stiffness->rank[slot], vec_at(vector, slot));
    for (size_t i = 0; i < n_rows; i++) {
        const double *row = row_of(stiffness, i);
        work[i] = (work[i] - short_dot(row, work, stiffness->first[i], i)) * row[i];
    }
    for (size_t i = n_rows; i-- > 0;) {
        const double *row = row_of(stiffness, i);
        double value = work[i] *= row[i];
#pragma omp simd
        for (size_t j = stiffness->first[i]; j < i; j++)
            work[j] -= value * row[j];
    }
    for (int slot = 0; slot < stiffness->size; slot++)
        vec_put(vector, slot, vec_at(work, stiffness->rank[slot]));
}
