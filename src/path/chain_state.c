#include "path/chain_state.h"

Path *path_new(int n_atoms, const double *first, const double *last, int n_inner) {
    Path *path = g_new(Path, 1);
    *path = (Path){.n_nodes = n_inner + 2, .nodes = g_new0(Node, n_inner + 2)};
    path->nodes[0].state = minimum_new(n_atoms, first);
    path->nodes[n_inner + 1].state = minimum_new(n_atoms, last);
    return path;
}

void path_free(Path *path) {
    if (!path)
        return;
    for (int i = 0; i < path->n_nodes; i++)
        minimum_free(path->nodes[i].state);
    g_free(path->nodes);
    g_free(path);
}

void path_archive(Archive *archive, const Potential *potential, Path *path) {
    path->status = (MinimumStatus)archive_int(archive, (int)path->status);
    path->n_cycles = archive_int(archive, path->n_cycles);
    path->climb = (Climb)archive_int(archive, (int)path->climb);
    const double *first = path->nodes[0].state->x;
    for (Node *node = path->nodes; node < path->nodes + path->n_nodes; node++) {
        node->fixed = archive_int(archive, node->fixed);
        node->settled = archive_int(archive, node->settled);
        if (!archive_int(archive, node->state != NULL))
            continue;
        if (!node->state)
            node->state = minimum_new(potential->n_atoms, first);
        minimum_archive(archive, potential, node->state);
    }
}

int path_top(const Path *path) {
    int top = 0;
    for (int i = 1; i < path->n_nodes; i++)
        if (path->nodes[i].state && path->nodes[i].state->energy > path->nodes[top].state->energy)
            top = i;
    return top;
}
