#include "io/parm7.h"

#include "base/file.h"
#include "io/parm7_parts.h"

#include <math.h>

#define AMBER_CHARGE_UNIT 18.2223

enum { FEWEST_POINTERS = 30 };

static bool any_nonzero(Sections *sections, const char *flag) {
    size_t count = section_count(sections, flag);
    const double *values = section_reals(sections, flag, count);
    for (size_t i = 0; values && i < count; i++)
        if (values[i] != 0)
            return true;
    return false;
}

/* The Amber sections of an AMOEBA file hold placeholders, and sander refuses it and a pGM file
 * unless it is told to use that force field. */
static const char *unsupported_term(Sections *sections) {
    static const char *const by_section[][2] = {
        {"CTITLE", "CHAMBER (CHARMM) terms"},
        {"CHARMM_UREY_BRADLEY_COUNT", "CHAMBER (CHARMM) terms"},
        {"LENNARD_JONES_14_ACOEF", "CHAMBER (CHARMM) terms"},
        {"AMOEBA_FORCEFIELD", "the AMOEBA force field"},
        {"POL_GAUSS_FORCEFIELD", "the pGM force field"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(by_section); i++)
        if (section_exists(sections, by_section[i][0]))
            return by_section[i][1];
    if (any_nonzero(sections, "IPOL") || any_nonzero(sections, "POLARIZABILITY"))
        return "polarisable atoms (IPOL) with induced dipoles";
    bool ten_twelve = any_nonzero(sections, "HBOND_ACOEF") || any_nonzero(sections, "HBOND_BCOEF");
    return ten_twelve ? "10-12 hydrogen-bond terms" : NULL;
}

static void list_cautions(const Parm7 *file) {
    Sections *sections = file->sections;
    const Structure *names = file->topology->names;
    bool has_mm_only = false;
    for (int i = 0; i < names->n_atoms; i++)
        has_mm_only |= names->atoms[i].mm_only;
    const struct {
        bool applies;
        const char *phrase;
    } cautions[] = {
        {file->pointers[IFPERT] != 0,
         "perturbed atoms (IFPERT), which are taken in their unperturbed state"},
        {file->n_groups > 0, "LES copies, so that the MM energy is an average over them"},
        {has_mm_only && !file->n_groups,
         "Drude particles or lone pairs with a mass, which are written as hydrogen and vibrate "
         "with its mass"},
        {any_nonzero(sections, "BOND_STIFFNESS_PULL_ADJ") ||
             any_nonzero(sections, "BOND_STIFFNESS_PRESS_ADJ"),
         "adjustments of stretched or pressed bonds, which are left out, as in sander and OpenMM"},
        {file->pointers[IFBOX] != 0,
         "a periodic box, but is computed as one cluster, without images"},
        {file->pointers[IFCAP] != 0, "a solvent cap, whose restraint is left out"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cautions); i++)
        if (cautions[i].applies)
            g_ptr_array_add(file->topology->cautions, (void *)cautions[i].phrase);
    file->topology->n_routine_cautions =
        (size_t)(file->pointers[IFBOX] != 0) + (size_t)(file->pointers[IFCAP] != 0);
}

/* The section has beta and the three lengths. All angles of a truncated octahedron equal beta. */
static void read_box(const Parm7 *file) {
    if (!file->pointers[IFBOX] || section_count(file->sections, "BOX_DIMENSIONS") != 4)
        return;
    const double *values = section_reals(file->sections, "BOX_DIMENSIONS", 4);
    if (!values)
        return;
    double other = file->pointers[IFBOX] == 2 ? values[0] : 90;
    file->topology->names->box =
        box_from_parameters(values + 1, (const double[]){other, values[0], other});
}

static bool read_residues(Sections *sections, int n_residues, Structure *names) {
    const SectionName *labels = section_names(sections, "RESIDUE_LABEL", (size_t)n_residues);
    const int *first = section_ints(sections, "RESIDUE_POINTER", (size_t)n_residues);
    for (int r = 0; first && r < n_residues; r++) {
        int end = r + 1 < n_residues ? first[r + 1] - 1 : names->n_atoms;
        if ((r == 0 && first[0] != 1) || end < first[r] || end > names->n_atoms)
            return section_fail(sections, "RESIDUE_POINTER", "entry %d is out of order", r + 1);
        for (Atom *atom = names->atoms + first[r] - 1; atom < names->atoms + end; atom++) {
            g_strlcpy(atom->residue_name, labels[r].text, sizeof atom->residue_name);
            g_snprintf(atom->residue_number, sizeof atom->residue_number, "%d", r + 1);
        }
    }
    return !sections_failed(sections);
}

static bool read_atoms(Sections *sections, const int *pointers, Topology *topology) {
    size_t n = (size_t)pointers[NATOM];
    const SectionName *names = section_names(sections, "ATOM_NAME", n);
    const double *charges = section_reals(sections, "CHARGE", n);
    const int *types = section_ints(sections, "ATOM_TYPE_INDEX", n);
    if (!types)
        return false;
    topology->n_atoms = pointers[NATOM];
    topology->names = structure_new(topology->n_atoms);
    topology->charge = g_new(double, n);
    topology->type = g_new(int, n);
    for (size_t i = 0; i < n; i++) {
        if (types[i] < 1 || types[i] > pointers[NTYPES])
            return section_fail(sections, "ATOM_TYPE_INDEX", "atom %zu has no valid type", i + 1);
        g_strlcpy(topology->names->atoms[i].name, names[i].text, sizeof names[i].text);
        topology->charge[i] = charges[i] / AMBER_CHARGE_UNIT;
        topology->type[i] = types[i] - 1;
    }
    const SectionName *type_names = section_exists(sections, "AMBER_ATOM_TYPE")
                                        ? section_names(sections, "AMBER_ATOM_TYPE", n)
                                        : NULL;
    topology->type_names = type_names ? g_memdup2(type_names, n * sizeof *type_names) : NULL;
    return read_residues(sections, pointers[NRES], topology->names);
}

static bool read_lennard_jones(Sections *sections, int n_types, Topology *topology) {
    size_t n_pairs = (size_t)n_types * (size_t)n_types;
    size_t n_values = (n_pairs + (size_t)n_types) / 2;
    const int *index = section_ints(sections, "NONBONDED_PARM_INDEX", n_pairs);
    const double *a = section_reals(sections, "LENNARD_JONES_ACOEF", n_values);
    const double *b = section_reals(sections, "LENNARD_JONES_BCOEF", n_values);
    const double *c = any_nonzero(sections, "LENNARD_JONES_CCOEF")
                          ? section_reals(sections, "LENNARD_JONES_CCOEF", n_values)
                          : NULL;
    if (!b || sections_failed(sections))
        return false;
    topology->n_types = n_types;
    topology->lj_a = g_new0(double, n_pairs);
    topology->lj_b = g_new0(double, n_pairs);
    topology->lj_c = c ? g_new0(double, n_pairs) : NULL;
    for (size_t i = 0; i < n_pairs; i++) {
        if (index[i] < 0) /* a 10-12 term, all of which are known to be zero */
            continue;
        if (index[i] == 0 || (size_t)index[i] > n_values)
            return section_fail(sections, "NONBONDED_PARM_INDEX", "entry %zu is out of range",
                                i + 1);
        topology->lj_a[i] = a[index[i] - 1] * pow(BOHR_PER_ANGSTROM, 12) / KCAL_PER_HARTREE;
        topology->lj_b[i] = b[index[i] - 1] * pow(BOHR_PER_ANGSTROM, 6) / KCAL_PER_HARTREE;
        if (c)
            topology->lj_c[i] = c[index[i] - 1] * pow(BOHR_PER_ANGSTROM, 4) / KCAL_PER_HARTREE;
    }
    return true;
}

static const int *read_pointers(Sections *sections) {
    size_t count = section_count(sections, "POINTERS");
    const int *pointers = section_ints(sections, "POINTERS", MAX(count, FEWEST_POINTERS));
    if (!pointers)
        return NULL;
    bool valid =
        pointers[NATOM] > 0 && pointers[NATOM] <= STRUCTURE_MAX_ATOMS && pointers[NRES] > 0;
    for (size_t i = 0; i < count; i++)
        valid &= pointers[i] >= 0;
    if (!valid)
        section_fail(sections, "POINTERS",
                     "a count is negative, or that of atoms is not within 1 to %d",
                     STRUCTURE_MAX_ATOMS);
    return valid ? pointers : NULL;
}

Topology *parm7_parse(const GString *text, const char *path, Error *error) {
    g_autoptr(Sections) sections = sections_new(text, path, error);
    if (!section_exists(sections, "POINTERS")) {
        error_set(error, ERROR_INPUT, "give the parm7 (prmtop) file that tleap wrote",
                  "%s has no %%FLAG POINTERS: it is no Amber topology, or a pre-Amber-7 one", path);
        return NULL;
    }
    const int *pointers = read_pointers(sections);
    if (!pointers)
        return NULL;
    const char *unsupported = unsupported_term(sections);
    if (unsupported) {
        error_set(error, ERROR_INPUT,
                  "build the topology with an Amber force field, as `mlmm mm-parm` does",
                  "%s has %s, which Retort does not evaluate", path, unsupported);
        return NULL;
    }
    g_autoptr(Topology) topology = topology_new();
    g_autoptr(GArray) one_fours = g_array_new(FALSE, FALSE, sizeof(OneFour));
    Parm7 file = {sections, pointers, topology, one_fours, .path = path, .error = error};
    if (!read_atoms(sections, pointers, topology) ||
        !read_lennard_jones(sections, pointers[NTYPES], topology) || !parm7_read_terms(&file) ||
        !parm7_read_elements(&file) || !parm7_find_extra_points(&file) || !parm7_read_pairs(&file))
        return NULL;
    read_box(&file);
    list_cautions(&file);
    return sections_failed(sections) ? NULL : g_steal_pointer(&topology);
}

Topology *parm7_read(const char *path, Error *error) {
    g_autoptr(GString) text = file_read_text(path, error);
    return text ? parm7_parse(text, path, error) : NULL;
}
