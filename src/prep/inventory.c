#include "prep/inventory.h"

#include "base/file.h"
#include "chem/altloc.h"
#include "chem/element.h"
#include "chem/region.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "chem/valence.h"
#include "prep/snapshot.h"
#include "prep/structures.h"

#define NUCLEOTIDES "A C G U DA DC DG DT A3 A5 C3 C5 G3 G5 U3 U5 DA3 DA5 DC3 DC5 DG3 DG5 DT3 DT5"
#define HYDROGEN_BOND (3.5 * BOHR_PER_ANGSTROM)

static bool hide_other_conformers(const StructureSource *source, Structure *structure, Log *log,
                                  Error *error) {
    g_autofree bool *kept = g_new(bool, structure->n_atoms);
    if (!source_choose_conformer(source, structure, kept, log, error))
        return false;
    for (int i = 0; i < structure->n_atoms; i++)
        if (!kept[i]) {
            structure->atoms[i].name[0] = '\0';
            structure->atoms[i].number = 0;
            structure->atoms[i].mm_only = true;
        }
    return true;
}

static bool residues_bonded(const Inventory *inventory, AtomRange range, int other) {
    for (int atom = range.start; atom < range.end; atom++)
        for (int i = 0; i < graph_degree(inventory->bonds, atom); i++)
            if (graph_neighbours(inventory->bonds, atom)[i] >= other &&
                graph_neighbours(inventory->bonds, atom)[i] < range.start)
                return true;
    return false;
}

/* A chain without a name ends where the file says so. */
static void add_to_chain(Inventory *inventory, AtomRange range) {
    const Atom *atoms = inventory->structure->atoms;
    Chain *chain = inventory->chains->len
                       ? &g_array_index(inventory->chains, Chain, inventory->chains->len - 1)
                       : NULL;
    bool is_bonded = chain && residues_bonded(inventory, range, chain->last);
    if (!chain ||
        (!is_bonded && (!g_str_equal(atoms[chain->last].chain, atoms[range.start].chain) ||
                        (!atoms[range.start].chain[0] && atoms[range.start - 1].ends_chain)))) {
        g_array_append_vals(
            inventory->chains,
            &(Chain){range.start, range.start, 1, g_array_new(FALSE, FALSE, sizeof(Edge))}, 1);
        return;
    }
    if (!is_bonded)
        g_array_append_vals(chain->gaps, &(Edge){chain->last, range.start}, 1);
    chain->last = range.start;
    chain->n_residues++;
}

static void add_residue(Inventory *inventory, AtomRange range) {
    const Structure *structure = inventory->structure;
    const char *name = structure->atoms[range.start].residue_name;
    ResidueClass class = residue_classify(name, &(int){0});
    int n_others = 0;
    for (int atom = range.start; atom < range.end; atom++) {
        int number = structure->atoms[atom].number;
        inventory->has_hydrogens |= number == HYDROGEN;
        n_others += number && !element_is_metal(number);
        if (element_is_metal(number))
            g_array_append_val(inventory->metals, atom);
    }
    bool has_backbone = structure_find(structure, range.start, range.end, "N") >= 0 &&
                        structure_find(structure, range.start, range.end, "CA") >= 0 &&
                        structure_find(structure, range.start, range.end, "C") >= 0;
    bool is_usual = class == RESIDUE_AMINO_ACID || words_contain(NUCLEOTIDES, name);
    bool is_linked = range.start && residues_bonded(inventory, range, MAX(range.start - 40, 0));
    if (n_others &&
        (is_usual ? is_linked || !structure->atoms[range.start].hetero : has_backbone && is_linked))
        add_to_chain(inventory, range);
    inventory->n_waters += n_others && class == RESIDUE_WATER;
    if (n_others && name[0] && class != RESIDUE_WATER &&
        (!is_usual || structure->atoms[range.start].hetero))
        g_array_append_val(inventory->ligands, range);
}

