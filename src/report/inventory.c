#include "report/inventory.h"

#include "chem/element.h"
#include "chem/selection.h"

/* A reply must fit an agent's context. The counts say how many there are. */
enum { MOST_LIGANDS = 60, MOST_METALS = 40, MOST_CHAINS = 60, MOST_CONTACTS = 150 };

static json_t *residue_json(const Structure *structure, int atom) {
    return json_text(residue_label(&structure->atoms[atom]).text);
}

static json_t *describe_pair(const Structure *structure, Edge pair, GString *text) {
    AtomLabel a = atom_selector(&structure->atoms[pair.a]);
    AtomLabel b = atom_selector(&structure->atoms[pair.b]);
    double distance = atom_distance(structure->x, pair.a, pair.b) / BOHR_PER_ANGSTROM;
    g_string_append_printf(text, "    %-18s %-18s %5.2f Å  (atoms %d, %d)\n", a.text, b.text,
                           distance, pair.a + 1, pair.b + 1);
    return json_pack("{s:[oo], s:[ii], s:o}", "atoms", json_text(a.text), json_text(b.text),
                     "indices", pair.a + 1, pair.b + 1, "distance_angstrom",
                     json_rounded(distance, 2));
}

static json_t *describe_chain(const Structure *structure, const Chain *chain, GString *text) {
    json_t *gaps = json_array();
    g_string_append_printf(text, "Chain from %s to %s: %d residues\n",
                           residue_label(&structure->atoms[chain->first]).text,
                           residue_label(&structure->atoms[chain->last]).text, chain->n_residues);
    for (guint i = 0; i < chain->gaps->len; i++) {
        Edge gap = g_array_index(chain->gaps, Edge, i);
        json_array_append_new(gaps, json_pack("[oo]", residue_json(structure, gap.a),
                                              residue_json(structure, gap.b)));
        g_string_append_printf(text, "  gap between %s and %s\n",
                               residue_label(&structure->atoms[gap.a]).text,
                               residue_label(&structure->atoms[gap.b]).text);
    }
    return json_pack(
        "{s:o, s:o, s:o, s:i, s:o}", "chain", json_text(structure->atoms[chain->first].chain),
        "first", residue_json(structure, chain->first), "last",
        residue_json(structure, chain->last), "n_residues", chain->n_residues, "gaps", gaps);
}

/* In Hill's order, but for the rarer elements, which follow by atomic number. */
static char *formula_of(const Structure *structure, AtomRange range, int *n_atoms) {
    int counts[ELEMENT_LAST + 1] = {0};
    GString *formula = g_string_new("");
    for (int atom = range.start; atom < range.end; atom++)
        counts[structure->atoms[atom].number]++;
    *n_atoms = range.end - range.start - counts[0];
    for (int i = 0; i <= ELEMENT_LAST; i++) {
        int number = i ? i : CARBON;
        if (counts[number])
            g_string_append_printf(formula, "%s%.0d", element_symbol(number),
                                   counts[number] > 1 ? counts[number] : 0);
        counts[number] = 0;
    }
    return g_string_free(formula, FALSE);
}

/* Its atoms with their numbers, and its bonds. */
static void add_atoms(const Inventory *inventory, AtomRange range, json_t *ligand, GString *text) {
    const Atom *atoms = inventory->structure->atoms;
    json_t *numbers = json_object();
    g_autoptr(GString) bonds = g_string_new("");
    g_string_append(text, "  atoms:");
    for (int atom = range.start; atom < range.end; atom++) {
        if (!atoms[atom].number)
            continue;
        json_set_by_text(numbers, atoms[atom].name, json_integer(atom + 1));
        g_string_append_printf(text, " %s=%d", atoms[atom].name, atom + 1);
        for (int i = 0; i < graph_degree(inventory->bonds, atom); i++) {
            int other = graph_neighbours(inventory->bonds, atom)[i];
            if (other > atom && other < range.end)
                g_string_append_printf(bonds, "%s%s-%s", bonds->len ? " " : "", atoms[atom].name,
                                       atoms[other].name);
        }
    }
    g_string_append_printf(text, "\n  bonds: %s\n", bonds->str);
    json_object_update_new(
        ligand, json_pack("{s:o, s:o}", "atoms", numbers, "bonds", json_text(bonds->str)));
}

static json_t *describe_links(const Inventory *inventory, AtomRange range, GString *text) {
    json_t *links = json_array();
    for (int atom = range.start; atom < range.end; atom++)
        for (int i = 0; i < graph_degree(inventory->bonds, atom); i++) {
            int other = graph_neighbours(inventory->bonds, atom)[i];
            if (other >= range.start && other < range.end)
                continue;
            g_string_append(text, json_array_size(links) ? "" : "  covalent links:\n");
            json_array_append_new(links,
                                  describe_pair(inventory->structure, (Edge){atom, other}, text));
        }
    return links;
}

