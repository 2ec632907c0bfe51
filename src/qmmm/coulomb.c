#include "qmmm/coulomb.h"

#include "chem/element.h"
#include "chem/extra_points.h"

#include <string.h>

/* Keeps a host, which is on both sides and meets itself with no charge, from dividing by zero. */
#define TINY 1e-30

struct Coupling {
    const Topology *topology;
    const ModelSystem *model;
    const ChargeSet *set;
    int n_core;
    int *core;        /* the ML atoms with their extra points, and the hosts */
    int *core_slot;   /* by atom, or -1 */
    double *products; /* [n_core][set->size]: the force field's q q, hartree bohr */
    double *hardness; /* [set->size] */
};

/* GFN2's, in hartree. A rough value does for the others, since only the stand-in uses it. */
static double hardness_of(const Topology *topology, int atom) {
    static const double values[] = {
        [0] = 0.406, [HYDROGEN] = 0.406, [CARBON] = 0.538, [NITROGEN] = 0.461, [OXYGEN] = 0.452};
    int number = topology->names->atoms[atom].number;
    return number <= OXYGEN && values[number] > 0 ? values[number] : 0.35;
}

static void list_core(Coupling *coupling) {
    int n_atoms = coupling->topology->n_atoms;
    g_autofree bool *core = g_memdup2(coupling->set->in_model, (size_t)n_atoms * sizeof *core);
    for (int i = 0; i < coupling->model->n_links; i++)
        core[coupling->model->links[i].host] = true;
    coupling->core = g_new(int, n_atoms);
    coupling->core_slot = g_new(int, n_atoms);
    for (int atom = 0; atom < n_atoms; atom++) {
        coupling->core_slot[atom] = core[atom] ? coupling->n_core : -1;
        if (core[atom])
            coupling->core[coupling->n_core++] = atom;
    }
}

static void list_products(Coupling *coupling) {
    const Topology *topology = coupling->topology;
    const ChargeSet *set = coupling->set;
    size_t width = (size_t)set->size;
    g_autofree int *place = g_new0(int, topology->n_atoms); /* in the set, from 1 */
    coupling->products = g_new0(double, (size_t)coupling->n_core *width);
    for (size_t k = 0; k < width; k++) {
        place[set->atoms[k]] = (int)k + 1;
        for (int i = 0; i < coupling->n_core; i++)
            if (set->in_model[coupling->core[i]] &&
                !graph_joins(topology->excluded, coupling->core[i], set->atoms[k]))
                coupling->products[(size_t)i * width + k] =
                    COULOMB * topology->charge[coupling->core[i]] * topology->charge[set->atoms[k]];
    }
    for (guint i = 0; i < topology->terms[TERM_PAIR14]->len; i++) {
        const Term *term = &g_array_index(topology->terms[TERM_PAIR14], Term, i);
        int inner = term->atoms[set->in_model[term->atoms[0]] ? 0 : 1];
        int outer = term->atoms[0] + term->atoms[1] - inner;
        if (set->in_model[inner] && place[outer])
            coupling
                ->products[(size_t)coupling->core_slot[inner] * width + (size_t)place[outer] - 1] +=
                term->pair.qq;
    }
}

Coupling *coupling_new(const Topology *topology, const ModelSystem *model, const ChargeSet *set) {
    Coupling *coupling = g_new(Coupling, 1);
    *coupling = (Coupling){
        .topology = topology, .model = model, .set = set, .hardness = g_new(double, set->size)};
    for (int k = 0; k < set->size; k++)
        coupling->hardness[k] = hardness_of(topology, set->atoms[k]);
    list_core(coupling);
    list_products(coupling);
    return coupling;
}

void coupling_free(Coupling *coupling) {
    if (!coupling)
        return;
    g_free(coupling->core);
    g_free(coupling->core_slot);
    g_free(coupling->products);
    g_free(coupling->hardness);
    g_free(coupling);
}

/* A link atom's charge is divided between the ends of its bond so as to keep its dipole. */
double *coupling_core_charges(const Coupling *coupling, const double *x, const double *charges) {
    const ModelSystem *model = coupling->model;
    double *result = g_new0(double, coupling->n_core);
    for (int i = 0; i < model->n_real; i++)
        result[coupling->core_slot[model->real[i]]] = charges[i];
    for (int i = 0; i < model->n_links; i++) {
        const Link *link = &model->links[i];
        double part =
            model_system_bond_fraction(model, link, vec_between(x, link->inner, link->host));
        result[coupling->core_slot[link->host]] += part * charges[model->n_real + i];
        result[coupling->core_slot[link->inner]] += (1 - part) * charges[model->n_real + i];
    }
    return result;
}

