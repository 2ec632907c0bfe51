#include "chem/selection_language.h"

#include "chem/element.h"
#include "chem/region.h"
#include "chem/residue.h"
#include "chem/units.h"
#include "chem/valence.h"

#include <string.h>

#define SYNTAX_HINT                                                                                \
    "write terms such as \"CHO, ARG A:90 sidechain, SAM beyond C4' C5', water within 3 of CHO\"; " \
    "`mlmm inspect` lists the names"
#define FARTHEST 100.0 /* angstrom */

enum { LONGEST_SELECTION = 20000, MOST_COSTLY_TERMS = 64 };

typedef struct {
    SelectionScope scope;
    const Structure *structure;
    Span rest; /* of the term */
    int n_costly;
    Error *error;
} Parser;

typedef struct {
    Span chain, name, number;
    int first, last; /* of a range, if `is_range` */
    bool is_range;
} ResiduePattern;

static Span peek(const Parser *parser) {
    Span rest = parser->rest;
    return span_next_word(&rest);
}

static bool takes(Parser *parser, const char *words) {
    char word[16];
    span_copy(peek(parser), word, sizeof word);
    return word[0] && words_contain(words, word) && span_next_word(&parser->rest).length;
}

static bool *new_mask(const Parser *parser) {
    return g_new0(bool, parser->structure->n_atoms);
}

static ResidueClass class_of(const Atom *atom) {
    return residue_classify(atom->residue_name, &(int){0});
}

/* A protonation state does not change which residue is meant. */
static bool is_named(const Atom *atom, Span name) {
    static const char *const families[] = {"HIS HID HIE HIP HIN HSD HSE HSP",
                                           "ASP ASH",
                                           "GLU GLH",
                                           "LYS LYN",
                                           "CYS CYM CYX",
                                           "TYR TYM",
                                           "ARG ARN"};
    char text[8];
    span_copy(name, text, sizeof text);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (words_contain(families[i], text))
            return words_contain(families[i], atom->residue_name);
    return span_is(name, atom->residue_name) ||
           (words_contain("water HOH WAT", text) && atom_is_in_water(atom));
}

static bool fits(const Atom *atom, const ResiduePattern *pattern) {
    int number = 0;
    size_t length = strlen(atom->residue_number);
    bool has_number =
        pattern->is_range
            ? span_to_int(span_of(atom->residue_number), &number) && number >= pattern->first &&
                  number <= pattern->last
            : !pattern->number.length ||
                  (span_starts_with(pattern->number, atom->residue_number) &&
                   span_is(span_slice(pattern->number, length, SIZE_MAX), atom->insertion));
    return has_number &&
           (!pattern->chain.length || span_equal(pattern->chain, span_of(atom->chain))) &&
           (!pattern->name.length || is_named(atom, pattern->name));
}

static Examples mark_residues(const Structure *structure, const ResiduePattern *pattern,
                              bool *mask) {
    Examples found = {0};
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        if (!fits(&structure->atoms[start], pattern))
            continue;
        memset(mask + start, true, (size_t)(end - start));
        examples_add(&found, "%s", residue_label(&structure->atoms[start]).text);
    }
    return found;
}

static Span without_chain(Span word, ResiduePattern *pattern) {
    if (memchr(word.data, ':', word.length))
        pattern->chain = span_next_field(&word, ':');
    return word;
}

static bool is_number(Span word) {
    size_t sign = word.length && word.data[0] == '-';
    return word.length > sign && g_ascii_isdigit(word.data[sign]);
}

static void set_number(ResiduePattern *pattern, Span word) {
    const char *dash = word.length > 1 ? memchr(word.data + 1, '-', word.length - 1) : NULL;
    size_t cut = dash ? (size_t)(dash - word.data) : 0;
    pattern->number = word;
    pattern->is_range = dash && span_to_int(span_slice(word, 0, cut), &pattern->first) &&
                        span_to_int(span_slice(word, cut + 1, SIZE_MAX), &pattern->last);
}

