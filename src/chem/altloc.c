#include "chem/altloc.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "chem/units.h"

#include <string.h>

/* Two heavy atoms that are no metals are then bonded, or exclude each other. */
#define TOO_CLOSE (2.2 * BOHR_PER_ANGSTROM)
#define OTHER_POSE (1.0 * BOHR_PER_ANGSTROM)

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

typedef struct {
    const Atom *atoms;
    GPtrArray *sites;
    int *site_of;         /* by atom */
    const Atom **best;    /* by site: an atom of the conformer that it keeps, or NULL */
    GArray *contacts;     /* of Edge */
    const bool *is_named; /* by site: the user has chosen its conformer */
} Alternatives;

static bool is_peptide_atom(const Atom *atom) {
    return words_contain("N CA C O", atom->name) && !atom_is_in_water(atom);
}

/* The labelled atoms of different residues that are bonded, or exclude each other. */
static GArray *find_contacts(const Structure *structure, const int *site_of) {
    const Atom *atoms = structure->atoms;
    g_autoptr(Structure) labelled = structure_with_room(structure->n_atoms);
    g_autofree int *origins = g_new(int, structure->n_atoms);
    for (int i = 0; i < structure->n_atoms; i++)
        if (atoms[i].altloc[0] && takes_room(&atoms[i])) {
            origins[labelled->n_atoms] = i;
            structure_append(labelled, &atoms[i], vec_at(structure->x, i));
        }
    g_autoptr(GArray) pairs = structure_close_pairs(labelled, TOO_CLOSE);
    GArray *contacts = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (guint i = 0; i < pairs->len; i++) {
        int a = origins[g_array_index(pairs, Edge, i).a];
        int b = origins[g_array_index(pairs, Edge, i).b];
        if (site_of[a] != site_of[b] && atoms[a].model == atoms[b].model &&
            !(is_peptide_atom(&atoms[a]) && is_peptide_atom(&atoms[b])))
            g_array_append_vals(contacts, &(Edge){a, b}, 1);
    }
    return contacts;
}

static const Atom *conformer_labelled(const Alternatives *all, int site, char label) {
    const GArray *members = all->sites->pdata[site];
    for (guint i = 0; i < members->len; i++)
        if (all->atoms[member(members, i)].altloc[0] == label)
            return &all->atoms[member(members, i)];
    return NULL;
}

static bool is_chosen(const Alternatives *all, int atom) {
    return all->best[all->site_of[atom]]->altloc[0] == all->atoms[atom].altloc[0];
}

/* Gives the site of `follower` the label of `leader`, if it has that conformer, and if the contact
 * is a bond that it would lose or a clash that it would have. */
static bool follow(const Alternatives *all, int leader, int follower) {
    char label = all->atoms[leader].altloc[0];
    const Atom *conformer = conformer_labelled(all, all->site_of[follower], label);
    bool is_bond = all->atoms[follower].altloc[0] == label;
    if (!conformer || all->is_named[all->site_of[follower]] || !is_chosen(all, leader) ||
        is_bond == is_chosen(all, follower))
        return false;
    all->best[all->site_of[follower]] = conformer;
    return true;
}

/* Residues that are bonded or that collide share one label: the more occupied, if both have it. */
static void agree_on_labels(const Alternatives *all) {
    for (guint i = 0; i < all->contacts->len; i++) {
        Edge pair = g_array_index(all->contacts, Edge, i);
        if (atom_is_in_water(&all->atoms[pair.a]) || atom_is_in_water(&all->atoms[pair.b]))
            continue;
        bool first_leads = all->atoms[pair.a].occupancy >= all->atoms[pair.b].occupancy;
        int leader = first_leads ? pair.a : pair.b;
        if (!follow(all, leader, pair.a + pair.b - leader))
            follow(all, pair.a + pair.b - leader, leader);
    }
}

/* Who gives way where two collide: a water, then a ligand that has labels throughout, and never a
 * residue of a chain. */
static int readiness_to_yield(const Alternatives *all, int atom) {
    if (all->is_named[all->site_of[atom]])
        return 0;
    if (atom_is_in_water(&all->atoms[atom]))
        return 2;
    const GArray *members = all->sites->pdata[all->site_of[atom]];
    for (guint i = 0; i < members->len; i++) {
        const Atom *own = &all->atoms[member(members, i)];
        if (!own->altloc[0] || words_contain("CA", own->name) ||
            residue_is_nucleotide(own->residue_name))
            return 0;
    }
    return 1;
}

