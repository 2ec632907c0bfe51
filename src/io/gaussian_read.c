/* A Gaussian input file is paragraphs: the route, a title, and the charges with the atoms. */
#include "io/oniom_input.h"

#include <string.h>

#define ROW_HINT                                                                                   \
    "an atom's row is `element [0|-1] x y z [H|M|L]`, with points as decimal marks; convert a "    \
    "Z-matrix with newzmat"

enum { MOST_CHARGES = 12 };

/* Passes over comment lines, and cuts off comments. */
static bool next_line(Lines *lines, Span *line) {
    while (lines_next(lines, line))
        if (!span_starts_with(span_trim(*line), "!")) {
            *line = span_trim(span_next_field(line, '!'));
            return true;
        }
    return false;
}

/* Commas count as spaces, and what stands in brackets, such as (PDBName=CA), is blanked. */
static char *plain_row(Span line) {
    char *row = g_strndup(line.data, line.length);
    bool inside = false;
    for (char *c = row; *c; c++) {
        bool closes = *c == ')';
        inside |= *c == '(';
        if (inside || *c == ',')
            *c = ' ';
        inside &= !closes;
    }
    return row;
}

static bool read_route(Lines *lines, bool *in_bohr, Error *error) {
    Span line = span_of("");
    while (!span_starts_with(line, "#"))
        if (!next_line(lines, &line))
            return fail(error, ERROR_INPUT, "give a Gaussian input file, or say --mode orca",
                        "there is no route line, which begins with #");
    g_autoptr(GString) route = g_string_new("");
    do
        g_string_append_printf(route, "%.*s ", (int)line.length, line.data);
    while (next_line(lines, &line) && line.length);
    *in_bohr = g_regex_match_simple("\\bunits? *[=(][= (]*(\\w+,)*(au|bohrs?)\\b", route->str,
                                    G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return true;
}

static int read_integers(Span line, int values[MOST_CHARGES]) {
    g_autofree char *row = plain_row(line);
    Span rest = span_of(row);
    int count = 0;
    while (count < MOST_CHARGES && span_to_int(span_next_word(&rest), &values[count]))
        count++;
    return count;
}

/* The title may be missing, or look like anything, but no title is a line of integers with more
 * lines under it. Returns how many there are. */
static int find_charges(Lines *lines, int values[MOST_CHARGES]) {
    bool starts_paragraph = true;
    for (Span line; next_line(lines, &line); starts_paragraph = !line.length) {
        Lines ahead = *lines;
        Span next;
        int count = starts_paragraph ? read_integers(line, values) : 0;
        if (count >= 2 && next_line(&ahead, &next) && next.length)
            return count;
    }
    return 0;
}

/* `level` gets h, m, l, or 0 if the row names no layer. */
static bool parse_row(Span line, OniomInputAtom *atom, char *level, Error *error) {
    g_autofree char *row = plain_row(line);
    Span rest = span_of(row);
    atom->number = oniom_input_element(span_next_word(&rest));
    Span after_flag = rest;
    int flag = 0;
    if (span_to_int(span_next_word(&after_flag), &flag) &&
        oniom_input_take_position(&after_flag, atom->x))
        rest = after_flag;
    else if (oniom_input_take_position(&rest, atom->x))
        flag = 0;
    else
        atom->number = 0;
    Span layer = span_next_word(&rest);
    *level = g_ascii_tolower(*(layer.length ? layer.data : ""));
    atom->fixed = flag < 0;
    atom->layer = atom->fixed ? LAYER_FROZEN : LAYER_MOVABLE;
    if (*level == 'h')
        atom->layer = LAYER_ML;
    return (atom->number && strchr("hml", *level)) ||
           fail(error, ERROR_INPUT, ROW_HINT, "'%.*s' is not an element with Cartesian coordinates",
                SPAN_ARG(line));
}

static bool parse(Lines *lines, OniomInput *oniom_input, Error *error) {
    bool in_bohr = false;
    int values[MOST_CHARGES];
    if (!read_route(lines, &in_bohr, error))
        return false;
    int n_pairs = find_charges(lines, values) / 2;
    if (!n_pairs)
        return fail(error, ERROR_INPUT,
                    "the input file must hold its geometry, after the title and a blank line",
                    "there is no line of charge and multiplicity with atoms under it");
    g_autoptr(GArray) atoms = g_array_new(FALSE, FALSE, sizeof(OniomInputAtom));
    bool three_layers = false;
    for (Span line; next_line(lines, &line) && line.length;) {
        OniomInputAtom atom;
        char level = 0;
        if (!parse_row(line, &atom, &level, error))
            return false;
        if (!level) /* Gaussian's default */
            atom.layer = LAYER_ML;
        oniom_input->has_layers |= level != 0;
        three_layers |= level == 'm';
        g_array_append_val(atoms, atom);
    }
    /* The model's high level has the second pair, or of three layers the fourth; a pair that is
     * left out repeats the one before. */
    int pair = MIN(three_layers ? 4 : 2, n_pairs) - 1;
    if (!oniom_input->has_layers)
        pair = 0;
    oniom_input->charge = values[2 * pair];
    oniom_input->multiplicity = values[2 * pair + 1];
    oniom_input->lists_movable = true;
    oniom_input_set_atoms(oniom_input, atoms, in_bohr);
    return true;
}

OniomInput *gaussian_parse(const GString *text, const char *path, Error *error) {
    Lines lines = lines_of(text);
    g_autoptr(OniomInput) oniom_input = oniom_input_new(text);
    if (parse(&lines, oniom_input, error))
        return g_steal_pointer(&oniom_input);
    error_prefix(error, "%s, line %zu: ", path, MAX(lines.number, 1));
    return NULL;
}
