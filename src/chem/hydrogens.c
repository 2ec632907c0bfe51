#include "chem/hydrogens.h"

#include "chem/element.h"
#include "chem/valence.h"

int hydrogens_missing_on_carbon(const Structure *molecule, int *first) {
    g_autoptr(Valences) valences = valences_new(molecule);
    int count = 0;
    for (int atom = molecule->n_atoms - 1; atom >= 0; atom--)
        if (molecule->atoms[atom].number == CARBON && valences->missing[atom]) {
            count += valences->missing[atom];
            *first = atom;
        }
    return count;
}

char *structure_formula(const Structure *structure) {
    int counts[ELEMENT_LAST + 1] = {0};
    for (int i = 0; i < structure->n_atoms; i++)
        counts[structure->atoms[i].number]++;
    GString *formula = g_string_new("");
    for (int turn = 0; turn <= ELEMENT_LAST; turn++) {
        int number = turn ? turn : CARBON;
        if (counts[number])
            g_string_append_printf(formula, counts[number] > 1 ? "%s%d" : "%s",
                                   element_symbol(number), counts[number]);
        counts[number] = 0;
    }
    return g_string_free(formula, FALSE);
}