/* One word is tried as a number, then as a name, which may begin with a digit, and then as both. */
static Examples mark_by_one_word(const Structure *structure, ResiduePattern *pattern, Span word,
                                 bool *mask) {
    size_t n_letters = 0;
    while (n_letters < word.length && g_ascii_isalpha(word.data[n_letters]))
        n_letters++;
    size_t cuts[] = {0, word.length, n_letters};
    Examples found = {0};
    for (size_t i = 0; word.length && !found.count && i < G_N_ELEMENTS(cuts); i++) {
        pattern->name = span_slice(word, 0, cuts[i]);
        set_number(pattern, span_slice(word, cuts[i], SIZE_MAX));
        found = mark_residues(structure, pattern, mask);
    }
    return found;
}

static bool spans_chains(const Structure *structure, const bool *mask) {
    const char *first = NULL;
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        first = !first && mask[atom] ? structure->atoms[atom].chain : first;
        if (mask[atom] && strcmp(first, structure->atoms[atom].chain) != 0)
            return true;
    }
    return false;
}

static bool read_residues(Parser *parser, bool *mask) {
    bool every = takes(parser, "all") || parser->scope.allows_copies;
    ResiduePattern pattern = {0};
    Span whole = span_trim(parser->rest);
    Span word = without_chain(span_next_word(&parser->rest), &pattern);
    Examples found;
    if (word.length && is_number(without_chain(peek(parser), &(ResiduePattern){0}))) {
        pattern.name = word;
        set_number(&pattern, without_chain(span_next_word(&parser->rest), &pattern));
        found = mark_residues(parser->structure, &pattern, mask);
    } else {
        found = mark_by_one_word(parser->structure, &pattern, word, mask);
    }
    whole.length = (size_t)(parser->rest.data - whole.data);
    if (!found.count)
        return fail(parser->error, ERROR_USAGE, SYNTAX_HINT, "'%.*s' matches no residue",
                    SPAN_ARG(whole));
    return found.count == 1 || every ||
           (pattern.is_range && !spans_chains(parser->structure, mask)) ||
           fail(parser->error, ERROR_USAGE, "name one of them, or write \"all\" first",
                "'%.*s' matches %s", SPAN_ARG(whole), found.text);
}

static void keep_part(const Parser *parser, bool backbone, bool *mask) {
    for (int atom = 0; atom < parser->structure->n_atoms; atom++)
        mask[atom] = mask[atom] &&
                     atom_is_backbone(parser->structure, parser->scope.bonds, atom) == backbone;
}

static bool mark_named(Parser *parser, const bool *residues, bool *named) {
    Span name = span_next_word(&parser->rest);
    bool found = false;
    for (int atom = 0; atom < parser->structure->n_atoms; atom++)
        if (residues[atom] && span_is(name, parser->structure->atoms[atom].name))
            named[atom] = found = true;
    return found || fail(parser->error, ERROR_USAGE, SYNTAX_HINT, "the residue has no atom '%.*s'",
                         SPAN_ARG(name));
}

static bool keep_named(Parser *parser, bool *mask) {
    g_autofree bool *named = new_mask(parser);
    do
        if (!mark_named(parser, mask, named))
            return false;
    while (peek(parser).length);
    for (int atom = 0; atom < parser->structure->n_atoms; atom++)
        mask[atom] =
            named[atom] || named[atom_bearer(parser->structure, parser->scope.bonds, atom)];
    return true;
}

/* Marks the atoms of `residues` that can be reached from `atom` without a step onto `behind`.
 * Returns the number of bonds that lead there. */
static int walk(const Graph *bonds, int atom, const bool *residues, const bool *behind,
                bool *side) {
    g_autoptr(GArray) stack = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(int)), &atom, 1);
    int n_back = 0;
    side[atom] = true;
    for (guint head = 0; head < stack->len; head++) {
        int here = g_array_index(stack, int, head);
        for (int i = 0; i < graph_degree(bonds, here); i++) {
            int next = graph_neighbours(bonds, here)[i];
            n_back += behind[next];
            if (residues[next] && !behind[next] && !side[next]) {
                side[next] = true;
                g_array_append_val(stack, next);
            }
        }
    }
    return n_back;
}

