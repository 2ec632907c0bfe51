/* tleap adds, drops and bonds atoms without failing, so its result is held against its input. */
#include "prep/topology_steps.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/valence.h"
#include "io/structure_file.h"
#include "prep/atom_order.h"
#include "prep/structures.h"

#include <string.h>

#define SAME_PLACE (0.003 * BOHR_PER_ANGSTROM)

typedef struct {
    const Structure *given;
    Structure *built;
    bool *added; /* by atom of `built` */
} Match;

static int find_at(const Structure *structure, int start, int end, Vec position) {
    for (int i = start; i < end; i++)
        if (vec_norm(vec_sub(vec_at(structure->x, i), position)) < SAME_PLACE)
            return i;
    return -1;
}

/* Each array has the residue's first atom, and then the next one's. */
static bool match_residue(Match *match, const int given[2], const int built[2], bool is_ligand,
                          Error *error) {
    for (int i = built[0]; i < built[1]; i++) {
        Atom *atom = &match->built->atoms[i];
        Atom own = *atom;
        *atom = match->given->atoms[given[0]];
        memcpy(atom->name, own.name, sizeof own.name);
        if (!is_ligand)
            memcpy(atom->residue_name, own.residue_name, sizeof own.residue_name);
        atom->number = own.number;
        atom->ends_chain = i == built[1] - 1 && match->given->atoms[given[1] - 1].ends_chain;
        match->added[i] = true;
    }
    for (const Atom *atom = match->given->atoms + given[0]; atom < match->given->atoms + given[1];
         atom++) {
        Vec position = vec_at(match->given->x, (int)(atom - match->given->atoms));
        int i = find_at(match->built, built[0], built[1], position);
        if (i < 0 || match->built->atoms[i].number != atom->number)
            return fail(error, ERROR_INPUT,
                        "give each atom of a residue its own name, and its right element",
                        "tleap dropped %s of %s, or took it for another element than %s",
                        atom->name, residue_label(atom).text, element_symbol(atom->number));
        match->added[i] = false;
        match->built->atoms[i].b_factor = atom->b_factor;
        match->built->atoms[i].occupancy = atom->occupancy;
    }
    return true;
}

static bool match_residues(const Build *build, Match *match, Error *error) {
    int n_given = 0;
    int n_built = 0;
    g_autofree int *given = structure_residue_starts(match->given, &n_given);
    g_autofree int *built = structure_residue_starts(match->built, &n_built);
    if (n_given != n_built)
        return fail(error, ERROR_INPUT, "give each template one residue",
                    "tleap made %d residues out of %d", n_built, n_given);
    for (int r = 0; r < n_given; r++) {
        const char *name = match->given->atoms[given[r]].residue_name;
        if (!match_residue(match, given + r, built + r, g_hash_table_contains(build->aliases, name),
                           error))
            return false;
    }
    return true;
}

/* A new hydrogen joins the layer of the atom that bears it. */
static void review_additions(const Build *build, const Match *match, const Graph *bonds) {
    Examples heavy = {0};
    int n_hydrogens = 0;
    for (int i = 0; i < match->built->n_atoms; i++) {
        Atom *atom = &match->built->atoms[i];
        if (!match->added[i] || !atom->number)
            continue;
        if (atom->number != HYDROGEN)
            examples_add(&heavy, "%s of %s", atom->name, residue_label(atom).text);
        else if (graph_degree(bonds, i))
            atom->b_factor = match->built->atoms[graph_neighbours(bonds, i)[0]].b_factor;
        n_hydrogens += atom->number == HYDROGEN;
    }
    if (heavy.count)
        log_warning(build->log, "tleap built missing heavy atoms, without regard to clashes: %s",
                    heavy.text);
    if (n_hydrogens && !build->options->add_hydrogens)
        log_warning(
            build->log,
            "tleap built %d missing hydrogens, for the states that the residue names imply; "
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
    for (int start = 0, end = 0; start < built->n_atoms; start = end) {
        end = structure_residue_end(built, start);
        const double *asked = residue_map_get(build->charges, built->atoms[start].residue_name);
        double sum = 0;
        for (int i = start; i < end; i++)
            sum += charges[i];
        if (asked && fabs(sum - *asked) > 0.5)
            examples_add(&other, "%s %.0f, not %g", residue_label(&built->atoms[start]).text,
                         round(sum) + 0.0, *asked);
    }
    if (other.count)
        log_warning(build->log, "--ligand-charge cannot change a template, which gives %s",
                    other.text);
    if (build->total_charge && *build->total_charge != 0 && !build->ligands->len)
        log_warning(build->log, "--ligand-charge has no effect, as no ligand was parametrised");
}

Structure *build_review(Build *build, const Topology *topology, Error *error) {
    g_autofree char *path = scratch_path(&build->scratch, "system.rst7");
    g_autoptr(Structure) built = structure_read(path, error);
    if (!built ||
        !check_same_atoms(built, path, topology->names, "its topology", build->log, error))
        return NULL;
    memcpy(built->atoms, topology->names->atoms, (size_t)built->n_atoms * sizeof *built->atoms);
    built->from_cif = build->structure->from_cif;
    g_autofree bool *added = g_new0(bool, built->n_atoms);
    Match match = {build->structure, built, added};
    if (!match_residues(build, &match, error))
        return NULL;
    g_autoptr(Graph) bonds = topology_bonds(topology);
    review_additions(build, &match, bonds);
    review_links(build, &match, bonds);
    review_charges(build, built, topology->charge);
    g_autofree bool *reactive = g_new0(bool, built->n_atoms);
    Error stretched;
    if (!check_bond_lengths(built, topology, reactive, &stretched))
        log_warning(build->log, "%s: a TER record may be missing", stretched.message);
    return g_steal_pointer(&built);
}
