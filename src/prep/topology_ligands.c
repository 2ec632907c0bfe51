/* Templates for the residues that the force field lacks: GAFF2 types and AM1-BCC charges (Jakalian
 * 2002), from the first copy of each. tleap gives further copies the hydrogens of the first. */
#include "prep/topology_steps.h"

#include "base/file.h"
#include "chem/amber_names.h"
#include "chem/element.h"
#include "chem/hydrogens.h"
#include "chem/residue.h"
#include "chem/valence.h"
#include "prep/structures.h"

#include <string.h>

#define OTHER_WAYS                                                                                 \
    "give its own parameters with --template and --frcmod, or leave it out with --drop"

enum { MOST_ATOMS = 999 }; /* of a ligand; sqm would take days for more */

typedef struct {
    const char *name;
    AtomLabel label; /* of the first copy */
    int n_copies;
    int charge, multiplicity;
    Structure *molecule;
} Ligand;

static void ligand_clear(void *ligand) {
    structure_free(((Ligand *)ligand)->molecule);
}

static bool check_copy(const Structure *structure, const Graph *bonds, int start, int end,
                       Error *error) {
    if (end - start > MOST_ATOMS)
        return fail(error, ERROR_INPUT, "give the residues their own names and numbers",
                    "%s has %d atoms, and a ligand may have %d",
                    residue_label(&structure->atoms[start]).text, end - start, MOST_ATOMS);
    for (int atom = start; atom < end; atom++) {
        const Atom *own = &structure->atoms[atom];
        if (element_is_metal(own->number))
            return fail(error, ERROR_INPUT, OTHER_WAYS, "%s of %s is a metal, which GAFF2 lacks",
                        own->name, residue_label(own).text);
        for (int i = 0; i < graph_degree(bonds, atom); i++) {
            int partner = graph_neighbours(bonds, atom)[i];
            const Atom *other = &structure->atoms[partner];
            if ((partner < start || partner >= end) && MIN(own->number, other->number) > HYDROGEN)
                return fail(error, ERROR_INPUT, OTHER_WAYS,
                            "%s of %s is bonded to %s of %s, but only a free molecule can be "
                            "parametrised",
                            own->name, residue_label(own).text, other->name,
                            residue_label(other).text);
        }
    }
    return true;
}

static bool gather_copies(Build *build, const Graph *bonds, Ligand *ligand, Error *error) {
    Structure *structure = build->structure;
    int n_renamed = 0;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        if (strcmp(structure->atoms[start].residue_name, ligand->name) != 0)
            continue;
        if (!check_copy(structure, bonds, start, end, error))
            return false;
        n_renamed += amber_make_names_unique(structure, start, end);
        if (ligand->n_copies++ == 0) {
            ligand->molecule = structure_slice(structure, start, end);
            ligand->label = residue_label(&structure->atoms[start]);
        }
    }
    if (n_renamed)
        log_warning(build->log, "%d atoms of %s were renamed, as a template needs unique names",
                    n_renamed, ligand->name);
    return true;
}

static bool choose_charge(const Build *build, GHashTable *multiplicities, Ligand *ligand,
                          Error *error) {
    const double *charge = residue_map_get(build->charges, ligand->name);
    const double *multiplicity = residue_map_get(multiplicities, ligand->name);
    if (build->total_charge && (build->ligands->len > 1 || ligand->n_copies > 1))
        return fail(error, ERROR_USAGE, "write a map such as GPP:-3,SAM:1",
                    "--ligand-charge is one number, but there are several ligands");
    charge = build->total_charge ? build->total_charge : charge;
    if (!charge)
        log_warning(build->log, "--ligand-charge gives no charge for %s, taken as neutral",
                    ligand->name);
    ligand->charge = charge ? (int)*charge : 0;
    ligand->multiplicity = multiplicity ? (int)*multiplicity : 1;
    return ((!charge || *charge == ligand->charge) && ligand->multiplicity > 0 &&
            (!multiplicity || *multiplicity == ligand->multiplicity)) ||
           fail(error, ERROR_USAGE, "give whole numbers, and a multiplicity of 1 or more",
                "%s has no valid charge or multiplicity", ligand->name);
}

static bool has_hydrogen(const Structure *molecule) {
    for (int i = 0; i < molecule->n_atoms; i++)
        if (molecule->atoms[i].number == HYDROGEN)
            return true;
    return false;
}

