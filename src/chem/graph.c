#include "chem/graph.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void sort_and_thin(Graph *graph) {
    size_t kept = 0;
    for (int node = 0; node < graph->n_nodes; node++) {
        int *row = graph->neighbours + graph->start[node];
        int degree = graph_degree(graph, node);
        qsort(row, (size_t)degree, sizeof *row, by_value);
        graph->start[node] = kept;
        for (int i = 0, last = -1; i < degree; i++)
            if (row[i] != last) {
                last = row[i];
                graph->neighbours[kept++] = last;
            }
    }
    graph->start[graph->n_nodes] = kept;
}

Graph *graph_new(int n_nodes, const GArray *edges) {
    Graph *graph = g_new(Graph, 1);
    *graph = (Graph){n_nodes, g_new0(size_t, n_nodes + 1), g_new0(int, 2 * (size_t)edges->len + 1)};
    for (guint i = 0; i < edges->len; i++) {
        graph->start[g_array_index(edges, Edge, i).a]++;
        graph->start[g_array_index(edges, Edge, i).b]++;
    }
    for (int node = 0; node < n_nodes; node++)
        graph->start[node + 1] += graph->start[node];
    /* Each entry now marks the end of its row, and reaches the start as the row fills. */
    for (guint i = 0; i < edges->len; i++) {
        Edge edge = g_array_index(edges, Edge, i);
        graph->neighbours[--graph->start[edge.a]] = edge.b;
        graph->neighbours[--graph->start[edge.b]] = edge.a;
    }
    sort_and_thin(graph);
    return graph;
}

void graph_free(Graph *graph) {
    if (!graph)
        return;
    g_free(graph->start);
    g_free(graph->neighbours);
    g_free(graph);
}

bool graph_joins(const Graph *graph, int a, int b) {
    return bsearch(&b, graph_neighbours(graph, a), (size_t)graph_degree(graph, a), sizeof b,
                   by_value) != NULL;
}

/* The fewest edges from `node` to edge.a, without a step straight back or a return to edge.b, which
 * a walk round another ring would allow; more than `most` if far. */
static int steps_to(const Graph *graph, Edge edge, int from, int node, int most) {
    if (node == edge.a)
        return 0;
    int fewest = most + 1;
    for (int i = 0; fewest > 1 && i < graph_degree(graph, node); i++) {
        int next = graph_neighbours(graph, node)[i];
        if (next != from && next != edge.b)
            fewest = 1 + steps_to(graph, edge, node, next, fewest - 2);
    }
    return fewest;
}

int graph_ring_size(const Graph *graph, int a, int b, int most) {
    int size = 1 + steps_to(graph, (Edge){a, b}, a, b, most - 1);
    return size <= most ? size : 0;
}
