#include "chem/altloc.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/units.h"

#include <string.h>

/* For a water's oxygen and an atom that is no metal. */
#define TOO_CLOSE (2.2 * BOHR_PER_ANGSTROM)

enum { LARGEST_WATER = 12 }; /* atoms, in all its conformers */

static int member(const GArray *site, guint index) {
    return g_array_index(site, int, index);
}

int altlocs_first(const Structure *structure) {
    for (int i = 0; i < structure->n_atoms; i++)
        if (structure->atoms[i].altloc[0])
            return i;
    return -1;
}

static char *site_key(const Atom *atom, const char *residue_name) {
    return g_strdup_printf("%d|%s|%s|%s|%s|%s", atom->model, atom->chain, atom->residue_number,
                           atom->insertion, atom->segment, residue_name);
}

static bool continues_site(const Atom *a, const Atom *b) {
    g_autofree char *first = site_key(a, "");
    g_autofree char *second = site_key(b, "");
    return !a->ends_chain && a->altloc[0] && b->altloc[0] && strcmp(first, second) == 0;
}

/* A site is a GArray of the atoms of one residue, wherever in the file they stand, and of its
 * alternatives of another name, which must stand next to it. */
static GPtrArray *find_sites(const Structure *structure) {
    GPtrArray *sites = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GArray *site = NULL;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        const Atom *first = &structure->atoms[start];
        char *key = site_key(first, first->residue_name);
        if (!site || !continues_site(first - 1, first))
            site = g_hash_table_lookup(by_key, key);
        if (!site) {
            site = g_array_new(FALSE, FALSE, sizeof(int));
            g_ptr_array_add(sites, site);
        }
        g_hash_table_insert(by_key, key, site);
        end = structure_residue_end(structure, start);
        for (int i = start; i < end; i++)
            g_array_append_val(site, i);
    }
    return sites;
}

/* A conformer that is another residue than the atoms which all conformers share comes last. */
static double merit(const Atom *atoms, const GArray *site, const Atom *conformer) {
    double sum = 0;
    int count = 0;
    bool foreign = false;
    for (guint i = 0; i < site->len; i++) {
        const Atom *atom = &atoms[member(site, i)];
        foreign |= !atom->altloc[0] && strcmp(atom->residue_name, conformer->residue_name) != 0;
        sum += atom->altloc[0] == conformer->altloc[0] ? atom->occupancy : 0;
        count += atom->altloc[0] == conformer->altloc[0];
    }
    return sum / count - (foreign ? 1e4 : 0);
}

static const Atom *best_conformer(const Atom *atoms, const GArray *site) {
    const Atom *best = NULL;
    double most = 0;
    for (guint i = 0; i < site->len; i++) {
        const Atom *atom = &atoms[member(site, i)];
        double own = atom->altloc[0] ? merit(atoms, site, atom) : 0;
        if (atom->altloc[0] && (!best || own > most + 1e-9)) {
            best = atom;
            most = own;
        }
    }
    return best;
}

static bool has_namesake(const Atom *atoms, const GArray *site, const Atom *atom, char label) {
    for (guint i = 0; i < site->len; i++) {
        const Atom *other = &atoms[member(site, i)];
        if (other->altloc[0] == label && strcmp(other->name, atom->name) == 0)
            return true;
    }
    return false;
}

static void keep_conformer(const Atom *atoms, const GArray *site, const Atom *best, bool *kept,
                           GArray *orphans) {
    for (guint i = 0; i < site->len; i++) {
        const Atom *atom = &atoms[member(site, i)];
        if (!atom->altloc[0])
            continue;
        bool shared = has_namesake(atoms, site, atom, '\0');
        kept[member(site, i)] = atom->altloc[0] == best->altloc[0] && !shared;
        if (!shared && strcmp(atom->residue_name, best->residue_name) == 0 &&
            !has_namesake(atoms, site, atom, best->altloc[0]))
            g_array_append_val(orphans, g_array_index(site, int, i));
    }
}

static bool takes_room(const Atom *atom) {
    int number = atom->number ? atom->number : residue_guess_element(atom);
    return number > HYDROGEN && !element_is_metal(number);
}

static void drop_water(const Structure *structure, int atom, bool *kept) {
    int end = structure_residue_end(structure, atom);
    for (int i = end - 1; i >= MAX(end - LARGEST_WATER, 0); i--)
        kept[i] &= structure_residue_end(structure, i) != end;
}

/* A water that exists only beside a discarded conformer lies where the kept one does. */
static void drop_displaced_waters(const Structure *structure, bool *kept, GArray *orphans) {
    const Atom *atoms = structure->atoms;
    g_autoptr(Structure) labelled = structure_with_room(structure->n_atoms);
    g_autofree int *origins = g_new(int, structure->n_atoms);
    for (int i = 0; i < structure->n_atoms; i++)
        if (kept[i] && atoms[i].altloc[0] && takes_room(&atoms[i])) {
            origins[labelled->n_atoms] = i;
            structure_append(labelled, &atoms[i], vec_at(structure->x, i));
        }
    g_autoptr(GArray) pairs = structure_close_pairs(labelled, TOO_CLOSE);
    for (guint i = 0; i < pairs->len; i++) {
        int a = origins[g_array_index(pairs, Edge, i).a];
        int b = origins[g_array_index(pairs, Edge, i).b];
        bool first_yields =
            !atom_is_in_water(&atoms[b]) ||
            (atom_is_in_water(&atoms[a]) && atoms[a].occupancy < atoms[b].occupancy);
        int water = first_yields ? a : b;
        if (kept[a] && kept[b] && atoms[a].model == atoms[b].model &&
            atoms[a].altloc[0] != atoms[b].altloc[0] && atom_is_in_water(&atoms[water])) {
            drop_water(structure, water, kept);
            g_array_append_val(orphans, water);
        }
    }
}

AltlocChoice altlocs_choose(Structure *structure, bool *kept) {
    AltlocChoice choice = {0, g_array_new(FALSE, FALSE, sizeof(int))};
    g_autoptr(GPtrArray) sites = find_sites(structure);
    memset(kept, true, (size_t)structure->n_atoms);
    for (guint i = 0; i < sites->len; i++) {
        const Atom *best = best_conformer(structure->atoms, sites->pdata[i]);
        choice.n_residues += best != NULL;
        if (best)
            keep_conformer(structure->atoms, sites->pdata[i], best, kept, choice.orphans);
    }
    drop_displaced_waters(structure, kept, choice.orphans);
    for (int i = 0; i < structure->n_atoms; i++)
        structure->atoms[i].altloc[0] = '\0';
    return choice;
}
