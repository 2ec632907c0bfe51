#include "prep/fragments.h"

#include "base/text.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "chem/selection_language.h"
#include "chem/units.h"
#include "chem/valence.h"

#define CAP_LENGTH (1.09 * BOHR_PER_ANGSTROM)

enum { MOST_FRAGMENTS = 9 }; /* so that their names have three letters */

static bool add_caps(const Structure *structure, const Graph *bonds, const bool *kept, int atom,
                     Structure *fragments, Error *error) {
    for (int i = 0; i < graph_degree(bonds, atom); i++) {
        int other = graph_neighbours(bonds, atom)[i];
        Atom cap = structure->atoms[atom];
        bool is_clash =
            MIN(cap.number, structure->atoms[other].number) == HYDROGEN &&
            structure_residue_end(structure, atom) != structure_residue_end(structure, other);
        if (kept[other] || is_clash)
            continue;
        if (cap.number != CARBON || structure->atoms[other].number != CARBON)
            return fail(error, ERROR_USAGE,
                        "take whole side chains and molecules, or cut at C-C bonds",
                        "it cuts the bond from %s to %s", atom_label(structure, atom).text,
                        atom_label(structure, other).text);
        Vec bond = vec_unit(vec_between(structure->x, atom, other));
        g_snprintf(cap.name, sizeof cap.name, "HX%d", fragments->n_atoms % 100);
        cap.number = HYDROGEN;
        cap.long_symbol = false;
        structure_append(fragments, &cap,
                         vec_add(vec_at(structure->x, atom), vec_scale(CAP_LENGTH, bond)));
    }
    return true;
}

/* Sets *is_cut if it needed a cap. */
static bool add_residue(const Structure *structure, const Graph *bonds, const bool *kept, int start,
                        Structure *fragments, bool *is_cut, Error *error) {
    int end = structure_residue_end(structure, start);
    for (int atom = start; atom < end; atom++)
        if (kept[atom])
            structure_append(fragments, &structure->atoms[atom], vec_at(structure->x, atom));
    int n_uncapped = fragments->n_atoms;
    for (int atom = start; atom < end; atom++)
        if (kept[atom] && !add_caps(structure, bonds, kept, atom, fragments, error))
            return false;
    *is_cut = fragments->n_atoms > n_uncapped;
    return true;
}

static void rename_fragment(Structure *fragments, int start, int number, Examples *renamed) {
    AtomLabel before = residue_label(&fragments->atoms[start]);
    for (Atom *atom = fragments->atoms + start; atom < fragments->atoms + fragments->n_atoms;
         atom++) {
        g_snprintf(atom->residue_name, sizeof atom->residue_name, "FR%c", '0' + number);
        atom->hetero = true;
        atom->ends_chain = false;
    }
    examples_add(renamed, "%s is now FR%d", before.text, number);
}

/* For every atom, and a cap on each of its bonds. */
static int count_room(const Structure *structure, const Graph *bonds, const bool *kept) {
    int room = 0;
    for (int atom = 0; atom < structure->n_atoms; atom++)
        room += kept[atom] ? 1 + graph_degree(bonds, atom) : 0;
    return room;
}

Structure *fragments_cut_out(const Structure *structure, const char *selection, Log *log,
                             Error *error) {
    g_autofree bool *kept = g_new0(bool, structure->n_atoms);
    g_autoptr(Graph) bonds = valence_bonds(structure);
    Examples renamed = {0};
    if (!select_by_names((SelectionScope){structure, .bonds = bonds}, selection, kept, error))
        return NULL;
    g_autoptr(Structure) fragments = structure_with_room(count_room(structure, bonds, kept));
    for (int start = 0; start < structure->n_atoms;
         start = structure_residue_end(structure, start)) {
        int first = fragments->n_atoms;
        bool is_cut = false;
        if (!add_residue(structure, bonds, kept, start, fragments, &is_cut, error))
            return NULL;
        if (is_cut && renamed.count == MOST_FRAGMENTS) {
            error_set(error, ERROR_USAGE, "keep only the groups that react",
                      "it cuts more than %d residues", MOST_FRAGMENTS);
            return NULL;
        }
        if (is_cut)
            rename_fragment(fragments, first, renamed.count + 1, &renamed);
    }
    if (renamed.count)
        log_warning(
            log, "cut bonds got hydrogens, so name these residues anew in selections and scans: %s",
            renamed.text);
    return g_steal_pointer(&fragments);
}
