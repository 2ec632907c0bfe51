#include "chem/image_groups.h"

ImageGroups image_groups_new(int n_atoms) {
    ImageGroups groups = {g_new(int, n_atoms), g_new(int, n_atoms), g_new0(Vec, n_atoms)};
    for (int atom = 0; atom < n_atoms; atom++) {
        groups.parent[atom] = atom;
        groups.size[atom] = 1;
    }
    return groups;
}

ImageGroups image_groups_copy(const ImageGroups *groups, int n_atoms) {
    size_t n = (size_t)n_atoms;
    return (ImageGroups){g_memdup2(groups->parent, n * sizeof(int)),
                         g_memdup2(groups->size, n * sizeof(int)),
                         g_memdup2(groups->offset, n * sizeof(Vec))};
}

void image_groups_clear(ImageGroups *groups) {
    g_free(groups->parent);
    g_free(groups->size);
    g_free(groups->offset);
}

int group_root(const ImageGroups *groups, int atom) {
    while (groups->parent[atom] != atom)
        atom = groups->parent[atom];
    return atom;
}

Vec group_image(const ImageGroups *groups, int atom) {
    Vec image = groups->offset[atom];
    while (groups->parent[atom] != atom) {
        atom = groups->parent[atom];
        image = vec_add(image, groups->offset[atom]);
    }
    return image;
}

void group_move(ImageGroups *groups, int atom, Vec image) {
    Vec *own = &groups->offset[group_root(groups, atom)];
    *own = vec_add(*own, image);
}

/* What the group of b must move by. */
static Vec mismatch(const ImageGroups *groups, int a, int b, Vec image) {
    return vec_sub(vec_add(group_image(groups, a), image), group_image(groups, b));
}

void groups_join(ImageGroups *groups, int a, int b, Vec image) {
    int root = group_root(groups, a);
    int other = group_root(groups, b);
    if (root == other)
        return;
    Vec move = mismatch(groups, a, b, image);
    if (groups->size[other] > groups->size[root]) {
        int larger = other;
        other = root;
        root = larger;
        move = vec_scale(-1, move);
    }
    groups->offset[other] = vec_sub(vec_add(groups->offset[other], move), groups->offset[root]);
    groups->parent[other] = root;
    groups->size[root] += groups->size[other];
}

/* Where two groups touch in one pair of images. */
typedef struct {
    double key[5]; /* the two roots, and the move between them */
    double weight;
    const PeriodicPair *pair; /* any of its pairs */
} Interface;

static int by_key(const void *first, const void *second) {
    const Interface *a = first;
    const Interface *b = second;
    for (size_t i = 0; i < G_N_ELEMENTS(a->key); i++)
        if (a->key[i] != b->key[i])
            return a->key[i] < b->key[i] ? -1 : 1;
    return 0;
}

static int by_falling_weight(const void *first, const void *second) {
    const Interface *a = first;
    const Interface *b = second;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static void sum_equal_keys(GArray *list) {
    g_array_sort(list, by_key);
    Interface *all = (Interface *)list->data;
    guint count = 0;
    for (guint i = 0; i < list->len; i++)
        if (count && by_key(&all[count - 1], &all[i]) == 0)
            all[count - 1].weight += all[i].weight;
        else
            all[count++] = all[i];
    g_array_set_size(list, count);
}

void groups_join_by_weight(ImageGroups *groups, const GArray *pairs, const double *weights) {
    g_autoptr(GArray) interfaces = g_array_new(FALSE, FALSE, sizeof(Interface));
    for (guint i = 0; i < pairs->len; i++) {
        const PeriodicPair *pair = &g_array_index(pairs, PeriodicPair, i);
        int a = group_root(groups, pair->a);
        int b = group_root(groups, pair->b);
        if (a == b || weights[i] == 0)
            continue;
        Vec move = vec_scale(a < b ? 1 : -1, mismatch(groups, pair->a, pair->b, pair->image));
        Interface interface = {{MIN(a, b), MAX(a, b), move.x, move.y, move.z}, weights[i], pair};
        g_array_append_val(interfaces, interface);
    }
    sum_equal_keys(interfaces);
    g_array_sort(interfaces, by_falling_weight);
    for (guint i = 0; i < interfaces->len; i++) {
        const PeriodicPair *pair = g_array_index(interfaces, Interface, i).pair;
        groups_join(groups, pair->a, pair->b, pair->image);
    }
}
