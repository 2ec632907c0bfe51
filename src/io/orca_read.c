#include "io/oniom_input.h"

#include "base/file.h"
#include "io/pdb.h"
#include "io/xyz.h"

#include <string.h>

#define GEOMETRY_HINT                                                                              \
    "give the geometry as `* xyz charge multiplicity`, a row `element x y z` for each atom, and "  \
    "`*`"
#define LIST_HINT "list atoms from 0, as in QMAtoms {0:5 9} end"

typedef struct {
    const char *path;
    Lines lines;
    GString *keywords; /* everything but comments and the geometry */
    GArray *atoms;     /* of DeckAtom */
    bool in_bohr;
} OrcaReader;

static bool next_line(OrcaReader *reader, Span *line) {
    while (lines_next(&reader->lines, line)) {
        *line = span_trim(span_next_field(line, '#'));
        if (line->length)
            return true;
    }
    return false;
}

static bool read_rows(OrcaReader *reader, Error *error) {
    for (Span line; next_line(reader, &line);) {
        if (span_starts_with(line, "*"))
            return true;
        Span rest = line;
        OniomInputAtom atom = {.number = oniom_input_element(span_next_word(&rest)),
                               .layer = LAYER_FROZEN};
        if (!atom.number || !oniom_input_take_position(&rest, atom.x))
            return fail(error, ERROR_INPUT, GEOMETRY_HINT,
                        "'%.*s' is not an element with Cartesian coordinates", SPAN_ARG(line));
        g_array_append_val(reader->atoms, atom);
    }
    return fail(error, ERROR_INPUT, GEOMETRY_HINT, "the geometry has no closing *");
}

static bool read_named_file(OrcaReader *reader, Span name, Error *error) {
    g_autofree char *directory = g_path_get_dirname(reader->path);
    g_autofree char *base = g_canonicalize_filename(directory, NULL);
    g_autofree char *file = g_strndup(name.data, name.length);
    g_autofree char *path =
        g_canonicalize_filename(g_strstrip(g_strdelimit(file, "\"", ' ')), base);
    if (!path_has_format(path, ".xyz .pdb"))
        return fail(error, ERROR_INPUT, GEOMETRY_HINT, "%s is neither an .xyz nor a .pdb file",
                    path);
    g_autoptr(GString) text = file_read_text(path, error);
    if (!text)
        return false;
    g_autoptr(Structure) structure =
        (words_contain(".xyz", path_suffix(path)) ? xyz_parse : pdb_parse)(text, path, error);
    for (int i = 0; structure && i < structure->n_atoms; i++) {
        OniomInputAtom atom = {.number = structure->atoms[i].number, .layer = LAYER_FROZEN};
        if (!atom.number)
            return fail(error, ERROR_INPUT, "run `mlmm add-elem-info` on it",
                        "%s gives no element for atom %d", path, i + 1);
        memcpy(atom.x, structure->x + 3 * (size_t)i, sizeof atom.x);
        g_array_append_val(reader->atoms, atom);
    }
    reader->in_bohr = true;
    return structure != NULL;
}

static bool read_geometry(OrcaReader *reader, Span line, OniomInput *oniom_input, Error *error) {
    Span rest = span_slice(line, 1, SIZE_MAX);
    Span kind = span_next_word(&rest);
    if (span_to_int(span_next_word(&rest), &oniom_input->charge) &&
        span_to_int(span_next_word(&rest), &oniom_input->multiplicity)) {
        if (span_is(kind, "xyz"))
            return read_rows(reader, error);
        if (span_is(kind, "xyzfile") || span_is(kind, "pdbfile"))
            return read_named_file(reader, rest, error);
    }
    return fail(error, ERROR_INPUT, GEOMETRY_HINT, "'%.*s' does not begin a Cartesian geometry",
                SPAN_ARG(line));
}

static bool read_lines(OrcaReader *reader, OniomInput *oniom_input, Error *error) {
    for (Span line; next_line(reader, &line) && !span_is(line, "$new_job");)
        if (!span_starts_with(line, "*"))
            g_string_append_printf(reader->keywords, "%.*s\n", (int)line.length, line.data);
        else if (reader->atoms->len)
            return fail(error, ERROR_INPUT, "keep one", "there is a second geometry");
        else if (!read_geometry(reader, line, oniom_input, error))
            return false;
    return reader->atoms->len || fail(error, ERROR_INPUT, GEOMETRY_HINT, "there is no geometry");
}

static bool mark_range(OrcaReader *reader, Span word, Layer layer) {
    Span rest = word;
    int first = 0;
    bool valid = span_to_int(span_next_field(&rest, ':'), &first);
    int last = first;
    valid &= !memchr(word.data, ':', word.length) || span_to_int(rest, &last);
    if (!valid || first < 0 || last < first || last >= (int)reader->atoms->len)
        return false;
    for (int i = first; i <= last; i++)
        g_array_index(reader->atoms, OniomInputAtom, i).layer = layer;
    return true;
}

static bool mark_list(OrcaReader *reader, const char *keyword, Layer layer, bool *found,
                      Error *error) {
    g_autofree char *pattern = g_strdup_printf("\\b%s[\\s=]*((?:\\{[^}]*\\}\\s*)+)", keyword);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    *found = g_regex_match(regex, reader->keywords->str, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *list = g_strdelimit(g_match_info_fetch(match, 1), "{},", ' ');
        Span rest = span_of(list);
        for (Span word = span_next_word(&rest); word.length; word = span_next_word(&rest))
            if (!mark_range(reader, word, layer))
                return fail(error, ERROR_INPUT, LIST_HINT,
                            "%s: '%.*s' in %s is not among the atoms 0:%u", reader->path,
                            SPAN_ARG(word), keyword, reader->atoms->len - 1);
    }
    return true;
}

OniomInput *orca_parse(const GString *text, const char *path, Error *error) {
    g_autoptr(GString) keywords = g_string_new("");
    g_autoptr(GArray) atoms = g_array_new(FALSE, FALSE, sizeof(OniomInputAtom));
    g_autoptr(OniomInput) oniom_input = oniom_input_new(text);
    OrcaReader reader = {path, lines_of(text), keywords, atoms, false};
    if (!read_lines(&reader, oniom_input, error)) {
        error_prefix(error, "%s, line %zu: ", path, MAX(reader.lines.number, 1));
        return NULL;
    }
    if (!mark_list(&reader, "ActiveAtoms", LAYER_MOVABLE, &oniom_input->lists_movable, error) ||
        !mark_list(&reader, "QMAtoms", LAYER_ML, &oniom_input->has_layers, error))
        return NULL;
    reader.in_bohr |= g_regex_match_simple("^!.*\\bbohrs\\b", keywords->str,
                                           G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_MULTILINE, 0);
    oniom_input_set_atoms(oniom_input, atoms, reader.in_bohr);
    return g_steal_pointer(&oniom_input);
}
