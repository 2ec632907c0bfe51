#include "io/parm7_assemble.h"

#include "base/text.h"
#include "io/parm7_parts.h"

#include <math.h>

#define NAMES_BY_ATOM "ATOM_NAME AMBER_ATOM_TYPE TREE_CHAIN_CLASSIFICATION"
#define REALS_BY_ATOM "CHARGE MASS RADII SCREEN"
#define INTS_BY_ATOM "ATOMIC_NUMBER JOIN_ARRAY IROTAT"
#define PARAMETERS                                                                                 \
    "BOND_FORCE_CONSTANT BOND_EQUIL_VALUE ANGLE_FORCE_CONSTANT ANGLE_EQUIL_VALUE "                 \
    "DIHEDRAL_FORCE_CONSTANT DIHEDRAL_PERIODICITY DIHEDRAL_PHASE SCEE_SCALE_FACTOR "               \
    "SCNB_SCALE_FACTOR"
#define PAIR_TABLES "LENNARD_JONES_ACOEF LENNARD_JONES_BCOEF LENNARD_JONES_CCOEF"
#define UNCHANGED "TITLE FORCE_FIELD_TYPE SOLTY HBOND_ACOEF HBOND_BCOEF HBCUT RADIUS_SET IPOL"
#define NOT_CARRIED "LENNARD_JONES_DCOEF VIRTUAL_SITE_FRAMES LES_NTYP PERT_BOND_ATOMS"

typedef struct {
    const char *flag;
    int n_atoms;
    int count, parameters; /* among the pointers; both are 0 for CMAP */
} TermList;

static const TermList term_lists[] = {{"BONDS_INC_HYDROGEN", 2, NBONH, NUMBND},
                                      {"BONDS_WITHOUT_HYDROGEN", 2, NBONA, NUMBND},
                                      {"ANGLES_INC_HYDROGEN", 3, NTHETH, NUMANG},
                                      {"ANGLES_WITHOUT_HYDROGEN", 3, NTHETA, NUMANG},
                                      {"DIHEDRALS_INC_HYDROGEN", 4, NPHIH, NPTRA},
                                      {"DIHEDRALS_WITHOUT_HYDROGEN", 4, NPHIA, NPTRA},
                                      {"CMAP_INDEX", 5, 0, 0}};

typedef struct {
    const Parm7Part *part;
    Sections *sections;
    const int *pointers;
    bool is_second;
    int *place;    /* by atom of the source: its index in the result for the first copy, or -1 */
    GArray *atoms; /* of int: the kept */
    int first;
} Piece;

typedef struct {
    Piece *pieces;
    int n_pieces;
    const Piece *second; /* one from the second source, or NULL */
    int pointers[N_POINTERS];
    GArray *added_types; /* of int: those Lennard-Jones types of the second source that are used */
    GHashTable *lists;   /* by flag, the GArray of int for each section that counts atoms */
    GString *out;
} Assembly;

#define EACH_PIECE(piece, assembly)                                                                \
    for (const Piece *(piece) = (assembly)->pieces;                                                \
         (piece) < (assembly)->pieces + (assembly)->n_pieces; (piece)++)

static int kept_atom(const Piece *piece, guint i) {
    return g_array_index(piece->atoms, int, i % piece->atoms->len);
}

static guint piece_size(const Piece *piece) {
    return piece->atoms->len * (guint)piece->part->copies;
}

static int place_of(const Piece *piece, int atom, int copy) {
    return piece->place[atom] + copy * (int)piece->atoms->len;
}

static bool belongs_to(const Piece *piece, const int *atoms, int n_atoms) {
    for (int i = 0; i < n_atoms; i++)
        if (atoms[i] < 0 || atoms[i] >= piece->pointers[NATOM] || piece->place[atoms[i]] < 0)
            return false;
    return !piece->part->owns || piece->part->owns(atoms, n_atoms, piece->part->context);
}

static int term_atom(const TermList *kind, int entry) {
    return kind->count ? abs(entry) / 3 : entry - 1;
}

static GArray *list_of(Assembly *assembly, const char *flag) {
    if (!g_hash_table_contains(assembly->lists, flag))
        g_hash_table_insert(assembly->lists, (void *)flag, g_array_new(FALSE, FALSE, sizeof(int)));
    return g_hash_table_lookup(assembly->lists, flag);
}

static void append(GArray *list, int value) {
    g_array_append_val(list, value);
}

static const int *all_ints(const Piece *piece, const char *flag, size_t *count) {
    *count = section_count(piece->sections, flag);
    return section_ints(piece->sections, flag, *count);
}

