#include "chem/region.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/units.h"

#include <string.h>

/* Beyond the sum of covalent radii: 2.6 angstrom for zinc and oxygen, and 2.8 for magnesium. */
#define COORDINATION_SLACK (0.7 * BOHR_PER_ANGSTROM)

enum {
    LARGEST_RING = 8,
    LARGEST_WHOLE_RESIDUE = 40, /* atoms */
    FEWEST_CUT_OFF = 8,         /* atoms; less is not worth a link atom */
    REACTING_MARGIN = 3,        /* bonds */
    UNREACHED = G_MAXINT,
};

typedef struct {
    const Structure *structure;
    const Graph *bonds;
} Molecules;

static int residue_size(const Structure *structure, int atom) {
    int start = atom;
    while (start > 0 && structure_residue_end(structure, start - 1) > start)
        start--;
    return structure_residue_end(structure, atom) - start;
}

/* Are there at least `count` atoms on b's side of the bond? */
static bool leads_to(const Molecules *m, int a, int b, int count) {
    int found[FEWEST_CUT_OFF + 1] = {a, b};
    int n_found = 2;
    for (int head = 1; head < n_found; head++)
        for (int i = 0; i < graph_degree(m->bonds, found[head]); i++) {
            int next = graph_neighbours(m->bonds, found[head])[i];
            bool is_new = true;
            for (int k = 0; k < n_found; k++)
                is_new &= found[k] != next;
            if (is_new && n_found == count)
                return true;
            if (is_new)
                found[n_found++] = next;
        }
    return false;
}

static bool is_alpha_carbon(const Molecules *m, int atom) {
    const Atom *atoms = m->structure->atoms;
    bool has_nitrogen = false;
    for (int i = 0; i < graph_degree(m->bonds, atom); i++)
        has_nitrogen |= g_str_equal(atoms[graph_neighbours(m->bonds, atom)[i]].name, "N");
    return has_nitrogen && g_str_equal(atoms[atom].name, "CA");
}

static bool may_cut(const Molecules *m, int inner, int outer) {
    const Atom *atoms = m->structure->atoms;
    if (atoms[inner].number != CARBON || atoms[outer].number != CARBON ||
        graph_ring_size(m->bonds, inner, outer, LARGEST_RING) ||
        !leads_to(m, inner, outer, FEWEST_CUT_OFF))
        return false;
    if (is_alpha_carbon(m, inner) || is_alpha_carbon(m, outer))
        return true;
    return graph_degree(m->bonds, inner) == 4 && graph_degree(m->bonds, outer) == 4 &&
           residue_size(m->structure, inner) > LARGEST_WHOLE_RESIDUE;
}

/* Two link atoms towards one MM atom would clash. */
static bool is_bonded_twice(const Molecules *m, int outer, const bool *mask) {
    int count = 0;
    for (int i = 0; i < graph_degree(m->bonds, outer); i++)
        count += mask[graph_neighbours(m->bonds, outer)[i]];
    return count > 1;
}

void region_add_groups(const Structure *structure, const Graph *bonds, const bool *seeds,
                       int margin, bool *mask) {
    Molecules m = {structure, bonds};
    g_autofree int *depth = g_new(int, structure->n_atoms);
    g_autofree int *queue = g_new(int, structure->n_atoms);
    int tail = 0;
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        depth[atom] = seeds[atom] ? 0 : UNREACHED;
        mask[atom] |= seeds[atom];
        if (seeds[atom])
            queue[tail++] = atom;
    }
    for (int head = 0; head < tail; head++)
        for (int i = 0; i < graph_degree(bonds, queue[head]); i++) {
            int inner = queue[head];
            int outer = graph_neighbours(bonds, inner)[i];
            if (depth[outer] != UNREACHED || (depth[inner] >= margin && may_cut(&m, inner, outer) &&
                                              !is_bonded_twice(&m, outer, mask)))
                continue;
            depth[outer] = depth[inner] + 1;
            mask[outer] = true;
            queue[tail++] = outer;
        }
}

bool metal_binds(const Structure *structure, int metal, int other) {
    int number = structure->atoms[other].number;
    double reach = element_radius(structure->atoms[metal].number) + element_radius(number) +
                   (number == CARBON ? 0 : COORDINATION_SLACK);
    return number > HYDROGEN && number != PHOSPHORUS && !element_is_metal(number) &&
           box_distance(&structure->box, vec_between(structure->x, metal, other)) < reach;
}

static bool is_alkali_ion(const Atom *atom) {
    int charge = 0;
    return residue_classify(atom->residue_name, &charge) == RESIDUE_ION && charge == 1 &&
           element_is_s_block_metal(atom->number);
}

bool region_cuts_coordination(const Structure *structure, const bool *mask, int metal, int other) {
    return mask[metal] != mask[other] && metal_binds(structure, metal, other) &&
           (mask[metal] || !is_alkali_ion(&structure->atoms[metal]));
}

/* Marks the metal and its ligands, if the region holds some of them and not yet all. */
static bool seed_shell(const Structure *structure, int metal, const bool *mask, bool *seeds) {
    bool is_cut = false;
    for (int atom = 0; atom < structure->n_atoms && !is_cut; atom++)
        is_cut = region_cuts_coordination(structure, mask, metal, atom);
    for (int atom = 0; is_cut && atom < structure->n_atoms; atom++)
        seeds[atom] |= atom == metal || metal_binds(structure, metal, atom);
    return is_cut;
}

void region_close_shells(const Structure *structure, const Graph *bonds, bool *mask) {
    g_autofree bool *seeds = g_new0(bool, structure->n_atoms);
    for (bool grows = true; grows;) {
        grows = false;
        for (int atom = 0; atom < structure->n_atoms; atom++)
            grows |= element_is_metal(structure->atoms[atom].number) &&
                     seed_shell(structure, atom, mask, seeds);
        region_add_groups(structure, bonds, seeds, 1, mask);
    }
}

void region_add_automatic(const Structure *structure, const Graph *bonds, const bool *reacting,
                          bool *mask) {
    region_add_groups(structure, bonds, reacting, REACTING_MARGIN, mask);
    region_close_shells(structure, bonds, mask);
}

static bool holds_shell(const Structure *structure, int n_atoms, const bool *mask, int metal) {
    bool has_ligands = false;
    for (int atom = 0; atom < n_atoms; atom++)
        if (metal_binds(structure, metal, atom)) {
            if (!mask[atom])
                return false;
            has_ligands = true;
        }
    return has_ligands;
}

void region_add_new_ligands(const Structure *structure, int n_old, bool *mask) {
    for (int metal = 0; metal < n_old; metal++) {
        if (!mask[metal] || !element_is_metal(structure->atoms[metal].number) ||
            !holds_shell(structure, n_old, mask, metal))
            continue;
        for (int start = n_old, end = 0; start < structure->n_atoms; start = end) {
            end = structure_residue_end(structure, start);
            if (atom_is_in_water(&structure->atoms[start]) && metal_binds(structure, metal, start))
                memset(mask + start, true, (size_t)(end - start));
        }
    }
}
