/* A definition describes a free molecule. A link to another residue takes the place of an atom that
 * is absent, else of a hydrogen or a multiple bond, as the geometry shows. */
#include "prep/topology/cluster.h"

#include "chem/element.h"
#include "chem/valence.h"

#include <string.h>

#define NEARLY_SINGLE (0.09 * BOHR_PER_ANGSTROM) /* below the sum of the covalent radii */
#define MOST_STRETCH (0.7 * BOHR_PER_ANGSTROM)   /* above it */

enum { BORON = 5 };

/* A bond of the definition to an atom that the residue lacks. */
typedef struct {
    int atom, order; /* the order is 0 once a link has its place */
    const char *name;
    int is_leaving, is_oxygen;
} Absent;

typedef struct {
    Build *build;
    Cluster *cluster;
    Molecule *molecule;
    GArray *absent;
    bool *is_guessed; /* by atom */
} Assignment;

static int first_atom_of(const Molecule *molecule, int residue) {
    int atom = 0;
    while (molecule->atoms[atom].residue != residue)
        atom++;
    return atom;
}

static int number_at(const json_t *list, size_t index) {
    return (int)json_integer_value(json_array_get(list, index));
}

/* Hydrogens on carbon tell NADH from NAD, whatever the residue is named. */
static bool contradicts_hydrogens(const Assignment *s, const Member *member) {
    const json_t *atoms = json_object_get(member->definition, "atoms");
    int first = first_atom_of(s->molecule, member->residue);
    int n_given = 0;
    int n_lacking = 0;
    for (int i = 0; i < (int)json_array_size(atoms); i++) {
        const MoleculeAtom *atom = &s->molecule->atoms[first + i];
        int defined = number_at(json_array_get(atoms, (size_t)i), 0);
        if (atom->atom.number != CARBON || cluster_atom_is_linked(s->cluster, first + i))
            continue;
        if (atom->given > defined)
            return true;
        n_given += atom->given;
        n_lacking += defined - atom->given;
    }
    return n_given && n_lacking && (!s->build->options->add_hydrogens || n_lacking <= 2);
}

/* How much shorter than a single bond it is, in bohr. */
static double shortening(const Molecule *molecule, int a, int b) {
    const MoleculeAtom *atoms = molecule->atoms;
    return element_radius(atoms[a].atom.number) + element_radius(atoms[b].atom.number) -
           vec_norm(vec_sub(atoms[a].position, atoms[b].position));
}

/* Is a bond of the definition so long that somebody has broken it on purpose? */
static bool contradicts_distances(const Assignment *s, const Member *member) {
    const json_t *bonds = json_object_get(member->definition, "bonds");
    int first = first_atom_of(s->molecule, member->residue);
    for (size_t i = 0; i < json_array_size(bonds); i++) {
        const json_t *bond = json_array_get(bonds, i);
        if (number_at(bond, 2) && shortening(s->molecule, first + number_at(bond, 0),
                                             first + number_at(bond, 1)) < -MOST_STRETCH)
            return true;
    }
    return false;
}

/* In a poorly refined ligand, the distances may give a bond too many or too few. */
static void apply_bonds(Assignment *s, const Member *member, int first) {
    const json_t *bonds = json_object_get(member->definition, "bonds");
    const MoleculeAtom *atoms = s->molecule->atoms;
    for (size_t i = 0; i < json_array_size(bonds); i++) {
        const json_t *bond = json_array_get(bonds, i);
        int a = first + number_at(bond, 0);
        int b = first + number_at(bond, 1);
        int order = number_at(bond, 2);
        if (!order != !molecule_order(s->molecule, a, b))
            log_warning(s->build->log,
                        "%s and %s of %s are %.2f Å apart, but %s, as its definition says",
                        atoms[a].atom.name, atoms[b].atom.name, residue_label(&atoms[a].atom).text,
                        vec_norm(vec_sub(atoms[a].position, atoms[b].position)) * ANGSTROM_PER_BOHR,
                        order ? "bonded" : "not bonded");
        molecule_set_order(s->molecule, a, b, order);
    }
}

/* The dictionary has it as a neutral atom. It is an oxide on a metal, and elsewhere a water. */
static void complete_lone_oxygen(MoleculeAtom *atom) {
    atom->hydrogens = atom->metal ? 0 : 2;
    atom->formal = atom->hydrogens - 2;
}