static bool complete_hydrogens(const Build *build, Ligand *ligand, Error *error) {
    Structure *whole = hydrogens_complete(ligand->molecule, ligand->charge);
    if (!whole)
        return fail(
            error, ERROR_INPUT, "correct --ligand-charge, or give it its hydrogens yourself",
            "no choice of hydrogens gives %s the charge %d", ligand->label.text, ligand->charge);
    g_autofree char *formula = structure_formula(whole);
    if (whole->n_atoms > ligand->molecule->n_atoms)
        log_warning(
            build->log,
            "%s got %d hydrogens, judged from its geometry: check that it is %s with charge "
            "%d",
            ligand->name, whole->n_atoms - ligand->molecule->n_atoms, formula, ligand->charge);
    structure_free(ligand->molecule);
    ligand->molecule = whole;
    return true;
}

/* A strained molecule may only seem to lack a hydrogen or two. */
static bool check_hydrogens(const Build *build, const Ligand *ligand, Error *error) {
    int carbon = 0;
    int n_missing = hydrogens_missing_on_carbon(ligand->molecule, &carbon);
    const char *name = ligand->molecule->atoms[carbon].name;
    if (n_missing > 2 || (n_missing && !has_hydrogen(ligand->molecule)))
        return fail(error, ERROR_INPUT, "pass --add-h, or give it its hydrogens yourself",
                    "%s lacks %d hydrogens on carbon, the first on %s", ligand->label.text,
                    n_missing, name);
    if (n_missing)
        log_warning(build->log, "%s of %s seems to lack a hydrogen", name, ligand->label.text);
    return true;
}

static bool check_parity(const Ligand *ligand, Error *error) {
    int n_electrons = -ligand->charge;
    for (int i = 0; i < ligand->molecule->n_atoms; i++)
        n_electrons += ligand->molecule->atoms[i].number;
    g_autofree char *formula = structure_formula(ligand->molecule);
    return (n_electrons + ligand->multiplicity) % 2 == 1 ||
           fail(
               error, ERROR_INPUT,
               "correct --ligand-charge or --ligand-mult, or pass --add-h if hydrogens are missing",
               "%s is %s, which with charge %d has %d electrons and cannot have multiplicity %d",
               ligand->label.text, formula, ligand->charge, n_electrons, ligand->multiplicity);
}

/* antechamber takes a multiplicity, but its sqm has only singlets. */
static bool check_spin(const Build *build, const Ligand *ligand, Error *error) {
    if (ligand->multiplicity % 2 == 0)
        return fail(
            error, ERROR_INPUT, OTHER_WAYS,
            "%s has an odd number of electrons, for which AmberTools has no AM1-BCC charges",
            ligand->label.text);
    if (ligand->multiplicity > 1)
        log_warning(build->log, "%s gets the AM1-BCC charges of its singlet", ligand->name);
    return true;
}

/* Puts the molecule in the place of the first copy. */
static void splice(Build *build, const Ligand *ligand) {
    const Structure *given = build->structure;
    int start = 0;
    while (strcmp(given->atoms[start].residue_name, ligand->name) != 0)
        start++;
    int end = structure_residue_end(given, start);
    Structure *out = structure_with_room(given->n_atoms + ligand->molecule->n_atoms);
    structure_append_range(out, given, 0, start);
    structure_append_range(out, ligand->molecule, 0, ligand->molecule->n_atoms);
    out->atoms[out->n_atoms - 1].ends_chain = given->atoms[end - 1].ends_chain;
    structure_append_range(out, given, end, given->n_atoms);
    build_replace_structure(build, out);
}

static bool run_on_ligand(Build *build, const Ligand *ligand, const char *const *words,
                          Error *error) {
    g_auto(SubprocessResult) result = {0};
    if (!amber_tools_run(&build->scratch, words, &result, error))
        return false;
    if (result.code == 0)
        return true;
    scratch_log_file(&build->scratch, "sqm.out");
    g_autofree char *complaint = amber_tools_complaint(&result);
    return fail(error, ERROR_INPUT,
                "check its hydrogens and charge, try --no-relax-ligands, " OTHER_WAYS,
                "%s failed on %s: %.500s", words[0], ligand->label.text, complaint);
}

