/* Each term among types of different origin gets the values that GAFF2 has for the same atoms.
 * Bonds and angles at an atom with a type of its own rest where the structure has them. */
#include "prep/topology/cluster.h"

#include "chem/element.h"

#include <string.h>

/* kcal/mol per square angstrom or radian: of the size that such terms have in bonded models. */
#define METAL_BOND 100.0
#define COVALENT_BOND 300.0
#define MEASURED_ANGLE 50.0
/* The types that Amber's proteins and nucleic acids have two bonds into a cap. */
#define CAP_CARBONS "XC CX CT C7 CJ CI"
#define CAP_OXYGENS "O O2 OS"

typedef enum { MASS, BOND, ANGLE, DIHE, IMPROPER, NONBON, N_SECTIONS } Section;

static const char *const headings[] = {"MASS", "BOND", "ANGLE", "DIHE", "IMPROPER", "NONBON"};
static const int n_types[] = {1, 2, 3, 4, 4, 1};

typedef struct {
    const Molecule *molecule;
    const Parameters *parameters;
    const bool *is_own;
    Graph *bonds;                  /* with those to metals */
    GHashTable *known[N_SECTIONS]; /* "c3-os" -> the rest of each of its lines, in a GString */
    GHashTable *written;
    GString *out[N_SECTIONS];
} Terms;

static char *key_of(const char *const *types, int count) {
    GString *key = g_string_new("");
    for (int i = 0; i < count; i++)
        g_string_append_printf(key, "%s%-2s", i ? "-" : "", types[i]);
    return g_string_free(key, FALSE);
}

static void string_free(void *string) {
    g_string_free(string, TRUE);
}

static void read_known(Terms *terms, const GString *text) {
    int section = -1;
    Lines lines = lines_of(text);
    for (Span line; lines_next(&lines, &line);) {
        if (section + 1 < N_SECTIONS && span_is(span_trim(line), headings[section + 1])) {
            section++;
            continue;
        }
        line = section == NONBON ? span_trim(line) : line;
        size_t width = section < 0 ? 0 : (size_t)(3 * n_types[section] - 1);
        if (!width || line.length <= width)
            continue;
        g_autofree char *key = g_strndup(line.data, width);
        GString *rows = g_hash_table_lookup(terms->known[section], key);
        if (!rows)
            g_hash_table_insert(terms->known[section], g_steal_pointer(&key),
                                rows = g_string_new(""));
        g_string_append_printf(rows, "%.*s\n", SPAN_ARG(span_slice(line, width, line.length)));
    }
}

static const char *look_up(const Terms *terms, Section section, const int *atoms) {
    int count = n_types[section];
    for (int backwards = 0; backwards < (section == IMPROPER ? 1 : 2); backwards++) {
        const char *types[4] = {0};
        for (int i = 0; i < count; i++)
            types[i] = terms->parameters->gaff[atoms[backwards ? count - 1 - i : i]].text;
        g_autofree char *key = key_of(types, count);
        const GString *rows = g_hash_table_lookup(terms->known[section], key);
        if (rows)
            return rows->str;
    }
    return NULL;
}

static void write_rows(Terms *terms, Section section, const char *const *types, const char *rows) {
    g_autofree char *key = key_of(types, n_types[section]);
    if (!rows || !g_hash_table_add(terms->written, g_strconcat(headings[section], key, NULL)))
        return;
    Lines lines = {span_of(rows), 0};
    for (Span line; lines_next(&lines, &line);)
        g_string_append_printf(terms->out[section], "%s%s%.*s\n", section == NONBON ? "  " : "",
                               key, SPAN_ARG(line));
}

static const char *type_of(const Terms *terms, int atom) {
    return terms->parameters->type[atom].text;
}

static int number_of(const Terms *terms, int atom) {
    return terms->molecule->atoms[atom].atom.number;
}

/* Of the protein or nucleic acid force field; a cap's outer atoms have no type here. */
static bool is_ambers(const Terms *terms, int atom) {
    return !terms->is_own[atom] && !g_ascii_islower(type_of(terms, atom)[0]);
}

static bool is_metal(const Terms *terms, int atom) {
    return element_is_metal(number_of(terms, atom));
}

static Vec between(const Terms *terms, int a, int b) {
    return vec_sub(terms->molecule->atoms[b].position, terms->molecule->atoms[a].position);
}

/* A metal's well depth follows from its radius by the noble gas curve, as do those of Amber's ions
 * (Li, Roberts, Chakravorty and Merz 2013). */
static void add_atom(Terms *terms, int atom) {
    const char *types[] = {type_of(terms, atom)};
    double radius = fmax(element_radius(number_of(terms, atom)) * ANGSTROM_PER_BOHR, 1.3);
    g_autofree char *mass = g_strdup_printf(" %.3f\n", element_mass(number_of(terms, atom)));
    g_autofree char *well =
        g_strdup_printf("  %.4f  %.6f\n", radius, pow(10, -57.36 * exp(-2.471 * radius)));
    write_rows(terms, MASS, types, mass);
    write_rows(terms, NONBON, types, is_metal(terms, atom) ? well : look_up(terms, NONBON, &atom));
}

