#include "io/parm7_assemble.h"

#include "base/text.h"
#include "io/parm7_parts.h"

#include <math.h>

#define NAMES_BY_ATOM "ATOM_NAME AMBER_ATOM_TYPE TREE_CHAIN_CLASSIFICATION"
#define REALS_BY_ATOM "CHARGE MASS RADII SCREEN"
#define INTS_BY_ATOM "ATOMIC_NUMBER JOIN_ARRAY IROTAT"
#define PARAMETERS "BOND_FORCE_CONSTANT BOND_EQUIL_VALUE ANGLE_FORCE_CONSTANT ANGLE_EQUIL_VALUE"
#define PAIR_TABLES "LENNARD_JONES_ACOEF LENNARD_JONES_BCOEF LENNARD_JONES_CCOEF"
#define UNCHANGED                                                                                  \
    "TITLE FORCE_FIELD_TYPE DIHEDRAL_FORCE_CONSTANT DIHEDRAL_PERIODICITY DIHEDRAL_PHASE "          \
    "SCEE_SCALE_FACTOR SCNB_SCALE_FACTOR SOLTY HBOND_ACOEF HBOND_BCOEF HBCUT RADIUS_SET IPOL "     \
    "CMAP_RESOLUTION"
#define NOT_CARRIED "LENNARD_JONES_DCOEF VIRTUAL_SITE_FRAMES LES_NTYP PERT_BOND_ATOMS"

typedef struct {
    const char *flag;
    int n_atoms;
    int count, parameters; /* among the pointers; the first is 0 for CMAP */
} TermList;

static const TermList term_lists[] = {{"BONDS_INC_HYDROGEN", 2, NBONH, NUMBND},
                                      {"BONDS_WITHOUT_HYDROGEN", 2, NBONA, NUMBND},
                                      {"ANGLES_INC_HYDROGEN", 3, NTHETH, NUMANG},
                                      {"ANGLES_WITHOUT_HYDROGEN", 3, NTHETA, NUMANG},
                                      {"DIHEDRALS_INC_HYDROGEN", 4, NPHIH, NPTRA},
                                      {"DIHEDRALS_WITHOUT_HYDROGEN", 4, NPHIA, NPTRA},
                                      {"CMAP_INDEX", 5, 0, NPTRA}};

typedef struct {
    Sections *sections;
    const int *pointers;
    bool is_second;
    int *place;    /* by atom of the source: its index among the kept, or -1 */
    GArray *atoms; /* of int: the kept */
    int first, copies;
} Piece;

typedef struct {
    Piece *pieces;
    int n_pieces;
    const Piece *second; /* one from the second source, or NULL */
    int pointers[N_POINTERS];
    GHashTable *lists; /* by flag, the GArray of int for each section that counts atoms */
    GString *out;
} Assembly;

#define EACH_PIECE(piece, assembly)                                                                \
    for (const Piece *(piece) = (assembly)->pieces;                                                \
         (piece) < (assembly)->pieces + (assembly)->n_pieces; (piece)++)

static int kept_atom(const Piece *piece, guint i) {
    return g_array_index(piece->atoms, int, i % piece->atoms->len);
}

static guint piece_size(const Piece *piece) {
    return piece->atoms->len * (guint)piece->copies;
}

static int first_of_copy(const Piece *piece, int copy) {
    return piece->first + copy * (int)piece->atoms->len;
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
        atoms[i] =
            first_of_copy(piece, copy) + piece->place[kind->count ? abs(term[i]) / 3 : term[i] - 1];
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
        bool is_whole = true;
        for (const int *entry = terms + at; entry < terms + at + kind->n_atoms; entry++) {
            int atom = kind->count ? abs(*entry) / 3 : *entry - 1;
            is_whole &= atom >= 0 && atom < piece->pointers[NATOM] && piece->place[atom] >= 0;
        }
        if (is_whole)
            g_ptr_array_add(whole, (void *)(terms + at));
    }
    int offset = piece->is_second ? assembly->pieces->pointers[kind->parameters] : 0;
    for (int copy = 0; copy < piece->copies; copy++)
        for (guint i = 0; i < whole->len; i++)
            add_term(kind, piece, whole->pdata[i], copy, offset, list);
    if (kind->count)
        assembly->pointers[kind->count] = (int)(list->len / width);
}