/* `label` is a form of the name that is safe in a file's name and fits every format. */
static bool make_template(Build *build, Ligand *ligand, const char *label, const char *mol2,
                          const char *frcmod, Error *error) {
    for (int i = 0; i < ligand->molecule->n_atoms; i++) {
        Atom *atom = &ligand->molecule->atoms[i];
        g_strlcpy(atom->residue_name, "LIG", sizeof atom->residue_name);
        g_strlcpy(atom->residue_number, "1", sizeof atom->residue_number);
        atom->ends_chain = false;
    }
    g_autoptr(GString) pdb = pdb_text(ligand->molecule, error);
    g_autofree char *charge = g_strdup_printf("%d", ligand->charge);
    g_autofree char *multiplicity = g_strdup_printf("%d", ligand->multiplicity);
    bool relax = build->options->relax_ligands;
    /* clang-format off */
    const char *antechamber[] = {
        "antechamber", "-i", "ligand.pdb", "-fi", "pdb", "-o", mol2, "-fo", "mol2", "-at", "gaff2",
        "-c", "bcc", "-nc", charge, "-m", multiplicity, "-rn", label,
        relax ? NULL : "-ek", "qm_theory='AM1', scfconv=1.d-10, ndiis_attempts=700, maxcyc=0,", NULL};
    /* With "-s gaff2" it reads GAFF 1 in most runs, and GAFF 2 in the others. */
    const char *parmchk[] = {"parmchk2", "-i", mol2, "-f", "mol2", "-o", frcmod, "-s", "2", NULL};
    /* clang-format on */
    log_line(build->log, LOG_MILESTONE, "Parametrising %s", ligand->label.text);
    return pdb && scratch_write(&build->scratch, "ligand.pdb", pdb, error) &&
           run_on_ligand(build, ligand, antechamber, error) &&
           run_on_ligand(build, ligand, parmchk, error);
}

static bool parametrise(Build *build, Ligand *ligand, guint number, LigandResult *described,
                        Error *error) {
    g_autofree char *label =
        g_strcanon(g_strdup(ligand->name), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_autofree char *mol2 = g_strdup_printf("ligand%u.mol2", number);
    g_autofree char *frcmod = g_strdup_printf("ligand%u.frcmod", number);
    g_autofree char *kept_mol2 = g_strdup_printf("%s_%s.mol2", build->options->prefix, label);
    g_autofree char *kept_frcmod = path_with_ending(kept_mol2, ".frcmod");
    if (!make_template(build, ligand, label, mol2, frcmod, error) ||
        !scratch_copy_out(&build->scratch, mol2, kept_mol2, error) ||
        !scratch_copy_out(&build->scratch, frcmod, kept_frcmod, error))
        return false;
    g_autoptr(GString) guesses = file_read_tail(kept_frcmod, FILE_MAX_BYTES);
    if (strstr(guesses->str, "ATTN"))
        log_warning(build->log,
                    "GAFF2 has nothing like some terms of %s, which are zero: see ATTN in %s",
                    ligand->name, kept_frcmod);
    g_string_append_printf(build->force_field, "loadAmberParams %s\n", frcmod);
    build_load_mol2(build, ligand->name, mol2);
    described->mol2 = g_steal_pointer(&kept_mol2);
    described->frcmod = g_steal_pointer(&kept_frcmod);
    return true;
}

static LigandResult describe(const Ligand *ligand, const Log *log) {
    g_autofree char *formula = structure_formula(ligand->molecule);
    log_line(log, LOG_MILESTONE, "Ligand %s: %s, charge %d, copies %d", ligand->name, formula,
             ligand->charge, ligand->n_copies);
    return (LigandResult){g_strdup(ligand->name),
                          g_steal_pointer(&formula),
                          ligand->charge,
                          ligand->multiplicity,
                          ligand->n_copies,
                          NULL,
                          NULL};
}

static bool check_ligands(Build *build, GArray *ligands, Error *error) {
    g_autoptr(GHashTable) multiplicities =
        residue_map_parse(build->options->ligand_multiplicity, error);
    if (!multiplicities) {
        error_prefix(error, "--ligand-mult: ");
        return false;
    }
    g_autoptr(Graph) bonds = valence_bonds(build->structure);
    for (guint i = 0; i < ligands->len; i++) {
        Ligand *ligand = &g_array_index(ligands, Ligand, i);
        ligand->name = build->ligands->pdata[i];
        if (!gather_copies(build, bonds, ligand, error) ||
            !choose_charge(build, multiplicities, ligand, error) ||
            !(build->options->add_hydrogens && ligand->multiplicity == 1
                  ? complete_hydrogens(build, ligand, error)
                  : check_hydrogens(build, ligand, error)) ||
            !check_parity(ligand, error) || !check_spin(build, ligand, error))
            return false;
    }
    return true;
}

bool build_ligands(Build *build, GArray *described, Error *error) {
    g_autoptr(GArray) ligands = g_array_new(FALSE, TRUE, sizeof(Ligand));
    g_array_set_clear_func(ligands, ligand_clear);
    if (!check_ligands(build, g_array_set_size(ligands, build->ligands->len), error))
        return false;
    for (guint i = 0; i < ligands->len; i++) {
        Ligand *ligand = &g_array_index(ligands, Ligand, i);
        LigandResult description = describe(ligand, build->log);
        g_array_append_val(described, description);
        splice(build, ligand);
        if (!build->options->dry_run &&
            !parametrise(build, ligand, i + 1, &g_array_index(described, LigandResult, i), error))
            return false;
    }
    return true;
}
