/* A topology has parameters for each term, and Gaussian for each combination of types. It derives
 * its terms from the connectivity, and stops if one has no parameters. So every bond, angle and
 * torsion of the bond graph gets a line, with zeros where the topology has no term, and so does
 * each that a link atom makes in the model. */
#include "io/oniom_input_write.h"

#include "chem/element.h"

#include <string.h>

#define KCAL_PER_SQUARE_ANGSTROM (KCAL_PER_HARTREE * BOHR_PER_ANGSTROM * BOHR_PER_ANGSTROM)
#define DEGREES (180 / G_PI)

enum { N_PERIODS = 4 };

typedef enum { LOST_PERIOD, LOST_PHASE, LOST_VARIANT, LOST_IMPROPER, N_LOSSES } Loss;

typedef struct {
    const OniomInputOptions *options;
    const Graph *bonds;
    const char **types;
    GHashTable *terms; /* the atoms, as key_of writes them -> GPtrArray of Term */
    GTree *lines;      /* a keyword with its types -> the numbers */
    bool of_links;     /* only what the model's link atoms add is wanted */
    bool lost[N_LOSSES];
} Table;

static char *key_of(const int *atoms, int count) {
    GString *key = g_string_new("");
    for (int i = 0; i < count; i++)
        g_string_append_printf(key, "%d ", atoms[atoms[0] < atoms[count - 1] ? i : count - 1 - i]);
    return g_string_free(key, FALSE);
}

static void index_terms(Table *table, TermKind kind) {
    const GArray *terms = table->options->topology->terms[kind];
    for (guint i = 0; i < terms->len; i++) {
        Term *term = &g_array_index(terms, Term, i);
        if (kind == TERM_TORSION && term->torsion.improper)
            continue;
        g_autofree char *key = key_of(term->atoms, term_n_atoms(kind));
        if (!g_hash_table_contains(table->terms, key))
            g_hash_table_insert(table->terms, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(table->terms, key), term);
    }
}

/* Takes both strings. The first line for a combination stands. */
static void add_line(Table *table, char *head, char *numbers) {
    const char *known = g_tree_lookup(table->lines, head);
    table->lost[LOST_VARIANT] |= known && !table->of_links && strcmp(known, numbers) != 0;
    if (!known) {
        g_tree_insert(table->lines, head, numbers);
        return;
    }
    g_free(head);
    g_free(numbers);
}

static char *head_of(const char *keyword, const char **types, int count, bool reversible) {
    int order = 0;
    for (int i = 0; reversible && !order && i < count; i++)
        order = strcmp(types[i], types[count - 1 - i]);
    GString *head = g_string_new(keyword);
    for (int i = 0; i < count; i++)
        g_string_append_printf(head, " %-4s", types[order > 0 ? count - 1 - i : i]);
    return g_string_free(head, FALSE);
}

static char *harmonic_numbers(const GPtrArray *terms, bool bond) {
    const Term *term = terms ? terms->pdata[0] : &(Term){0};
    return g_strdup_printf("%12.6f %11.6f",
                           term->harmonic.k * (bond ? KCAL_PER_SQUARE_ANGSTROM : KCAL_PER_HARTREE),
                           term->harmonic.rest * (bond ? ANGSTROM_PER_BOHR : DEGREES));
}

static double phase_of(double cosine, double sine) {
    return fmod(atan2(sine, cosine) * DEGREES + 360.5, 360) - 0.5; /* so that 0 is never 360 */
}

/* Gaussian takes the phases as whole degrees. */
static char *torsion_numbers(Table *table, const GPtrArray *terms) {
    double cosines[N_PERIODS] = {0};
    double sines[N_PERIODS] = {0};
    double heights[N_PERIODS] = {0};
    for (guint i = 0; terms && i < terms->len; i++) {
        const Term *term = terms->pdata[i];
        int n = term->torsion.n - 1;
        bool fits = n >= 0 && n < N_PERIODS && heights[n] == 0;
        table->lost[LOST_PERIOD] |= !fits;
        if (!fits)
            continue;
        heights[n] = term->torsion.k * KCAL_PER_HARTREE;
        cosines[n] = term->torsion.cos_phase;
        sines[n] = term->torsion.sin_phase;
    }
    GString *numbers = g_string_new("");
    for (int n = 0; n < N_PERIODS; n++) {
        double phase = phase_of(cosines[n], sines[n]);
        table->lost[LOST_PHASE] |= fabs(phase - round(phase)) > 0.01;
        g_string_append_printf(numbers, "%4ld", lround(phase));
    }
    for (int n = 0; n < N_PERIODS; n++)
        g_string_append_printf(numbers, " %11.7f", heights[n]);
    return g_string_free(g_string_append(numbers, " 1.0"), FALSE);
}

/* The type of the link atom that replaces M1 in the bond from Q1, or NULL. */
static const char *link_type(const OniomInputOptions *options, int q1, int m1) {
    for (const OniomInputLink *link = options->links; link < options->links + options->n_links;
         link++)
        if (link->q1 == q1 && link->m1 == m1)
            return gaussian_link_type(options, link);
    return NULL;
}

/* A link atom's angles and torsions are those of the M1 atom that it replaces, so that they cancel
 * in ONIOM. */
static bool take_link_types(const OniomInputOptions *options, const int *path, int count,
                            const char **types) {
    bool has_link = false;
    for (int i = 0; i < count; i++) {
        if (options->in_qm[path[i]])
            continue;
        bool at_end = i == 0 || i == count - 1;
        types[i] = at_end ? link_type(options, path[i ? i - 1 : 1], path[i]) : NULL;
        if (!types[i])
            return false;
        has_link = true;
    }
    return has_link;
}

