#include "chem/pocket.h"

#include "base/text.h"
#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/units.h"
#include "chem/valence.h"

#include <string.h>

#define LONGEST_DISULFIDE (2.5 * BOHR_PER_ANGSTROM)
#define AMINO_GROUP "N H H1 H2 H3 HN"
#define CARBONYL_GROUP "C O OXT HXT"
#define ALPHA_GROUP "CA HA HA2 HA3"
#define BACKBONE AMINO_GROUP " " CARBONYL_GROUP " " ALPHA_GROUP
#define RINGED "PRO HYP NPRO CPRO"
#define CHAIN_CAPS "ACE NME NHE" /* their atoms bear backbone names in other roles */

enum { LARGEST_RING = 8 };

static bool is_named(const Pocket *pocket, const PocketResidue *residue, const char *names) {
    return words_contain(names, pocket->structure->atoms[residue->start].residue_name);
}

static bool is_backbone(const Pocket *pocket, int atom) {
    const PocketResidue *residue = &pocket->residues[pocket->residue_of[atom]];
    return residue->class == RESIDUE_AMINO_ACID &&
           (is_named(pocket, residue, CHAIN_CAPS) ||
            words_contain(BACKBONE, pocket->structure->atoms[atom].name));
}

static int atom_of(const Pocket *pocket, const PocketResidue *residue, const char *name) {
    return structure_find(pocket->structure, residue->start, residue->end, name);
}

static void link_amino_acids(Pocket *pocket) {
    const Structure *structure = pocket->structure;
    for (int r = 0, last = -1; r < pocket->n_residues; r++) {
        PocketResidue *residue = &pocket->residues[r];
        if (residue->class != RESIDUE_AMINO_ACID)
            continue;
        if (last >= 0 && residues_linked(structure, pocket->residues[last].start, residue->start)) {
            pocket->residues[last].after = r;
            residue->before = last;
        }
        last = r;
    }
}

Pocket *pocket_new(const Structure *structure, const PocketRules *rules, const bool *centre) {
    int n = structure->n_atoms;
    Pocket *pocket = g_new(Pocket, 1);
    *pocket =
        (Pocket){structure, *rules, 0, g_new(PocketResidue, n), g_new(int, n), g_new0(bool, n)};
    for (int start = 0, end = 0; start < n; start = end) {
        end = structure_residue_end(structure, start);
        PocketResidue residue = {.start = start, .end = end, .before = -1, .after = -1};
        const char *name = structure->atoms[start].residue_name;
        const double *modified = residue_map_get(rules->modified, name);
        residue.class = modified ? RESIDUE_AMINO_ACID : residue_classify(name, &residue.charge);
        residue.charge = modified ? (int)lround(*modified) : residue.charge;
        residue.centre = residue.selected = memchr(centre + start, true, (size_t)(end - start));
        for (int i = start; i < end; i++)
            pocket->residue_of[i] = pocket->n_residues;
        pocket->residues[pocket->n_residues++] = residue;
    }
    link_amino_acids(pocket);
    return pocket;
}

void pocket_free(Pocket *pocket) {
    g_free(pocket->residues);
    g_free(pocket->residue_of);
    g_free(pocket->kept);
    g_free(pocket);
}

static bool is_hetero(const Atom *atom) {
    return atom->number != CARBON && atom->number != HYDROGEN;
}

static void add_contacts_of(Pocket *pocket, const double *x, int centre) {
    const PocketRules *rules = &pocket->rules;
    const Atom *atoms = pocket->structure->atoms;
    for (int i = 0; i < pocket->structure->n_atoms; i++) {
        PocketResidue *residue = &pocket->residues[pocket->residue_of[i]];
        bool both_hetero = is_hetero(&atoms[i]) && is_hetero(&atoms[centre]);
        if (atom_distance(x, centre, i) >
                fmax(rules->radius, both_hetero ? rules->hetero_radius : 0) ||
            !atoms[i].number || (residue->class == RESIDUE_WATER && !rules->with_water))
            continue;
        bool backbone = is_backbone(pocket, i);
        if (backbone && rules->without_backbone)
            continue;
        residue->selected = true;
        residue->by_backbone |= backbone && !residue->centre;
    }
}

