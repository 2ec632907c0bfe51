/* The charges of ions and of the metals in cofactors, and what each metal binds. */
#include "prep/topology/steps.h"

#include "chem/element.h"
#include "chem/residue.h"

#include <string.h>

#define HIGHEST_STATE 8

bool build_is_ion(const Build *build, int residue) {
    int number = build_first_atom(build, residue)->number;
    return build->residues[residue].end == build->residues[residue].start + 1 &&
           (element_is_metal(number) || words_contain("F Cl Br I", element_symbol(number)));
}

/* A name that the PDB does not have may still hold the charge: ZN2, Fe3+. */
static int ion_charge(const Atom *atom) {
    int charge = 0;
    const char *digit = strpbrk(atom->residue_name, "1234567");
    if (residue_classify(atom->residue_name, &charge) == RESIDUE_ION &&
        residue_guess_element(atom) == atom->number)
        return charge;
    if (!element_is_metal(atom->number))
        return -1;
    if (digit && !element_is_s_block_metal(atom->number))
        return *digit - '0';
    return residue_classify(element_symbol(atom->number), &charge) == RESIDUE_ION ? charge : 2;
}

/* The states in which cofactors are usually crystallised: in air, or as oxoanions. */
static int cofactor_state(int number) {
    static const char *const by_state[] = {
        [3] = "Fe Co", [5] = "V", [6] = "Mo W Cr U", [7] = "Re Tc"};
    for (int state = 0; state < (int)G_N_ELEMENTS(by_state); state++)
        if (by_state[state] && words_contain(by_state[state], element_symbol(number)))
            return state;
    Atom ion = {.number = number};
    return ion_charge(&ion);
}

int build_usual_metal_charge(const Build *build, int residue) {
    if (build_is_ion(build, residue))
        return ion_charge(build_first_atom(build, residue));
    int sum = 0;
    int n_irons = 0;
    int n_sulfurs = 0;
    for (int i = build->residues[residue].start; i < build->residues[residue].end; i++) {
        int number = build->structure->atoms[i].number;
        sum += element_is_metal(number) ? cofactor_state(number) : 0;
        n_irons += strcmp(element_symbol(number), "Fe") == 0;
        n_sulfurs += number == SULFUR;
    }
    return n_irons >= 4 && n_sulfurs >= 3 ? sum - n_irons / 2
                                          : sum; /* [4Fe-4S]2+ is half ferrous */
}

static bool name_ion(Build *build, int residue, Error *error) {
    Atom *atom = &build->structure->atoms[build->residues[residue].start];
    const double *asked = residue_map_get(build->charges, atom->residue_name);
    int usual = ion_charge(atom);
    bool takes_it = asked && residue_ion_varies(atom->number);
    if (takes_it && (*asked != round(*asked) || *asked < 0 || *asked > HIGHEST_STATE))
        return fail(error, ERROR_USAGE, "give its oxidation state, such as 2 or 3",
                    "--ligand-charge: %s cannot have the charge %g", residue_label(atom).text,
                    *asked);
    int charge = takes_it ? (int)*asked : usual;
    if (asked && *asked != charge)
        log_warning(build->log, "--ligand-charge cannot change the charge of %s, which is %d",
                    atom->residue_name, charge);
    build->residues[residue].lacks_template = true;
    build->residues[residue].charge = charge;
    int by_name = 0;
    char name[sizeof atom->residue_name];
    if ((residue_classify(atom->residue_name, &by_name) != RESIDUE_ION || by_name != charge) &&
        residue_name_ion(atom->number, charge, name, sizeof name)) {
        build_rename(build, residue, name);
        g_strlcpy(atom->name, element_capitals(atom->number).text, sizeof atom->name);
    }
    return true;
}

bool build_name_ions(Build *build, Error *error) {
    for (int r = 0; r < build->n_residues; r++)
        if (build_is_ion(build, r) &&
            !build_is_users_template(build, build_first_atom(build, r)->residue_name) &&
            !name_ion(build, r, error))
            return false;
    return true;
}

/* That of a peptide bond brings no charge to a site, whatever its side chain has. */
static bool is_carbonyl(const Build *build, int atom) {
    int residue = build->residue_of[atom];
    return words_contain("O", build->structure->atoms[atom].name) &&
           build_has_backbone(build, residue) && !build_ends_chain(build, residue);
}

/* Of the metal's residue and its ligands, and of the other metals that those bind, with theirs. */
static int site_charge(const Build *build, const double *charges, int metal) {
    g_autofree bool *member = g_new0(bool, build->n_residues);
    member[build->residue_of[metal]] = true;
    double sum = charges[build->residue_of[metal]];
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = 0; i < build->coordination->len; i++) {
            Edge bond = g_array_index(build->coordination, Edge, i);
            int a = build->residue_of[bond.a];
            int b = build->residue_of[bond.b];
            if (member[a] == member[b] || is_carbonyl(build, bond.b))
                continue;
            sum += charges[member[a] ? b : a];
            member[a] = member[b] = grew = true;
        }
    }
    return (int)lround(sum);
}

static MetalResult describe(const Build *build, const double *charges, guint *next) {
    const Structure *structure = build->structure;
    int metal = g_array_index(build->coordination, Edge, *next).a;
    const Atom *atom = &structure->atoms[metal];
    MetalResult result = {residue_label(atom), atom->number, build->oxidation[metal],
                          site_charge(build, charges, metal),
                          g_array_new(FALSE, FALSE, sizeof(MetalLigand))};
    g_autoptr(GString) line = g_string_new("");
    for (; *next < build->coordination->len; ++*next) {
        Edge bond = g_array_index(build->coordination, Edge, *next);
        if (bond.a != metal)
            break;
        MetalLigand ligand = {structure->atoms[bond.b],
                              atom_distance(structure->x, metal, bond.b) * ANGSTROM_PER_BOHR};
        g_array_append_val(result.ligands, ligand);
        g_string_append_printf(line, "%s %s of %s", line->len ? "," : "", ligand.atom.name,
                               residue_label(&ligand.atom).text);
    }
    log_line(build->log, LOG_MILESTONE, "Metal %s(%+g) of %s binds%s; the site's charge is %d",
             element_symbol(atom->number), result.oxidation_state, result.residue.text, line->str,
             result.site_charge);
    return result;
}

/* An alkali ion among waters alone is part of the solvent. */
static bool is_site(const Build *build, guint first) {
    int metal = g_array_index(build->coordination, Edge, first).a;
    bool bound =
        !words_contain("Li Na K Rb Cs", element_symbol(build->structure->atoms[metal].number));
    for (guint i = first; i < build->coordination->len; i++) {
        Edge bond = g_array_index(build->coordination, Edge, i);
        if (bond.a != metal)
            break;
        bound |= strcmp(build->structure->atoms[bond.b].residue_name, "HOH") != 0;
    }
    return bound;
}

void build_describe_metals(const Build *build, const double *charges, GArray *described) {
    for (guint next = 0; next < build->coordination->len;) {
        if (!is_site(build, next)) {
            next++;
            continue;
        }
        MetalResult result = describe(build, charges, &next);
        g_array_append_val(described, result);
    }
}
