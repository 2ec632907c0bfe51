/* GAFF2 types and AM1-BCC charges (Jakalian 2002), for each covalent fragment of a cluster. */
#include "prep/topology/cluster.h"

#include "base/file.h"
#include "chem/element.h"
#include "chem/units.h"

#include <string.h>

#define LEAST_SHARE_OF_A_BOND 0.6
/* sqm would choose its eigensolver by timing several, so that charges would differ between runs. */
#define AM1 "qm_theory='AM1', scfconv=1.d-8, ndiis_attempts=700, diag_routine=6, pseudo_diag=0, "

/* Larger or more highly charged molecules take minutes to relax, and fold up in vacuum. */
enum { MOST_RELAXED_ATOMS = 30, MOST_RELAXED_CHARGES = 2, BORON = 5 };

int gaff_stand_in(int number) {
    static const char *const rows[] = {"H",    "C B Si",  "N",  "O",  "F",
                                       "P As", "S Se Te", "Cl", "Br", "I"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Span row = span_of(rows[i]);
        if (words_contain(rows[i], element_symbol(number)))
            return element_by_symbol(span_next_word(&row));
    }
    return 0;
}

static int place_in(const GArray *atoms, int atom) {
    for (guint i = 0; i < atoms->len; i++)
        if (g_array_index(atoms, int, i) == atom)
            return (int)i;
    return -1;
}

static int append_bond(GString *text, const GArray *atoms, Edge bond, int order, int count) {
    int a = place_in(atoms, bond.a);
    int b = place_in(atoms, bond.b);
    if (a < 0 || b < 0)
        return count;
    g_string_append_printf(text, "%6d %5d %5d %d\n", count + 1, a + 1, b + 1, order);
    return count + 1;
}

GString *mol2_text(const Cluster *cluster, const GArray *atoms, const char *label,
                   const TypeName *types, const double *charges) {
    g_autoptr(GString) rows = g_string_new("");
    g_autoptr(GString) bonds = g_string_new("");
    int n_bonds = 0;
    for (guint i = 0; i < atoms->len; i++) {
        int a = g_array_index(atoms, int, i);
        const MoleculeAtom *atom = &cluster->molecule.atoms[a];
        const char *symbol = element_symbol(gaff_stand_in(atom->atom.number));
        g_autofree char *plain =
            g_strdup_printf("%s%u", symbol, (i + 1) % (symbol[1] ? 100 : 1000));
        Vec p = vec_scale(ANGSTROM_PER_BOHR, atom->position);
        g_string_append_printf(rows, "%7u %-8s %10.4f %10.4f %10.4f %-6s 1 %-6s %10.6f\n", i + 1,
                               charges ? atom->atom.name : plain, p.x, p.y, p.z,
                               types ? types[a].text : symbol, label, charges ? charges[a] : 0);
        for (int j = 0; j < atom->n_bonds; j++)
            if (a < atom->partners[j])
                n_bonds = append_bond(bonds, atoms, (Edge){a, atom->partners[j]}, atom->orders[j],
                                      n_bonds);
    }
    for (guint i = 0; i < cluster->metal_bonds->len; i++)
        n_bonds =
            append_bond(bonds, atoms, g_array_index(cluster->metal_bonds, Edge, i), 1, n_bonds);
    GString *text = g_string_new("");
    g_string_printf(text,
                    "@<TRIPOS>MOLECULE\n%s\n%5u %5d     1     0     0\nSMALL\nbcc\n\n\n"
                    "@<TRIPOS>ATOM\n%s@<TRIPOS>BOND\n%s@<TRIPOS>SUBSTRUCTURE\n"
                    "     1 %-6s      1 TEMP              0 ****  ****    0 ROOT\n",
                    label, atoms->len, n_bonds, rows->str, bonds->str, label);
    return text;
}

static AtomLabel label_of(const Build *build, const Cluster *cluster) {
    const Member *named = &g_array_index(cluster->members, Member, 0);
    EACH_MEMBER(member, cluster) {
        named = build->residues[named->residue].is_standard ? member : named;
    }
    return residue_label(member_atom(build, named));
}

static bool run_on(Build *build, const Cluster *cluster, const char *const *words, Error *error) {
    g_auto(SubprocessResult) result = {0};
    if (!amber_tools_run(&build->scratch, words, &result, error))
        return false;
    if (result.code == 0)
        return true;
    scratch_log_file(&build->scratch, "sqm.out");
    g_autofree char *complaint = amber_tools_complaint(&result);
    return fail(error, ERROR_INPUT,
                "check its hydrogens and charge, try --no-relax-ligands, " OTHER_WAYS,
                "%s failed on %s: %.500s", words[0], label_of(build, cluster).text, complaint);
}

