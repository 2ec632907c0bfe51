#include "prep/protons.h"

#include "chem/element.h"
#include "prep/group_pka.h"

#define NEVER_LOST 12.5 /* a pKa above which a missing proton was only left out of the file */
#define DOUBT 1.5       /* in units of pH */
#define GIVEN 100       /* ranks a proton that the input has above all others */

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
    if (step && isnan(step > 0 ? group_acid_pka(s->molecule, s->graph, atom)
                               : group_base_pka(s->molecule, s->graph, atom)))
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
    ProtonSite site = {atom, true, group_acid_pka(s->molecule, s->graph, atom), 0};
    if (isnan(site.pka))
        site = (ProtonSite){atom, false, group_base_pka(s->molecule, s->graph, atom), 0};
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
