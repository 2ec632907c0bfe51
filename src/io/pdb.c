#include "io/pdb.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/residue.h"
#include "chem/units.h"

#include <string.h>

#define COLUMNS_HINT "PDB fields have fixed columns: save the file again from a molecular viewer"

/* Columns, from 0. */
enum {
    COLUMN_NAME = 12,
    COLUMN_ALTLOC = 16,
    COLUMN_RESIDUE_NUMBER = 22,
    COLUMN_X = 30,
    COLUMN_OCCUPANCY = 54,
    COLUMN_B_FACTOR = 60,
    COLUMN_ELEMENT = 76
};

/* In hybrid-36, as tleap, gemmi and cctbx write it, A000 follows 9999 and A0000 follows 99999. */
typedef struct {
    int width;
    int first;      /* the number that is written as A and zeros */
    int per_letter; /* 36^(width - 1) */
} Hybrid36;

static const Hybrid36 residue_numbers = {4, 10000, 46656};
static const Hybrid36 serial_numbers = {5, 100000, 1679616};

static bool is_atom(Span line) {
    return span_starts_with(line, "ATOM") || span_starts_with(line, "HETATM");
}

/* Behind spaces, a colour code, or the byte-order mark of a file that was appended. */
static bool hides_atom(Span line) {
    if (line.length < COLUMN_OCCUPANCY || (line.data[0] > ' ' && line.data[0] <= '~'))
        return false;
    for (size_t start = 1; start < COLUMN_NAME; start++)
        if (is_atom(span_slice(line, start, SIZE_MAX)))
            return true;
    return is_atom(span_trim(line));
}

static bool is_record(Span line, const char *name) {
    return span_is(span_trim(span_slice(line, 0, 6)), name);
}

static bool ends_model(Span line) {
    return is_record(line, "ENDMDL") || is_record(line, "END") || is_record(line, "MODEL");
}

static bool parse_optional(Span field, double *value) {
    return span_trim(field).length == 0 || span_to_double(field, value);
}

static bool parse_numbers(Span line, Atom *atom, double x[3], Error *error) {
    if (line.length < COLUMN_OCCUPANCY)
        return fail(error, ERROR_INPUT, "the file may be cut short: copy it again",
                    "the line ends before its coordinates do");
    for (size_t axis = 0; axis < 3; axis++) {
        size_t start = COLUMN_X + 8 * axis;
        if (!span_to_double(span_slice(line, start, 8), &x[axis]) ||
            fabs(x[axis]) > FARTHEST_COORDINATE)
            return fail(error, ERROR_INPUT, COLUMNS_HINT,
                        "'%.*s' in columns %zu-%zu is not a coordinate",
                        SPAN_ARG(span_slice(line, start, 8)), start + 1, start + 8);
        x[axis] *= BOHR_PER_ANGSTROM;
    }
    if (!parse_optional(span_slice(line, COLUMN_OCCUPANCY, 6), &atom->occupancy) ||
        !parse_optional(span_slice(line, COLUMN_B_FACTOR, 6), &atom->b_factor))
        return fail(error, ERROR_INPUT, COLUMNS_HINT,
                    "'%.*s' in columns 55-66 is not an occupancy and a B-factor",
                    SPAN_ARG(span_slice(line, COLUMN_OCCUPANCY, 12)));
    return true;
}

static void parse_residue_number(Span line, Atom *atom) {
    char *number = atom->residue_number;
    char *end = NULL;
    span_copy(span_slice(line, COLUMN_RESIDUE_NUMBER, 4), number, sizeof atom->residue_number);
    span_copy(span_slice(line, COLUMN_RESIDUE_NUMBER + 4, 1), atom->insertion,
              sizeof atom->insertion);
    int value = (int)g_ascii_strtoll(number, &end, 36);
    if (g_ascii_isalpha(number[0]) && end == number + residue_numbers.width) {
        g_snprintf(number, sizeof atom->residue_number, "%d",
                   value - 10 * residue_numbers.per_letter + residue_numbers.first);
    } else if (g_ascii_isdigit(atom->insertion[0])) { /* a fifth digit, as CHARMM and VMD write */
        g_strlcat(number, atom->insertion, sizeof atom->residue_number);
        atom->insertion[0] = '\0';
    }
}