static void apply_definition(Assignment *s, const Member *member) {
    const json_t *atoms = json_object_get(member->definition, "atoms");
    const json_t *absent = json_object_get(member->definition, "absent");
    int first = first_atom_of(s->molecule, member->residue);
    apply_bonds(s, member, first);
    for (size_t i = 0; i < json_array_size(atoms); i++) {
        int a = first + (int)i;
        MoleculeAtom *atom = &s->molecule->atoms[a];
        bool metal = element_is_metal(atom->atom.number);
        atom->hydrogens =
            metal ? 0 : CLAMP(number_at(json_array_get(atoms, i), 0), 0, 6 - atom->n_bonds);
        atom->formal = metal ? 0 : number_at(json_array_get(atoms, i), 1);
        if (atom->atom.number == OXYGEN && !atom->n_bonds && !atom->hydrogens && !atom->formal)
            complete_lone_oxygen(atom);
    }
    for (size_t i = 0; i < json_array_size(absent); i++) {
        Absent bond = {0};
        json_unpack(json_array_get(absent, i), "[i, i, s, b, b]", &bond.atom, &bond.order,
                    &bond.name, &bond.is_leaving, &bond.is_oxygen);
        bond.atom += first;
        g_array_append_val(s->absent, bond);
    }
}

/* The molecule's atoms in their order, and then their hydrogens. */
static Structure *with_hydrogens(const Assignment *s) {
    const Build *build = s->build;
    Structure *structure = structure_with_room(7 * s->molecule->n_atoms);
    for (int a = 0; a < s->molecule->n_atoms; a++)
        structure_append(structure, &s->molecule->atoms[a].atom, s->molecule->atoms[a].position);
    EACH_MEMBER(member, s->cluster) {
        for (int i = build->residues[member->residue].start;
             i < build->residues[member->residue].end; i++)
            if (build->parent[i] >= 0 && !build->dropped[i])
                structure_append_range(structure, build->structure, i, i + 1);
    }
    return structure;
}

static bool is_bare_ligand(const Assignment *s, int a) {
    const MoleculeAtom *atom = &s->molecule->atoms[a];
    bool bound = false;
    for (guint i = 0; i < s->cluster->metal_bonds->len; i++)
        bound |= g_array_index(s->cluster->metal_bonds, Edge, i).b == a;
    return bound && !atom->n_bonds && !atom->given && atom->atom.number != NITROGEN;
}

static void apply_guess(Assignment *s) {
    g_autoptr(Structure) structure = with_hydrogens(s);
    g_autoptr(Valences) valences = valences_new(structure);
    for (int a = 0; a < s->molecule->n_atoms; a++) {
        MoleculeAtom *atom = &s->molecule->atoms[a];
        if (!s->is_guessed[a] || element_is_metal(atom->atom.number))
            continue;
        atom->formal = atom->atom.number == BORON ? -valences->formal[a] : valences->formal[a];
        atom->hydrogens = valences->missing[a] + graph_degree(valences->bonds, a) - atom->n_bonds;
        if (words_contain("F Cl Br I", element_symbol(atom->atom.number)) && !atom->n_bonds)
            atom->formal = atom->hydrogens - 1;
        for (int i = 0; i < atom->n_bonds; i++) {
            int order = valences_order(valences, a, atom->partners[i]);
            if (s->molecule->atoms[atom->partners[i]].residue < 0)
                atom->hydrogens += order - 1;
            else
                molecule_set_order(s->molecule, a, atom->partners[i], order);
        }
        if (is_bare_ligand(s, a)) {
            atom->formal -= atom->hydrogens;
            atom->hydrogens = 0;
        }
    }
}

/* A cap is a piece of an amide or a phosphate diester. */
static void complete_cap(Molecule *molecule, int a) {
    MoleculeAtom *atom = &molecule->atoms[a];
    int number = atom->atom.number;
    atom->settled = true;
    if (words_contain("O OP1 O1P", atom->atom.name) && atom->n_bonds == 1)
        molecule_set_order(molecule, a, atom->partners[0], 2);
    else if (words_contain("OP2 O2P", atom->atom.name))
        atom->formal = -1;
    else if (number != PHOSPHORUS)
        atom->hydrogens = (number == CARBON ? 4 : number == NITROGEN ? 3 : 2) - atom->n_bonds;
}

static void complete_caps(Molecule *molecule) {
    for (int a = 0; a < molecule->n_atoms; a++)
        if (molecule->atoms[a].residue < 0)
            complete_cap(molecule, a);
    for (int a = 0; a < molecule->n_atoms; a++)
        if (molecule->atoms[a].residue < 0)
            molecule->atoms[a].hydrogens =
                MAX(molecule->atoms[a].hydrogens - molecule_pi(molecule, a), 0);
}

