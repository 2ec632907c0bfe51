#include "qmmm/coulomb.h"

#include "chem/element.h"
#include "chem/extra_points.h"
#include "chem/geometry.h"
#include "math/instruction_set.h"
#include "qmmm/coulomb_ops.h"

enum { WIDEST_VECTOR = 8 };

struct Coulomb {
    const Topology *topology;
    const QmRegion *region;
    const EmbeddingCharges *set;
    int n_core;
    int *core;      /* the QM atoms with their extra points, and M1 of each cut */
    int *core_slot; /* by atom, or -1 */
    CoulombKernel kernel;
    int size;
    int *atoms; /* those taken from the set; this and the next three are [size], and zeros after it
                 */
    double *charges, *hardness;
    double *plain_charges; /* the force field's, times Coulomb's constant */
    GArray *exceptions;    /* of Term: what exclusions and 1-4 terms add to those products */
};

double coulomb_hardness(int number) {
    static const double values[] = {
        [0] = 0.406, [HYDROGEN] = 0.406, [CARBON] = 0.538, [NITROGEN] = 0.461, [OXYGEN] = 0.452};
    return number <= OXYGEN && values[number] > 0 ? values[number] : 0.35;
}

static double hardness_of(const Topology *topology, int atom) {
    return coulomb_hardness(topology->names->atoms[atom].number);
}

static void list_core(Coulomb *coulomb) {
    int n_atoms = coulomb->topology->n_atoms;
    g_autofree bool *core = g_memdup2(coulomb->set->in_qm, (size_t)n_atoms * sizeof *core);
    for (int i = 0; i < coulomb->region->n_links; i++)
        core[coulomb->region->links[i].m1] = true;
    coulomb->core = g_new(int, n_atoms);
    coulomb->core_slot = g_new(int, n_atoms);
    for (int atom = 0; atom < n_atoms; atom++) {
        coulomb->core_slot[atom] = core[atom] ? coulomb->n_core : -1;
        if (core[atom])
            coulomb->core[coulomb->n_core++] = atom;
    }
}

static void list_charges(Coulomb *coulomb, const bool *taken) {
    const EmbeddingCharges *set = coulomb->set;
    coulomb->atoms = g_new(int, set->size);
    coulomb->charges = g_new0(double, set->size + WIDEST_VECTOR);
    coulomb->hardness = g_new0(double, set->size + WIDEST_VECTOR);
    coulomb->plain_charges = g_new0(double, set->size + WIDEST_VECTOR);
    for (int i = 0; i < set->size; i++) {
        int atom = set->atoms[i];
        if (taken && !taken[atom])
            continue;
        int k = coulomb->size++;
        coulomb->atoms[k] = atom;
        coulomb->charges[k] = set->charges[i];
        coulomb->hardness[k] = hardness_of(coulomb->topology, atom);
        coulomb->plain_charges[k] = COULOMB * coulomb->topology->charge[atom];
    }
}

/* The force field's charge of a core atom, as far as it meets the set: M1 is itself among those. */
static double plain_charge(const Coulomb *coulomb, int atom) {
    return coulomb->set->in_qm[atom] ? coulomb->topology->charge[atom] : 0;
}

static void list_exceptions(Coulomb *coulomb) {
    const Topology *topology = coulomb->topology;
    const bool *in_qm = coulomb->set->in_qm;
    g_autofree bool *listed = g_new0(bool, topology->n_atoms);
    for (int k = 0; k < coulomb->size; k++)
        listed[coulomb->atoms[k]] = true;
    coulomb->exceptions = g_array_new(FALSE, FALSE, sizeof(Term));
    for (const int *inner = coulomb->core; inner < coulomb->core + coulomb->n_core; inner++)
        for (int i = 0; in_qm[*inner] && i < graph_degree(topology->excluded, *inner); i++) {
            int outer = graph_neighbours(topology->excluded, *inner)[i];
            Term term = {{*inner, outer},
                         .pair.qq = -COULOMB * topology->charge[*inner] * topology->charge[outer]};
            if (listed[outer])
                g_array_append_val(coulomb->exceptions, term);
        }
    for (guint i = 0; i < topology->terms[TERM_PAIR14]->len; i++) {
        const Term *term = &g_array_index(topology->terms[TERM_PAIR14], Term, i);
        const int *ends = term->atoms;
        if ((in_qm[ends[0]] && listed[ends[1]]) || (in_qm[ends[1]] && listed[ends[0]]))
            g_array_append_vals(coulomb->exceptions, term, 1);
    }
}

Coulomb *coulomb_new(const Topology *topology, const QmRegion *region, const EmbeddingCharges *set,
                     const bool *taken) {
    static const CoulombKernel kernels[N_INSTRUCTION_SETS] = BY_INSTRUCTION_SET(coulomb_row);
    Coulomb *coulomb = g_new(Coulomb, 1);
    *coulomb = (Coulomb){
        .topology = topology, .region = region, .set = set, .kernel = kernels[instruction_set()]};
    list_core(coulomb);
    list_charges(coulomb, taken);
    list_exceptions(coulomb);
    return coulomb;
}

void coulomb_harden(Coulomb *coulomb) {
    const double hardness = 4; /* hartree; it leaves a width of half a bohr */
    for (int k = 0; k < coulomb->size; k++)
        coulomb->hardness[k] = hardness;
}

void coulomb_free(Coulomb *coulomb) {
    if (!coulomb)
        return;
    g_free(coulomb->core);
    g_free(coulomb->core_slot);
    g_free(coulomb->atoms);
    g_free(coulomb->charges);
    g_free(coulomb->plain_charges);
    g_array_unref(coulomb->exceptions);
    g_free(coulomb->hardness);
    g_free(coulomb);
}

