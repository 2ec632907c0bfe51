#include "prep/group_pka.h"

#include "chem/element.h"

#define NO_SITE NAN

enum { LARGEST_RING = 7, FLUORINE = 9 };

typedef struct {
    const Molecule *molecule;
    const Graph *graph;
} Subject;

static const MoleculeAtom *at(const Subject *s, int atom) {
    return &s->molecule->atoms[atom];
}

static int number_of(const Subject *s, int atom) {
    return at(s, atom)->atom.number;
}

static int count_near(const Subject *s, int atom, int number, bool unsaturated) {
    return molecule_count_near(s->molecule, atom, number, unsaturated);
}

static int ring_size(const Subject *s, int atom) {
    int smallest = 0;
    for (int i = 0; i < at(s, atom)->n_bonds; i++) {
        int size = graph_ring_size(s->graph, atom, at(s, atom)->partners[i], LARGEST_RING);
        smallest = size && (!smallest || size < smallest) ? size : smallest;
    }
    return smallest;
}

/* Is there an atom that passes the test, `steps` bonds along some path? */
static bool reaches(const Subject *s, int atom, int from, int steps,
                    bool (*test)(const Subject *, int)) {
    for (int i = 0; steps && i < at(s, atom)->n_bonds; i++)
        if (at(s, atom)->partners[i] != from &&
            reaches(s, at(s, atom)->partners[i], atom, steps - 1, test))
            return true;
    return !steps && test(s, atom);
}

static bool is_oxo(const Subject *s, int atom) {
    return number_of(s, atom) == OXYGEN && molecule_pi(s->molecule, atom);
}

static bool is_fluorine(const Subject *s, int atom) {
    return number_of(s, atom) == FLUORINE;
}

/* An ether's oxygen, or a tertiary amide's nitrogen, as in a morpholine or an acylpiperazine. */
static bool withdraws(const Subject *s, int atom) {
    return number_of(s, atom) == OXYGEN
               ? at(s, atom)->n_bonds == 2
               : number_of(s, atom) == NITROGEN && at(s, atom)->n_bonds == 3 &&
                     count_near(s, atom, 0, true);
}

static bool is_phenol(const Subject *s, int atom) {
    return number_of(s, atom) == OXYGEN && at(s, atom)->n_bonds == 1 && !is_oxo(s, atom) &&
           count_near(s, atom, CARBON, true) && ring_size(s, at(s, atom)->partners[0]) == 6;
}

static bool is_pyridine(const Subject *s, int atom) {
    return number_of(s, atom) == NITROGEN && molecule_pi(s->molecule, atom) &&
           ring_size(s, atom) == 6;
}

static bool is_amine(const Subject *s, int atom) {
    return number_of(s, atom) == NITROGEN && !molecule_pi(s->molecule, atom) &&
           !count_near(s, atom, 0, true) &&
           count_near(s, atom, CARBON, false) == at(s, atom)->n_bonds;
}

static bool is_ring_nitrogen(const Subject *s, int atom) {
    return number_of(s, atom) == NITROGEN && ring_size(s, atom) == 5;
}

/* A flat NH has no lone pair for the metal that it binds, and so has lost its proton. */
static bool is_bound_amide(const Subject *s, int atom) {
    const MoleculeAtom *own = at(s, atom);
    return own->metal && !element_is_s_block_metal(own->metal) && own->atom.number == NITROGEN &&
           own->n_bonds == 2 && own->hydrogens && count_near(s, atom, 0, true);
}

/* The acid groups of its centre that lose their protons before this one: a metal's go first. */
static int count_earlier(const Subject *s, int atom, int centre) {
    int count = 0;
    for (int i = 0; i < at(s, centre)->n_bonds; i++) {
        int other = at(s, centre)->partners[i];
        const MoleculeAtom *group = at(s, other);
        int lead = !!group->metal - !!at(s, atom)->metal;
        count += group->n_bonds == 1 && (group->hydrogens || group->formal < 0) &&
                 group->atom.number > NITROGEN && (lead ? lead > 0 : other < atom);
    }
    return count;
}

/* Do the bonds from `middle` to the other two lie in one ring of at most `size` atoms? */
static bool share_ring(const Subject *s, int first, int middle, int last, int size) {
    bool found = first == last;
    for (int i = 0; !found && size > 2 && i < at(s, first)->n_bonds; i++) {
        int next = at(s, first)->partners[i];
        found = next != middle && share_ring(s, next, middle, last, size - 1);
    }
    return found;
}

