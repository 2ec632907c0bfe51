/* Old files and those of addles have no ATOMIC_NUMBER, and tleap writes -1 for types that it does
 * not know. Then the masses must tell. */
#include "io/parm7_parts.h"

#include "base/text.h"
#include "chem/element.h"

#include <string.h>

#define HEAVIEST_HYDROGEN 4.1 /* u, after repartitioning */

static bool read_copies(Parm7 *file) {
    Sections *sections = file->sections;
    if (!section_exists(sections, "LES_NTYP"))
        return true;
    Structure *names = file->topology->names;
    const int *count = section_ints(sections, "LES_NTYP", 1);
    size_t n_groups = count ? (size_t)MAX(*count, 0) : 0;
    file->group = section_ints(sections, "LES_TYPE", (size_t)names->n_atoms);
    file->factors = section_reals(sections, "LES_FAC", n_groups * n_groups);
    const int *copy = section_ints(sections, "LES_CNUM", (size_t)names->n_atoms);
    if (!copy)
        return false;
    file->n_groups = (int)n_groups;
    for (int i = 0; i < names->n_atoms; i++) {
        if (file->group[i] < 1 || file->group[i] > file->n_groups)
            return section_fail(sections, "LES_TYPE", "entry %d is out of range", i + 1);
        names->atoms[i].mm_only = copy[i] != 0;
    }
    return true;
}

/* addles divides a copy's mass by the number of copies, unless it is told not to. A third of a
 * carbon weighs as much as helium, so the atom's name decides. */
static double whole_mass(const Parm7 *file, int atom, double mass) {
    if (!file->n_groups)
        return mass;
    double whole =
        mass * file->factors[(size_t)(file->group[atom] - 1) * (size_t)(file->n_groups + 1)];
    const char *name = file->topology->names->atoms[atom].name;
    char initial = g_ascii_toupper(name[g_ascii_isdigit(name[0])]);
    return element_symbol(element_by_mass(whole))[0] == initial ? whole : mass;
}

/* Undoes hydrogen mass repartitioning, which takes each hydrogen's extra mass from its partner. */
static double *natural_masses(const double *masses, const Topology *topology) {
    double *natural = g_memdup2(masses, (size_t)topology->n_atoms * sizeof *masses);
    const GArray *bonds = topology->terms[TERM_BOND];
    for (guint i = 0; i < bonds->len; i++)
        for (int end = 0; end < 2; end++) {
            int light = g_array_index(bonds, Term, i).atoms[end];
            int heavy = g_array_index(bonds, Term, i).atoms[1 - end];
            bool is_hydrogen = masses[light] > 0.9 && masses[light] < HEAVIEST_HYDROGEN;
            if (!is_hydrogen || masses[heavy] < HEAVIEST_HYDROGEN)
                continue;
            natural[light] = element_mass(HYDROGEN);
            natural[heavy] += masses[light] - natural[light];
        }
    return natural;
}

/* The mass that speaks of an atom's element. Amber takes type EP for an extra point whatever it
 * weighs. The old lone pairs (LP) and Drude particles (DR) that have a mass move as atoms do, and
 * pass for hydrogen. */
static double telling_mass(const Parm7 *file, int atom, double mass) {
    const Topology *topology = file->topology;
    const char *type = topology->type_names ? topology->type_names[atom] : "";
    if (strcmp(type, "EP") == 0)
        return 0;
    if (mass == 0 || !words_contain("LP DR", type))
        return whole_mass(file, atom, mass);
    topology->names->atoms[atom].mm_only = true;
    return element_mass(HYDROGEN);
}

/* tleap may read an element off the first letter of a name, and so list bromine as boron. Any other
 * mass than the listed element's is that of an isotope or a united atom. */
static int element_of(int listed, double mass) {
    int weighed = element_by_mass(mass);
    if (listed < 1 || listed > ELEMENT_LAST)
        return listed < 1 ? weighed : listed;
    const char *symbol = element_symbol(listed);
    return weighed && !symbol[1] && symbol[0] == element_symbol(weighed)[0] ? weighed : listed;
}

bool parm7_read_elements(Parm7 *file) {
    Sections *sections = file->sections;
    Topology *topology = file->topology;
    size_t n = (size_t)topology->n_atoms;
    const int *numbers = section_exists(sections, "ATOMIC_NUMBER")
                             ? section_ints(sections, "ATOMIC_NUMBER", n)
                             : NULL;
    const double *given = section_reals(sections, "MASS", n);
    if (!given || !read_copies(file))
        return false;
    g_autofree double *masses = g_new0(double, n);
    for (int i = 0; i < topology->n_atoms; i++)
        masses[i] = numbers && numbers[i] > 0 ? given[i] : telling_mass(file, i, given[i]);
    g_autofree double *natural = natural_masses(masses, topology);
    for (int i = 0; i < topology->n_atoms; i++) {
        int number = element_of(numbers ? numbers[i] : 0, natural[i]);
        if (masses[i] == 0 && number == 0) /* an extra point */
            continue;
        if (number < 1 || number > ELEMENT_LAST)
            return section_fail(sections, "ATOMIC_NUMBER",
                                "neither it nor the mass %g gives the element of %s", given[i],
                                atom_label(topology->names, i).text);
        topology->names->atoms[i].number = number;
    }
    return true;
}
