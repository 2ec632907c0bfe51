#include "io/restart.h"

#include "base/text.h"
#include "chem/units.h"

#define LAYOUT_HINT                                                                                \
    "a restart has a title, the atom count, and then six 12-column numbers to a line; write it "   \
    "again with cpptraj or ParmEd"

enum { FIELD_WIDTH = 12 }; /* fields may touch, so they cannot be split at spaces */

static bool parse_positions(Lines *lines, Structure *structure, Error *error) {
    size_t wanted = 3 * (size_t)structure->n_atoms;
    size_t filled = 0;
    for (Span line; filled < wanted && lines_next(lines, &line);)
        for (; filled < wanted && span_trim(line).length;
             line = span_slice(line, FIELD_WIDTH, SIZE_MAX)) {
            Span field = span_slice(line, 0, FIELD_WIDTH);
            if (field.length < FIELD_WIDTH || !span_to_double(field, &structure->x[filled]) ||
                fabs(structure->x[filled]) > FARTHEST_COORDINATE)
                return fail(error, ERROR_INPUT, LAYOUT_HINT, "'%.*s' is not a whole coordinate",
                            SPAN_ARG(field));
            structure->x[filled++] *= BOHR_PER_ANGSTROM;
        }
    return filled == wanted ||
           fail(error, ERROR_INPUT, LAYOUT_HINT, "the file ends after %zu of %d atoms", filled / 3,
                structure->n_atoms);
}

/* The box is a line of its own after the positions, or after as many lines of velocities. Old
 * files give only its lengths. With one or two atoms, it cannot be told from their velocities. */
static PeriodicBox parse_box(Lines lines, int n_atoms) {
    Span last = span_of("");
    int n_lines = 0;
    for (Span line; lines_next(&lines, &line);)
        if (span_trim(line).length) {
            last = line;
            n_lines++;
        }
    if (n_atoms <= 2 || (n_lines != 1 && n_lines != (n_atoms + 1) / 2 + 1))
        return (PeriodicBox){0};
    double values[6] = {0, 0, 0, 90, 90, 90};
    for (size_t i = 0; i < G_N_ELEMENTS(values) && span_trim(last).length; i++) {
        if (!span_to_double(span_slice(last, 0, FIELD_WIDTH), &values[i]))
            return (PeriodicBox){0};
        last = span_slice(last, FIELD_WIDTH, SIZE_MAX);
    }
    return box_from_parameters(values, values + 3);
}

static bool parse(Lines *lines, Structure **out, Error *error) {
    Span line = span_of("");
    int count = 0;
    lines_next(lines, &line); /* the title */
    while (lines_next(lines, &line) && span_trim(line).length == 0)
        continue;
    if (!span_to_int(span_next_word(&line), &count) || count < 1)
        return fail(error, ERROR_INPUT, LAYOUT_HINT, "expected the number of atoms");
    if (count > STRUCTURE_MAX_ATOMS || (size_t)count * 3 * FIELD_WIDTH > lines->rest.length)
        return fail(error, ERROR_INPUT, LAYOUT_HINT, "the file is too short for %d atoms", count);
    *out = structure_new(count);
    if (!parse_positions(lines, *out, error))
        return false;
    (*out)->box = parse_box(*lines, count);
    return true;
}

Structure *restart_parse(const GString *text, const char *path, Error *error) {
    Lines lines = lines_of(text);
    g_autoptr(Structure) structure = NULL;
    if (parse(&lines, &structure, error))
        return g_steal_pointer(&structure);
    error_prefix(error, "%s, line %zu: ", path, MAX(lines.number, 1));
    return NULL;
}
