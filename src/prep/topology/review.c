/* tleap adds, drops and bonds atoms without failing, so its result is held against its input. */
#include "prep/topology/steps.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/valence.h"
#include "io/structure_file.h"
#include "prep/atom_order.h"
#include "prep/structures.h"

#include <string.h>

#define SAME_PLACE (0.003 * BOHR_PER_ANGSTROM)

typedef struct {
    const Build *build;
    const Graph *bonds;
    Structure *built;
    bool *added;             /* by atom of `built` */
    int residue, start, end; /* the one at hand, and its atoms in `built` */
} Match;

static int find_at(const Structure *structure, int start, int end, Vec position) {
    for (int i = start; i < end; i++)
        if (vec_norm(vec_sub(vec_at(structure->x, i), position)) < SAME_PLACE)
            return i;
    return -1;
}

static void label_residue(Match *match) {
    const Build *build = match->build;
    const Atom *first = build_first_atom(build, match->residue);
    bool keeps_name = build->residues[match->residue].whole ||
                      g_hash_table_contains(build->aliases, first->residue_name);
    for (int i = match->start; i < match->end; i++) {
        Atom *atom = &match->built->atoms[i];
        Atom own = *atom;
        *atom = *first;
        memcpy(atom->name, own.name, sizeof own.name);
        if (!keeps_name)
            memcpy(atom->residue_name, own.residue_name, sizeof own.residue_name);
        atom->number = own.number;
        atom->starts_residue &= i == match->start;
        atom->ends_chain =
            i == match->end - 1 &&
            build->structure->atoms[build->residues[match->residue].end - 1].ends_chain;
        match->added[i] = true;
    }
}

static void take_over(Match *match, int i, const Atom *atom, Vec position) {
    match->added[i] = false;
    match->built->atoms[i].b_factor = atom->b_factor;
    match->built->atoms[i].occupancy = atom->occupancy;
    vec_put(match->built->x, i, position);
}

static bool match_sent_atoms(Match *match, Error *error) {
    const BuildResidue *residue = &match->build->residues[match->residue];
    g_autoptr(Structure) sent = build_atoms_for_leap(match->build, match->residue);
    for (int a = 0; a < sent->n_atoms; a++) {
        const Atom *atom = &sent->atoms[a];
        int i = find_at(match->built, match->start, match->end, vec_at(sent->x, a));
        if (i < 0 || match->built->atoms[i].number != atom->number)
            return fail(error, ERROR_INPUT,
                        "give each atom of a residue its own name, and its right element",
                        "tleap dropped %s of %s, or took it for another element than %s",
                        atom->name, residue_label(atom).text, element_symbol(atom->number));
        if (!residue->fills_gap && (!residue->whole || a < residue->n_given))
            take_over(match, i, atom, vec_at(sent->x, a));
    }
    return true;
}

typedef enum { BY_NAME_AND_PARENT, BY_PARENT, BY_NAME, N_RULES } Rule;

/* The nearest of tleap's hydrogens that the rule lets a given one replace, or -1. A name counts
 * only on an atom that has all its hydrogens, as programs disagree on which is which. */
static int find_place(const Match *match, int hydrogen, Rule rule) {
    const Structure *given = match->build->structure;
    const Structure *built = match->built;
    int own_parent = match->build->parent[hydrogen];
    int parent = find_at(built, match->start, match->end, vec_at(given->x, own_parent));
    int best = -1;
    int n_places = 0;
    double least = INFINITY;
    for (int i = match->start; i < match->end; i++) {
        bool on_parent = built->atoms[i].number == HYDROGEN && graph_joins(match->bonds, parent, i);
        bool named = words_contain(built->atoms[i].name, given->atoms[hydrogen].name);
        double distance = vec_norm(vec_sub(vec_at(built->x, i), vec_at(given->x, hydrogen)));
        n_places += on_parent;
        if (match->added[i] && built->atoms[i].number == HYDROGEN && distance < least &&
            (on_parent || rule == BY_NAME) && (named || rule == BY_PARENT)) {
            best = i;
            least = distance;
        }
    }
    return rule == BY_NAME_AND_PARENT && n_places > build_count_hydrogens(match->build, own_parent)
               ? -1
               : best;
}

static bool restore_hydrogens(Match *match, Error *error) {
    const Build *build = match->build;
    const BuildResidue *residue = &build->residues[match->residue];
    g_autofree bool *placed = g_new0(bool, residue->end - residue->start);
    for (int rule = 0; !residue->whole && rule < N_RULES; rule++)
        for (int h = residue->start; h < residue->end; h++) {
            const Atom *atom = &build->structure->atoms[h];
            if (placed[h - residue->start] || build->dropped[h] || !build_withholds(build, h))
                continue;
            int place = find_place(match, h, (Rule)rule);
            placed[h - residue->start] = place >= 0;
            if (place >= 0)
                take_over(match, place, atom, vec_at(build->structure->x, h));
            else if (rule == BY_NAME)
                return fail(
                    error, ERROR_INPUT, "remove the atom, or set the residue's state with --states",
                    "the template has no place for %s of %s, which is on %s", atom->name,
                    residue_label(atom).text, build->structure->atoms[build->parent[h]].name);
        }
    return true;
}

