#include "prep/molecule.h"

#include "chem/element.h"
#include "chem/units.h"

#include <string.h>

#define TETRAHEDRAL (109.47 * G_PI / 180)
#define FLAT_SUM (347 * G_PI / 180) /* of three angles; a tetrahedral atom has 328 degrees */

enum { LONGEST_PATH = 12 }; /* in double bonds */

void molecule_clear(Molecule *molecule) {
    g_free(molecule->atoms);
    *molecule = (Molecule){0};
}

int molecule_add(Molecule *molecule, MoleculeAtom atom) {
    molecule->atoms = g_renew(MoleculeAtom, molecule->atoms, molecule->n_atoms + 1);
    molecule->atoms[molecule->n_atoms] = atom;
    return molecule->n_atoms++;
}

static int slot_of(const MoleculeAtom *atom, int partner) {
    int slot = 0;
    while (slot < atom->n_bonds && atom->partners[slot] != partner)
        slot++;
    return slot;
}

static void set_slot(MoleculeAtom *atom, int partner, int order) {
    int slot = slot_of(atom, partner);
    atom->n_bonds = MAX(atom->n_bonds, slot + 1);
    atom->partners[slot] = partner;
    atom->orders[slot] = order;
    if (order)
        return;
    atom->n_bonds--;
    atom->partners[slot] = atom->partners[atom->n_bonds];
    atom->orders[slot] = atom->orders[atom->n_bonds];
}

bool molecule_set_order(Molecule *molecule, int a, int b, int order) {
    if (slot_of(&molecule->atoms[a], b) == MOST_BONDS ||
        slot_of(&molecule->atoms[b], a) == MOST_BONDS)
        return false;
    set_slot(&molecule->atoms[a], b, order);
    set_slot(&molecule->atoms[b], a, order);
    return true;
}

int molecule_order(const Molecule *molecule, int a, int b) {
    const MoleculeAtom *atom = &molecule->atoms[a];
    int slot = slot_of(atom, b);
    return slot < atom->n_bonds ? atom->orders[slot] : 0;
}

int molecule_pi(const Molecule *molecule, int atom) {
    int sum = 0;
    for (int i = 0; i < molecule->atoms[atom].n_bonds; i++)
        sum += molecule->atoms[atom].orders[i] - 1;
    return sum;
}

int molecule_count_near(const Molecule *molecule, int atom, int number, bool unsaturated) {
    int count = 0;
    for (int i = 0; i < molecule->atoms[atom].n_bonds; i++) {
        int other = molecule->atoms[atom].partners[i];
        count += (!number || molecule->atoms[other].atom.number == number) &&
                 (!unsaturated || molecule_pi(molecule, other));
    }
    return count;
}

static Vec direction(const Molecule *molecule, int from, int to) {
    return vec_unit(vec_sub(molecule->atoms[to].position, molecule->atoms[from].position));
}

bool molecule_is_flat(const Molecule *molecule, int atom) {
    const MoleculeAtom *own = &molecule->atoms[atom];
    double sum = 0;
    for (int i = 0; own->n_bonds == 3 && i < 3; i++) {
        double cosine = vec_dot(direction(molecule, atom, own->partners[i]),
                                direction(molecule, atom, own->partners[(i + 1) % 3]));
        sum += acos(CLAMP(cosine, -1, 1));
    }
    return sum > FLAT_SUM;
}

Graph *molecule_graph(const Molecule *molecule) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (int a = 0; a < molecule->n_atoms; a++)
        for (int i = 0; i < molecule->atoms[a].n_bonds; i++)
            g_array_append_vals(edges, &(Edge){a, molecule->atoms[a].partners[i]}, 1);
    return graph_new(molecule->n_atoms, edges);
}

typedef struct {
    Molecule *molecule;
    bool (*accepts)(const MoleculeAtom *);
    bool *visited;
} Resonance;

/* Changes bond orders by `step` and its opposite in turn, and leaves a path that ends well. */
static int follow(const Resonance *search, int atom, int step, int depth) {
    Molecule *molecule = search->molecule;
    int end = -1;
    search->visited[atom] = true;
    for (int i = 0; end < 0 && depth < 2 * LONGEST_PATH && i < molecule->atoms[atom].n_bonds; i++) {
        int other = molecule->atoms[atom].partners[i];
        int order = molecule->atoms[atom].orders[i];
        if (search->visited[other] || order != (step > 0 ? 1 : 2))
            continue;
        molecule_set_order(molecule, atom, other, order + step);
        end = step > 0 && search->accepts(&molecule->atoms[other])
                  ? other
                  : follow(search, other, -step, depth + 1);
        if (end < 0)
            molecule_set_order(molecule, atom, other, order);
    }
    search->visited[atom] = false;
    return end;
}

/* A carbocation lacks a bond, and any other cation has one too many. */
int molecule_pass_charge(Molecule *molecule, int atom, bool (*accepts)(const MoleculeAtom *)) {
    g_autofree bool *visited = g_new0(bool, molecule->n_atoms);
    int end = follow(&(Resonance){molecule, accepts, visited}, atom,
                     molecule->atoms[atom].atom.number == CARBON ? 1 : -1, 0);
    if (end >= 0) {
        molecule->atoms[atom].formal--;
        molecule->atoms[end].formal++;
    }
    return end;
}

static bool is_anion(const MoleculeAtom *atom) {
    return atom->formal < 0;
}

void molecule_cancel_charges(Molecule *molecule) {
    for (int atom = 0; atom < molecule->n_atoms; atom++)
        if (molecule->atoms[atom].formal > 0 && molecule->atoms[atom].atom.number <= OXYGEN)
            molecule_pass_charge(molecule, atom, is_anion);
}