static Absent *find_absent(const Assignment *s, int atom) {
    Absent *found = NULL;
    for (guint i = 0; i < s->absent->len; i++) {
        Absent *bond = &g_array_index(s->absent, Absent, i);
        if (bond->atom == atom && bond->order && (!found || bond->is_leaving > found->is_leaving))
            found = bond;
    }
    return found;
}

static int multiple_bond_partner(const MoleculeAtom *atom) {
    for (int i = 0; i < atom->n_bonds; i++)
        if (atom->orders[i] > 1)
            return atom->partners[i];
    return -1;
}

static bool was_added_to(const Molecule *molecule, int a, int partner) {
    const MoleculeAtom *atom = &molecule->atoms[a];
    if (atom->atom.number != CARBON)
        return atom->atom.number == PHOSPHORUS && !atom->hydrogens;
    if (atom->given >= atom->hydrogens)
        return true;
    return atom->n_bonds == 2 ? shortening(molecule, a, partner) < NEARLY_SINGLE
                              : !molecule_is_flat(molecule, a);
}

static bool is_anion(const MoleculeAtom *atom) {
    return atom->formal < 0;
}

/* The other end gets a hydrogen; or, if it is still flat, a bond from elsewhere, as in haem c. */
static void open_multiple_bond(Molecule *molecule, int a, int partner) {
    molecule_set_order(molecule, a, partner, molecule_order(molecule, a, partner) - 1);
    MoleculeAtom *other = &molecule->atoms[partner];
    other->formal++;
    if (other->atom.number == CARBON && molecule_is_flat(molecule, partner) &&
        molecule_pass_charge(molecule, partner, is_anion) >= 0)
        return;
    other->formal--;
    other->hydrogens++;
}

static bool give_up_valence(Molecule *molecule, int a) {
    MoleculeAtom *atom = &molecule->atoms[a];
    int partner = multiple_bond_partner(atom);
    if (partner >= 0 && molecule->atoms[partner].residue == atom->residue &&
        was_added_to(molecule, a, partner))
        open_multiple_bond(molecule, a, partner);
    else if (atom->hydrogens && atom->formal >= 0)
        atom->hydrogens--;
    else if (words_contain("C O F Cl Br", element_symbol(atom->atom.number)) && atom->formal >= 0)
        return false;
    else
        atom->formal += atom->atom.number == BORON ? -1 : 1;
    return true;
}

/* A flat carbon has a double bond, though the dictionary may give the thioimidate of a nitrile as
 * an amine. */
static void unsaturate(Molecule *molecule, int a) {
    MoleculeAtom *atom = &molecule->atoms[a];
    int best = -1;
    if (atom->atom.number != CARBON || atom->hydrogens <= atom->given ||
        !molecule_is_flat(molecule, a))
        return;
    for (int i = 0; i < atom->n_bonds; i++) {
        int b = atom->partners[i];
        if (molecule->atoms[b].hydrogens && molecule->atoms[b].residue == atom->residue &&
            shortening(molecule, a, b) > (best < 0 ? NEARLY_SINGLE : shortening(molecule, a, best)))
            best = b;
    }
    if (best < 0)
        return;
    molecule_set_order(molecule, a, best, 2);
    atom->hydrogens--;
    molecule->atoms[best].hydrogens--;
}

static bool make_room(Assignment *s, int a, int b, Error *error) {
    MoleculeAtom *atom = &s->molecule->atoms[a];
    if (s->is_guessed[a] || atom->residue < 0)
        return true;
    Absent *absent = find_absent(s, a);
    int needed = molecule_order(s->molecule, a, b) - (absent ? absent->order : 0);
    atom->hydrogens += MAX(-needed, 0);
    if (absent)
        absent->order = 0;
    for (; needed > 0; needed--)
        if (!give_up_valence(s->molecule, a))
            return fail(error, ERROR_INPUT,
                        "move them apart, define the bound form with --ligand, or leave one out "
                        "with --drop",
                        "%s of %s is as close as in a bond to %s of %s, but has no valence for it",
                        atom->atom.name, residue_label(&atom->atom).text,
                        s->molecule->atoms[b].atom.name,
                        residue_label(&s->molecule->atoms[b].atom).text);
    unsaturate(s->molecule, a);
    if (s->build->options->add_hydrogens && atom->given > atom->hydrogens) {
        build_drop_hydrogens(s->build, atom->source);
        atom->given = 0;
    }
    return true;
}

