#include "io/oniom_input.h"

#include "base/file.h"
#include "chem/element.h"
#include "chem/units.h"

#include <math.h>
#include <string.h>

#define DIGEST_MARK "atom-order-v1:"

const char *oniom_input_mode(const char *given, const char *path, Error *error) {
    if (given)
        return given;
    if (path_has_format(path, GAUSSIAN_SUFFIXES " " ORCA_SUFFIXES))
        return path_has_format(path, ORCA_SUFFIXES) ? "orca" : "g16";
    error_set(error, ERROR_USAGE, "use .gjf, .com or .inp, or give --mode",
              "%s: the suffix names neither Gaussian nor ORCA", path);
    return NULL;
}

char *oniom_input_digest(const Structure *structure) {
    g_autoptr(GString) names = g_string_new("");
    for (const Atom *atom = structure->atoms; atom < structure->atoms + structure->n_atoms; atom++)
        g_string_append_printf(names, "%s %s\n", atom->name, residue_label(atom).text);
    g_autofree char *sum =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, g_string_ascii_up(names)->str, -1);
    return g_strdup_printf(DIGEST_MARK "%.32s", sum);
}

OniomInput *oniom_input_new(const GString *text) {
    OniomInput *oniom_input = g_new0(OniomInput, 1);
    const char *mark = strcasestr(text->str, DIGEST_MARK);
    oniom_input->digest = mark ? g_ascii_strdown(mark, (gssize)strcspn(mark, " \t\r\n")) : NULL;
    return oniom_input;
}

void oniom_input_free(OniomInput *oniom_input) {
    structure_free(oniom_input->structure);
    g_free(oniom_input->digest);
    g_free(oniom_input);
}

void oniom_input_set_atoms(OniomInput *oniom_input, const GArray *atoms, bool in_bohr) {
    Structure *structure = oniom_input->structure = structure_new((int)atoms->len);
    for (size_t i = 0; i < atoms->len; i++) {
        const OniomInputAtom *atom = &g_array_index(atoms, OniomInputAtom, i);
        structure->atoms[i].number = atom->number;
        structure->atoms[i].b_factor =
            oniom_input->has_layers ? layer_b_factor(atom->layer) : (double)NAN;
        if (atom->fixed && atom->layer == LAYER_ML) {
            structure->held = structure->held ? structure->held : g_new0(bool, atoms->len);
            structure->held[i] = true;
        }
        for (size_t axis = 0; axis < 3; axis++)
            structure->x[3 * i + axis] = atom->x[axis] * (in_bohr ? 1 : BOHR_PER_ANGSTROM);
    }
}

int oniom_input_element(Span label) {
    bool numeric = label.length && g_ascii_isdigit(label.data[0]);
    size_t length = 0;
    while (length < label.length &&
           (numeric ? g_ascii_isdigit(label.data[length]) : g_ascii_isalpha(label.data[length])))
        length++;
    Span rest = span_slice(label, length, SIZE_MAX);
    if (span_is(rest, "-Bq") || span_is(rest, ":")) /* basis functions without a nucleus */
        return 0;
    int number = 0;
    if (!span_to_int(span_slice(label, 0, length), &number))
        return element_by_symbol(span_slice(label, 0, length));
    return number <= ELEMENT_LAST ? number : 0;
}

bool oniom_input_take_position(Span *rest, double x[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (!span_to_double(span_next_word(rest), &x[axis]) || fabs(x[axis]) > FARTHEST_COORDINATE)
            return false;
    return true;
}
