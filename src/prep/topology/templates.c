/* The types and charges of a cluster's atoms, as templates for tleap. A peptide backbone has the
 * protein's types. A metal, its ligands in its own residue, and any other element that GAFF2 lacks
 * get types of their own. The rest is GAFF2's. */
#include "prep/topology/cluster.h"

#include "base/file.h"
#include "chem/element.h"
#include "chem/residue.h"

#include <string.h>

#define AMBERS_IONS                                                                                \
    "Li+ Na+ K+ Rb+ Cs+ Tl+ Cu+ Ag+ F- Cl- Br- I- Be2+ Cu2+ Ni2+ Pt2+ Zn2+ Co2+ Pd2+ Ag2+ Cr2+ "   \
    "Fe2+ Mg2+ V2+ Mn2+ Hg2+ Cd2+ Yb2+ Ca2+ Sn2+ Pb2+ Eu2+ Sr2+ Sm2+ Ba2+ Ra2+ Al3+ Fe3+ Cr3+ "    \
    "In3+ Tl3+ Y3+ La3+ Ce3+ Pr3+ Nd3+ Sm3+ Eu3+ Gd3+ Tb3+ Dy3+ Er3+ Tm3+ Lu3+ Hf4+ Zr4+ Ce4+ "    \
    "U4+ Pu4+ Th4+"
/* No force field that is loaded has a type that starts with one of these. */
#define OWN_INITIALS "JQWZ45679"
#define OWN_ENDINGS G_CSET_DIGITS G_CSET_a_2_z

#define DONATED 0.5 /* electrons, along each bond to a metal in the same residue */
/* What Amber's nucleotides carry on their 5' side: a 5' end has -0.308 and a 3' end -0.692. */
#define NUCLEOTIDE_SHARE 0.308

typedef struct {
    Build *build;
    const Cluster *cluster;
    const MoleculeAtom *atoms;
    Parameters parameters;
    bool *is_own;
} Maker;

static void set_type(Maker *maker, int atom, const char *type) {
    g_strlcpy(maker->parameters.type[atom].text, type, sizeof(TypeName));
}

static int find_named(const Maker *maker, int residue, const char *name) {
    for (int atom = 0; atom < maker->cluster->molecule.n_atoms; atom++)
        if (maker->atoms[atom].residue == residue &&
            words_contain(name, maker->atoms[atom].atom.name))
            return atom;
    return -1;
}

static void type_with_hydrogens(Maker *maker, int atom, const char *type, const char *hydrogens) {
    set_type(maker, atom, type);
    for (int i = 0; i < maker->atoms[atom].n_bonds; i++)
        if (maker->atoms[maker->atoms[atom].partners[i]].atom.number == HYDROGEN)
            set_type(maker, maker->atoms[atom].partners[i], hydrogens);
}

/* ff19SB has its backbone's torsions in maps, by residue name. Other residues get ff14SB's. */
static bool has_torsion_map(const Maker *maker, const Member *member) {
    const char *name = member_atom(maker->build, member)->residue_name;
    return !maker->build->options->ff14sb && member->head >= 0 && member->tail >= 0 &&
           residue_is_plain_amino_acid(name) && !words_contain("TYM HIN ARN", name);
}

static void type_backbone(Maker *maker, const Member *member) {
    int n = find_named(maker, member->residue, "N");
    int ca = find_named(maker, member->residue, "CA");
    int cb = find_named(maker, member->residue, "CB");
    int c = find_named(maker, member->residue, "C");
    int o = find_named(maker, member->residue, "O");
    int oxt = find_named(maker, member->residue, "OXT");
    const Molecule *molecule = &maker->cluster->molecule;
    bool ammonium = maker->atoms[n].n_bonds == 4;
    if (ammonium || member->head == n)
        type_with_hydrogens(maker, n, ammonium ? "N3" : "N", "H");
    if (maker->atoms[ca].n_bonds == 4) {
        type_with_hydrogens(maker, ca, has_torsion_map(maker, member) ? "XC" : "CX",
                            ammonium ? "HP" : "H1");
        if (cb >= 0 && maker->atoms[cb].n_bonds == 4 && maker->atoms[cb].atom.number == CARBON)
            set_type(maker, cb, "CT");
    }
    bool carboxylate = oxt >= 0 && molecule_order(molecule, c, oxt) &&
                       maker->atoms[oxt].n_bonds == 1 && maker->atoms[o].n_bonds == 1;
    if (maker->atoms[c].n_bonds != 3 || (!carboxylate && member->tail != c))
        return;
    set_type(maker, c, "C");
    set_type(maker, o, carboxylate ? "O2" : "O");
    if (carboxylate)
        set_type(maker, oxt, "O2");
}

