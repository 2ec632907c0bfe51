#include "qm/xtb/on_site.h"

/* The value that the levels were fitted with. CODATA 2018 would move an energy by 4e-8 of it. */
#define EV_PER_HARTREE_IN_XTB 27.21138505

static const XtbElement *element_of(AtomSite site) {
    return basis_group_of(site.basis, site.slot)->species->element;
}

static int shell_of(AtomSite site, int index) {
    int lanes = site.basis->lanes;
    return basis_group_of(site.basis, site.slot)->first_shell + index * lanes + site.slot % lanes;
}

double on_site_levels(AtomSite site, double coordination) {
    const XtbElement *element = element_of(site);
    double energy = 0;
    for (int s = 0; s < element->n_shells; s++) {
        const XtbShell *shell = &element->shells[s];
        int at = site.basis->hueckel + shell_of(site, s);
        double level = (shell->level - shell->level_shift * coordination) / EV_PER_HARTREE_IN_XTB;
        site.potentials[at] += level;
        energy += level * site.moments[at];
    }
    return energy;
}

double on_site_level_slope(AtomSite site) {
    const XtbElement *element = element_of(site);
    double slope = 0;
    for (int s = 0; s < element->n_shells; s++)
        slope -=
            element->shells[s].level_shift * site.moments[site.basis->hueckel + shell_of(site, s)];
    return slope / EV_PER_HARTREE_IN_XTB;
}

/* GFN2 has a term for each shell, halved with each step in l. GFN1 has one for the atom. */
static double third_order_of(AtomSite site, int shell) {
    const XtbElement *element = element_of(site);
    return element->third_order / (site.basis->gfn2 ? 1 << element->shells[shell].l : 1);
}

double on_site_third_order(AtomSite site, double charge) {
    double energy = 0;
    for (int s = 0; s < element_of(site)->n_shells; s++) {
        int at = shell_of(site, s);
        double q = site.basis->gfn2 ? site.moments[at] : charge;
        double potential = third_order_of(site, s) * q * q;
        site.potentials[at] += potential;
        energy += potential * site.moments[at] / 3;
    }
    return energy;
}

double on_site_third_order_curvature(AtomSite site, int a, int b) {
    double charge = 0;
    for (int s = 0; s < element_of(site)->n_shells; s++)
        if (!site.basis->gfn2 || (s == a && s == b))
            charge += site.moments[shell_of(site, s)];
    return 2 * third_order_of(site, a) * charge;
}

double on_site_multipoles(AtomSite site) {
    const XtbElement *element = element_of(site);
    int n = site.basis->n_slots;
    const double *m = site.moments + site.basis->multipoles + site.slot;
    double energy = 0;
    for (int i = 0; i < N_MULTIPOLES; i++) {
        double potential =
            (i < 3 ? 2 * element->dipole_kernel : 4 * element->quadrupole_kernel) * m[i * n];
        if (i == 3 || i == 4) /* through zz */
            potential += 2 * element->quadrupole_kernel * m[(7 - i) * n];
        site.potentials[site.basis->multipoles + site.slot + i * n] += potential;
        energy += potential * m[i * n] / 2;
    }
    return energy;
}

double on_site_spin(AtomSite site) {
    const XtbElement *element = element_of(site);
    const double *constants = basis_group_of(site.basis, site.slot)->species->constants->spin;
    double energy = 0;
    for (int s = 0; s < element->n_shells; s++)
        for (int t = 0; t < element->n_shells; t++) {
            int high = MAX(element->shells[s].l, element->shells[t].l);
            int low = MIN(element->shells[s].l, element->shells[t].l);
            int at = site.basis->spins + shell_of(site, s);
            double potential = constants[high * (high + 1) / 2 + low] *
                               site.moments[site.basis->spins + shell_of(site, t)];
            site.potentials[at] += potential;
            energy += potential * site.moments[at] / 2;
        }
    return energy;
}