/* A list holds three times an atom's index, and the third and fourth of a torsion are marked by a
 * minus sign, which the first atom of all cannot carry: such a torsion is turned round. */
static void add_term(const TermList *kind, const Piece *piece, const int *term, int copy,
                     int parameter_offset, GArray *list) {
    int atoms[5];
    for (int i = 0; i < kind->n_atoms; i++)
        atoms[i] = place_of(piece, term_atom(kind, term[i]), copy);
    bool turned = kind->n_atoms == 4 && (atoms[2] == 0 || atoms[3] == 0);
    for (int i = 0; i < kind->n_atoms; i++) {
        int atom = atoms[turned ? 3 - i : i];
        append(list, !kind->count ? atom + 1 : term[i] < 0 && i >= 2 ? -3 * atom : 3 * atom);
    }
    append(list, term[kind->n_atoms] + parameter_offset);
}

static void gather_terms(Assembly *assembly, const Piece *piece, const TermList *kind) {
    size_t count = 0;
    size_t width = (size_t)kind->n_atoms + 1;
    const int *terms = all_ints(piece, kind->flag, &count);
    GArray *list = list_of(assembly, kind->flag);
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    for (size_t at = 0; terms && at + width <= count; at += width) {
        int atoms[5];
        for (int i = 0; i < kind->n_atoms; i++)
            atoms[i] = term_atom(kind, terms[at + (size_t)i]);
        if (belongs_to(piece, atoms, kind->n_atoms))
            g_ptr_array_add(whole, (void *)(terms + at));
    }
    const Piece *own = assembly->pieces;
    int n_own = kind->count ? own->pointers[kind->parameters] : own->part->source->topology->n_maps;
    int offset = piece->is_second ? n_own : 0;
    for (int copy = 0; copy < piece->part->copies; copy++)
        for (guint i = 0; i < whole->len; i++)
            add_term(kind, piece, whole->pdata[i], copy, offset, list);
    if (kind->count)
        assembly->pointers[kind->count] = (int)(list->len / width);
}

static void gather_exclusions(const Piece *piece, GArray *pairs) {
    size_t count = 0;
    const int *counts = all_ints(piece, "NUMBER_EXCLUDED_ATOMS", &count);
    const int *excluded = all_ints(piece, "EXCLUDED_ATOMS_LIST", &count);
    for (int atom = 0; atom < piece->pointers[NATOM]; excluded += counts[atom++])
        for (int i = 0; i < counts[atom]; i++) {
            int ends[] = {atom, excluded[i] - 1};
            for (int copy = 0; copy < piece->part->copies && belongs_to(piece, ends, 2); copy++)
                g_array_append_vals(
                    pairs, &(Edge){place_of(piece, ends[0], copy), place_of(piece, ends[1], copy)},
                    1);
        }
}

/* Each atom lists the later ones, or a single 0. */
static void list_exclusions(Assembly *assembly, const GArray *pairs) {
    g_autoptr(Graph) excluded = graph_new(assembly->pointers[NATOM], pairs);
    GArray *list = list_of(assembly, "EXCLUDED_ATOMS_LIST");
    for (int atom = 0; atom < excluded->n_nodes; atom++) {
        guint before = list->len;
        for (int i = 0; i < graph_degree(excluded, atom); i++)
            if (graph_neighbours(excluded, atom)[i] > atom)
                append(list, graph_neighbours(excluded, atom)[i] + 1);
        if (list->len == before)
            append(list, 0);
        append(list_of(assembly, "NUMBER_EXCLUDED_ATOMS"), (int)(list->len - before));
    }
    assembly->pointers[NNB] = (int)list->len;
}

/* A type of the first source keeps any pair terms of its own, such as those of 12-6-4 ions. */
static int type_of(const Assembly *assembly, const Piece *piece, int atom) {
    const Topology *own = assembly->pieces->part->source->topology;
    const Topology *topology = piece->part->source->topology;
    if (!piece->is_second)
        return topology->type[atom];
    for (int i = 0; piece->part->joined && own->type_names && i < own->n_atoms; i++)
        if (g_str_equal(own->type_names[i], topology->type_names[atom]))
            return own->type[i];
    guint place = 0;
    GArray *added = assembly->added_types;
    while (place < added->len && g_array_index(added, int, place) != topology->type[atom])
        place++;
    if (place == added->len)
        append(added, topology->type[atom]);
    return own->n_types + (int)place;
}