static bool read_typed(const Build *build, const GArray *atoms, Parameters *parameters,
                       Error *error) {
    g_autofree char *path = scratch_path(&build->scratch, "typed.mol2");
    g_autoptr(GString) text = file_read(path, error);
    const char *table = text ? strstr(text->str, "@<TRIPOS>ATOM\n") : NULL;
    Span rest = span_of(table ? table : "");
    span_next_word(&rest);
    for (guint i = 0; text && i < atoms->len; i++) {
        int atom = g_array_index(atoms, int, i);
        Span columns[9];
        for (size_t j = 0; j < G_N_ELEMENTS(columns); j++)
            columns[j] = span_next_word(&rest);
        span_copy(columns[5], parameters->gaff[atom].text, sizeof parameters->gaff->text);
        if (!span_to_double(columns[8], &parameters->charge[atom]))
            return fail(error, ERROR_SYSTEM, OTHER_WAYS, "antechamber gave no charge for atom %u",
                        i + 1);
    }
    return text != NULL;
}

/* Without a level shift (eV), the SCF of phosphates such as ATP oscillates. */
static bool run_antechamber(Build *build, const Cluster *cluster, int charge, bool relax,
                            Error *error) {
    static const int shifts[] = {8, 20, 0};
    g_autofree char *net = g_strdup_printf("%d", charge);
    for (size_t i = 0; i < G_N_ELEMENTS(shifts); i++) {
        g_autofree char *keywords =
            g_strdup_printf(AM1 "vshift=%d, %s,", shifts[i], relax ? "grms_tol=0.02" : "maxcyc=0");
        /* clang-format off */
        const char *words[] = {
            "antechamber", "-i", "fragment.mol2", "-fi", "mol2", "-o", "typed.mol2", "-fo", "mol2",
            "-at", "gaff2", "-c", "bcc", "-nc", net, "-dr", "no", "-seq", "n", "-pl", "15",
            "-j", cluster->orders_doubtful ? "4" : "5", "-ek", keywords, NULL};
        /* clang-format on */
        if (run_on(build, cluster, words, error))
            return true;
        if (error->kind != ERROR_INPUT)
            break;
    }
    return false;
}

/* sqm converges on atoms that overlap, to charges without meaning. */
static bool check_distances(const Cluster *cluster, const GArray *atoms, Error *error) {
    for (guint i = 0; i < atoms->len; i++)
        for (guint j = 0; j < i; j++) {
            const MoleculeAtom *a = &cluster->molecule.atoms[g_array_index(atoms, int, i)];
            const MoleculeAtom *b = &cluster->molecule.atoms[g_array_index(atoms, int, j)];
            double distance = vec_norm(vec_sub(a->position, b->position));
            if (distance < LEAST_SHARE_OF_A_BOND *
                               (element_radius(a->atom.number) + element_radius(b->atom.number)))
                return fail(error, ERROR_INPUT, "mend its geometry, " OTHER_WAYS,
                            "%s and %s of %s are only %.2f Å apart", b->atom.name, a->atom.name,
                            residue_label(&a->atom).text, distance * ANGSTROM_PER_BOHR);
        }
    return true;
}

/* Boron is a carbon with one proton less. A radical is computed as its anion. */
static bool run_on_fragment(Build *build, const Cluster *cluster, const GArray *atoms,
                            Parameters *parameters, Error *error) {
    int charge = 0;
    int n_electrons = 0;
    int n_charges = 0;
    bool is_free = (int)atoms->len == cluster->molecule.n_atoms && cluster->members->len == 1;
    for (guint i = 0; i < atoms->len; i++) {
        const MoleculeAtom *atom = &cluster->molecule.atoms[g_array_index(atoms, int, i)];
        charge += atom->formal + (atom->atom.number == BORON);
        n_electrons += atom->atom.number - atom->formal;
        n_charges += abs(atom->formal);
        is_free &= atom->residue >= 0 && gaff_stand_in(atom->atom.number) == atom->atom.number;
    }
    Relaxation rule = build->options->relaxation;
    bool small = atoms->len <= MOST_RELAXED_ATOMS && n_charges <= MOST_RELAXED_CHARGES &&
                 n_charges == abs(charge);
    bool relax = is_free && (rule == RELAX_ALL || (rule == RELAX_SMALL && small));
    g_autoptr(GString) input = mol2_text(cluster, atoms, "LIG", NULL, NULL);
    if (!check_distances(cluster, atoms, error) ||
        !scratch_write(&build->scratch, "fragment.mol2", input, error) ||
        !run_antechamber(build, cluster, charge - n_electrons % 2, relax, error) ||
        !read_typed(build, atoms, parameters, error))
        return false;
    for (guint i = 0; i < atoms->len; i++) {
        int atom = g_array_index(atoms, int, i);
        parameters->charge[atom] += (double)(n_electrons % 2) / atoms->len -
                                    (cluster->molecule.atoms[atom].atom.number == BORON);
    }
    return true;
}

