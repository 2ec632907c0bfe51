#include "qmmm/link_atoms.h"

#include "chem/element.h"
#include "chem/geometry.h"

/* In bohr. The common ones are rounded as mlmm-toolkit has them, so that energies carry over. */
static double link_radius(int number) {
    static const double radii[] = {[HYDROGEN] = 0.7561,
                                   [CARBON] = 1.4362,
                                   [NITROGEN] = 1.3417,
                                   [OXYGEN] = 1.2472,
                                   [SULFUR] = 1.9842};
    return number <= SULFUR && radii[number] > 0 ? radii[number] : element_radius(number);
}

/* In bohr; 0 if there is no customary length. */
static double hydride_length(int number) {
    static const double lengths[] = {
        [CARBON] = 1.09, [NITROGEN] = 1.01, [OXYGEN] = 0.96, [SULFUR] = 1.34};
    return number <= SULFUR ? lengths[number] * BOHR_PER_ANGSTROM : 0;
}

static bool place_link(LinkAtom *link, const Structure *structure, LinkMethod method,
                       Error *error) {
    int q1 = structure->atoms[link->q1].number;
    int m1 = structure->atoms[link->m1].number;
    if (q1 == HYDROGEN)
        return fail(error, ERROR_INPUT, "put both atoms in the QM region, or neither",
                    "the QM region holds %s without its bonded partner, %s",
                    atom_label(structure, link->q1).text, atom_label(structure, link->m1).text);
    link->place = method == LINK_FIXED ? hydride_length(q1)
                                       : (link_radius(q1) + link_radius(HYDROGEN)) /
                                             (link_radius(q1) + link_radius(m1));
    return link->place > 0 ||
           fail(error, ERROR_INPUT, "use --link-atom-method scaled",
                "there is no fixed link length for %s", atom_label(structure, link->q1).text);
}

static int by_atoms(const void *first, const void *second) {
    const LinkAtom *a = first;
    const LinkAtom *b = second;
    return a->q1 != b->q1 ? a->q1 - b->q1 : a->m1 - b->m1;
}

static GArray *find_cuts(const Topology *topology, const bool *model) {
    GArray *links = g_array_new(FALSE, FALSE, sizeof(LinkAtom));
    for (guint i = 0; topology && i < topology->terms[TERM_BOND]->len; i++) {
        const int *ends = g_array_index(topology->terms[TERM_BOND], Term, i).atoms;
        LinkAtom link =
            model[ends[0]] ? (LinkAtom){ends[0], ends[1], 0} : (LinkAtom){ends[1], ends[0], 0};
        if (model[link.q1] && !model[link.m1])
            g_array_append_val(links, link);
    }
    g_array_sort(links, by_atoms);
    return links;
}

QmRegion *qm_region_new(const Structure *structure, const Topology *topology, const bool *model,
                        LinkMethod method, Error *error) {
    GArray *links = find_cuts(topology, model);
    g_autoptr(QmRegion) region = g_new0(QmRegion, 1);
    region->method = method;
    region->n_links = (int)links->len;
    region->links = (LinkAtom *)g_array_free(links, FALSE);
    region->real = g_new(int, structure->n_atoms);
    region->numbers = g_new(int, structure->n_atoms + region->n_links);
    for (int atom = 0; atom < structure->n_atoms; atom++)
        if (model[atom]) {
            region->real[region->n_real] = atom;
            region->numbers[region->n_real++] = structure->atoms[atom].number;
        }
    for (int i = 0; i < region->n_links; i++) {
        region->numbers[region->n_real + i] = HYDROGEN;
        if (!place_link(&region->links[i], structure, method, error))
            return NULL;
    }
    return g_steal_pointer(&region);
}

void qm_region_free(QmRegion *region) {
    if (!region)
        return;
    g_free(region->real);
    g_free(region->links);
    g_free(region->numbers);
    g_free(region);
}

double qm_region_bond_fraction(const QmRegion *region, const LinkAtom *link, Vec bond) {
    return region->method == LINK_FIXED ? link->place / vec_norm(bond) : link->place;
}