/* Only the atom that the chain goes on with has one type in every neighbour. */
static void type_cap(Maker *maker, int atom) {
    int number = maker->atoms[atom].atom.number;
    set_type(maker, atom,
             !cluster_atom_is_linked(maker->cluster, atom) ? ""
             : number == OXYGEN                            ? "OS"
                                                           : element_symbol(number));
}

static bool give_own_type(Maker *maker, int atom, Error *error) {
    Build *build = maker->build;
    size_t serial = (size_t)build->n_own_types;
    if (maker->is_own[atom])
        return true;
    if (serial == strlen(OWN_INITIALS) * strlen(OWN_ENDINGS))
        return fail(error, ERROR_INPUT, "keep fewer chains with --chains, or " OTHER_WAYS,
                    "the cofactors need more than %zu atom types, at %s", serial,
                    residue_label(&maker->atoms[atom].atom).text);
    char type[] = {OWN_INITIALS[serial / strlen(OWN_ENDINGS)],
                   OWN_ENDINGS[serial % strlen(OWN_ENDINGS)], '\0'};
    build->n_own_types++;
    maker->is_own[atom] = true;
    set_type(maker, atom, type);
    g_string_append_printf(build->force_field, "addAtomTypes { { \"%s\" \"%s\" \"%s\" } }\n", type,
                           element_symbol(maker->atoms[atom].atom.number),
                           molecule_pi(&maker->cluster->molecule, atom) ? "sp2" : "sp3");
    return true;
}

static bool choose_types(Maker *maker, Error *error) {
    const Cluster *cluster = maker->cluster;
    for (int atom = 0; atom < cluster->molecule.n_atoms; atom++)
        if (maker->atoms[atom].residue < 0)
            type_cap(maker, atom);
        else
            maker->parameters.type[atom] = maker->parameters.gaff[atom];
    EACH_MEMBER(member, cluster) {
        if (build_has_backbone(maker->build, member->residue) &&
            MAX(member->head, member->tail) >= 0)
            type_backbone(maker, member);
    }
    for (int atom = 0; atom < cluster->molecule.n_atoms; atom++) {
        int number = maker->atoms[atom].atom.number;
        if (maker->atoms[atom].residue >= 0 && gaff_stand_in(number) != number &&
            !give_own_type(maker, atom, error))
            return false;
    }
    for (guint i = 0; i < cluster->metal_bonds->len; i++)
        if (!give_own_type(maker, g_array_index(cluster->metal_bonds, Edge, i).b, error))
            return false;
    return true;
}

/* What the caps hold, and what rounding lost, is spread over the atoms that are no metals. */
static void finish_charges(Maker *maker) {
    double *charge = maker->parameters.charge;
    int n = maker->cluster->molecule.n_atoms;
    double rest = 0;
    int n_sharing = 0;
    for (int a = 0; a < n; a++) {
        const MoleculeAtom *atom = &maker->atoms[a];
        const char *type = maker->parameters.type[a].text;
        if (element_is_metal(atom->atom.number))
            charge[a] = maker->build->oxidation[atom->source];
        if (atom->residue < 0)
            rest += NUCLEOTIDE_SHARE * ((strcmp(type, "OS") == 0) - (strcmp(type, "P") == 0));
        else
            rest += atom->formal - charge[a];
        n_sharing += atom->residue >= 0 && !element_is_metal(atom->atom.number);
    }
    for (int a = 0; a < n; a++)
        charge[a] += element_is_metal(maker->atoms[a].atom.number) ? 0 : rest / n_sharing;
    for (guint i = 0; i < maker->cluster->metal_bonds->len; i++) {
        Edge bond = g_array_index(maker->cluster->metal_bonds, Edge, i);
        charge[bond.a] -= DONATED;
        charge[bond.b] += DONATED;
    }
}

static int given_first(const void *first, const void *second, void *molecule) {
    const MoleculeAtom *atoms = ((const Molecule *)molecule)->atoms;
    int a = *(const int *)first;
    int b = *(const int *)second;
    return MIN(atoms[a].source, atoms[b].source) >= 0 ? atoms[a].source - atoms[b].source
           : atoms[a].source != atoms[b].source       ? atoms[b].source - atoms[a].source
                                                      : a - b;
}

