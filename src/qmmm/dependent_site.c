#include "qmmm/dependent_site.h"

#include <string.h>

/* a' b */
static Tensor transposed_product(Tensor a, Tensor b) {
    return tensor_add(
        tensor_add(tensor_outer(a.row[0], b.row[0]), tensor_outer(a.row[1], b.row[1])),
        tensor_outer(a.row[2], b.row[2]));
}

void dependent_sites_add_block(const HessianView *hessian, const DependentSite *a,
                               const DependentSite *b, Tensor block) {
    for (int i = 0; i < a->n_parents; i++)
        for (int j = 0; j < b->n_parents; j++)
            if (hessian->slot[a->parents[i]] >= 0 && hessian->slot[b->parents[j]] >= 0)
                hessian_view_add(
                    hessian, a->parents[i], b->parents[j],
                    transposed_product(transposed_product(block, a->shares[i]), b->shares[j]));
}

void dependent_sites_add_pair(const HessianView *hessian, const DependentSite *a,
                              const DependentSite *b, Tensor block) {
    dependent_sites_add_block(hessian, a, a, block);
    dependent_sites_add_block(hessian, b, b, block);
    dependent_sites_add_block(hessian, a, b, tensor_scale(-1, block));
    dependent_sites_add_block(hessian, b, a, tensor_scale(-1, block));
}

DependentSite dependent_site_in(const Topology *topology, const double *x, int atom) {
    const GArray *points = topology->names->extra_points;
    for (guint i = 0; !topology->names->atoms[atom].number && i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        if (point->atom != atom)
            continue;
        DependentSite site = {.n_parents = point->n_parents};
        memcpy(site.parents, point->parents, sizeof site.parents);
        extra_point_shares(point, x, site.shares);
        return site;
    }
    return dependent_site_of_atom(atom);
}