static bool keep_beyond(Parser *parser, bool *mask) {
    g_autofree bool *behind = new_mask(parser);
    g_autofree bool *first = new_mask(parser);
    g_autofree bool *side = new_mask(parser);
    const Graph *bonds = parser->scope.bonds;
    if (!mark_named(parser, mask, behind) || !mark_named(parser, mask, first))
        return false;
    for (int atom = 0; atom < parser->structure->n_atoms; atom++) {
        bool is_bond = false;
        for (int i = 0; first[atom] && i < graph_degree(bonds, atom); i++)
            is_bond |= behind[graph_neighbours(bonds, atom)[i]];
        if (first[atom] && (!is_bond || walk(bonds, atom, mask, behind, side) != 1))
            return fail(parser->error, ERROR_USAGE,
                        "name the two atoms of a bond outside rings, the one to leave out first",
                        "the atoms after \"beyond\" are not bonded, or lie in a ring");
    }
    memcpy(mask, side, (size_t)parser->structure->n_atoms);
    return true;
}

static bool read_group(Parser *parser, bool *mask) {
    if (!read_residues(parser, mask))
        return false;
    if (takes(parser, "sidechain sidechains"))
        keep_part(parser, false, mask);
    else if (takes(parser, "backbone"))
        keep_part(parser, true, mask);
    else if (takes(parser, "beyond"))
        return keep_beyond(parser, mask);
    else if (takes(parser, "atoms") || peek(parser).length)
        return keep_named(parser, mask);
    return true;
}

static void mark_near(const Structure *structure, const bool *centre, double radius, bool *near) {
    for (int c = 0; c < structure->n_atoms; c++)
        for (int atom = 0; centre[c] && atom < structure->n_atoms; atom++)
            near[atom] = near[atom] || (structure->atoms[atom].number &&
                                        box_distance(&structure->box,
                                                     vec_between(structure->x, c, atom)) <= radius);
}

/* Proline's ring and glycine's hydrogen cannot be cut off the backbone. */
static bool is_in_side_chain(const Parser *parser, int atom) {
    const Atom *own = &parser->structure->atoms[atom];
    return class_of(own) == RESIDUE_AMINO_ACID &&
           !words_contain("PRO HYP ACE NME", own->residue_name) &&
           !atom_is_backbone(parser->structure, parser->scope.bonds, atom);
}

typedef enum { NEAR_GROUPS, NEAR_SIDE_CHAINS, NEAR_WATER } NearKind;

static bool read_within(Parser *parser, NearKind kind, bool *mask) {
    const Structure *structure = parser->structure;
    g_autofree bool *centre = new_mask(parser);
    g_autofree bool *near = new_mask(parser);
    Span word = span_next_word(&parser->rest);
    double radius = 0;
    if (!span_to_double(word, &radius) || radius < 0 || radius > FARTHEST)
        return fail(parser->error, ERROR_USAGE, SYNTAX_HINT, "'%.*s' is not a distance in Å",
                    SPAN_ARG(word));
    takes(parser, "of");
    if (!read_group(parser, centre))
        return false;
    mark_near(structure, centre, radius * BOHR_PER_ANGSTROM, near);
    for (int atom = 0; kind != NEAR_GROUPS && atom < structure->n_atoms; atom++)
        near[atom] = near[atom] && (kind == NEAR_WATER ? atom_is_in_water(&structure->atoms[atom])
                                                       : is_in_side_chain(parser, atom));
    region_add_groups(structure, parser->scope.bonds, near, 0, mask);
    return true;
}

static bool read_automatic(Parser *parser, bool *mask) {
    g_autofree bool *reacting = new_mask(parser);
    const SelectionScope *scope = &parser->scope;
    if (peek(parser).length
            ? !read_group(parser, reacting)
            : scope->find_reacting &&
                  !scope->find_reacting(parser->structure, scope->context, reacting, parser->error))
        return false;
    if (!memchr(reacting, true, (size_t)parser->structure->n_atoms))
        return fail(parser->error, ERROR_USAGE,
                    "name them, as in \"auto SER 195 OG, auto LIG C7\" or \"auto ZN\"",
                    "nothing says which atoms react");
    region_add_automatic(parser->structure, scope->bonds, reacting, mask);
    return true;
}