GArray *cluster_residue_atoms(const Cluster *cluster, int residue) {
    GArray *atoms = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < cluster->molecule.n_atoms; atom++)
        if (cluster->molecule.atoms[atom].residue == residue)
            g_array_append_val(atoms, atom);
    Molecule molecule = cluster->molecule;
    g_array_sort_with_data(atoms, given_first, &molecule);
    return atoms;
}

static bool load_template(Maker *maker, const Member *member, Error *error) {
    Build *build = maker->build;
    char *alias = build->residues[member->residue].alias;
    g_autoptr(GArray) atoms = cluster_residue_atoms(maker->cluster, member->residue);
    g_autofree char *label = g_strcanon(g_strndup(member_atom(build, member)->residue_name, 4),
                                        G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-", '_');
    g_autofree char *file = g_strdup_printf("residue%d.mol2", member->residue + 1);
    g_autoptr(GString) text =
        mol2_text(maker->cluster, atoms, label, maker->parameters.type, maker->parameters.charge);
    if (!scratch_write(&build->scratch, file, text, error) ||
        !build_load_mol2(build, file, alias, error))
        return false;
    for (guint i = 0; i < atoms->len; i++)
        for (int end = 0; end < 2; end++)
            if (g_array_index(atoms, int, i) == (end ? member->tail : member->head))
                g_string_append_printf(
                    build->additions, "set %s %s %s.1.%u\nset %s.1 connect%d %s.1.%u\n", alias,
                    end ? "tail" : "head", alias, i + 1, alias, end, alias, i + 1);
    return true;
}

static bool load_terms(Maker *maker, bool is_plain, Error *error) {
    Build *build = maker->build;
    g_autofree char *file = g_strdup_printf(
        "residue%d.frcmod", g_array_index(maker->cluster->members, Member, 0).residue + 1);
    g_string_append_printf(build->force_field, "loadAmberParams %s\n", file);
    if (!cluster_run_parmchk(build, maker->cluster, &maker->parameters, !is_plain,
                             is_plain ? file : "gaff.frcmod", error))
        return false;
    if (is_plain)
        return true;
    g_autofree char *path = scratch_path(&build->scratch, "gaff.frcmod");
    g_autoptr(GString) gaff = file_read_tail(path, FILE_MAX_BYTES);
    g_autoptr(GString) terms =
        cluster_terms(maker->cluster, &maker->parameters, maker->is_own, gaff);
    return scratch_write(&build->scratch, file, terms, error);
}

static bool type_ambers_ion(Maker *maker) {
    int charge = maker->atoms->formal;
    g_autofree char *type =
        g_strdup_printf("%s%.0d%c", element_symbol(maker->atoms->atom.number),
                        abs(charge) > 1 ? abs(charge) : 0, charge < 0 ? '-' : '+');
    if (maker->cluster->molecule.n_atoms > 1 || !charge || !words_contain(AMBERS_IONS, type))
        return false;
    set_type(maker, 0, type);
    maker->parameters.charge[0] = charge;
    return true;
}

bool cluster_make_templates(Build *build, const Cluster *cluster, bool *is_plain, Error *error) {
    int n = cluster->molecule.n_atoms;
    g_autofree TypeName *gaff = g_new0(TypeName, n);
    g_autofree TypeName *types = g_new0(TypeName, n);
    g_autofree double *charges = g_new0(double, n);
    g_autofree bool *is_own = g_new0(bool, n);
    Maker maker = {build, cluster, cluster->molecule.atoms, {gaff, types, charges}, is_own};
    *is_plain = false;
    if (!type_ambers_ion(&maker)) {
        if (!cluster_run_antechamber(build, cluster, &maker.parameters, error) ||
            !choose_types(&maker, error))
            return false;
        finish_charges(&maker);
        *is_plain = cluster->members->len == 1;
        for (int atom = 0; atom < n; atom++)
            *is_plain &= strcmp(gaff[atom].text, types[atom].text) == 0;
        if (!load_terms(&maker, *is_plain, error))
            return false;
    }
    EACH_MEMBER(member, cluster) {
        if (!load_template(&maker, member, error))
            return false;
    }
    return true;
}