static void gather_atoms(Assembly *assembly, const Piece *piece) {
    const Structure *names = piece->part->source->topology->names;
    int *pointers = assembly->pointers;
    for (guint i = 0, start = 0; i < piece_size(piece); i++) {
        int atom = kept_atom(piece, i);
        append(list_of(assembly, "ATOM_TYPE_INDEX"), type_of(assembly, piece, atom) + 1);
        pointers[NUMEXTRA] += !names->atoms[atom].number;
        if (i < start)
            continue;
        int size = structure_residue_end(names, atom) - atom;
        append(list_of(assembly, "RESIDUE_POINTER"), piece->first + (int)i + 1);
        pointers[NRES]++;
        pointers[NMXRS] = MAX(pointers[NMXRS], size);
        start = i + (guint)size;
    }
}

/* Writes the values of one section in Fortran's columns. */
typedef struct {
    GString *out;
    int per_line, count;
} Columns;

static Columns columns_begin(GString *out, const char *flag, int per_line, const char *format) {
    g_string_append_printf(out, "%%FLAG %s\n%%FORMAT(%d%s)\n", flag, per_line, format);
    return (Columns){out, per_line, 0};
}

static void columns_put(Columns *columns, const char *field) {
    g_string_append(columns->out, field);
    if (++columns->count % columns->per_line == 0)
        g_string_append_c(columns->out, '\n');
}

static void columns_end(Columns *columns) {
    if (columns->count % columns->per_line || !columns->count)
        g_string_append_c(columns->out, '\n');
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, columns_end)

#define PUT(columns, format, value)                                                                \
    do {                                                                                           \
        char field[32];                                                                            \
        g_snprintf(field, sizeof field, format, value);                                            \
        columns_put(columns, field);                                                               \
    } while (0)

static void write_ints(GString *out, const char *flag, const int *values, size_t count) {
    g_auto(Columns) columns = columns_begin(out, flag, 10, "I8");
    for (size_t i = 0; i < count; i++)
        PUT(&columns, "%8d", values[i]);
}

static void write_names(const Assembly *assembly, const char *flag) {
    g_auto(Columns) columns = columns_begin(assembly->out, flag, 20, "a4");
    EACH_PIECE(piece, assembly) {
        const SectionName *names =
            section_names(piece->sections, flag, (size_t)piece->pointers[NATOM]);
        for (guint i = 0; names && i < piece_size(piece); i++)
            PUT(&columns, "%-4s", names[kept_atom(piece, i)].text);
    }
}

static void write_numbers(const Assembly *assembly, const char *flag, bool are_whole) {
    g_auto(Columns) columns =
        columns_begin(assembly->out, flag, are_whole ? 10 : 5, are_whole ? "I8" : "E16.8");
    EACH_PIECE(piece, assembly) {
        const double *values = section_reals(piece->sections, flag, (size_t)piece->pointers[NATOM]);
        for (guint i = 0; values && i < piece_size(piece); i++)
            PUT(&columns, are_whole ? "%8.0f" : "%16.8E", values[kept_atom(piece, i)]);
    }
}

static void write_residue_labels(const Assembly *assembly) {
    g_auto(Columns) columns = columns_begin(assembly->out, "RESIDUE_LABEL", 20, "a4");
    EACH_PIECE(piece, assembly) {
        const Structure *names = piece->part->source->topology->names;
        for (guint i = 0; i < piece_size(piece);
             i += (guint)(structure_residue_end(names, kept_atom(piece, i)) - kept_atom(piece, i)))
            PUT(&columns, "%-4s", names->atoms[kept_atom(piece, i)].residue_name);
    }
}

static void write_parameters(const Assembly *assembly, const char *flag) {
    g_auto(Columns) columns = columns_begin(assembly->out, flag, 5, "E16.8");
    const Piece *pieces[] = {assembly->pieces, assembly->second};
    for (int k = 0; k < 2 && pieces[k]; k++) {
        size_t count = section_count(pieces[k]->sections, flag);
        const double *values = section_reals(pieces[k]->sections, flag, count);
        for (size_t i = 0; values && i < count; i++)
            PUT(&columns, "%16.8E", values[i]);
    }
}

/* A source's Lennard-Jones coefficients as squares, [A, B, C][n_types][n_types]. */
static double *pair_tables(const Piece *piece) {
    size_t n = (size_t)piece->pointers[NTYPES];
    const int *index = section_ints(piece->sections, "NONBONDED_PARM_INDEX", n * n);
    double *tables = g_new0(double, 3 * n * n);
    for (size_t k = 0; k < 3; k++) {
        g_autofree char *flag = g_strdup_printf("LENNARD_JONES_%cCOEF", (int)('A' + k));
        const double *values = section_exists(piece->sections, flag)
                                   ? section_reals(piece->sections, flag, (n * n + n) / 2)
                                   : NULL;
        for (size_t i = 0; values && i < n * n; i++)
            tables[k * n * n + i] = index[i] > 0 ? values[index[i] - 1] : 0;
    }
    return tables;
}