static void add_path(Table *table, const int *path, int count) {
    static const char *const keywords[] = {[2] = "HrmStr1", [3] = "HrmBnd1", [4] = "AmbTrs"};
    const char *types[4];
    for (int i = 0; i < count; i++)
        types[i] = table->types[path[i]];
    if (table->of_links && (count == 2 || !take_link_types(table->options, path, count, types)))
        return;
    g_autofree char *key = key_of(path, count);
    const GPtrArray *terms = g_hash_table_lookup(table->terms, key);
    add_line(table, head_of(keywords[count], types, count, true),
             count == 4 ? torsion_numbers(table, terms) : harmonic_numbers(terms, count == 2));
}

/* Visits each path of two to four atoms that starts with the `count` given, in one direction. */
static void extend_path(Table *table, int path[4], int count) {
    if (count > 1 && path[0] < path[count - 1])
        add_path(table, path, count);
    for (int i = 0; count < 4 && i < graph_degree(table->bonds, path[count - 1]); i++) {
        path[count] = graph_neighbours(table->bonds, path[count - 1])[i];
        if (path[count] != path[0] && (count < 2 || path[count] != path[count - 2]))
            extend_path(table, path, count + 1);
    }
}

static void add_paths(Table *table) {
    for (int atom = 0; atom < table->bonds->n_nodes; atom++)
        extend_path(table, (int[4]){atom}, 1);
}

static void add_impropers(Table *table) {
    const GArray *terms = table->options->topology->terms[TERM_TORSION];
    g_autofree bool *has_one = g_new0(bool, table->bonds->n_nodes);
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        const char *types[4];
        if (!term->torsion.improper)
            continue;
        int atoms[4];
        gaussian_improper_atoms(term, table->bonds, atoms);
        table->lost[LOST_IMPROPER] |=
            has_one[atoms[2]] || graph_degree(table->bonds, atoms[2]) != 3;
        has_one[atoms[2]] = true;
        for (int k = 0; k < 4; k++) {
            types[k] = table->types[atoms[k]];
            table->lost[LOST_IMPROPER] |= k != 2 && !graph_joins(table->bonds, atoms[2], atoms[k]);
        }
        add_line(table, head_of("ImpTrs", types, 4, false),
                 g_strdup_printf("%11.7f %6.1f %d.0", term->torsion.k * KCAL_PER_HARTREE,
                                 phase_of(term->torsion.cos_phase, term->torsion.sin_phase),
                                 term->torsion.n));
    }
}

static void add_well(Table *table, const char *type, double radius, double depth) {
    add_line(table, head_of("VDW", &type, 1, false),
             g_strdup_printf("%11.8f %11.8f", radius, depth));
}

static void add_wells(Table *table) {
    const Topology *topology = table->options->topology;
    for (int i = 0; i < topology->n_atoms; i++) {
        LennardJonesWell well = lennard_jones_well(topology, topology->type[i], topology->type[i]);
        add_well(table, table->types[i], well.radius * ANGSTROM_PER_BOHR,
                 well.depth * KCAL_PER_HARTREE);
    }
}

/* Where the system has no such hydrogen, these are Amber's (Cornell 1995) for C-H and N-H. */
static void add_links(Table *table) {
    const OniomInputOptions *options = table->options;
    table->of_links = true;
    for (const OniomInputLink *link = options->links; link < options->links + options->n_links;
         link++) {
        const char *types[] = {table->types[link->q1], gaussian_link_type(options, link)};
        bool amine = options->structure->atoms[link->q1].number == NITROGEN;
        add_line(table, head_of("HrmStr1", types, 2, true),
                 g_strdup_printf("%12.6f %11.6f", amine ? 434.0 : 340.0, amine ? 1.01 : 1.09));
        add_well(table, types[1], amine ? 0.6 : 1.487, 0.0157);
    }
    add_paths(table);
}

static void list_losses(Table *table, GPtrArray *losses) {
    static const char *const phrases[N_LOSSES] = {
        [LOST_PERIOD] = "torsion terms beyond one for each period from 1 to 4, which are left out",
        [LOST_PHASE] = "torsion phases that are not whole degrees, which are rounded",
        [LOST_VARIANT] = "different parameters for the same atom types, which become the first",
        [LOST_IMPROPER] = "impropers other than one about an atom with three neighbours",
    };
    oniom_input_list_losses(table->options->topology, losses);
    for (int loss = 0; loss < N_LOSSES; loss++)
        if (table->lost[loss])
            g_ptr_array_add(losses, (void *)phrases[loss]);
}

static int by_text(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(a, b);
}

void gaussian_append_parameters(GString *out, const OniomInputOptions *options, const Graph *bonds,
                                const char **types, GPtrArray *losses) {
    static const char *const order[] = {"HrmStr1", "HrmBnd1", "AmbTrs", "ImpTrs", "VDW"};
    g_autoptr(GHashTable) terms =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GTree) lines = g_tree_new_full(by_text, NULL, g_free, g_free);
    Table table = {options, bonds, types, terms, lines, false, {false}};
    index_terms(&table, TERM_BOND);
    index_terms(&table, TERM_ANGLE);
    index_terms(&table, TERM_TORSION);
    add_paths(&table);
    add_impropers(&table);
    add_wells(&table);
    add_links(&table);
    list_losses(&table, losses);
    g_string_append(out, "NonBon 3 1 0 0 0.0 0.0 0.5 0.0 0.0 -1.2\n");
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        for (GTreeNode *node = g_tree_node_first(lines); node; node = g_tree_node_next(node))
            if (g_str_has_prefix(g_tree_node_key(node), order[i]))
                g_string_append_printf(out, "%s %s\n", (char *)g_tree_node_key(node),
                                       (char *)g_tree_node_value(node));
}