/* "auto" and "within" add to what is there, so that they cut where all terms together need it. */
static bool read_term(Parser *parser, bool *mask) {
    bool removes = takes(parser, "not");
    g_autofree bool *own = new_mask(parser);
    Span before = parser->rest;
    NearKind kind = takes(parser, "sidechain sidechains") ? NEAR_SIDE_CHAINS
                    : takes(parser, "water waters")       ? NEAR_WATER
                                                          : NEAR_GROUPS;
    bool is_near = takes(parser, "within");
    parser->rest = is_near ? parser->rest : before;
    bool is_automatic = !is_near && takes(parser, "auto");
    bool *grown = removes ? own : mask;
    if ((is_near || is_automatic) && ++parser->n_costly > MOST_COSTLY_TERMS)
        return fail(parser->error, ERROR_USAGE, "join some of them",
                    "more than %d terms have \"within\" or \"auto\"", MOST_COSTLY_TERMS);
    if (!(is_near        ? read_within(parser, kind, grown)
          : is_automatic ? read_automatic(parser, grown)
                         : read_group(parser, own)))
        return false;
    if (peek(parser).length)
        return fail(parser->error, ERROR_USAGE, SYNTAX_HINT, "a comma must come before '%.*s'",
                    SPAN_ARG(peek(parser)));
    if (!is_near && !is_automatic && !memchr(own, true, (size_t)parser->structure->n_atoms))
        return fail(parser->error, ERROR_USAGE, "leave that term out",
                    "the residue has no such part");
    for (int atom = 0; atom < parser->structure->n_atoms; atom++)
        mask[atom] = own[atom] ? !removes : mask[atom];
    return true;
}

bool select_by_names(SelectionScope scope, const char *text, bool *mask, Error *error) {
    const Structure *structure = scope.structure;
    if (strlen(text) > LONGEST_SELECTION)
        return fail(error, ERROR_USAGE, "give the atoms as a PDB file",
                    "a selection may have %d characters", LONGEST_SELECTION);
    if (!structure_has_names(structure))
        return fail(error, ERROR_USAGE, "give a topology with --parm, or a PDB file",
                    "the structure has no names to select by");
    g_autoptr(Graph) judged = scope.bonds ? NULL : valence_bonds(structure);
    scope.bonds = scope.bonds ? scope.bonds : judged;
    g_autoptr(GString) plain = g_string_new(text);
    text_make_spaces_plain(plain);
    Parser parser = {scope, structure, .error = error};
    for (Span rest = span_of(g_strdelimit(plain->str, ";\n", ',')); rest.length;) {
        Span term = parser.rest = span_trim(span_next_field(&rest, ','));
        if (term.length && !read_term(&parser, mask)) {
            error_prefix(error, "in \"%.*s\": ", SPAN_ARG(term));
            return false;
        }
    }
    return memchr(mask, true, (size_t)structure->n_atoms) ||
           fail(error, ERROR_USAGE, SYNTAX_HINT, "no atom is selected");
}

static void append_part(GString *text, const Structure *structure, const Graph *bonds,
                        const bool *mask, int start, int end) {
    bool is_whole = true;
    bool is_side_chain = true;
    for (int atom = start; atom < end; atom++) {
        is_whole &= mask[atom] || !structure->atoms[atom].number;
        is_side_chain &= mask[atom] != atom_is_backbone(structure, bonds, atom);
    }
    if (!is_whole)
        g_string_append(text, is_side_chain ? " sidechain" : " atoms");
    for (int atom = start; !is_whole && !is_side_chain && atom < end; atom++)
        if (mask[atom] && (atom_bearer(structure, bonds, atom) == atom ||
                           !mask[atom_bearer(structure, bonds, atom)]))
            g_string_append_printf(text, " %s", structure->atoms[atom].name);
}

char *selection_text(const Structure *structure, const Graph *bonds, const bool *mask) {
    GString *text = g_string_new("");
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        if (!memchr(mask + start, true, (size_t)(end - start)))
            continue;
        g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                               residue_label(&structure->atoms[start]).text);
        append_part(text, structure, bonds, mask, start, end);
    }
    return g_string_free(text, FALSE);
}