static void add_bond(Terms *terms, int a, int b) {
    bool metal = is_metal(terms, a) || is_metal(terms, b);
    g_autofree char *measured =
        g_strdup_printf("  %.1f  %.3f\n", metal ? METAL_BOND : COVALENT_BOND,
                        vec_norm(between(terms, a, b)) * ANGSTROM_PER_BOHR);
    if (!is_ambers(terms, a) || !is_ambers(terms, b))
        write_rows(terms, BOND, (const char *[]){type_of(terms, a), type_of(terms, b)},
                   terms->is_own[a] || terms->is_own[b] ? measured
                                                        : look_up(terms, BOND, (int[]){a, b}));
}

static void add_angle(Terms *terms, int a, int b, int c) {
    if (is_ambers(terms, a) && is_ambers(terms, c) && is_ambers(terms, b))
        return;
    if (!type_of(terms, a)[0] || !type_of(terms, b)[0])
        return;
    double cosine = vec_dot(vec_unit(between(terms, b, a)), vec_unit(between(terms, b, c)));
    g_autofree char *measured =
        g_strdup_printf("  %.1f  %.2f\n", MEASURED_ANGLE, acos(CLAMP(cosine, -1, 1)) * 180 / G_PI);
    bool is_measured = terms->is_own[b] || is_metal(terms, a) || is_metal(terms, c);
    int number = number_of(terms, c);
    const char *outer = number == CARBON ? CAP_CARBONS : number == OXYGEN ? CAP_OXYGENS : "H";
    g_auto(GStrv) choices = g_strsplit(type_of(terms, c)[0] ? type_of(terms, c) : outer, " ", -1);
    for (char **type = choices; *type; type++)
        if (a < c || !type_of(terms, c)[0])
            write_rows(terms, ANGLE, (const char *[]){type_of(terms, a), type_of(terms, b), *type},
                       is_measured ? measured : look_up(terms, ANGLE, (int[]){a, b, c}));
}

/* One that ends in a cap's outer atom is written for any type there. */
static void add_torsion(Terms *terms, const int atoms[4]) {
    const char *types[4];
    int n_ambers = 0;
    bool metal = false;
    for (int i = 0; i < 4; i++) {
        types[i] = type_of(terms, atoms[i]);
        n_ambers += is_ambers(terms, atoms[i]);
        metal |= is_metal(terms, atoms[i]);
    }
    bool open = !types[0][0] || !types[3][0];
    if (n_ambers == 4 || (open && is_ambers(terms, atoms[1]) && is_ambers(terms, atoms[2])))
        return;
    if (open)
        types[0] = types[3] = "X";
    write_rows(terms, DIHE, types,
               metal ? "   1    0.000       0.000           2.000\n" : look_up(terms, DIHE, atoms));
}

static void add_improper(Terms *terms, int centre) {
    const MoleculeAtom *atom = &terms->molecule->atoms[centre];
    for (int order = 0; atom->n_bonds == 3 && !is_ambers(terms, centre) && order < 6; order++) {
        int first = order / 2;
        int second = (first + 1 + order % 2) % 3;
        int atoms[] = {atom->partners[first], atom->partners[second], centre,
                       atom->partners[3 - first - second]};
        const char *types[4];
        for (int i = 0; i < 4; i++)
            types[i] = type_of(terms, atoms[i]);
        write_rows(terms, IMPROPER, types, look_up(terms, IMPROPER, atoms));
    }
}

static void add_terms_about(Terms *terms, int b, int c) {
    const Graph *bonds = terms->bonds;
    if (b < c)
        add_bond(terms, b, c);
    for (int i = 0; i < graph_degree(bonds, b); i++) {
        int a = graph_neighbours(bonds, b)[i];
        if (a == c)
            continue;
        add_angle(terms, a, b, c);
        for (int j = 0; b < c && j < graph_degree(bonds, c); j++) {
            int d = graph_neighbours(bonds, c)[j];
            if (d != b && d != a)
                add_torsion(terms, (int[]){a, b, c, d});
        }
    }
}

static Graph *all_bonds(const Cluster *cluster) {
    g_autoptr(GArray) edges = g_array_copy(cluster->metal_bonds);
    for (int a = 0; a < cluster->molecule.n_atoms; a++)
        for (int i = 0; i < cluster->molecule.atoms[a].n_bonds; i++)
            g_array_append_vals(edges, &(Edge){a, cluster->molecule.atoms[a].partners[i]}, 1);
    return graph_new(cluster->molecule.n_atoms, edges);
}

GString *cluster_terms(const Cluster *cluster, const Parameters *parameters, const bool *is_own,
                       const GString *gaff) {
    g_autoptr(Graph) bonds = all_bonds(cluster);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Terms terms = {&cluster->molecule, parameters, is_own, bonds, .written = written};
    for (int section = 0; section < N_SECTIONS; section++) {
        terms.known[section] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, string_free);
        terms.out[section] = g_string_new("");
    }
    read_known(&terms, gaff);
    for (int atom = 0; atom < cluster->molecule.n_atoms; atom++) {
        if (is_own[atom])
            add_atom(&terms, atom);
        add_improper(&terms, atom);
        for (int i = 0; i < graph_degree(bonds, atom); i++)
            add_terms_about(&terms, atom, graph_neighbours(bonds, atom)[i]);
    }
    GString *text = g_string_new("Terms from GAFF2 and from the structure\n");
    for (int section = 0; section < N_SECTIONS; section++) {
        g_string_append_printf(text, "%s\n%s\n", headings[section], terms.out[section]->str);
        g_string_free(terms.out[section], TRUE);
        g_hash_table_unref(terms.known[section]);
    }
    return text;
}
