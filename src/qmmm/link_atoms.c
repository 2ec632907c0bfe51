#include "qmmm/link_atoms.h"

#include "chem/element.h"
#include "chem/geometry.h"

/* However stiff the link atom's bond, this much of the cut bond's force constant stays. */
#define LEAST_SHARE 0.1

/* In bohr. The common ones are rounded as mlmm-toolkit has them, so that its model is ours. */
static double link_radius(int number) {
    static const double radii[] = {[HYDROGEN] = 0.7561,
                                   [CARBON] = 1.4362,
                                   [NITROGEN] = 1.3417,
                                   [OXYGEN] = 1.2472,
                                   [SULFUR] = 1.9842};
    return number <= SULFUR && radii[number] > 0 ? radii[number] : element_radius(number);
}

/* The bond of a link atom, as a Morse curve that is k (r - rest)^2 at its bottom. */
typedef struct {
    double k, rest, depth; /* hartree / bohr^2, bohr, hartree */
} Hydride;

/* Amber's force constants and lengths (Cornell et al. 1995), and the dissociation energies of CH4,
 * NH3, H2O and H2S. Other elements get the last, and zeros for the rest. */
static Hydride hydride_of(int number) {
    static const Hydride hydrides[] = {/* in kcal/mol and angstrom */
                                       [CARBON] = {340, 1.09, 105},
                                       [NITROGEN] = {434, 1.01, 108},
                                       [OXYGEN] = {553, 0.96, 119},
                                       [SULFUR] = {274, 1.34, 91}};
    Hydride hydride = number <= SULFUR && hydrides[number].k > 0
                          ? hydrides[number]
                          : (Hydride){.depth = hydrides[SULFUR].depth};
    return (Hydride){hydride.k / KCAL_PER_HARTREE * ANGSTROM_PER_BOHR * ANGSTROM_PER_BOHR,
                     hydride.rest * BOHR_PER_ANGSTROM, hydride.depth / KCAL_PER_HARTREE};
}

/* Takes the slope and the curvature of the link atom's bond out of the cut bond's, at the rest
 * length of that. The link atom sits well up its curve, where a harmonic one would be a third too
 * stiff. */
static void subtract_stretch(LinkAtom *link, Hydride hydride) {
    double g = link->place;
    double a = sqrt(hydride.k / hydride.depth);
    double e = exp(-a * (g * link->rest - hydride.rest));
    double slope = g * 2 * hydride.depth * a * e * (1 - e);
    link->k = fmax(link->k - g * g * hydride.k * e * (2 * e - 1), LEAST_SHARE * link->k);
    link->rest += slope / (2 * link->k);
}

/* A link atom at a fixed distance does not stretch, and leaves the cut bond to the force field. */
static bool place_link(LinkAtom *link, const Structure *structure, LinkMethod method,
                       Error *error) {
    int q1 = structure->atoms[link->q1].number;
    int m1 = structure->atoms[link->m1].number;
    Hydride hydride = hydride_of(q1);
    if (q1 == HYDROGEN)
        return fail(error, ERROR_INPUT, "put both atoms in the QM region, or neither",
                    "the QM region holds %s without its bonded partner, %s",
                    atom_label(structure, link->q1).text, atom_label(structure, link->m1).text);
    if (method == LINK_FIXED) {
        link->place = hydride.rest;
        return link->place > 0 ||
               fail(error, ERROR_INPUT, "use --link-atom-method scaled",
                    "there is no fixed link length for %s", atom_label(structure, link->q1).text);
    }
    link->place = (link_radius(q1) + link_radius(HYDROGEN)) / (link_radius(q1) + link_radius(m1));
    if (hydride.rest == 0)
        hydride = (Hydride){link->k, element_radius(q1) + element_radius(HYDROGEN), hydride.depth};
    if (link->k > 0)
        subtract_stretch(link, hydride);
    return true;
}

static int by_atoms(const void *first, const void *second) {
    const int *a = ((const Term *)first)->atoms;
    const int *b = ((const Term *)second)->atoms;
    return a[0] != b[0] ? a[0] - b[0] : a[1] - b[1];
}

/* The terms of the cut bonds, with Q1 first. */
static GArray *find_cuts(const Topology *topology, const bool *model) {
    GArray *cuts = g_array_new(FALSE, FALSE, sizeof(Term));
    for (guint i = 0; topology && i < topology->terms[TERM_BOND]->len; i++) {
        Term bond = g_array_index(topology->terms[TERM_BOND], Term, i);
        int inner = bond.atoms[model[bond.atoms[0]] ? 0 : 1];
        bond.atoms[1] += bond.atoms[0] - inner;
        bond.atoms[0] = inner;
        if (model[bond.atoms[0]] && !model[bond.atoms[1]])
            g_array_append_val(cuts, bond);
    }
    g_array_sort(cuts, by_atoms);
    return cuts;
}

QmRegion *qm_region_new(const Structure *structure, const Topology *topology, const bool *model,
                        LinkMethod method, Error *error) {
    g_autoptr(GArray) cuts = find_cuts(topology, model);
    g_autoptr(QmRegion) region = g_new0(QmRegion, 1);
    region->method = method;
    region->n_links = (int)cuts->len;
    region->links = g_new(LinkAtom, cuts->len + 1);
    region->real = g_new(int, structure->n_atoms);
    region->numbers = g_new(int, structure->n_atoms + region->n_links);
    for (int atom = 0; atom < structure->n_atoms; atom++)
        if (model[atom]) {
            region->real[region->n_real] = atom;
            region->numbers[region->n_real++] = structure->atoms[atom].number;
        }
    for (int i = 0; i < region->n_links; i++) {
        region->numbers[region->n_real + i] = HYDROGEN;
        const Term *bond = &g_array_index(cuts, Term, i);
        region->links[i] =
            (LinkAtom){bond->atoms[0], bond->atoms[1], 0, bond->harmonic.k, bond->harmonic.rest};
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

bool *qm_region_mask(const QmRegion *region, int n_atoms) {
    bool *mask = g_new0(bool, n_atoms);
    for (int i = 0; region && i < region->n_real; i++)
        mask[region->real[i]] = true;
    return mask;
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

DependentSite qm_region_site(const QmRegion *region, const double *x, int index) {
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
        atoms[i] = qm_region_site(region, x, i);
    for (int a = 0; a < size; a++)
        for (int b = 0; b < size; b++)
            dependent_sites_add_block(hessian, &atoms[a], &atoms[b],
                                      tensor_at(model_hessian, 3 * (size_t)size, a, b));
    for (int i = 0; region->method == LINK_FIXED && i < region->n_links; i++)
        add_link_curvature(&region->links[i], x, vec_at(model_gradient, region->n_real + i),
                           hessian);
}