bool inventory_read(const StructureSource *source, Inventory *inventory, Log *log, Error *error) {
    g_auto(SourceFiles) files = {0};
    if (!(path_has_format(source->input, ".xyz") ? source_read : source_read_named)(source, &files,
                                                                                    log, error))
        return false;
    Structure *structure = inventory->structure = g_steal_pointer(&files.structure);
    snapshot_make_whole(structure, &(SnapshotOptions){source->input, .topology = files.topology},
                        log);
    inventory->had_altlocs = altlocs_first(structure) >= 0;
    if ((inventory->had_altlocs || source->altlocs) &&
        !hide_other_conformers(source, structure, log, error))
        return false;
    inventory->bonds = files.topology ? topology_bonds(files.topology) : valence_bonds(structure);
    inventory->chains = g_array_new(FALSE, FALSE, sizeof(Chain));
    inventory->ligands = g_array_new(FALSE, FALSE, sizeof(AtomRange));
    inventory->metals = g_array_new(FALSE, FALSE, sizeof(int));
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        add_residue(inventory, (AtomRange){start, end});
    }
    return true;
}

void inventory_clear(Inventory *inventory) {
    for (guint i = 0; inventory->chains && i < inventory->chains->len; i++)
        g_array_unref(g_array_index(inventory->chains, Chain, i).gaps);
    g_clear_pointer(&inventory->chains, g_array_unref);
    g_clear_pointer(&inventory->ligands, g_array_unref);
    g_clear_pointer(&inventory->metals, g_array_unref);
    graph_free(inventory->bonds);
    structure_free(inventory->structure);
}

static int by_length(const void *a, const void *b, void *x) {
    double first = atom_distance(x, ((const Edge *)a)->a, ((const Edge *)a)->b);
    double second = atom_distance(x, ((const Edge *)b)->a, ((const Edge *)b)->b);
    return (first > second) - (first < second);
}

static bool is_polar(const Atom *atom) {
    return atom->number != CARBON;
}

static GArray *pairs_across(const Structure *structure, const bool *mask, double reach) {
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Edge));
    g_autofree bool *near = g_new0(bool, structure->n_atoms);
    g_autoptr(GArray) inner = g_array_new(FALSE, FALSE, sizeof(int));
    select_near(structure, mask, reach, near);
    for (int a = 0; a < structure->n_atoms; a++)
        if (mask[a] && structure->atoms[a].number > HYDROGEN)
            g_array_append_val(inner, a);
    for (int b = 0; b < structure->n_atoms; b++)
        for (guint i = 0;
             near[b] && !mask[b] && structure->atoms[b].number > HYDROGEN && i < inner->len; i++)
            if (atom_distance(structure->x, g_array_index(inner, int, i), b) <= reach)
                g_array_append_vals(pairs, &(Edge){g_array_index(inner, int, i), b}, 1);
    g_array_sort_with_data(pairs, by_length, structure->x);
    return pairs;
}

GArray *inventory_contacts(const Inventory *inventory, const bool *mask, double reach) {
    const Structure *structure = inventory->structure;
    g_autoptr(GArray) pairs = pairs_across(structure, mask, reach);
    g_autofree bool *is_listed = g_new0(bool, structure->n_atoms + 1); /* by the end of a residue */
    GArray *contacts = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        int residue = structure_residue_end(structure, pair.b);
        if (residue == structure_residue_end(structure, pair.a))
            continue; /* a side chain's own backbone */
        if (!is_listed[residue] ||
            (is_polar(&structure->atoms[pair.a]) && is_polar(&structure->atoms[pair.b]) &&
             atom_distance(structure->x, pair.a, pair.b) < HYDROGEN_BOND))
            g_array_append_val(contacts, pair);
        is_listed[residue] = true;
    }
    return contacts;
}

GArray *inventory_first_shell(const Inventory *inventory, int metal) {
    GArray *shell = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < inventory->structure->n_atoms; atom++)
        if (atom != metal && inventory->structure->atoms[atom].number &&
            metal_binds(inventory->structure, metal, atom))
            g_array_append_val(shell, atom);
    return shell;
}