/* Coefficient A, B or C of two types, from the A and B of each with itself. */
static double mixed(int which, double a1, double b1, double a2, double b2) {
    if (which == 2 || a1 <= 0 || b1 <= 0 || a2 <= 0 || b2 <= 0)
        return 0;
    double sixth = pow((pow(2 * a1 / b1, 1.0 / 6) + pow(2 * a2 / b2, 1.0 / 6)) / 2, 6);
    double depth = b1 * b2 / (4 * sqrt(a1 * a2));
    return which ? 2 * depth * sixth : depth * sixth * sixth;
}

static void write_pair_table(const Assembly *assembly, const char *flag) {
    g_auto(Columns) columns = columns_begin(assembly->out, flag, 5, "E16.8");
    int which = flag[strlen("LENNARD_JONES_")] - 'A';
    int n = assembly->pieces->pointers[NTYPES];
    const Piece *second = assembly->second ? assembly->second : assembly->pieces;
    int m = second->pointers[NTYPES];
    g_autofree double *own = pair_tables(assembly->pieces);
    g_autofree double *added = pair_tables(second);
    for (int i = 0; i < assembly->pointers[NTYPES]; i++)
        for (int j = 0; j <= i; j++) {
            int a = i < n ? 0 : g_array_index(assembly->added_types, int, i - n);
            int b = j < n ? 0 : g_array_index(assembly->added_types, int, j - n);
            PUT(&columns, "%16.8E",
                i < n    ? own[(which * n + i) * n + j]
                : j >= n ? added[(which * m + a) * m + b]
                         : mixed(which, own[j * n + j], own[(n + j) * n + j], added[a * m + a],
                                 added[(m + a) * m + a]));
        }
}

/* The second source's maps follow the last of the first's. */
static void write_map(const Assembly *assembly, const char *flag) {
    int n_own = assembly->pieces->part->source->topology->n_maps;
    const Topology *added = assembly->second ? assembly->second->part->source->topology : NULL;
    g_autofree char *last = g_strdup_printf("CMAP_PARAMETER_%02d", n_own);
    section_copy(assembly->pieces->sections, flag, assembly->out);
    for (int map = 0; added && g_str_equal(flag, last) && map < added->n_maps; map++) {
        g_autofree char *name = g_strdup_printf("CMAP_PARAMETER_%02d", n_own + map + 1);
        g_auto(Columns) columns = columns_begin(assembly->out, name, 8, "F9.5");
        for (int i = 0; i < added->maps[map].size * added->maps[map].size; i++)
            PUT(&columns, "%9.5f", added->maps[map].energy[i] * KCAL_PER_HARTREE);
    }
}

static void write_section(Assembly *assembly, const char *flag) {
    const GArray *list = g_hash_table_lookup(assembly->lists, flag);
    if (list)
        write_ints(assembly->out, flag, (const int *)list->data, list->len);
    else if (g_str_equal(flag, "POINTERS"))
        write_ints(assembly->out, flag, assembly->pointers, N_POINTERS);
    else if (g_str_equal(flag, "RESIDUE_LABEL"))
        write_residue_labels(assembly);
    else if (words_contain(NAMES_BY_ATOM, flag))
        write_names(assembly, flag);
    else if (words_contain(REALS_BY_ATOM " " INTS_BY_ATOM, flag))
        write_numbers(assembly, flag, words_contain(INTS_BY_ATOM, flag));
    else if (words_contain(PARAMETERS, flag))
        write_parameters(assembly, flag);
    else if (words_contain(PAIR_TABLES, flag))
        write_pair_table(assembly, flag);
    else if (g_str_has_prefix(flag, "CMAP_PARAMETER"))
        write_map(assembly, flag);
    else if (words_contain(UNCHANGED, flag))
        section_copy(assembly->pieces->sections, flag, assembly->out);
}

static void gather_maps(Assembly *assembly) {
    GArray *sizes = list_of(assembly, "CMAP_RESOLUTION");
    const Piece *pieces[] = {assembly->pieces, assembly->second};
    for (int k = 0; k < 2 && pieces[k]; k++)
        for (int map = 0; map < pieces[k]->part->source->topology->n_maps; map++)
            append(sizes, pieces[k]->part->source->topology->maps[map].size);
    append(list_of(assembly, "CMAP_COUNT"), (int)list_of(assembly, "CMAP_INDEX")->len / 6);
    append(list_of(assembly, "CMAP_COUNT"), (int)sizes->len);
}