static bool parse_atom(Span line, Atom *atom, double x[3], Error *error) {
    atom->hetero = span_starts_with(line, "HETATM");
    span_copy(span_slice(line, COLUMN_NAME, 4), atom->name, sizeof atom->name);
    span_copy(span_slice(line, COLUMN_ALTLOC, 1), atom->altloc, sizeof atom->altloc);
    span_copy(span_slice(line, 17, 4), atom->residue_name, sizeof atom->residue_name);
    span_copy(span_slice(line, 21, 1), atom->chain, sizeof atom->chain);
    parse_residue_number(line, atom);
    span_copy(span_slice(line, 72, 4), atom->segment, sizeof atom->segment);
    atom->number = element_by_symbol(span_slice(line, COLUMN_ELEMENT, 2));
    if (!parse_numbers(line, atom, x, error))
        return false;
    atom->long_symbol = line.data[COLUMN_NAME] != ' ';
    return atom->name[0] ||
           fail(error, ERROR_INPUT, COLUMNS_HINT, "columns 13-16 hold no atom name");
}

/* Counts the models, and the atoms of the first or of all. */
static bool survey(const GString *text, const char *path, bool all, int *n_atoms, int *n_models,
                   Error *error) {
    Lines lines = lines_of(text);
    bool in_model = false;
    for (Span line; lines_next(&lines, &line);) {
        if (is_atom(line)) {
            *n_models += !in_model;
            *n_atoms += all || *n_models == 1;
            in_model = true;
        } else if (ends_model(line)) {
            in_model = false;
        } else if (hides_atom(line)) {
            return fail(error, ERROR_INPUT, "remove what stands in front of it",
                        "%s, line %zu: an atom record must start in column 1", path, lines.number);
        }
    }
    if (*n_atoms == 0)
        return fail(error, ERROR_INPUT, "give a PDB file", "%s has no ATOM or HETATM records",
                    path);
    return *n_atoms <= STRUCTURE_MAX_ATOMS ||
           fail(error, ERROR_INPUT, "trim the system", "%s has more than %d atoms", path,
                STRUCTURE_MAX_ATOMS);
}

/* A name that starts in column 13 has a two-letter element, unless it fills all four columns, or
 * its writer starts every name there. */
static void confirm_long_symbols(Structure *structure) {
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        bool aligned = false;
        for (int i = start; i < end; i++)
            aligned |= !structure->atoms[i].long_symbol;
        for (Atom *atom = structure->atoms + start; atom < structure->atoms + end; atom++)
            atom->long_symbol &= aligned && strlen(atom->name) < 4;
    }
}

/* Simulation programs write the space group P 1 with one molecule, or leave either out. */
static PeriodicBox parse_box(Span line) {
    Span rest = span_slice(line, strlen("CRYST1"), SIZE_MAX);
    double values[6];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (!span_to_double(span_next_word(&rest), &values[i]))
            return (PeriodicBox){0};
    g_autofree char *symmetry = g_strndup(rest.data, rest.length);
    return g_regex_match_simple("^\\s*(P\\s*1)?(\\s+[01])?\\s*$", symmetry,
                                G_REGEX_RAW | G_REGEX_CASELESS, 0)
               ? box_from_parameters(values, values + 3)
               : (PeriodicBox){0};
}

/* A triclinic crystal is in P 1 too. Even without its header, it has B-factors and no hydrogens. */
static bool looks_refined(const Structure *structure) {
    bool varies = false;
    for (const Atom *atom = structure->atoms; atom < structure->atoms + structure->n_atoms;
         atom++) {
        if ((atom->number ? atom->number : residue_guess_element(atom)) == HYDROGEN)
            return false;
        varies |= fabs(atom->b_factor - structure->atoms[0].b_factor) > 0;
    }
    return varies;
}

static PeriodicBox find_box(const GString *text, const Structure *structure) {
    Lines lines = lines_of(text);
    for (Span line; lines_next(&lines, &line) && !is_record(line, "EXPDTA");)
        if (is_record(line, "CRYST1"))
            return looks_refined(structure) ? (PeriodicBox){0} : parse_box(line);
    return (PeriodicBox){0};
}

/* Does a second residue begin at `atom`, under the number and name of the one at `first`? Names
 * may recur within a ligand, so one that has a number is left whole. */
