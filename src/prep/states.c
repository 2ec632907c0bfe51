#include "prep/states.h"

#include "base/text.h"
#include "chem/selection.h"

#include <string.h>

#define EXAMPLE "write residues with their states: A:57=HIP,A:102=ASH"

static const State table[] = {
    {"ASP", "ASP", {"OD1", "OD2"}, {0, 0}, true},
    {"ASH", "ASP", {"OD1", "OD2"}, {0, 1}, false},
    {"GLU", "GLU", {"OE1", "OE2"}, {0, 0}, true},
    {"GLH", "GLU", {"OE1", "OE2"}, {0, 1}, false},
    {"HIE", "HIS", {"ND1", "NE2"}, {0, 1}, true},
    {"HID", "HIS", {"ND1", "NE2"}, {1, 0}, true},
    {"HIP", "HIS", {"ND1", "NE2"}, {1, 1}, false},
    {"HIN", "HIS", {"ND1", "NE2"}, {0, 0}, false},
    {"CYS", "CYS", {"SG"}, {1}, true},
    {"CYM", "CYS", {"SG"}, {0}, false},
    {"TYR", "TYR", {"OH"}, {1}, true},
    {"TYM", "TYR", {"OH"}, {0}, false},
    {"LYS", "LYS", {"NZ"}, {3}, true},
    {"LYN", "LYS", {"NZ"}, {2}, false},
    {"ARG", "ARG", {"NH1", "NH2"}, {2, 2}, true},
    {"ARN", "ARG", {"NH1", "NH2"}, {1, 2}, false},
    {"HOH", "HOH", {"O"}, {2}, true},
    {"OH", "HOH", {"O"}, {1}, false},
};

const State state_neutral_histidine = {"HIS", "HIS", {"ND1", "NE2"}, {0, 0}, true};

const State *state_find(const char *name) {
    for (const State *state = table; state < table + G_N_ELEMENTS(table); state++)
        if (g_ascii_strcasecmp(state->name, name) == 0)
            return state;
    return NULL;
}

const State *state_usual(const char *name) {
    const State *own = state_find(name);
    for (const State *state = table; state < table + G_N_ELEMENTS(table); state++)
        if (strcmp(state->family, own ? own->family : name) == 0)
            return state;
    return NULL;
}

const State *state_with(const char *family, int first, int second) {
    for (const State *state = table; state < table + G_N_ELEMENTS(table); state++)
        if (strcmp(state->family, family) == 0 && state->hydrogens[0] == first &&
            state->hydrogens[1] == second)
            return state;
    return NULL;
}

static bool refuse(const Atom *atom, const char *name, Error *error) {
    const State *usual = state_usual(atom->residue_name);
    g_autoptr(GString) hint =
        g_string_new(usual ? "give it one of" : "name a side chain that titrates, or a water");
    for (const State *state = table; usual && state < table + G_N_ELEMENTS(table); state++)
        if (strcmp(state->family, usual->family) == 0)
            g_string_append_printf(hint, " %s", state->name);
    return fail(error, ERROR_USAGE, hint->str, "%s has no state '%.20s'", residue_label(atom).text,
                name);
}

static bool parse_entry(const Structure *structure, char *entry, const State **states,
                        Error *error) {
    char *mark = strchr(entry, '=');
    if (!mark || mark == entry)
        return fail(error, ERROR_USAGE, EXAMPLE, "'%.80s' is not a residue with a state", entry);
    *mark = '\0';
    const char *name = g_strstrip(mark + 1);
    const State *state = words_contain("HIS", name) ? &state_neutral_histidine : state_find(name);
    g_autofree bool *mask = g_new0(bool, structure->n_atoms);
    g_autoptr(GString) ambiguous = g_string_new("");
    if (!select_residues(structure, entry, mask, ambiguous, error))
        return false;
    for (int i = 0; i < structure->n_atoms; i++) {
        if (!mask[i])
            continue;
        const State *usual = state_usual(structure->atoms[i].residue_name);
        if (!state || !usual || strcmp(usual->family, state->family) != 0)
            return refuse(&structure->atoms[i], name, error);
        states[i] = state;
    }
    return true;
}

bool states_parse(const Structure *structure, const char *text, const State **states,
                  Error *error) {
    g_auto(GStrv) entries = g_strsplit(text, ",", -1);
    for (char **entry = entries; *entry; entry++)
        if (*g_strstrip(*entry) && !parse_entry(structure, *entry, states, error))
            return false;
    return true;
}
