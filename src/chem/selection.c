#include "chem/selection.h"

#include "base/text.h"
#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/residue.h"
#include "chem/units.h"

#include <string.h>

#define SAME_PLACE (0.002 * BOHR_PER_ANGSTROM)

static bool check_range(int number, int base, int n_atoms, Error *error) {
    return (number >= base && number - base < n_atoms) ||
           fail(error, ERROR_USAGE,
                "count atoms by their position in the file, not by serial number",
                "there is no atom %d: they run from %d to %d", number, base, n_atoms - 1 + base);
}

static bool select_range(Span word, int base, int n_atoms, bool *mask, Error *error) {
    const char *dash = memchr(word.data, '-', word.length);
    size_t split = dash ? (size_t)(dash - word.data) : word.length;
    int first = 0;
    int last = 0;
    if (!span_to_int(span_slice(word, 0, split), &first) ||
        !span_to_int(dash ? span_slice(word, split + 1, SIZE_MAX) : word, &last) || last < first)
        return fail(error, ERROR_USAGE, "write a list such as 1,5,8-12",
                    "'%.*s' is neither an atom number nor a rising range", SPAN_ARG(word));
    if (!check_range(first, base, n_atoms, error) || !check_range(last, base, n_atoms, error))
        return false;
    for (int number = first; number <= last; number++)
        mask[number - base] = true;
    return true;
}

bool select_list(const char *list, int base, int n_atoms, bool *mask, Error *error) {
    g_autofree char *spaced = g_strdelimit(g_strdup(list), ",[]", ' ');
    Span rest = span_of(spaced);
    for (Span word = span_next_word(&rest); word.length; word = span_next_word(&rest))
        if (!select_range(word, base, n_atoms, mask, error))
            return false;
    return true;
}

static bool has_number(const Atom *atom, Span word) {
    size_t length = strlen(atom->residue_number);
    return span_starts_with(word, atom->residue_number) &&
           span_is(span_slice(word, length, SIZE_MAX), atom->insertion);
}

static bool fits_selector(const Atom *atom, const Span words[3]) {
    for (int name = 0; name < 3; name++) {
        if (!span_is(words[name], atom->name))
            continue;
        for (int turn = 1; turn <= 2; turn++)
            if (span_is(words[(name + turn) % 3], atom->residue_name) &&
                has_number(atom, words[(name + 3 - turn) % 3]))
                return true;
    }
    return false;
}

bool select_atom(const Structure *structure, const char *text, int base, int *atom, Error *error) {
    if (span_to_int(span_of(text), atom)) {
        *atom -= base;
        return check_range(*atom + base, base, structure->n_atoms, error);
    }
    g_autofree char *spaced = g_strdelimit(g_strdup(text), ",/`\\:", ' ');
    Span rest = span_of(spaced);
    Span words[5];
    for (int i = 0; i < 5; i++)
        words[i] = span_next_word(&rest);
    bool has_chain = words[3].length > 0;
    if (!words[2].length || words[4].length)
        return fail(error, ERROR_USAGE,
                    "give an atom number, or a selector such as 'TYR,285,CA' or 'A:TYR,285,CA'",
                    "'%.80s' does not name an atom", text);
    int n_matches = 0;
    for (int i = 0; i < structure->n_atoms; i++)
        if ((!has_chain || span_equal(words[0], span_of(structure->atoms[i].chain))) &&
            fits_selector(&structure->atoms[i], words + has_chain)) {
            *atom = i;
            n_matches++;
        }
    return n_matches == 1 ||
           fail(error, ERROR_USAGE,
                "check the names, put the chain first (A:TYR,285,CA), or give the atom's number",
                "'%.80s' matches %d atoms, not one", text, n_matches);
}

/* As far as a PDB file can hold the names. */
static bool same_identity(const Atom *whole, const Atom *part) {
    return strcmp(whole->residue_number, part->residue_number) == 0 &&
           g_ascii_strncasecmp(whole->name, part->name, 4) == 0 &&
           g_ascii_strncasecmp(whole->residue_name, part->residue_name, 4) == 0 &&
           g_ascii_strcasecmp(whole->insertion, part->insertion) == 0 &&
           (!part->chain[0] || strcmp(whole->chain, part->chain) == 0);
}

static bool is_at(const Structure *structure, int atom, const Structure *part, int wanted) {
    Vec difference = vec_sub(vec_at(structure->x, atom), vec_at(part->x, wanted));
    return box_distance(&structure->box, difference) < SAME_PLACE;
}