double *coulomb_gather_charges(const Coulomb *coulomb, const double *by_atom) {
    double *result = g_new(double, coulomb->n_core);
    for (int i = 0; i < coulomb->n_core; i++)
        result[i] = by_atom[coulomb->core[i]];
    return result;
}

/* A link atom's charge is divided between the ends of its bond so as to keep its dipole. */
double *coulomb_core_charges(const Coulomb *coulomb, const double *x, const double *charges) {
    const QmRegion *region = coulomb->region;
    double *result = g_new0(double, coulomb->n_core);
    for (int i = 0; i < region->n_real; i++)
        result[coulomb->core_slot[region->real[i]]] = charges[i];
    for (int i = 0; i < region->n_links; i++) {
        const LinkAtom *link = &region->links[i];
        double part = qm_region_bond_fraction(region, link, vec_between(x, link->q1, link->m1));
        result[coulomb->core_slot[link->m1]] += part * charges[region->n_real + i];
        result[coulomb->core_slot[link->q1]] += (1 - part) * charges[region->n_real + i];
    }
    return result;
}

static double add_exceptions(const Coulomb *coulomb, double weight, const double *x,
                             double *gradient) {
    double energy = 0;
    for (guint i = 0; i < coulomb->exceptions->len; i++) {
        const Term *term = &g_array_index(coulomb->exceptions, Term, i);
        Vec d[2];
        double r = geometry_stretch(x, term->atoms, d);
        energy += weight * term->pair.qq / r;
        for (int end = 0; end < 2; end++)
            vec_accumulate(gradient, term->atoms[end], -weight * term->pair.qq / (r * r), d[end]);
    }
    return energy;
}

double coulomb_add(const Coulomb *coulomb, Blend blend, const double *x, double *gradient) {
    int n = (coulomb->size + WIDEST_VECTOR - 1) / WIDEST_VECTOR * WIDEST_VECTOR;
    g_autofree double *positions = g_new0(double, 6 * (size_t)n + 1);
    double *pulls = positions + 3 * n;
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < coulomb->size; k++)
            positions[axis * n + k] = x[3 * coulomb->atoms[k] + axis];
    CoulombSites sites = {
        n, positions, coulomb->charges, coulomb->plain_charges, coulomb->hardness, pulls};
    double energy = add_exceptions(coulomb, blend.plain, x, gradient);
    for (int i = 0; i < coulomb->n_core; i++) {
        int atom = coulomb->core[i];
        CoulombAtom row = {
            vec_at(x, atom), blend.damped != 0 ? blend.damped * blend.core_charges[i] : 0,
            blend.plain * plain_charge(coulomb, atom), hardness_of(coulomb->topology, atom)};
        Vec own;
        energy += coulomb->kernel(sites, row, &own);
        vec_accumulate(gradient, atom, 1, own);
    }
    for (int k = 0; k < coulomb->size; k++)
        vec_accumulate(gradient, coulomb->atoms[k], 1,
                       (Vec){pulls[k], pulls[n + k], pulls[2 * n + k]});
    return energy;
}

/* Of strength / sqrt(d.d + softening). */
static Tensor pair_block(double strength, Vec d, double softening) {
    double r2 = vec_dot(d, d) + softening;
    return tensor_scale(strength / (r2 * sqrt(r2)),
                        tensor_add(tensor_scale(3 / r2, tensor_outer(d, d)), tensor_diagonal(-1)));
}

static void add_exception_hessian(const Coulomb *coulomb, double weight, const double *x,
                                  const HessianView *hessian) {
    for (guint i = 0; i < coulomb->exceptions->len; i++) {
        const Term *term = &g_array_index(coulomb->exceptions, Term, i);
        DependentSite a = dependent_site_in(coulomb->topology, x, term->atoms[0]);
        DependentSite b = dependent_site_in(coulomb->topology, x, term->atoms[1]);
        Vec d = vec_between(x, term->atoms[0], term->atoms[1]);
        dependent_sites_add_pair(hessian, &a, &b, pair_block(weight * term->pair.qq, d, 0));
    }
}

void coulomb_add_hessian(const Coulomb *coulomb, Blend blend, const double *x,
                         const HessianView *hessian) {
    const Topology *topology = coulomb->topology;
    g_autofree DependentSite *core = g_new(DependentSite, coulomb->n_core);
    for (int i = 0; i < coulomb->n_core; i++)
        core[i] = dependent_site_in(topology, x, coulomb->core[i]);
    for (int k = 0; k < coulomb->size; k++) {
        DependentSite site = dependent_site_in(topology, x, coulomb->atoms[k]);
        for (int i = 0; i < coulomb->n_core; i++) {
            int atom = coulomb->core[i];
            Vec d = vec_between(x, atom, coulomb->atoms[k]);
            double width = 2 / (hardness_of(topology, atom) + coulomb->hardness[k]);
            double plain = blend.plain * plain_charge(coulomb, atom) * coulomb->plain_charges[k];
            double damped =
                blend.damped != 0 ? blend.damped * blend.core_charges[i] * coulomb->charges[k] : 0;
            dependent_sites_add_pair(
                hessian, &core[i], &site,
                tensor_add(pair_block(plain, d, TINY), pair_block(damped, d, width * width)));
        }
    }
    add_exception_hessian(coulomb, blend.plain, x, hessian);
    g_autofree double *gradient = g_new0(double, 3 * (size_t)topology->n_atoms);
    coulomb_add(coulomb, blend, x, gradient);
    extra_points_add_curvature(topology->names->extra_points, x, gradient, hessian);
}