/* An atom that excludes none has a single 0. */
static void gather_exclusions(Assembly *assembly, const Piece *piece) {
    size_t count = 0;
    const int *counts = all_ints(piece, "NUMBER_EXCLUDED_ATOMS", &count);
    const int *excluded = all_ints(piece, "EXCLUDED_ATOMS_LIST", &count);
    g_autofree int *starts = g_new0(int, piece->pointers[NATOM] + 1);
    for (int atom = 0; atom < piece->pointers[NATOM]; atom++)
        starts[atom + 1] = starts[atom] + counts[atom];
    GArray *list = list_of(assembly, "EXCLUDED_ATOMS_LIST");
    for (guint i = 0; i < piece_size(piece); i++) {
        guint before = list->len;
        int first = first_of_copy(piece, (int)(i / piece->atoms->len));
        for (int at = starts[kept_atom(piece, i)]; at < starts[kept_atom(piece, i) + 1]; at++)
            if (excluded[at] > 0 && piece->place[excluded[at] - 1] >= 0)
                append(list, first + piece->place[excluded[at] - 1] + 1);
        if (list->len == before)
            append(list, 0);
        append(list_of(assembly, "NUMBER_EXCLUDED_ATOMS"), (int)(list->len - before));
    }
    assembly->pointers[NNB] = (int)list->len;
}

