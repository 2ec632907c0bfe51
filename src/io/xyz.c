#include "io/xyz.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/units.h"

#define LAYOUT_HINT                                                                                \
    "an XYZ file has the atom count, a comment line, and then `element x y z` for each atom"

enum { SHORTEST_ROW = 7 }; /* "H 0 0 0" */

static bool next_filled(Lines *lines, Span *line) {
    while (lines_next(lines, line))
        if (span_trim(*line).length)
            return true;
    return false;
}

/* Many programs number their atoms, as in C1 or Cl12. CA1 or HG1 may as well be a protein's. */
static Span without_serial(Span label) {
    Span symbol = label;
    while (symbol.length && g_ascii_isdigit(symbol.data[symbol.length - 1]))
        symbol.length--;
    return symbol.length == 1 || (symbol.length == 2 && g_ascii_islower(symbol.data[1])) ? symbol
                                                                                         : label;
}

static bool parse_row(Span line, Atom *atom, double x[3], Error *error) {
    Span symbol = span_next_word(&line);
    if (!span_to_int(symbol, &atom->number))
        atom->number = element_by_symbol(without_serial(symbol));
    bool extra_point = span_is(symbol, "X") || span_is(symbol, "EP");
    if (!extra_point && (atom->number < 1 || atom->number > ELEMENT_LAST))
        return fail(error, ERROR_INPUT, LAYOUT_HINT, "'%.*s' is not an element", SPAN_ARG(symbol));
    for (int axis = 0; axis < 3; axis++) {
        Span word = span_next_word(&line);
        if (!span_to_double(word, &x[axis]) || fabs(x[axis]) > FARTHEST_COORDINATE)
            return fail(error, ERROR_INPUT, "give three numbers, with a point as the decimal mark",
                        "'%.*s' is not a coordinate", SPAN_ARG(word));
        x[axis] *= BOHR_PER_ANGSTROM;
    }
    return true;
}

/* What follows the first frame must be further frames, or else its count was too low. */
static bool count_frames(Lines *lines, Structure *structure, Error *error) {
    for (Span line; next_filled(lines, &line); structure->n_frames++) {
        int count = 0;
        if (!span_to_int(line, &count) || count < 1)
            return fail(error, ERROR_INPUT, "correct the count in the first line",
                        "there is more than the %d atoms announced", structure->n_atoms);
        lines_next(lines, &line);
        while (count > 0 && next_filled(lines, &line))
            count--;
    }
    return true;
}

static bool parse_frame(Lines *lines, Structure **out, Span *comment, Error *error) {
    Span line = span_of("");
    int count = 0;
    if (!next_filled(lines, &line) || !span_to_int(span_next_word(&line), &count) || count < 1)
        return fail(error, ERROR_INPUT, LAYOUT_HINT, "expected the number of atoms");
    if (count > STRUCTURE_MAX_ATOMS || (size_t)count * SHORTEST_ROW > lines->rest.length)
        return fail(error, ERROR_INPUT, LAYOUT_HINT, "the file is too short for %d atoms", count);
    Structure *structure = *out = structure_new(count);
    lines_next(lines, comment);
    for (size_t i = 0; i < (size_t)count; i++) {
        if (!next_filled(lines, &line))
            return fail(error, ERROR_INPUT, LAYOUT_HINT, "the file ends after %zu of %d atoms", i,
                        count);
        if (!parse_row(line, &structure->atoms[i], structure->x + 3 * i, error))
            return false;
    }
    return true;
}

static Structure *refuse(const Lines *lines, const char *path, Error *error) {
    error_prefix(error, "%s, line %zu: ", path, MAX(lines->number, 1));
    return NULL;
}

Structure *xyz_next_frame(Lines *lines, Span *comment, const char *path, Error *error) {
    g_autoptr(Structure) structure = NULL;
    if (!parse_frame(lines, &structure, comment, error))
        return refuse(lines, path, error);
    return g_steal_pointer(&structure);
}

bool xyz_has_frame(Lines lines) {
    Span line;
    return next_filled(&lines, &line);
}

Structure *xyz_parse(const GString *text, const char *path, Error *error) {
    Lines lines = lines_of(text);
    Span comment;
    g_autoptr(Structure) structure = xyz_next_frame(&lines, &comment, path, error);
    if (structure && !count_frames(&lines, structure, error))
        return refuse(&lines, path, error);
    return g_steal_pointer(&structure);
}

static char *print_atom(const Structure *structure, int atom, Vec position) {
    return g_strdup_printf("%-2s %16.10f %16.10f %16.10f\n",
                           element_symbol(structure->atoms[atom].number), position.x, position.y,
                           position.z);
}

void xyz_write_frame(FILE *out, const Structure *structure, const double *x, double energy,
                     AtomLines *memory) {
    fprintf(out, isnan(energy) ? "%d\n\n" : "%d\n%.10f\n", structure->n_atoms, energy);
    atom_lines_write(memory, out, structure, x, print_atom);
}

void xyz_write_commented(FILE *out, const Structure *structure, const double *x,
                         const char *comment) {
    fprintf(out, "%d\n%s\n", structure->n_atoms, comment);
    atom_lines_write(NULL, out, structure, x, print_atom);
}
