#include "report/viewer/active_site.h"

#include "chem/element.h"
#include "chem/region.h"

#define NEAR (4.0 * BOHR_PER_ANGSTROM)
/* After Baker and Hubbard, Prog. Biophys. Mol. Biol. 44, 97 (1984): the hydrogen lies within 2.5 Å
 * of an oxygen, and makes an angle of over 120°. A larger acceptor reaches as much further. */
#define HYDROGEN_BOND (2.5 * BOHR_PER_ANGSTROM)
#define LARGEST_COSINE (-0.5)
#define COVALENT 1.2 /* times the sum of the radii */

/* The core and the atoms in a box around it, as a GArray of int. */
static GArray *atoms_around(const System *system, const bool *core, const double *x) {
    double low[3] = {INFINITY, INFINITY, INFINITY};
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 3 * (size_t)system->structure->n_atoms; i++)
        if (core[i / 3]) {
            low[i % 3] = fmin(low[i % 3], x[i] - NEAR);
            high[i % 3] = fmax(high[i % 3], x[i] + NEAR);
        }
    GArray *atoms = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < system->structure->n_atoms; atom++) {
        Vec at = vec_at(x, atom);
        if (system->numbers[atom] && at.x >= low[0] && at.x <= high[0] && at.y >= low[1] &&
            at.y <= high[1] && at.z >= low[2] && at.z <= high[2])
            g_array_append_val(atoms, atom);
    }
    return atoms;
}

static bool are_bonded(const System *system, const double *x, int a, int b) {
    return atom_distance(x, a, b) <
           COVALENT * (element_radius(system->numbers[a]) + element_radius(system->numbers[b]));
}

void site_select_residue(const System *system, const double *x, int start, bool *mask) {
    int end = structure_residue_end(system->structure, start);
    for (int atom = start; atom < end; atom++) {
        bool is_shown = system->numbers[atom] > 0;
        for (int other = start; system->numbers[atom] == HYDROGEN && other < end; other++)
            is_shown &= system->numbers[other] != CARBON || !are_bonded(system, x, atom, other);
        mask[atom] |= is_shown;
    }
}

void site_select(const System *system, const bool *core, const double *x, bool *mask) {
    g_autoptr(GArray) around = atoms_around(system, core, x);
    g_autofree bool *is_near = g_new0(bool, system->structure->n_atoms);
    const int *atoms = (const int *)around->data;
    for (const int *a = atoms; a < atoms + around->len; a++) {
        mask[*a] |= core[*a];
        for (const int *b = atoms; core[*a] && b < atoms + around->len; b++)
            is_near[*b] |= !core[*b] && system->numbers[*a] > HYDROGEN &&
                           system->numbers[*b] > HYDROGEN && atom_distance(x, *a, *b) < NEAR;
    }
    for (int start = 0, end; start < system->structure->n_atoms; start = end) {
        end = structure_residue_end(system->structure, start);
        if (memchr(is_near + start, true, (size_t)(end - start)))
            site_select_residue(system, x, start, mask);
    }
}

static bool is_polar(int number) {
    return number > CARBON && number != PHOSPHORUS && !element_is_metal(number);
}

static bool donates(const System *system, const GArray *around, const double *x, int donor,
                    int acceptor) {
    double reach =
        HYDROGEN_BOND + element_radius(system->numbers[acceptor]) - element_radius(OXYGEN);
    for (guint i = 0; i < around->len; i++) {
        int h = g_array_index(around, int, i);
        if (system->numbers[h] != HYDROGEN || !are_bonded(system, x, h, donor))
            continue;
        Vec back = vec_between(x, h, donor);
        Vec on = vec_between(x, h, acceptor);
        if (vec_norm(on) < reach &&
            vec_dot(back, on) < LARGEST_COSINE * vec_norm(back) * vec_norm(on))
            return true;
    }
    return false;
}

static bool are_in_contact(const System *system, const GArray *around, const double *x, int a,
                           int b) {
    Structure structure = system_at(system, x);
    if (atom_distance(x, a, b) > NEAR)
        return false;
    if (element_is_metal(system->numbers[a]))
        return metal_binds(&structure, a, b);
    if (element_is_metal(system->numbers[b]))
        return metal_binds(&structure, b, a);
    return is_polar(system->numbers[a]) && is_polar(system->numbers[b]) &&
           (donates(system, around, x, a, b) || donates(system, around, x, b, a));
}

GArray *site_contacts(const System *system, const bool *core, const double *x) {
    g_autoptr(GArray) around = atoms_around(system, core, x);
    GArray *contacts = g_array_new(FALSE, FALSE, sizeof(Edge));
    const int *atoms = (const int *)around->data;
    for (const int *a = atoms; a < atoms + around->len; a++)
        for (const int *b = atoms; core[*a] && b < atoms + around->len; b++)
            if ((b > a || !core[*b]) && system->numbers[*a] > HYDROGEN &&
                system->numbers[*b] > HYDROGEN && are_in_contact(system, around, x, *a, *b))
                g_array_append_vals(contacts, &(Edge){*a, *b}, 1);
    return contacts;
}

AtomLabel site_atom_name(const System *system, int atom) {
    const Atom *own = &system->structure->atoms[atom];
    AtomLabel name;
    if (own->name[0])
        g_snprintf(name.text, sizeof name.text, "%s %s", residue_label(own).text, own->name);
    else
        g_snprintf(name.text, sizeof name.text, "%s%d", element_symbol(system->numbers[atom]),
                   atom + 1);
    return name;
}