void qm_region_place(const QmRegion *region, const double *x, double *model_x) {
    for (int i = 0; i < region->n_real; i++)
        vec_put(model_x, i, vec_at(x, region->real[i]));
    for (int i = 0; i < region->n_links; i++) {
        const LinkAtom *link = &region->links[i];
        Vec bond = vec_between(x, link->q1, link->m1);
        vec_put(model_x, region->n_real + i,
                vec_add(vec_at(x, link->q1),
                        vec_scale(qm_region_bond_fraction(region, link, bond), bond)));
    }
}

void qm_region_add_gradient(const QmRegion *region, const double *x, const double *model_gradient,
                            double *gradient) {
    for (int i = 0; i < region->n_real; i++)
        vec_accumulate(gradient, region->real[i], 1, vec_at(model_gradient, i));
    for (int i = 0; i < region->n_links; i++) {
        const LinkAtom *link = &region->links[i];
        Vec bond = vec_between(x, link->q1, link->m1);
        Vec whole = vec_at(model_gradient, region->n_real + i);
        Vec felt = whole;
        if (region->method == LINK_FIXED) /* stretching the bond does not move the link atom */
            felt = vec_sub(whole, vec_scale(vec_dot(whole, bond) / vec_dot(bond, bond), bond));
        felt = vec_scale(qm_region_bond_fraction(region, link, bond), felt);
        vec_accumulate(gradient, link->m1, 1, felt);
        vec_accumulate(gradient, link->q1, 1, vec_sub(whole, felt));
    }
}

static DependentSite dependent_site_of(const QmRegion *region, const double *x, int index) {
    if (index < region->n_real)
        return dependent_site_of_atom(region->real[index]);
    const LinkAtom *link = &region->links[index - region->n_real];
    Vec bond = vec_between(x, link->q1, link->m1);
    Tensor share = tensor_diagonal(1);
    if (region->method == LINK_FIXED)
        share = tensor_add(share, tensor_scale(-1 / vec_dot(bond, bond), tensor_outer(bond, bond)));
    share = tensor_scale(qm_region_bond_fraction(region, link, bond), share);
    return (DependentSite){
        2, {link->m1, link->q1}, {share, tensor_add(tensor_diagonal(1), tensor_scale(-1, share))}};
}

/* At a fixed distance a link atom moves on a sphere, whose curvature meets its gradient. */
static void add_link_curvature(const LinkAtom *link, const double *x, Vec gradient,
                               const HessianView *hessian) {
    Vec bond = vec_between(x, link->q1, link->m1);
    Vec unit = vec_scale(1 / vec_norm(bond), bond);
    double along = vec_dot(gradient, unit);
    Vec lever = vec_sub(vec_scale(1.5 * along, unit), gradient);
    Tensor block = tensor_add(tensor_add(tensor_outer(lever, unit), tensor_outer(unit, lever)),
                              tensor_diagonal(-along));
    DependentSite ends[] = {dependent_site_of_atom(link->q1), dependent_site_of_atom(link->m1)};
    dependent_sites_add_pair(hessian, &ends[0], &ends[1],
                             tensor_scale(link->place / vec_dot(bond, bond), block));
}

void qm_region_add_hessian(const QmRegion *region, const double *x, const double *model_gradient,
                           const double *model_hessian, const HessianView *hessian) {
    int size = qm_region_size(region);
    g_autofree DependentSite *atoms = g_new(DependentSite, size);
    for (int i = 0; i < size; i++)
        atoms[i] = dependent_site_of(region, x, i);
    for (int a = 0; a < size; a++)
        for (int b = 0; b < size; b++)
            dependent_sites_add_block(hessian, &atoms[a], &atoms[b],
                                      tensor_at(model_hessian, 3 * (size_t)size, a, b));
    for (int i = 0; region->method == LINK_FIXED && i < region->n_links; i++)
        add_link_curvature(&region->links[i], x, vec_at(model_gradient, region->n_real + i),
                           hessian);
}
