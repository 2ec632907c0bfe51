/* Gaussian and ORCA both give each atom one charge and one Lennard-Jones well, and know nothing of
 * single pairs. ORCA's force-field file has room for CMAP terms, but its manual (section "Molecular
 * Mechanics Force Field in ORCA") says that they are not used. */
#include "io/oniom_input_write.h"

#define SCEE 1.2
#define SCNB 2.0

LennardJonesWell lennard_jones_well(const Topology *topology, int first, int second) {
    size_t pair = (size_t)first * (size_t)topology->n_types + (size_t)second;
    double a = topology->lj_a[pair];
    double b = topology->lj_b[pair];
    return a > 0 && b > 0 ? (LennardJonesWell){pow(2 * a / b, 1.0 / 6) / 2, b * b / (4 * a)}
                          : (LennardJonesWell){0, 0};
}

static bool differs(double value, double expected) {
    return fabs(value - expected) > 1e-5 * fabs(expected) + 1e-12;
}

static bool has_own_mixing(const Topology *topology) {
    for (int i = 0; i < topology->n_types; i++)
        for (int j = 0; j < i; j++) {
            LennardJonesWell a = lennard_jones_well(topology, i, i);
            LennardJonesWell b = lennard_jones_well(topology, j, j);
            LennardJonesWell mixed = lennard_jones_well(topology, i, j);
            if (differs(mixed.depth, sqrt(a.depth * b.depth)) ||
                (mixed.depth > 0 && differs(2 * mixed.radius, a.radius + b.radius)))
                return true;
        }
    return false;
}

static bool has_own_scaling(const Topology *topology) {
    const GArray *pairs = topology->terms[TERM_PAIR14];
    for (guint i = 0; i < pairs->len; i++) {
        const Term *term = &g_array_index(pairs, Term, i);
        int a = term->atoms[0];
        int b = term->atoms[1];
        size_t types =
            (size_t)topology->type[a] * (size_t)topology->n_types + (size_t)topology->type[b];
        if (differs(term->pair.qq * SCEE, COULOMB * topology->charge[a] * topology->charge[b]) ||
            differs(term->pair.a * SCNB, topology->lj_a[types]))
            return true;
    }
    return false;
}

void oniom_input_list_losses(const Topology *topology, GPtrArray *losses) {
    const struct {
        bool applies;
        const char *phrase;
    } kinds[] = {
        {topology->terms[TERM_CMAP]->len > 0, "CMAP terms, which are left out"},
        {topology->lj_c || topology->terms[TERM_PAIR]->len, "12-6-4 terms, which are left out"},
        {has_own_mixing(topology),
         "off-diagonal Lennard-Jones terms, which become the mixing rule's"},
        {has_own_scaling(topology), "1-4 scale factors other than 1.2 and 2.0, which become those"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].applies)
            g_ptr_array_add(losses, (void *)kinds[i].phrase);
}