/* HO-C=C-C=O within one ring, as in ascorbic acid or a 4-hydroxycoumarin. */
static bool is_vinylogous_acid(const Subject *s, int centre) {
    for (int i = 0; i < at(s, centre)->n_bonds; i++) {
        int beta = at(s, centre)->partners[i];
        for (int j = 0; at(s, centre)->orders[i] == 2 && j < at(s, beta)->n_bonds; j++) {
            int acyl = at(s, beta)->partners[j];
            if (number_of(s, beta) == CARBON && reaches(s, acyl, beta, 1, is_oxo) &&
                share_ring(s, centre, beta, acyl, 6))
                return true;
        }
    }
    return false;
}

static bool is_nitro(const Subject *s, int atom) {
    return number_of(s, atom) == NITROGEN && count_near(s, atom, OXYGEN, false) == 2;
}

static double enol_pka(const Subject *s, int atom, int centre) {
    if (is_vinylogous_acid(s, centre))
        return 4.5;
    if (!is_phenol(s, atom))
        return 10;
    if (reaches(s, atom, -1, 3, is_pyridine))
        return 4.5; /* a 3-hydroxypyridine, such as pyridoxal, is a zwitterion */
    return 10 - 2.9 * (reaches(s, atom, -1, 3, is_nitro) + reaches(s, atom, -1, 5, is_nitro));
}

static double hydroxyl_pka(const Subject *s, int atom) {
    int centre = at(s, atom)->partners[0];
    int number = number_of(s, centre);
    bool has_oxo = reaches(s, centre, atom, 1, is_oxo) ||
                   (number == PHOSPHORUS && molecule_pi(s->molecule, centre)); /* or P=S */
    if (has_oxo && number != NITROGEN) {
        double first = number == CARBON ? 4 : 1.5;
        bool strong = number == SULFUR && at(s, centre)->n_bonds == 4;
        return (strong ? -3 : first) + 5 * count_earlier(s, atom, centre);
    }
    if (number == NITROGEN || number == SULFUR) /* nitrous, hydroxamic and sulfenic acids */
        return has_oxo || at(s, centre)->metal ? 3 : 9;
    if (number_of(s, atom) != OXYGEN) /* thiocyanic acid, a thiophenol, a thiol */
        return 9 - 2.5 * molecule_pi(s->molecule, centre);
    return molecule_pi(s->molecule, centre) ? enol_pka(s, atom, centre) : 16;
}

static int count_acyl_groups(const Subject *s, int atom) {
    int count = 0;
    for (int i = 0; i < at(s, atom)->n_bonds; i++) {
        int other = at(s, atom)->partners[i];
        count += number_of(s, other) == CARBON && reaches(s, other, atom, 1, is_oxo);
    }
    return count;
}

static bool is_acylated(const Subject *s, int atom) {
    return count_acyl_groups(s, atom) > 0;
}

/* Every atom of a five-membered ring is within two bonds of every other. */
static int count_ring_nitrogens(const Subject *s, int atom) {
    int count = 1;
    for (int i = 0; i < at(s, atom)->n_bonds; i++) {
        int near = at(s, atom)->partners[i];
        count += is_ring_nitrogen(s, near);
        for (int j = 0; j < at(s, near)->n_bonds; j++)
            count +=
                at(s, near)->partners[j] != atom && is_ring_nitrogen(s, at(s, near)->partners[j]);
    }
    return count;
}

static double amide_pka(const Subject *s, int atom) {
    if (is_bound_amide(s, atom))
        return -10;
    if (count_near(s, atom, SULFUR, true)) /* a sulfonamide, which may be acylated */
        return is_acylated(s, atom) ? 4.5 : 10;
    if (count_acyl_groups(s, atom) == 2) /* an imide, as in uracil or a flavin */
        return 9.5;
    return is_ring_nitrogen(s, atom) && count_ring_nitrogens(s, atom) == 4 ? 4.9 : NO_SITE;
}

static double acid_pka(const Subject *s, int atom) {
    const MoleculeAtom *own = at(s, atom);
    if (!own->hydrogens || own->formal || own->atom.number == CARBON)
        return NO_SITE;
    if (own->atom.number == NITROGEN)
        return amide_pka(s, atom);
    if (own->n_bonds == 0)
        return own->atom.number == OXYGEN ? 15.7 : own->atom.number == SULFUR ? 7 : -5;
    return own->n_bonds == 1 && own->atom.number > NITROGEN ? hydroxyl_pka(s, atom) : NO_SITE;
}