/* One core atom against the set, whose positions and gradient are [3][size]. */
static double add_row(const Coupling *coupling, Blend blend, int slot, Vec at,
                      const double *restrict sites, double *restrict pulls, Vec *own) {
    size_t n = (size_t)coupling->set->size;
    const double *products = coupling->products + (size_t)slot * n;
    const double *charges = coupling->set->charges;
    const double *hardness = coupling->hardness;
    double charge = blend.damped != 0 ? blend.damped * blend.core_charges[slot] : 0;
    double own_hardness = hardness_of(coupling->topology, coupling->core[slot]);
    double energy = 0;
    double gx = 0;
    double gy = 0;
    double gz = 0;
#pragma omp simd reduction(+ : energy, gx, gy, gz)
    for (size_t k = 0; k < n; k++) {
        double dx = sites[k] - at.x;
        double dy = sites[n + k] - at.y;
        double dz = sites[2 * n + k] - at.z;
        double r2 = dx * dx + dy * dy + dz * dz + TINY;
        double mean = (own_hardness + hardness[k]) / 2;
        double bare = 1 / sqrt(r2);
        double soft = mean / sqrt(r2 * mean * mean + 1);
        double plain = blend.plain * products[k] * bare;
        double damped = charge * charges[k] * soft;
        double push = plain * bare * bare + damped * soft * soft;
        energy += plain + damped;
        pulls[k] -= push * dx;
        pulls[n + k] -= push * dy;
        pulls[2 * n + k] -= push * dz;
        gx += push * dx;
        gy += push * dy;
        gz += push * dz;
    }
    *own = (Vec){gx, gy, gz};
    return energy;
}

double coupling_add(const Coupling *coupling, Blend blend, const double *x, double *gradient) {
    const ChargeSet *set = coupling->set;
    size_t n = (size_t)set->size;
    g_autofree double *sites = g_new0(double, 6 * n + 1);
    double *pulls = sites + 3 * n;
    for (size_t k = 0; k < 3 * n; k++)
        sites[k] = x[3 * (size_t)set->atoms[k % n] + k / n];
    double energy = 0;
    for (int i = 0; i < coupling->n_core; i++) {
        Vec own;
        energy += add_row(coupling, blend, i, vec_at(x, coupling->core[i]), sites, pulls, &own);
        vec_accumulate(gradient, coupling->core[i], 1, own);
    }
    for (size_t k = 0; k < n; k++)
        vec_accumulate(gradient, set->atoms[k], 1, (Vec){pulls[k], pulls[n + k], pulls[2 * n + k]});
    return energy;
}

static Follower follower_of(const Topology *topology, const double *x, int atom) {
    const GArray *points = topology->names->extra_points;
    for (guint i = 0; !topology->names->atoms[atom].number && i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        if (point->atom != atom)
            continue;
        Follower follower = {.n_parents = point->n_parents};
        memcpy(follower.parents, point->parents, sizeof follower.parents);
        extra_point_shares(point, x, follower.shares);
        return follower;
    }
    return follower_alone(atom);
}

/* Of strength / sqrt(d.d + softening). */
static Tensor pair_block(double strength, Vec d, double softening) {
    double r2 = vec_dot(d, d) + softening;
    return tensor_scale(strength / (r2 * sqrt(r2)),
                        tensor_add(tensor_scale(3 / r2, tensor_outer(d, d)), tensor_diagonal(-1)));
}

void coupling_add_hessian(const Coupling *coupling, Blend blend, const double *x,
                          const HessianView *hessian) {
    const Topology *topology = coupling->topology;
    const ChargeSet *set = coupling->set;
    g_autofree Follower *core = g_new(Follower, coupling->n_core);
    for (int i = 0; i < coupling->n_core; i++)
        core[i] = follower_of(topology, x, coupling->core[i]);
    for (int k = 0; k < set->size; k++) {
        Follower site = follower_of(topology, x, set->atoms[k]);
        for (int i = 0; i < coupling->n_core; i++) {
            Vec d = vec_between(x, coupling->core[i], set->atoms[k]);
            double width = 2 / (hardness_of(topology, coupling->core[i]) + coupling->hardness[k]);
            double plain =
                blend.plain * coupling->products[(size_t)i * (size_t)set->size + (size_t)k];
            double damped = blend.damped * blend.core_charges[i] * set->charges[k];
            followers_add_pair(
                hessian, &core[i], &site,
                tensor_add(pair_block(plain, d, TINY), pair_block(damped, d, width * width)));
        }
    }
    g_autofree double *gradient = g_new0(double, 3 * (size_t)topology->n_atoms);
    coupling_add(coupling, blend, x, gradient);
    extra_points_add_curvature(topology->names->extra_points, x, gradient, hessian);
}