void pocket_add_contacts(Pocket *pocket, const double *x) {
    for (int i = 0; i < pocket->structure->n_atoms; i++)
        if (pocket->residues[pocket->residue_of[i]].centre)
            add_contacts_of(pocket, x, i);
}

void pocket_add_residues(Pocket *pocket, const bool *atoms) {
    for (int i = 0; i < pocket->structure->n_atoms; i++)
        pocket->residues[pocket->residue_of[i]].selected |= atoms[i];
}

static int sulfur_of(const Pocket *pocket, const PocketResidue *residue) {
    return is_named(pocket, residue, "CYS CYX NCYX CCYX") ? atom_of(pocket, residue, "SG") : -1;
}

static void add_disulfides(Pocket *pocket) {
    PocketResidue *end = pocket->residues + pocket->n_residues;
    for (const PocketResidue *own = pocket->residues; own < end; own++) {
        int sulfur = own->selected ? sulfur_of(pocket, own) : -1;
        for (PocketResidue *other = pocket->residues; sulfur >= 0 && other < end; other++) {
            int partner = sulfur_of(pocket, other);
            other->selected |= partner >= 0 && atom_distance(pocket->structure->x, sulfur,
                                                             partner) <= LONGEST_DISULFIDE;
        }
    }
}

static void add_neighbours(Pocket *pocket) {
    for (const PocketResidue *residue = pocket->residues;
         residue < pocket->residues + pocket->n_residues; residue++) {
        if (residue->by_backbone && residue->before >= 0)
            pocket->residues[residue->before].selected = true;
        if (residue->by_backbone && residue->after >= 0)
            pocket->residues[residue->after].selected = true;
    }
}

static bool is_trimmed(const Pocket *pocket, int r) {
    return r >= 0 && pocket->residues[r].selected && !pocket->residues[r].centre &&
           pocket->residues[r].class == RESIDUE_AMINO_ACID;
}

static void set_kept(Pocket *pocket, const PocketResidue *residue, const char *names, bool kept) {
    for (int i = residue->start; i < residue->end; i++)
        if (words_contain(names, pocket->structure->atoms[i].name))
            pocket->kept[i] = kept;
}

static void trim(Pocket *pocket, const PocketResidue *residue) {
    bool ringed = is_named(pocket, residue, RINGED);
    bool first = !is_trimmed(pocket, residue->before);
    bool last = !is_trimmed(pocket, residue->after);
    bool keeps_n = residue->by_backbone && residue->before < 0;
    bool keeps_c = residue->by_backbone && residue->after < 0;
    bool bare = pocket->rules.without_backbone;
    if (!ringed && (bare || (first && !keeps_n)))
        set_kept(pocket, residue, AMINO_GROUP, false);
    if (bare || (last && !keeps_c))
        set_kept(pocket, residue, CARBONYL_GROUP, false);
    if (!ringed && (bare || (first && last && !keeps_n && !keeps_c)))
        set_kept(pocket, residue, ALPHA_GROUP, false);
}

static void keep_residue(Pocket *pocket, int r) {
    const PocketResidue *residue = &pocket->residues[r];
    g_autofree bool *before =
        g_memdup2(pocket->kept + residue->start, (size_t)(residue->end - residue->start));
    for (int i = residue->start; i < residue->end; i++)
        pocket->kept[i] = pocket->structure->atoms[i].number;
    if (is_trimmed(pocket, r) && !is_named(pocket, residue, CHAIN_CAPS))
        trim(pocket, residue);
    for (int i = residue->start; i < residue->end; i++)
        pocket->kept[i] |= before[i - residue->start];
}