/* Where several atoms bear the name, as in copies of a chain, the position decides. */
static bool match_atom(const Structure *structure, const Structure *part, int wanted, bool *mask,
                       Error *error) {
    int n_matches = 0;
    int match = 0;
    for (int i = 0; i < structure->n_atoms; i++) {
        if (!same_identity(&structure->atoms[i], &part->atoms[wanted]))
            continue;
        match = i;
        n_matches++;
        if (is_at(structure, i, part, wanted)) {
            n_matches = 1;
            break;
        }
    }
    if (n_matches != 1)
        return fail(error, ERROR_INPUT,
                    "cut the model out of this same structure, with chain letters, or give indices",
                    "%s matches %d atoms of the whole structure, not one",
                    atom_label(part, wanted).text, n_matches);
    mask[match] = true;
    return true;
}

bool select_part(const Structure *structure, const Structure *part, bool *mask, Error *error) {
    for (int i = 0; i < part->n_atoms; i++)
        if (g_ascii_strcasecmp(part->atoms[i].residue_name, CAP_RESIDUE) != 0 &&
            !match_atom(structure, part, i, mask, error))
            return false;
    return true;
}

static int mark_residues(const Structure *structure, Span chain, Span id, bool by_name,
                         bool *mask) {
    int count = 0;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        const Atom *atom = &structure->atoms[start];
        end = structure_residue_end(structure, start);
        if ((chain.length && !span_equal(chain, span_of(atom->chain))) ||
            !(by_name ? span_is(id, atom->residue_name) : has_number(atom, id)))
            continue;
        memset(mask + start, true, (size_t)(end - start));
        count++;
    }
    return count;
}

bool select_residues(const Structure *structure, const char *list, bool *mask, GString *ambiguous,
                     Error *error) {
    g_autofree char *spaced = g_strdelimit(g_strdup(list), ",", ' ');
    Span rest = span_of(spaced);
    for (Span word = span_next_word(&rest); word.length; word = span_next_word(&rest)) {
        Span id = word;
        Span chain = memchr(word.data, ':', word.length) ? span_next_field(&id, ':') : span_of("");
        int count = mark_residues(structure, chain, id, false, mask);
        if (!count)
            count = mark_residues(structure, chain, id, true, mask);
        if (!count)
            return fail(
                error, ERROR_USAGE,
                "give residue names (SAM), numbers (123, A:123, A:123B), or a PDB file that exists",
                "'%.*s' matches no residue", SPAN_ARG(word));
        if (count > 1)
            g_string_append_printf(ambiguous, "%s%.*s matches %d residues",
                                   ambiguous->len ? ", " : "", SPAN_ARG(word), count);
    }
    return true;
}

bool select_coincident(const Structure *structure, const Structure *part, bool *mask,
                       Error *error) {
    for (int wanted = 0; wanted < part->n_atoms; wanted++) {
        int i = 0;
        while (i < structure->n_atoms &&
               !(g_ascii_strcasecmp(structure->atoms[i].name, part->atoms[wanted].name) == 0 &&
                 is_at(structure, i, part, wanted)))
            i++;
        if (i == structure->n_atoms)
            return fail(error, ERROR_INPUT,
                        "cut the file out of this same structure, or name the residues",
                        "no atom of the whole structure has the name and position of %s",
                        atom_label(part, wanted).text);
        mask[i] = true;
    }
    return true;
}

void select_near(const Structure *structure, const bool *centre, double radius, bool *mask) {
    for (int c = 0; c < structure->n_atoms; c++) {
        if (!centre[c])
            continue;
        for (int i = 0; i < structure->n_atoms; i++)
            mask[i] = mask[i] || atom_distance(structure->x, c, i) <= radius;
    }
}

AtomLabel atom_selector(const Atom *atom) {
    AtomLabel label;
    g_strlcpy(label.text, element_symbol(atom->number), sizeof label.text);
    if (atom->name[0])
        g_snprintf(label.text, sizeof label.text, "%s%s%s,%s%s,%s", atom->chain,
                   atom->chain[0] ? ":" : "", atom->residue_name, atom->residue_number,
                   atom->insertion, atom->name);
    return label;
}

char *list_of_selected(const bool *mask, int n_atoms) {
    GString *list = g_string_new("");
    for (int atom = 0; atom < n_atoms; atom++)
        if (mask[atom])
            g_string_append_printf(list, "%s%d", list->len ? "," : "", atom + 1);
    return g_string_free(list, !list->len);
}