/* An amine that has taken the place of a carbonyl oxygen is a Schiff base. */
static bool is_imine(const Assignment *s, int carbon, int nitrogen) {
    const Absent *absent = find_absent(s, carbon);
    const MoleculeAtom *atoms = s->molecule->atoms;
    return absent && absent->order == 2 && atoms[carbon].given <= atoms[carbon].hydrogens &&
           !s->is_guessed[nitrogen] && atoms[nitrogen].atom.number == NITROGEN &&
           atoms[nitrogen].hydrogens >= 2 && atoms[nitrogen].residue >= 0 &&
           (atoms[carbon].n_bonds < 3 || molecule_is_flat(s->molecule, carbon));
}

static bool make_links(Assignment *s, Error *error) {
    for (int a = 0; a < s->molecule->n_atoms; a++)
        for (int i = 0; i < s->molecule->atoms[a].n_bonds; i++) {
            int b = s->molecule->atoms[a].partners[i];
            if (b < a || s->molecule->atoms[a].residue == s->molecule->atoms[b].residue)
                continue;
            if (is_imine(s, a, b) || is_imine(s, b, a))
                molecule_set_order(s->molecule, a, b, 2);
            if (!make_room(s, a, b, error) || !make_room(s, b, a, error))
                return false;
        }
    return true;
}

/* An acid or a carbonyl group gets its oxygen back, unless a metal has its place, as on a sulfinate
 * that is named as a sulfonate. Anything else that is absent becomes hydrogen. */
static bool replace_absent(Assignment *s, Error *error) {
    Examples lost = {0};
    for (guint i = 0; i < s->absent->len; i++) {
        Absent bond = g_array_index(s->absent, Absent, i);
        MoleculeAtom *atom = &s->molecule->atoms[bond.atom];
        int room = MOST_BONDS - 1 - atom->n_bonds - atom->hydrogens;
        if (!bond.order || room < bond.order)
            continue;
        if (!bond.is_oxygen && atom->formal > 0 && atom->atom.number > NITROGEN)
            return fail(
                error, ERROR_INPUT,
                "add that atom to the structure, or define the molecule that the structure has",
                "%s lacks %s, and no proton would stay in its place on %s",
                residue_label(&atom->atom).text, bond.name, atom->atom.name);
        if (bond.is_oxygen && atom->metal && atom->atom.number >= PHOSPHORUS) {
            atom->formal -= bond.order % 2;
            log_warning(s->build->log,
                        "%s of %s is absent, and is not built, because %s binds a metal there",
                        bond.name, residue_label(&atom->atom).text, atom->atom.name);
            continue;
        }
        if (!bond.is_oxygen || atom->given > atom->hydrogens ||
            !(bond.order == 2 || atom->atom.number >= PHOSPHORUS ||
              molecule_pi(s->molecule, bond.atom))) {
            atom->hydrogens += bond.order;
            if (atom->given < atom->hydrogens)
                examples_add(&lost, "%s of %s", bond.name, residue_label(&atom->atom).text);
            continue;
        }
        int oxygen = molecule_grow(s->molecule, bond.atom, OXYGEN, bond.name);
        molecule_set_order(s->molecule, bond.atom, oxygen, bond.order);
        s->molecule->atoms[oxygen].hydrogens = 2 - bond.order;
    }
    if (lost.count)
        log_warning(s->build->log,
                    "hydrogen takes the place of absent atoms, and of all beyond them: %s",
                    lost.text);
    return true;
}

bool cluster_assign_bonds(Build *build, Cluster *cluster, Error *error) {
    g_autoptr(GArray) absent = g_array_new(FALSE, FALSE, sizeof(Absent));
    g_autofree bool *is_guessed = g_new0(bool, cluster->molecule.n_atoms);
    Assignment s = {build, cluster, &cluster->molecule, absent, is_guessed};
    EACH_MEMBER(member, cluster) {
        if (member->definition && contradicts_distances(&s, member))
            member->definition = NULL;
        if (member->definition && contradicts_hydrogens(&s, member)) {
            if (strcmp(member->bonds_from, "--ligand") == 0)
                return fail(error, ERROR_INPUT,
                            "correct the definition, or remove the residue's hydrogens",
                            "the carbons of %s have other hydrogens than in --ligand",
                            residue_label(member_atom(build, member)).text);
            member->definition = NULL;
        }
        if (member->definition)
            apply_definition(&s, member);
        else
            member->bonds_from = "geometry";
        for (int a = 0; !member->definition && a < cluster->molecule.n_atoms; a++)
            is_guessed[a] |= cluster->molecule.atoms[a].residue == member->residue;
    }
    if (memchr(is_guessed, true, (size_t)cluster->molecule.n_atoms))
        apply_guess(&s);
    complete_caps(&cluster->molecule);
    return make_links(&s, error) && replace_absent(&s, error);
}