/* A molecule that exists only beside a discarded conformer lies where the kept one does. */
static void drop_displaced(const Structure *structure, const Alternatives *all, bool *kept,
                           GArray *orphans) {
    const Atom *atoms = all->atoms;
    for (guint i = 0; i < all->contacts->len; i++) {
        Edge pair = g_array_index(all->contacts, Edge, i);
        int lead = readiness_to_yield(all, pair.a) - readiness_to_yield(all, pair.b);
        bool first_yields = lead ? lead > 0 : atoms[pair.a].occupancy < atoms[pair.b].occupancy;
        int loser = first_yields ? pair.a : pair.b;
        const GArray *members = all->sites->pdata[all->site_of[loser]];
        if (!kept[pair.a] || !kept[pair.b] || atoms[pair.a].altloc[0] == atoms[pair.b].altloc[0] ||
            !readiness_to_yield(all, loser))
            continue;
        int end = structure_residue_end(structure, loser);
        for (guint k = 0; k < members->len; k++) /* a distant water may have the same number */
            kept[member(members, k)] &=
                structure_residue_end(structure, member(members, k)) != end &&
                !atoms[member(members, k)].altloc[0];
        g_array_append_val(orphans, loser);
    }
}

static void list_other_pose(const Structure *structure, const GArray *site, const Atom *best,
                            Examples *poses) {
    const Atom *atoms = structure->atoms;
    if (atom_is_in_water(best) || residue_is_plain_amino_acid(best->residue_name))
        return;
    for (guint i = 0; i < site->len; i++)
        for (guint j = 0; atoms[member(site, i)].altloc[0] == best->altloc[0] && j < site->len;
             j++) {
            const Atom *own = &atoms[member(site, i)];
            const Atom *other = &atoms[member(site, j)];
            if (takes_room(own) && g_str_equal(own->name, other->name) &&
                atom_distance(structure->x, member(site, i), member(site, j)) > OTHER_POSE) {
                examples_add(poses, "%s has %s (occupancy %.2f) and not %s (%.2f)",
                             residue_label(own).text, own->altloc, own->occupancy, other->altloc,
                             other->occupancy);
                return;
            }
        }
}

bool altlocs_select(const Structure *structure, const char *text, bool *wanted, Error *error) {
    g_auto(GStrv) entries = g_strsplit(text, ",", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        g_autofree bool *mask = g_new0(bool, structure->n_atoms);
        g_autoptr(GString) ambiguous = g_string_new("");
        bool found = false;
        if (g_strv_length(parts) < 2 || strlen(g_strstrip(parts[1])) != 1)
            return fail(error, ERROR_USAGE, "write a residue and its label, as in A:502=B",
                        "'%.80s' is not a residue with a label", *entry);
        if (!select_residues(structure, parts[0], mask, ambiguous, error))
            return false;
        for (int i = 0; i < structure->n_atoms; i++)
            if (mask[i] && g_ascii_strcasecmp(structure->atoms[i].altloc, parts[1]) == 0)
                wanted[i] = found = true;
        if (!found)
            return fail(error, ERROR_USAGE, "give a label that the residue has in the file",
                        "%.40s has no alternate location %s", parts[0], parts[1]);
    }
    return true;
}

AltlocChoice altlocs_choose(Structure *structure, const bool *wanted, bool *kept) {
    AltlocChoice choice = {.orphans = g_array_new(FALSE, FALSE, sizeof(int))};
    g_autoptr(GPtrArray) sites = find_sites(structure);
    g_autofree int *site_of = g_new0(int, structure->n_atoms);
    g_autofree const Atom **best = g_new0(const Atom *, sites->len);
    for (guint i = 0; i < sites->len; i++) {
        const GArray *members = sites->pdata[i];
        for (guint k = 0; k < members->len; k++)
            site_of[member(members, k)] = (int)i;
        best[i] = best_conformer(structure->atoms, members);
        choice.n_residues += best[i] != NULL;
    }
    g_autofree bool *is_named = g_new0(bool, sites->len);
    for (int i = 0; wanted && i < structure->n_atoms; i++)
        if (wanted[i]) {
            best[site_of[i]] = &structure->atoms[i];
            is_named[site_of[i]] = true;
        }
    g_autoptr(GArray) contacts = find_contacts(structure, site_of);
    Alternatives all = {structure->atoms, sites, site_of, best, contacts, is_named};
    agree_on_labels(&all);
    memset(kept, true, (size_t)structure->n_atoms);
    for (guint i = 0; i < sites->len; i++) {
        if (best[i])
            keep_conformer(structure->atoms, sites->pdata[i], best[i], kept, choice.orphans);
        if (best[i] && !is_named[i])
            list_other_pose(structure, sites->pdata[i], best[i], &choice.poses);
    }
    drop_displaced(structure, &all, kept, choice.orphans);
    for (int i = 0; i < structure->n_atoms; i++)
        structure->atoms[i].altloc[0] = '\0';
    return choice;
}

void altlocs_warn_of_orphans(const Structure *structure, const char *path, const GArray *orphans,
                             Log *log) {
    Examples lost = {0};
    for (guint i = 0; i < orphans->len; i++)
        examples_add(&lost, "%s", atom_label(structure, g_array_index(orphans, int, i)).text);
    if (lost.count)
        log_warning(log, "%s: the conformers that are kept lack %s", path, lost.text);
}