static bool match_residues(Match *match, Error *error) {
    int n_built = 0;
    g_autofree int *starts = structure_residue_starts(match->built, &n_built);
    if (match->build->n_residues != n_built)
        return fail(error, ERROR_INPUT, "give each template one residue",
                    "tleap made %d residues out of %d", n_built, match->build->n_residues);
    for (match->residue = 0; match->residue < n_built; match->residue++) {
        match->start = starts[match->residue];
        match->end = starts[match->residue + 1];
        label_residue(match);
        if (!match_sent_atoms(match, error) || !restore_hydrogens(match, error))
            return false;
    }
    return true;
}

/* A new hydrogen joins the layer of the atom that bears it. */
static void review_additions(const Build *build, const Match *match, const Graph *bonds) {
    Examples heavy = {0};
    int n_hydrogens = 0;
    for (int i = 0, residue = -1, end = 0; i < match->built->n_atoms; i++) {
        Atom *atom = &match->built->atoms[i];
        if (i == end) {
            end = structure_residue_end(match->built, i);
            residue++;
        }
        if (!match->added[i] || !atom->number || build->residues[residue].fills_gap)
            continue;
        if (atom->number != HYDROGEN)
            examples_add(&heavy, "%s of %s", atom->name, residue_label(atom).text);
        else if (graph_degree(bonds, i))
            atom->b_factor = match->built->atoms[graph_neighbours(bonds, i)[0]].b_factor;
        n_hydrogens += atom->number == HYDROGEN;
    }
    if (heavy.count)
        log_warning(build->log, "missing heavy atoms were built: %s", heavy.text);
    if (n_hydrogens && !build->options->add_hydrogens)
        log_warning(build->log,
                    "%d missing hydrogens were built, for the states that the residue names imply; "
                    "--add-h chooses them by pH",
                    n_hydrogens);
}

static void review_links(const Build *build, const Match *match, const Graph *bonds) {
    const Atom *atoms = match->built->atoms;
    g_autoptr(Graph) near = valence_bonds(match->built);
    Examples open = {0};
    for (int a = 0; a < match->built->n_atoms; a++)
        for (int i = 0; i < graph_degree(near, a); i++) {
            int b = graph_neighbours(near, a)[i];
            if (a < b && !match->added[a] && !match->added[b] && !graph_joins(bonds, a, b) &&
                MIN(atoms[a].number, atoms[b].number) > HYDROGEN)
                examples_add(&open, "%s of %s to %s of %s", atoms[a].name,
                             residue_label(&atoms[a]).text, atoms[b].name,
                             residue_label(&atoms[b]).text);
        }
    if (open.count)
        log_warning(build->log, "the topology has no bond where atoms are as close as in one: %s",
                    open.text);
}

/* -l sets the charge of a ligand that is parametrised here; any other has its template's. */
static void review_charges(const Build *build, const Structure *built, const double *charges) {
    Examples other = {0};
    for (int start = 0, end = 0, r = 0; start < built->n_atoms; start = end, r++) {
        end = structure_residue_end(built, start);
        const double *asked = residue_map_get(build->charges, built->atoms[start].residue_name);
        double sum = 0;
        for (int i = start; i < end; i++)
            sum += charges[i];
        if (asked && (!build->residues[r].whole || build->residues[r].is_standard) &&
            fabs(sum - *asked) > 0.5)
            examples_add(&other, "%s %.0f, not %g", residue_label(&built->atoms[start]).text,
                         round(sum) + 0.0, *asked);
    }
    if (other.count)
        log_warning(build->log, "--ligand-charge cannot change a template, which gives %s",
                    other.text);
}

Structure *build_review(Build *build, const Topology *topology, Error *error) {
    g_autofree char *path = scratch_path(&build->scratch, "system.rst7");
    g_autoptr(Structure) built = structure_read(path, error);
    if (!built ||
        !check_same_atoms(built, path, topology->names, "its topology", build->log, error))
        return NULL;
    memcpy(built->atoms, topology->names->atoms, (size_t)built->n_atoms * sizeof *built->atoms);
    built->from_cif = build->structure->from_cif;
    g_autoptr(Graph) bonds = topology_bonds(topology);
    g_autofree bool *added = g_new0(bool, built->n_atoms);
    Match match = {.build = build, .bonds = bonds, .built = built, .added = added};
    if (!match_residues(&match, error))
        return NULL;
    build_relax(build, topology, added, built);
    review_additions(build, &match, bonds);
    review_links(build, &match, bonds);
    review_charges(build, built, topology->charge);
    g_autofree bool *reactive = g_new0(bool, built->n_atoms);
    Error stretched;
    if (!check_bond_lengths(built, topology, reactive, &stretched))
        log_warning(build->log, "%s: a TER record may be missing", stretched.message);
    return g_steal_pointer(&built);
}
