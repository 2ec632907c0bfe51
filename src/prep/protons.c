#include "prep/protons.h"

#include "chem/element.h"

#define NO_SITE NAN
#define NEVER_LOST 12.5 /* a pKa above which a missing proton was only left out of the file */
#define DOUBT 1.5       /* in units of pH */
#define GIVEN 100       /* ranks a proton that the input has above all others */

enum { LARGEST_RING = 7, FLUORINE = 9 };

typedef struct {
    Molecule *molecule;
    Graph *graph;
    int residue;
} Subject;

/* An atom that can hold one proton more or less. */
typedef struct {
    int atom;
    bool is_acid;
    double pka, rank;
} ProtonSite;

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

/* Of the neutral atom. */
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

static bool is_open(const Subject *s, int atom) {
    return at(s, atom)->residue == s->residue && !at(s, atom)->settled;
}

static void add_protons(const Subject *s, int atom, int count) {
    s->molecule->atoms[atom].hydrogens += count;
    s->molecule->atoms[atom].formal += count;
}

/* Where a rule can put the charge back. A nitro group or a sulfide stays as it is. */
static void neutralise(const Subject *s, int atom) {
    const MoleculeAtom *own = at(s, atom);
    bool beside_cation = false;
    for (int i = 0; i < own->n_bonds; i++)
        beside_cation |= at(s, own->partners[i])->formal > 0;
    int step = own->formal == 1 && own->hydrogens                    ? -1
               : own->formal == -1 && own->n_bonds && !beside_cation ? 1
                                                                     : 0;
    add_protons(s, atom, step);
    if (step && isnan(step > 0 ? acid_pka(s, atom) : base_pka(s, atom)))
        add_protons(s, atom, -step);
}

static bool has_spare_proton(const MoleculeAtom *atom) {
    return !atom->settled && atom->atom.number != CARBON && atom->hydrogens > atom->given;
}

static void take_given_tautomer(const Subject *s, int atom) {
    if (at(s, atom)->given <= at(s, atom)->hydrogens)
        return;
    add_protons(s, atom, 1);
    int end = molecule_pass_charge(s->molecule, atom, has_spare_proton);
    add_protons(s, end >= 0 ? end : atom, -1);
}

static void add_site(const Subject *s, int atom, GArray *sites) {
    const MoleculeAtom *own = at(s, atom);
    ProtonSite site = {atom, true, acid_pka(s, atom), 0};
    if (isnan(site.pka))
        site = (ProtonSite){atom, false, base_pka(s, atom), 0};
    if (own->metal)
        site.pka -= element_is_s_block_metal(own->metal) && site.is_acid ? 2 : 6;
    site.rank = site.pka + GIVEN * (own->given >= own->hydrogens + !site.is_acid);
    if (!isnan(site.pka))
        g_array_append_val(sites, site);
    else if (own->given > own->hydrogens)
        add_protons(s, atom, own->given - own->hydrogens);
}

static int most_basic_first(const void *first, const void *second) {
    const ProtonSite *a = first;
    const ProtonSite *b = second;
    return a->rank != b->rank ? (a->rank < b->rank) - (a->rank > b->rank) : a->atom - b->atom;
}

/* Has it all hydrogens that no pH would take, and so a state that somebody chose? Refinement often
 * gives those on carbon alone, or on carbon and nitrogen. */
static bool is_complete(const Subject *s, const GArray *sites) {
    int n_lacking = 0;
    int n_given[2] = {0}; /* on carbon, and on other atoms */
    bool has_base = false;
    bool has_hydroxyl = false;
    bool lacks_hydroxyl = false; /* or a thiol's hydrogen, that would be there at pH 7 */
    for (int atom = 0; atom < s->molecule->n_atoms; atom++)
        if (is_open(s, atom)) {
            n_lacking += MAX(at(s, atom)->hydrogens - at(s, atom)->given, 0);
            n_given[number_of(s, atom) != CARBON] += at(s, atom)->given;
            has_hydroxyl |= number_of(s, atom) > NITROGEN && at(s, atom)->given;
        }
    for (guint i = 0; i < sites->len; i++) {
        const ProtonSite *site = &g_array_index(sites, ProtonSite, i);
        n_lacking -= site->is_acid && site->rank == site->pka && site->pka < NEVER_LOST;
        has_base |= site->pka > 7;
        lacks_hydroxyl |= site->pka > 7 && number_of(s, site->atom) > NITROGEN;
    }
    return n_lacking == 0 && (has_hydroxyl || !lacks_hydroxyl) &&
           (n_given[1] || (n_given[0] && !has_base));
}

static int count_by_ph(const Subject *s, const GArray *sites, double ph, ProtonChoice *choice) {
    bool complete = is_complete(s, sites);
    int count = 0;
    for (guint i = 0; i < sites->len; i++) {
        const ProtonSite *site = &g_array_index(sites, ProtonSite, i);
        bool given = site->rank != site->pka;
        count += given || (!complete && site->pka > ph);
        choice->by_ph |= !complete && !given;
        choice->is_doubtful |= !complete && !given && fabs(site->pka - ph) < DOUBT;
    }
    return count;
}

static GArray *find_sites(const Subject *s) {
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(ProtonSite));
    for (int pass = 0; pass < 3; pass++)
        for (int atom = 0; atom < s->molecule->n_atoms; atom++) {
            if (!is_open(s, atom) || number_of(s, atom) == CARBON)
                continue;
            if (pass == 0)
                neutralise(s, atom);
            else if (pass == 1)
                take_given_tautomer(s, atom);
            else
                add_site(s, atom, sites);
        }
    g_array_sort(sites, most_basic_first);
    return sites;
}

bool protons_choose(Molecule *molecule, int residue, const ProtonOptions *options,
                    ProtonChoice *choice) {
    g_autoptr(Graph) graph = molecule_graph(molecule);
    Subject subject = {molecule, graph, residue};
    g_autoptr(GArray) sites = find_sites(&subject);
    int n_protons = options->charge ? *options->charge : 0;
    int n_given = 0;
    for (int atom = 0; atom < molecule->n_atoms; atom++)
        n_protons -= molecule->atoms[atom].residue == residue ? molecule->atoms[atom].formal : 0;
    for (guint i = 0; i < sites->len; i++) {
        const ProtonSite *site = &g_array_index(sites, ProtonSite, i);
        n_protons += site->is_acid;
        n_given += site->rank != site->pka;
    }
    if (!options->charge)
        n_protons = count_by_ph(&subject, sites, options->ph, choice);
    if (n_protons < n_given || n_protons > (int)sites->len)
        return false;
    for (int i = 0; i < (int)sites->len; i++) {
        const ProtonSite *site = &g_array_index(sites, ProtonSite, i);
        add_protons(&subject, site->atom, (i < n_protons) - site->is_acid);
    }
    return true;
}