/* Sulfide, hydroxide or ammonia, for which AM1-BCC has no bond types. The hydrogens' charges are
 * about those of TIP3P water, and of hydroxide at half that. */
static void type_hydride(const Molecule *molecule, const GArray *atoms, Parameters *parameters) {
    int centre = g_array_index(atoms, int, 0);
    const MoleculeAtom *atom = &molecule->atoms[centre];
    int number = gaff_stand_in(atom->atom.number);
    g_autofree char *symbol = g_ascii_strdown(element_symbol(number), -1);
    const char *suffix = number == OXYGEN || number == SULFUR ? (atom->n_bonds ? "h" : "")
                         : words_contain("c n p", symbol)     ? "3"
                                                              : "";
    double on_hydrogen = number == CARBON ? 0 : atom->formal < 0 ? 0.2 : 0.4;
    g_snprintf(parameters->gaff[centre].text, sizeof(TypeName), "%s%s", symbol, suffix);
    parameters->charge[centre] = atom->formal - on_hydrogen * atom->n_bonds;
    for (int i = 0; i < atom->n_bonds; i++) {
        g_snprintf(parameters->gaff[atom->partners[i]].text, sizeof(TypeName), "h%c", symbol[0]);
        parameters->charge[atom->partners[i]] = on_hydrogen;
    }
}

static int in_rising_order(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static GArray *fragment_from(const Molecule *molecule, int first, bool *seen) {
    GArray *atoms = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(int)), first);
    seen[first] = true;
    for (guint next = 0; next < atoms->len; next++) {
        const MoleculeAtom *atom = &molecule->atoms[g_array_index(atoms, int, next)];
        for (int i = 0; i < atom->n_bonds; i++)
            if (!seen[atom->partners[i]]) {
                seen[atom->partners[i]] = true;
                g_array_append_val(atoms, atom->partners[i]);
            }
    }
    g_array_sort(atoms, in_rising_order);
    return atoms;
}

bool cluster_run_antechamber(Build *build, const Cluster *cluster, Parameters *parameters,
                             Error *error) {
    const Molecule *molecule = &cluster->molecule;
    g_autofree bool *seen = g_new0(bool, molecule->n_atoms);
    log_line(build->log, LOG_MILESTONE, "Parametrising %s", label_of(build, cluster).text);
    for (int first = 0; first < molecule->n_atoms; first++) {
        if (seen[first] || element_is_metal(molecule->atoms[first].atom.number))
            continue;
        g_autoptr(GArray) atoms = fragment_from(molecule, first, seen);
        if (molecule_count_near(molecule, first, HYDROGEN, false) == molecule->atoms[first].n_bonds)
            type_hydride(molecule, atoms, parameters);
        else if (!run_on_fragment(build, cluster, atoms, parameters, error))
            return false;
    }
    return true;
}

bool cluster_run_parmchk(Build *build, const Cluster *cluster, const Parameters *parameters,
                         bool all, const char *frcmod, Error *error) {
    g_autoptr(GArray) atoms = g_array_new(FALSE, FALSE, sizeof(int));
    for (int atom = 0; atom < cluster->molecule.n_atoms; atom++)
        if (parameters->gaff[atom].text[0])
            g_array_append_val(atoms, atom);
    g_autoptr(GString) input = mol2_text(cluster, atoms, "LIG", parameters->gaff, NULL);
    /* With "-s gaff2" it reads GAFF 1 in most runs, and GAFF 2 in the others. */
    const char *words[] = {"parmchk2", "-i", "whole.mol2", "-f", "mol2",          "-o",
                           frcmod,     "-s", "2",          "-a", all ? "Y" : "N", NULL};
    if (!atoms->len)
        return true;
    if (!scratch_write(&build->scratch, "whole.mol2", input, error) ||
        !run_on(build, cluster, words, error))
        return false;
    g_autofree char *path = scratch_path(&build->scratch, frcmod);
    g_autoptr(GString) terms = file_read_tail(path, FILE_MAX_BYTES);
    if (!strstr(terms->str, "ATTN"))
        return true;
    scratch_log_file(&build->scratch, frcmod);
    Examples zero = {0};
    Lines lines = lines_of(terms);
    for (Span line; lines_next(&lines, &line);)
        if (g_strstr_len(line.data, (gssize)line.length, "ATTN"))
            examples_add(&zero, "%.*s", SPAN_ARG(span_trim(span_slice(line, 0, 11))));
    log_warning(
        build->log,
        "GAFF2 has nothing like some terms of %s, which are zero unless --frcmod gives them: %s",
        label_of(build, cluster).text, zero.text);
    return true;
}