static json_t *describe_ligand(const Inventory *inventory, AtomRange range,
                               bool is_first_of_its_name, GString *text) {
    const Atom *atom = &inventory->structure->atoms[range.start];
    int n_atoms = 0;
    g_autofree char *formula = formula_of(inventory->structure, range, &n_atoms);
    json_t *ligand = json_pack(
        "{s:o, s:o, s:I, s:o, s:s, s:i}", "name", json_text(atom->residue_name), "chain",
        json_text(atom->chain), "number",
        (json_int_t)g_ascii_strtoll(atom->residue_number, NULL, 10), "selection",
        residue_json(inventory->structure, range.start), "formula", formula, "n_atoms", n_atoms);
    g_string_append_printf(text, "Ligand %s: %s\n", residue_label(atom).text, formula);
    if (is_first_of_its_name)
        add_atoms(inventory, range, ligand, text);
    json_object_set_new(ligand, "covalent_links", describe_links(inventory, range, text));
    return ligand;
}

/* The first of each name is never left out. */
static json_t *describe_ligands(const Inventory *inventory, GString *text) {
    json_t *list = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < inventory->ligands->len && g_hash_table_size(seen) < MOST_LIGANDS; i++) {
        AtomRange range = g_array_index(inventory->ligands, AtomRange, i);
        bool is_first =
            g_hash_table_add(seen, inventory->structure->atoms[range.start].residue_name);
        if (is_first || json_array_size(list) < MOST_LIGANDS)
            json_array_append_new(list, describe_ligand(inventory, range, is_first, text));
    }
    return list;
}

static json_t *describe_metal(const Inventory *inventory, int metal, GString *text) {
    const Structure *structure = inventory->structure;
    const char *element = element_symbol(structure->atoms[metal].number);
    g_autoptr(GArray) shell = inventory_first_shell(inventory, metal);
    json_t *ligands = json_array();
    g_string_append_printf(text, "Metal %s in %s, with %u ligand atoms\n", element,
                           residue_label(&structure->atoms[metal]).text, shell->len);
    for (guint i = 0; i < shell->len; i++)
        json_array_append_new(
            ligands, describe_pair(structure, (Edge){metal, g_array_index(shell, int, i)}, text));
    return json_pack("{s:s, s:i, s:o, s:o}", "element", element, "index", metal + 1, "selection",
                     residue_json(structure, metal), "ligands", ligands);
}

void report_inventory(const Inventory *inventory, json_t *summary, GString *text) {
    json_t *chains = json_array();
    json_t *metals = json_array();
    g_string_append_printf(
        text, "%d atoms, %s hydrogens; %d waters, %u ligands and %u metals%s\n",
        inventory->structure->n_atoms, inventory->has_hydrogens ? "with" : "without",
        inventory->n_waters, inventory->ligands->len, inventory->metals->len,
        inventory->had_altlocs ? "; of alternate locations, the most occupied are shown" : "");
    for (guint i = 0; i < MIN(inventory->chains->len, MOST_CHAINS); i++)
        json_array_append_new(chains,
                              describe_chain(inventory->structure,
                                             &g_array_index(inventory->chains, Chain, i), text));
    json_object_update_new(
        summary,
        json_pack("{s:i, s:b, s:b, s:i, s:i, s:i, s:i, s:o, s:o}", "n_atoms",
                  inventory->structure->n_atoms, "has_hydrogens", inventory->has_hydrogens,
                  "has_alternate_locations", inventory->had_altlocs, "n_waters",
                  inventory->n_waters, "n_chains", (int)inventory->chains->len, "n_ligands",
                  (int)inventory->ligands->len, "n_metals", (int)inventory->metals->len, "chains",
                  chains, "ligands", describe_ligands(inventory, text)));
    for (guint i = 0; i < MIN(inventory->metals->len, MOST_METALS); i++)
        json_array_append_new(
            metals, describe_metal(inventory, g_array_index(inventory->metals, int, i), text));
    json_object_set_new(summary, "metals", metals);
}

void report_contacts(const Structure *structure, const GArray *contacts, json_t *summary,
                     GString *text) {
    json_t *list = json_array();
    if (contacts->len)
        g_string_append_printf(text, "Contacts%s:\n",
                               contacts->len > MOST_CONTACTS ? " (the nearest only)" : "");
    for (guint i = 0; i < MIN(contacts->len, MOST_CONTACTS); i++)
        json_array_append_new(list,
                              describe_pair(structure, g_array_index(contacts, Edge, i), text));
    json_object_update_new(
        summary, json_pack("{s:i, s:o}", "n_contacts", (int)contacts->len, "contacts", list));
}

json_t *report_measurement(const Structure *structure, const CollectiveVariable *variable,
                           GString *text) {
    static const char *const kinds[] = {"distance", "angle", "torsion"};
    double value = variable_value(variable, structure->x) * variable_scale(variable);
    json_t *atoms = json_array();
    json_t *indices = json_array();
    g_string_append_printf(text, "The %s of", kinds[variable->kind]);
    for (int i = 0; i < variable->n_atoms; i++) {
        AtomLabel selector = atom_selector(&structure->atoms[variable->atoms[i]]);
        json_array_append_new(atoms, json_text(selector.text));
        json_array_append_new(indices, json_integer(variable->atoms[i] + 1));
        g_string_append_printf(text, " %s", selector.text);
    }
    g_string_append_printf(text, " is %.3f %s\n", value, variable_unit(variable));
    return json_pack("{s:s, s:o, s:o, s:o, s:s}", "kind", kinds[variable->kind], "atoms", atoms,
                     "indices", indices, "value", json_rounded(value, 3), "unit",
                     variable->kind == VARIABLE_DISTANCES ? "angstrom" : "degree");
}