static void gather(Assembly *assembly) {
    const Piece *last = &assembly->pieces[assembly->n_pieces - 1];
    g_autoptr(GArray) excluded = g_array_new(FALSE, FALSE, sizeof(Edge));
    int *pointers = assembly->pointers;
    for (int i = 0; i < IFPERT; i++)
        pointers[i] = assembly->pieces->pointers[i];
    pointers[NRES] = 0;
    pointers[NATOM] = last->first + (int)piece_size(last);
    for (int i = 0; assembly->second && i < 3; i++) {
        int pointer = (const int[]){NUMBND, NUMANG, NPTRA}[i];
        pointers[pointer] += assembly->second->pointers[pointer];
    }
    EACH_PIECE(piece, assembly) {
        gather_atoms(assembly, piece);
        gather_exclusions(piece, excluded);
        for (size_t i = 0; i < G_N_ELEMENTS(term_lists); i++)
            gather_terms(assembly, piece, &term_lists[i]);
    }
    list_exclusions(assembly, excluded);
    pointers[NTYPES] += (int)assembly->added_types->len;
    pointers[MBONA] = pointers[NBONA];
    pointers[MTHETA] = pointers[NTHETA];
    pointers[MPHIA] = pointers[NPHIA];
    for (int i = 0; i < pointers[NTYPES]; i++)
        for (int j = 0; j < pointers[NTYPES]; j++)
            append(list_of(assembly, "NONBONDED_PARM_INDEX"),
                   MAX(i, j) * (MAX(i, j) + 1) / 2 + MIN(i, j) + 1);
    gather_maps(assembly);
}

static Piece piece_of(const Parm7Part *part, Sections *sections, int first) {
    int n_atoms = part->source->topology->n_atoms;
    Piece piece = {part,
                   sections,
                   section_ints(sections, "POINTERS", section_count(sections, "POINTERS")),
                   .place = g_new(int, n_atoms),
                   g_array_new(FALSE, FALSE, sizeof(int)),
                   first};
    for (int atom = 0; atom < n_atoms; atom++) {
        int joined = part->joined ? part->joined[atom] : -1;
        piece.place[atom] = part->kept[atom] ? first + (int)piece.atoms->len : joined;
        if (part->kept[atom])
            append(piece.atoms, atom);
    }
    return piece;
}

static bool check_carried(const Sections *sections, const char *path, Error *error) {
    const GPtrArray *flags = sections_flags(sections);
    for (guint i = 0; i < flags->len; i++)
        if (words_contain(NOT_CARRIED, flags->pdata[i]))
            return fail(error, ERROR_INPUT, "build the new topology with tleap",
                        "%s has a section %s, which cannot be carried into a new topology", path,
                        (char *)flags->pdata[i]);
    return true;
}

GString *parm7_assemble(const Parm7Part *parts, int n_parts, Error *error) {
    g_assert(n_parts > 0);
    g_autoptr(Sections) own = sections_new(parts->source->text, parts->source->path, error);
    g_autoptr(Sections) added = NULL;
    if (!check_carried(own, parts->source->path, error))
        return NULL;
    g_autofree Piece *pieces = g_new0(Piece, n_parts);
    g_autoptr(GHashTable) lists =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GString) out =
        g_string_new("%VERSION  VERSION_STAMP = V0001.000  DATE = 01/01/00  00:00:00\n");
    g_autoptr(GArray) added_types = g_array_new(FALSE, FALSE, sizeof(int));
    Assembly assembly = {pieces, n_parts, .added_types = added_types, .lists = lists, .out = out};
    for (int i = 0; i < n_parts; i++) {
        bool is_second = parts[i].source != parts->source;
        if (is_second && !added)
            added = sections_new(parts[i].source->text, parts[i].source->path, error);
        pieces[i] = piece_of(&parts[i], is_second ? added : own,
                             i ? pieces[i - 1].first + (int)piece_size(&pieces[i - 1]) : 0);
        pieces[i].is_second = is_second;
        assembly.second = is_second ? &pieces[i] : assembly.second;
    }
    gather(&assembly);
    for (guint i = 0; i < sections_flags(own)->len; i++)
        write_section(&assembly, sections_flags(own)->pdata[i]);
    for (int i = 0; i < n_parts; i++) {
        g_free(pieces[i].place);
        g_array_unref(pieces[i].atoms);
    }
    return sections_failed(own) || (added && sections_failed(added)) ? NULL : g_steal_pointer(&out);
}
