#include "qm/xtb/halogen_bond.h"

#include "chem/geometry.h"

#define CUTOFF 20.0 /* bohr */
#define RADIUS_SCALE 1.3
#define ATTRACTION 0.44

static const Species *species_of(const Basis *basis, int atom) {
    return basis_group_of(basis, basis->slot_of[atom])->species;
}

static int nearest_atom(const Basis *basis, const double *x, int halogen) {
    int nearest = halogen == 0;
    for (int atom = 0; atom < basis->n_atoms; atom++)
        if (atom != halogen && atom_distance(x, halogen, atom) < atom_distance(x, halogen, nearest))
            nearest = atom;
    return nearest;
}

static double add_bond(const Basis *basis, const double *x, int bearer, int halogen, int acceptor,
                       double *gradient) {
    const Species *species = species_of(basis, halogen);
    double radius =
        RADIUS_SCALE * (species->atomic_radius + species_of(basis, acceptor)->atomic_radius);
    double r = atom_distance(x, halogen, acceptor);
    double length = atom_distance(x, halogen, bearer);
    Vec out = vec_unit(vec_between(x, halogen, acceptor));
    Vec back = vec_unit(vec_between(x, halogen, bearer));
    double cosine = vec_dot(out, back);
    double strength = species->element->halogen_bond * pow((1 - cosine) / 2, 5);
    double t = pow(radius / r, 6);
    double radial = t * (t - ATTRACTION) / (1 + t * t);
    double by_t = (2 * t - ATTRACTION - 2 * t * radial) / (1 + t * t);
    double by_r = strength * (1 - cosine) / 2 * by_t * -6 * t / r;
    double by_cosine = -3 * strength * radial;
    Vec on_acceptor = vec_add(vec_scale(by_r, out),
                              vec_scale(by_cosine / r, vec_sub(back, vec_scale(cosine, out))));
    Vec on_bearer = vec_scale(by_cosine / length, vec_sub(out, vec_scale(cosine, back)));
    vec_accumulate(gradient, acceptor, 1, on_acceptor);
    vec_accumulate(gradient, bearer, 1, on_bearer);
    vec_accumulate(gradient, halogen, -1, vec_add(on_acceptor, on_bearer));
    return strength * (1 - cosine) / 2 * radial;
}

double halogen_bonds_add(const Basis *basis, const double *x, const double *x_cutoffs,
                         double *gradient) {
    double energy = 0;
    for (int halogen = 0; halogen < basis->n_atoms && basis->n_atoms > 2; halogen++) {
        if (species_of(basis, halogen)->element->halogen_bond == 0)
            continue;
        int bearer = nearest_atom(basis, x_cutoffs, halogen);
        for (int atom = 0; atom < basis->n_atoms; atom++) {
            int number = species_of(basis, atom)->number;
            if ((number == 7 || number == 8 || number == 15 || number == 16) &&
                atom_distance(x_cutoffs, halogen, atom) <= CUTOFF)
                energy += add_bond(basis, x, bearer, halogen, atom, gradient);
        }
    }
    return energy;
}