static bool begins_again(const Atom *first, const Atom *atom) {
    if (strcmp(atom->name, first->name) != 0 || atom->altloc[0] != first->altloc[0])
        return false;
    int charge = 0;
    ResidueClass class = residue_classify(atom->residue_name, &charge);
    return atom->residue_number[0] == '*' || class == RESIDUE_ION ||
           (class == RESIDUE_WATER && g_ascii_toupper(atom->name[0]) == 'O');
}

/* Fortran writes **** for a number beyond 9999, and some programs give all waters one number. Such
 * residues are told apart by their atoms' names, and the starred ones are counted on. */
static void separate_residues(Structure *structure) {
    Atom *atoms = structure->atoms;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        for (int i = start + 1; i < end; i++)
            atoms[i].starts_residue = begins_again(&atoms[start], &atoms[i]);
    }
    int number = 0;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        if (atoms[start].residue_number[0] != '*') {
            span_to_int(span_of(atoms[start].residue_number), &number);
            continue;
        }
        number = MAX(number + 1, residue_numbers.first);
        for (int i = start; i < end; i++)
            g_snprintf(atoms[i].residue_number, sizeof atoms[i].residue_number, "%d", number);
    }
}

static Structure *parse(const GString *text, const char *path, bool all, Error *error) {
    int n_atoms = 0;
    int n_models = 0;
    if (!survey(text, path, all, &n_atoms, &n_models, error))
        return NULL;
    g_autoptr(Structure) structure = structure_new(n_atoms);
    structure->n_frames = n_models;
    Lines lines = lines_of(text);
    size_t i = 0;
    int model = 0;
    for (Span line; i < (size_t)n_atoms && lines_next(&lines, &line);) {
        if (i > 0 && is_record(line, "TER"))
            structure->atoms[i - 1].ends_chain = true;
        if (i > 0 && ends_model(line))
            model = structure->atoms[i - 1].model + 1;
        if (!is_atom(line))
            continue;
        structure->atoms[i].model = model;
        if (!parse_atom(line, &structure->atoms[i], structure->x + 3 * i, error)) {
            error_prefix(error, "%s, line %zu: ", path, lines.number);
            return NULL;
        }
        i++;
    }
    separate_residues(structure);
    confirm_long_symbols(structure);
    structure->box = find_box(text, structure);
    return g_steal_pointer(&structure);
}

Structure *pdb_parse(const GString *text, const char *path, Error *error) {
    return parse(text, path, false, error);
}

Structure *pdb_parse_all(const GString *text, const char *path, Error *error) {
    return parse(text, path, true, error);
}

bool pdb_holds_names(const Atom *atom) {
    return strlen(atom->name) <= 4 && strlen(atom->residue_name) <= 4 && strlen(atom->chain) <= 1;
}

static bool fits_columns(Vec position) {
    return fmin(position.x, fmin(position.y, position.z)) > -999.9995 &&
           fmax(position.x, fmax(position.y, position.z)) < 9999.9995;
}

/* After ZZZZ it starts again at A000. */
static void encode(const Hybrid36 *code, int number, char out[8]) {
    g_snprintf(out, 8, "%d", number);
    if (number < code->first)
        return;
    int value = (number - code->first) % (26 * code->per_letter) + 10 * code->per_letter;
    out[code->width] = '\0';
    for (int i = code->width - 1; i >= 0; i--, value /= 36)
        out[i] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[value % 36];
}

static char *print_atom(const Structure *structure, int index, Vec position) {
    const Atom *atom = &structure->atoms[index];
    Capitals element = atom->number ? element_capitals(atom->number) : (Capitals){""};
    char name[6];
    char residue[6];
    char serial[8];
    char number[sizeof atom->residue_number];
    int value = 0;
    /* The element's symbol ends in column 14, unless the name needs all four columns. */
    g_snprintf(name, sizeof name, strlen(atom->name) < 4 && !element.text[1] ? " %s" : "%s",
               atom->name);
    g_snprintf(residue, sizeof residue, "%3s", atom->residue_name);
    g_strlcpy(number, atom->residue_number, sizeof number);
    encode(&serial_numbers, index + 1, serial);
    if (span_to_int(span_of(number), &value))
        encode(&residue_numbers, value, number);
    return g_strdup_printf(
        "%-6s%5s %-4.4s%1s%-4.4s%1s%4.4s%1s   %8.3f%8.3f%8.3f%6.2f%6.2f      %-4s%2s\n%s",
        atom->hetero ? "HETATM" : "ATOM", serial, name, atom->altloc, residue,
        strlen(atom->chain) > 1 ? "" : atom->chain, number, atom->insertion, position.x, position.y,
        position.z, CLAMP(atom->occupancy, -99, 999),
        isnan(atom->b_factor) ? 0 : CLAMP(atom->b_factor, -99, 999), atom->segment, element.text,
        atom->ends_chain ? "TER\n" : "");
}