static double amine_pka(const Subject *s, int atom) {
    for (int other = 0; other < atom; other++) /* the second of a piperazine or ethylenediamine */
        for (int i = 0; is_amine(s, other) && i < at(s, atom)->n_bonds; i++)
            for (int j = 0; j < at(s, other)->n_bonds; j++)
                if (molecule_order(s->molecule, at(s, atom)->partners[i],
                                   at(s, other)->partners[j]))
                    return 5.5;
    if (reaches(s, atom, -1, 3, is_fluorine))
        return 5.5;
    return reaches(s, atom, -1, 3, withdraws) ? 8 : 10;
}

/* An amino group whose lone pair has only one ring to go to. */
static bool is_arylamine(const Subject *s, int atom) {
    return number_of(s, atom) == NITROGEN && !molecule_pi(s->molecule, atom) &&
           count_near(s, atom, 0, true) == 1 && !is_acylated(s, atom) &&
           count_near(s, atom, CARBON, false) == at(s, atom)->n_bonds;
}

static bool is_other_ring_heteroatom(const Subject *s, int atom) {
    return number_of(s, atom) != CARBON && ring_size(s, atom) && count_near(s, atom, 0, true) > 1;
}

/* Every further heteroatom in or beside the ring takes away most of what an amino group gives. */
static double azine_pka(const Subject *s, int atom, bool amidine) {
    bool ortho = reaches(s, atom, -1, 2, is_arylamine);
    bool para = reaches(s, atom, -1, 4, is_arylamine);
    bool is_plain = !reaches(s, atom, -1, 2, is_oxo);
    for (int steps = 1; steps <= 3; steps++)
        is_plain &= !reaches(s, atom, -1, steps, is_other_ring_heteroatom);
    if (is_plain && para)
        return 9;
    if (is_plain ? ortho : ortho && para)
        return 6.9; /* a 2-aminopyridine, or a 2,4-diaminopyrimidine */
    return amidine ? 3.85 : 3.8;
}

/* One that is fused, as in a purine, is far less basic. */
static bool is_plain_imidazole(const Subject *s, int atom) {
    bool is_fused = false;
    bool has_nitrogen_beyond = false;
    for (int i = 0; i < at(s, atom)->n_bonds; i++) {
        int near = at(s, atom)->partners[i];
        for (int j = 0; j < at(s, near)->n_bonds; j++) {
            int far = at(s, near)->partners[j];
            bool is_in_ring = far == atom || share_ring(s, atom, near, far, 5);
            is_fused |= !is_in_ring && graph_ring_size(s->graph, near, far, LARGEST_RING);
            has_nitrogen_beyond |= is_in_ring && far != atom && number_of(s, far) == NITROGEN;
        }
    }
    return has_nitrogen_beyond && !is_fused && count_ring_nitrogens(s, atom) == 2 &&
           !reaches(s, atom, -1, 2, is_nitro) && !reaches(s, atom, -1, 3, is_nitro);
}

static double imine_pka(const Subject *s, int atom) {
    const MoleculeAtom *own = at(s, atom);
    int carbon = own->partners[own->orders[0] == 1];
    int ring = ring_size(s, atom);
    bool amidine = count_near(s, carbon, NITROGEN, false) > 1;
    if (count_near(s, atom, CARBON, false) < own->n_bonds)
        return 2; /* an oxime, hydrazone or azo group */
    if (ring && count_near(s, atom, 0, true) == own->n_bonds) { /* aromatic */
        if (ring == 5 && reaches(s, atom, -1, 2, is_bound_amide))
            return 14; /* the other tautomer of an imidazole binds the metal */
        if (ring == 6 && reaches(s, atom, -1, 3, is_phenol))
            return 8.6;
        return ring != 5 ? azine_pka(s, atom, amidine) : is_plain_imidazole(s, atom) ? 6.5 : 3.9;
    }
    if (amidine)
        return reaches(s, carbon, -1, 1, is_acylated) ? 5 : 12;
    bool plain = count_near(s, carbon, CARBON, false) == at(s, carbon)->n_bonds - 1;
    return plain && count_near(s, atom, 0, true) == 1 ? 9 : 5; /* a Schiff base; an imidate */
}

static double base_pka(const Subject *s, int atom) {
    int pi = molecule_pi(s->molecule, atom);
    if (number_of(s, atom) != NITROGEN || at(s, atom)->formal || pi > 1)
        return NO_SITE;
    return pi ? imine_pka(s, atom) : is_amine(s, atom) ? amine_pka(s, atom) : NO_SITE;
}

double group_acid_pka(const Molecule *molecule, const Graph *graph, int atom) {
    return acid_pka(&(Subject){molecule, graph}, atom);
}

double group_base_pka(const Molecule *molecule, const Graph *graph, int atom) {
    return base_pka(&(Subject){molecule, graph}, atom);
}
