/* The atom types of a Gaussian input file. */
#include "io/oniom_input_write.h"

#include "chem/element.h"

#include <string.h>

/* Gaussian's types have no letter case and start with a letter, and a * is its wildcard. */
static GString *spell_type(const char *type) {
    GString *name = g_string_new(g_ascii_isalpha(type[0]) ? "" : "C");
    bool lower = false;
    for (const char *c = type; *c; c++) {
        const char *stand_in = *c == '*' ? "9" : *c == '+' ? "P" : "M";
        lower |= g_ascii_islower(*c);
        g_string_append_len(name, g_ascii_isalnum(*c) ? c : stand_in, 1);
    }
    return g_string_prepend(g_string_ascii_up(name), lower ? "L" : "");
}

/* The stem, made longer until it is not `taken`. */
static const char *new_type(GHashTable *taken, const char *stem) {
    g_autoptr(GString) name = g_string_new(stem);
    while (g_hash_table_contains(taken, name->str))
        g_string_append_c(name, 'X');
    const char *type = g_intern_string(name->str);
    g_hash_table_add(taken, (void *)type);
    return type;
}

void gaussian_improper_atoms(const Term *term, const Graph *bonds, int atoms[4]) {
    bool turned = !graph_joins(bonds, term->atoms[0], term->atoms[2]);
    for (int k = 0; k < 4; k++)
        atoms[k] = term->atoms[turned ? 3 - k : k];
}

/* By atom, a text that tells the impropers about it; NULL for none. */
static GPtrArray *describe_impropers(const Topology *topology, const Graph *bonds,
                                     const char **types) {
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(texts, topology->n_atoms);
    const GArray *terms = topology->terms[TERM_TORSION];
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        if (!term->torsion.improper)
            continue;
        int atoms[4];
        gaussian_improper_atoms(term, bonds, atoms);
        g_autofree char *before = texts->pdata[atoms[2]];
        texts->pdata[atoms[2]] = g_strdup_printf(
            "%s %s %s %s %a %a %d", before ? before : "", types[atoms[0]], types[atoms[1]],
            types[atoms[3]], term->torsion.k, term->torsion.cos_phase, term->torsion.n);
    }
    return texts;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* All that Gaussian knows of an atom with three neighbours when it looks for an improper. */
static char *surroundings(const Graph *bonds, const char **types, int atom) {
    const char *near[3];
    for (int k = 0; k < 3; k++)
        near[k] = types[graph_neighbours(bonds, atom)[k]];
    qsort((void *)near, 3, sizeof *near, by_text);
    return g_strjoin(" ", types[atom], near[0], near[1], near[2], NULL);
}

/* Atoms in like surroundings may differ in their impropers: tleap does not always take the
 * neighbours in one order. All but those like the first then get a type of their own. Says if any
 * did, since that changes the surroundings of others. */
static bool split_types(const Topology *topology, const Graph *bonds, const char **types,
                        GHashTable *taken) {
    g_autofree const char **old =
        g_memdup2((const void *)types, (size_t)topology->n_atoms * sizeof *types);
    g_autoptr(GPtrArray) impropers = describe_impropers(topology, bonds, old);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool split = false;
    for (int atom = 0; atom < topology->n_atoms; atom++) {
        if (graph_degree(bonds, atom) != 3)
            continue;
        char *place = surroundings(bonds, old, atom);
        char *kind = g_strconcat(place, ":", impropers->pdata[atom], NULL);
        bool first = g_hash_table_add(seen, place);
        const char *type = g_hash_table_lookup(given, kind);
        types[atom] = type ? type : first ? old[atom] : new_type(taken, old[atom]);
        g_hash_table_insert(given, kind, (void *)types[atom]);
        split |= types[atom] != old[atom];
    }
    return split;
}

const char **gaussian_types(const Topology *topology, const Graph *bonds) {
    const char **types = g_new(const char *, topology->n_atoms);
    g_autoptr(GHashTable) spelled = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < topology->n_atoms; i++) {
        types[i] = g_hash_table_lookup(spelled, topology->type_names[i]);
        if (types[i])
            continue;
        g_autoptr(GString) name = spell_type(topology->type_names[i]);
        types[i] = new_type(taken, name->str); /* GAFF's cg and GLYCAM's Cg are spelled alike */
        g_hash_table_insert(spelled, topology->type_names[i], (void *)types[i]);
    }
    while (split_types(topology, bonds, types, taken))
        continue;
    return types;
}

const char *gaussian_link_type(const OniomInputOptions *options, const OniomInputLink *link) {
    return options->structure->atoms[link->q1].number == NITROGEN ? "H" : "HC";
}