bool pdb_write_model(FILE *out, const Structure *structure, const double *x, int model,
                     AtomLines *memory, Error *error) {
    for (int i = 0; i < structure->n_atoms; i++)
        if (!fits_columns(vec_scale(ANGSTROM_PER_BOHR, vec_at(x, i))))
            return fail(error, ERROR_INPUT, "centre the system, or pass --no-convert-files",
                        "%s lies too far out for a PDB file", atom_label(structure, i).text);
    if (model)
        fprintf(out, "MODEL %8d\n", model);
    atom_lines_write(memory, out, structure, x, print_atom);
    if (model)
        fputs("ENDMDL\n", out);
    return true;
}

void pdb_write_box(FILE *out, const PeriodicBox *box) {
    if (box->exists)
        fprintf(out, "CRYST1%9.3f%9.3f%9.3f%7.2f%7.2f%7.2f P 1           1\n", box->lengths[0],
                box->lengths[1], box->lengths[2], box->angles[0], box->angles[1], box->angles[2]);
}

void pdb_write_end(FILE *out) {
    fputs("END\n", out);
}

static void overwrite(GString *line, size_t column, const char *text) {
    while (line->len < column)
        g_string_append_c(line, ' ');
    g_string_overwrite(line, column, text);
}

static void edit_line(GString *line, const Atom *atom, AtomField field) {
    Span old = {line->str, line->len};
    char text[16];
    if (field == FIELD_ALTLOC) {
        overwrite(line, COLUMN_ALTLOC, atom->altloc[0] ? atom->altloc : " ");
    } else if (field == FIELD_ELEMENT) {
        g_snprintf(text, sizeof text, "%2s", element_capitals(atom->number).text);
        if (atom->number && atom->number != element_by_symbol(span_slice(old, COLUMN_ELEMENT, 2)))
            overwrite(line, COLUMN_ELEMENT, text);
    } else if (is_atom(old)) {
        if (span_trim(span_slice(old, COLUMN_OCCUPANCY, 6)).length == 0)
            overwrite(line, COLUMN_OCCUPANCY, "  1.00");
        g_snprintf(text, sizeof text, "%6.2f", atom->b_factor);
        overwrite(line, COLUMN_B_FACTOR, text);
    }
}

/* An atom that does not fit stays in the image that it had. */
static void edit_position(GString *line, Vec position) {
    char text[32];
    g_snprintf(text, sizeof text, "%8.3f%8.3f%8.3f", position.x, position.y, position.z);
    if (fits_columns(position))
        overwrite(line, COLUMN_X, text);
}

static bool follows_atom(Span line) {
    return span_starts_with(line, "ANISOU") || span_starts_with(line, "SIGATM") ||
           span_starts_with(line, "SIGUIJ");
}

GString *pdb_edit(const GString *text, const Structure *structure, AtomField field,
                  const bool *kept) {
    GString *out = g_string_sized_new(text->len);
    g_autoptr(GString) copy = g_string_new("");
    Lines lines = lines_of(text);
    int atom = -1;
    for (Span line; lines_next(&lines, &line);) {
        atom += is_atom(line);
        bool of_atom = atom >= 0 && (is_atom(line) || follows_atom(line));
        if (of_atom && kept && !kept[atom])
            continue;
        g_string_append_len(g_string_truncate(copy, 0), line.data, (gssize)line.length);
        if (of_atom)
            edit_line(copy, &structure->atoms[atom], field);
        if (field == FIELD_B_FACTOR_AND_POSITION && is_atom(line))
            edit_position(copy, vec_scale(ANGSTROM_PER_BOHR, vec_at(structure->x, atom)));
        g_string_append_c(g_string_append(out, copy->str), '\n');
    }
    return out;
}