/* A structure without hydrogens shows that only of alpha and beta carbons, by their names. */
static bool is_saturated(const Pocket *pocket, const Graph *bonds, int atom) {
    const PocketResidue *residue = &pocket->residues[pocket->residue_of[atom]];
    return graph_degree(bonds, atom) == 4 ||
           (words_contain("CA CB CH3", pocket->structure->atoms[atom].name) &&
            residue->class == RESIDUE_AMINO_ACID);
}

/* As a calculation judges it: a single bond between carbons, outside rings, and the only cut at
 * its outer atom. */
static bool is_plain_cut(const Pocket *pocket, const Graph *bonds, int inner, int outer) {
    const Atom *atoms = pocket->structure->atoms;
    int n_cuts = 0;
    for (int i = 0; i < graph_degree(bonds, outer); i++)
        n_cuts += pocket->kept[graph_neighbours(bonds, outer)[i]];
    return n_cuts == 1 && atoms[inner].number == CARBON && atoms[outer].number == CARBON &&
           (is_saturated(pocket, bonds, inner) || is_saturated(pocket, bonds, outer)) &&
           !graph_ring_size(bonds, inner, outer, LARGEST_RING);
}

/* A side chain or a ligand comes whole, so that its charge is known. A chain comes atom by atom. */
static void keep_atom(Pocket *pocket, int atom) {
    int r = pocket->residue_of[atom];
    PocketResidue *residue = &pocket->residues[r];
    bool in_chain =
        words_contain(BACKBONE, pocket->structure->atoms[atom].name)
            ? atom_of(pocket, residue, "CA") >= 0
            : atom_of(pocket, residue, "O3'") >= 0 && atom_of(pocket, residue, "P") >= 0;
    bool hydrogen = pocket->structure->atoms[atom].number == HYDROGEN;
    pocket->kept[atom] = true;
    if (residue->selected || hydrogen || in_chain || is_named(pocket, residue, CHAIN_CAPS))
        return;
    residue->selected = true;
    keep_residue(pocket, r);
}

static bool is_bond(const Pocket *pocket, int a, int b) {
    const PocketResidue *first = &pocket->residues[pocket->residue_of[a]];
    const PocketResidue *second = &pocket->residues[pocket->residue_of[b]];
    const Atom *atoms = pocket->structure->atoms;
    return first == second || (MIN(atoms[a].number, atoms[b].number) > HYDROGEN &&
                               first->class != RESIDUE_WATER && second->class != RESIDUE_WATER);
}

static void grow_to_plain_cuts(Pocket *pocket) {
    g_autoptr(Graph) bonds = valence_bonds(pocket->structure);
    for (bool grew = true; grew;) {
        grew = false;
        for (int inner = 0; inner < pocket->structure->n_atoms; inner++)
            for (int i = 0; pocket->kept[inner] && i < graph_degree(bonds, inner); i++) {
                int outer = graph_neighbours(bonds, inner)[i];
                if (pocket->kept[outer] || !is_bond(pocket, inner, outer) ||
                    is_plain_cut(pocket, bonds, inner, outer))
                    continue;
                keep_atom(pocket, outer);
                grew = true;
            }
    }
}

void pocket_finish(Pocket *pocket) {
    add_disulfides(pocket);
    add_neighbours(pocket);
    for (int r = 0; r < pocket->n_residues; r++)
        if (pocket->residues[r].selected)
            keep_residue(pocket, r);
    grow_to_plain_cuts(pocket);
}

GArray *pocket_cuts(const Pocket *pocket) {
    g_autoptr(Graph) bonds = valence_bonds(pocket->structure);
    GArray *cuts = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (int inner = 0; inner < pocket->structure->n_atoms; inner++)
        for (int i = 0; pocket->kept[inner] && i < graph_degree(bonds, inner); i++) {
            Edge cut = {inner, graph_neighbours(bonds, inner)[i]};
            if (!pocket->kept[cut.b] && is_bond(pocket, cut.a, cut.b))
                g_array_append_val(cuts, cut);
        }
    return cuts;
}