/* The direction of one more bond, given unit vectors along the `count` that there are. With one,
 * the new bond lies anti to `beyond`, a bond of that neighbour. */
static Vec next_direction(const Vec *bonds, int count, Vec beyond, double angle) {
    if (count == 0)
        return (Vec){1, 0, 0};
    Vec normal = count > 1 ? vec_cross(bonds[0], bonds[1]) : (Vec){0, 0, 0};
    Vec sum = {0, 0, 0};
    for (int i = 0; i < count; i++)
        sum = vec_sub(sum, bonds[i]);
    if (count == 1) {
        Vec side = vec_cross(bonds[0], vec_cross(bonds[0], beyond));
        side = vec_unit(vec_norm(side) > 0.1 ? side : vec_any_normal(bonds[0]));
        return vec_add(vec_scale(cos(angle), bonds[0]), vec_scale(sin(angle), side));
    }
    if (vec_norm(normal) < 0.05)
        return vec_unit(vec_any_normal(bonds[0]));
    if (count == 3 && vec_norm(sum) < 0.5) /* a flat atom gets it on the side that it leans from */
        return vec_unit(vec_scale(vec_dot(normal, bonds[2]) > 0 ? -1 : 1, normal));
    if (count > 2 || angle > TETRAHEDRAL)
        return vec_unit(vec_norm(sum) > 0.05 ? sum : normal);
    return vec_add(vec_scale(cos(TETRAHEDRAL / 2), vec_unit(sum)),
                   vec_scale(sin(TETRAHEDRAL / 2), vec_unit(normal)));
}

static double bond_angle(const Molecule *molecule, int atom) {
    const MoleculeAtom *own = &molecule->atoms[atom];
    int pi = own->atom.number > OXYGEN ? 0 : molecule_pi(molecule, atom);
    bool conjugated = own->atom.number == NITROGEN && own->n_bonds + own->hydrogens < 4 &&
                      molecule_count_near(molecule, atom, CARBON, true);
    return pi > 1 ? G_PI : pi || conjugated ? 2 * G_PI / 3 : TETRAHEDRAL;
}

static Vec free_direction(const Molecule *molecule, int atom) {
    const MoleculeAtom *own = &molecule->atoms[atom];
    double angle = bond_angle(molecule, atom);
    Vec bonds[MOST_BONDS + 1];
    Vec beyond = {0, 0, 0};
    int count = 0;
    for (; count < own->n_bonds; count++)
        bonds[count] = direction(molecule, atom, own->partners[count]);
    const MoleculeAtom *neighbour = count == 1 ? &molecule->atoms[own->partners[0]] : NULL;
    for (int i = 0; neighbour && i < neighbour->n_bonds; i++) {
        int far = neighbour->partners[i];
        if (far != atom && (vec_norm(beyond) == 0 || molecule->atoms[far].n_bonds > 1))
            beyond = direction(molecule, own->partners[0], far);
    }
    if (own->metal && count < 3 && own->n_bonds + own->hydrogens < (angle > TETRAHEDRAL ? 3 : 4))
        bonds[count++] = vec_unit(own->to_metal);
    return next_direction(bonds, count, beyond, angle);
}

static bool is_taken(const Molecule *molecule, int residue, const char *name) {
    for (int i = 0; i < molecule->n_atoms; i++)
        if (molecule->atoms[i].residue == residue &&
            g_ascii_strcasecmp(molecule->atoms[i].atom.name, name) == 0)
            return true;
    return false;
}

static double bond_length(int parent, int number) {
    static const double to_hydrogen[] = {[CARBON] = 1.09, [NITROGEN] = 1.01, [OXYGEN] = 0.96};
    if (number == HYDROGEN && parent >= CARBON && parent <= OXYGEN)
        return to_hydrogen[parent] * BOHR_PER_ANGSTROM;
    return (element_radius(parent) + element_radius(number)) * (number == HYDROGEN ? 1 : 0.9);
}

int molecule_grow(Molecule *molecule, int parent, int number, const char *name) {
    const MoleculeAtom *own = &molecule->atoms[parent];
    Vec bond = vec_scale(bond_length(own->atom.number, number), free_direction(molecule, parent));
    MoleculeAtom grown = {own->atom, vec_add(own->position, bond), -1, .residue = own->residue};
    grown.atom.number = number;
    g_strlcpy(grown.atom.name, name ? name : "", sizeof grown.atom.name);
    for (int serial = 1; !grown.atom.name[0] || strlen(grown.atom.name) > 4 ||
                         is_taken(molecule, own->residue, grown.atom.name);
         serial++)
        g_snprintf(grown.atom.name, sizeof grown.atom.name, "%s%d", element_symbol(number), serial);
    int atom = molecule_add(molecule, grown);
    molecule_set_order(molecule, parent, atom, 1);
    return atom;
}

/* As the PDB names them: HB2 and HB3 on CB, H on N. Other atoms' hydrogens are numbered. */
static void place_on(Molecule *molecule, int atom) {
    Atom parent = molecule->atoms[atom].atom;
    int count = molecule->atoms[atom].hydrogens;
    const char *rest = parent.name + MIN(strlen(parent.name), 1);
    bool lettered = !rest[0] || g_ascii_isalpha(rest[0]);
    for (int i = 0; i < count; i++) {
        g_autofree char *name = count == 1 ? g_strconcat("H", rest, NULL)
                                           : g_strdup_printf("H%s%d", rest, i + 1 + (count == 2));
        molecule_grow(molecule, atom, HYDROGEN, lettered ? name : NULL);
        molecule->atoms[atom].hydrogens--;
    }
}

void molecule_place_hydrogens(Molecule *molecule) {
    for (int atom = 0, n = molecule->n_atoms; atom < n; atom++)
        place_on(molecule, atom);
}