static void gather_atoms(Assembly *assembly, const Piece *piece, const Topology *topology) {
    const Structure *names = topology->names;
    int *pointers = assembly->pointers;
    for (guint i = 0, start = 0; i < piece_size(piece); i++) {
        int atom = kept_atom(piece, i);
        append(list_of(assembly, "ATOM_TYPE_INDEX"),
               topology->type[atom] + 1 +
                   (piece->is_second ? assembly->pieces->pointers[NTYPES] : 0));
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

static void write_residue_labels(const Assembly *assembly, const Parm7Part *parts) {
    g_auto(Columns) columns = columns_begin(assembly->out, "RESIDUE_LABEL", 20, "a4");
    EACH_PIECE(piece, assembly) {
        const Structure *names = parts[piece - assembly->pieces].source->topology->names;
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
    int m = assembly->pointers[NTYPES] - n;
    g_autofree double *own = pair_tables(assembly->pieces);
    g_autofree double *added = pair_tables(assembly->second ? assembly->second : assembly->pieces);
    for (int i = 0; i < n + m; i++)
        for (int j = 0; j <= i; j++)
            PUT(&columns, "%16.8E",
                i < n    ? own[(which * n + i) * n + j]
                : j >= n ? added[(which * m + i - n) * m + j - n]
                         : mixed(which, own[j * n + j], own[(n + j) * n + j],
                                 added[(i - n) * (m + 1)], added[m * m + (i - n) * (m + 1)]));
}

static void write_section(Assembly *assembly, const Parm7Part *parts, const char *flag) {
    const GArray *list = g_hash_table_lookup(assembly->lists, flag);
    if (list)
        write_ints(assembly->out, flag, (const int *)list->data, list->len);
    else if (g_str_equal(flag, "POINTERS"))
        write_ints(assembly->out, flag, assembly->pointers, N_POINTERS);
    else if (g_str_equal(flag, "RESIDUE_LABEL"))
        write_residue_labels(assembly, parts);
    else if (words_contain(NAMES_BY_ATOM, flag))
        write_names(assembly, flag);
    else if (words_contain(REALS_BY_ATOM " " INTS_BY_ATOM, flag))
        write_numbers(assembly, flag, words_contain(INTS_BY_ATOM, flag));
    else if (words_contain(PARAMETERS, flag))
        write_parameters(assembly, flag);
    else if (words_contain(PAIR_TABLES, flag))
        write_pair_table(assembly, flag);
    else if (words_contain(UNCHANGED, flag) || g_str_has_prefix(flag, "CMAP_PARAMETER"))
        section_copy(assembly->pieces->sections, flag, assembly->out);
}

static void gather(Assembly *assembly, const Parm7Part *parts) {
    int *pointers = assembly->pointers;
    for (int i = 0; i < IFPERT; i++)
        pointers[i] = assembly->pieces->pointers[i];
    pointers[NRES] = 0;
    pointers[NATOM] = first_of_copy(&assembly->pieces[assembly->n_pieces - 1],
                                    parts[assembly->n_pieces - 1].copies);
    for (int i = 0; assembly->second && i < 3; i++) {
        int pointer = (const int[]){NTYPES, NUMBND, NUMANG}[i];
        pointers[pointer] += assembly->second->pointers[pointer];
    }
    EACH_PIECE(piece, assembly) {
        gather_atoms(assembly, piece, parts[piece - assembly->pieces].source->topology);
        gather_exclusions(assembly, piece);
        for (size_t i = 0; i < G_N_ELEMENTS(term_lists); i++)
            gather_terms(assembly, piece, &term_lists[i]);
    }
    pointers[MBONA] = pointers[NBONA];
    pointers[MTHETA] = pointers[NTHETA];
    pointers[MPHIA] = pointers[NPHIA];
    for (int i = 0; i < pointers[NTYPES]; i++)
        for (int j = 0; j < pointers[NTYPES]; j++)
            append(list_of(assembly, "NONBONDED_PARM_INDEX"),
                   MAX(i, j) * (MAX(i, j) + 1) / 2 + MIN(i, j) + 1);
    append(list_of(assembly, "CMAP_COUNT"), (int)list_of(assembly, "CMAP_INDEX")->len / 6);
    append(list_of(assembly, "CMAP_COUNT"), parts->source->topology->n_maps);
}

static Piece piece_of(const Parm7Part *part, Sections *sections, int first) {
    int n_atoms = part->source->topology->n_atoms;
    Piece piece = {sections,
                   section_ints(sections, "POINTERS", section_count(sections, "POINTERS")),
                   .place = g_new(int, n_atoms),
                   g_array_new(FALSE, FALSE, sizeof(int)),
                   first,
                   part->copies};
    for (int atom = 0; atom < n_atoms; atom++) {
        piece.place[atom] = part->kept[atom] ? (int)piece.atoms->len : -1;
        if (part->kept[atom])
            append(piece.atoms, atom);
    }
    return piece;
}

static bool check_carried(const Sections *sections, const char *path, Error *error) {
    const GPtrArray *flags = sections_flags(sections);
    for (guint i = 0; i < flags->len; i++)
        if (words_contain(NOT_CARRIED, flags->pdata[i]))
            return fail(error, ERROR_INPUT, "add the water with tleap's solvateCap",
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
    Assembly assembly = {pieces, n_parts, .lists = lists, .out = out};
    for (int i = 0; i < n_parts; i++) {
        bool is_second = parts[i].source != parts->source;
        if (is_second && !added)
            added = sections_new(parts[i].source->text, parts[i].source->path, error);
        pieces[i] = piece_of(&parts[i], is_second ? added : own,
                             i ? first_of_copy(&pieces[i - 1], parts[i - 1].copies) : 0);
        pieces[i].is_second = is_second;
        assembly.second = is_second ? &pieces[i] : assembly.second;
    }
    gather(&assembly, parts);
    for (guint i = 0; i < sections_flags(own)->len; i++)
        write_section(&assembly, parts, sections_flags(own)->pdata[i]);
    for (int i = 0; i < n_parts; i++) {
        g_free(pieces[i].place);
        g_array_unref(pieces[i].atoms);
    }
    return sections_failed(own) || (added && sections_failed(added)) ? NULL : g_steal_pointer(&out);
}
