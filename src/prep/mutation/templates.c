#include "prep/mutation/templates.h"

#include "base/file.h"
#include "base/text.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "io/parm7.h"
#include "io/pdb.h"
#include "prep/scratch_directory.h"

/* One residue in so many, or one in all, may have parameters of the user's own, as around a bonded
 * metal. Force fields that differ in only four kinds of side chain, as ff99SB and ff99SB-ILDN do,
 * exceed that. */
enum { RESIDUES_PER_MISFIT = 10 };

/* Not ff15ipq: its backbone's terms depend on the residue and on both of its neighbours. */
static const struct {
    const char *name, *file;
    bool has_cmap;
} force_fields[] = {{"ff19SB", "leaprc.protein.ff19SB", true},
                    {"ff14SB", "leaprc.protein.ff14SB", false},
                    {"ff99SB-ILDN", "oldff/leaprc.ff99SBildn", false},
                    {"ff99SB", "oldff/leaprc.ff99SB", false},
                    {"ff14SBonlysc", "leaprc.protein.ff14SBonlysc", false},
                    {"ff03", "leaprc.protein.ff03.r1", false},
                    {"fb15", "leaprc.protein.fb15", false}};

static const char *const prefixes[] = {
    [POSITION_INNER] = "", [POSITION_FIRST] = "N", [POSITION_LAST] = "C"};

/* A neighbour of that element in another residue than the one from `start` up to `end`; or -1. */
static int neighbour_outside(const Structure *structure, const Graph *bonds, int atom, int number,
                             int start, int end) {
    for (int i = 0; atom >= 0 && i < graph_degree(bonds, atom); i++) {
        int other = graph_neighbours(bonds, atom)[i];
        if (structure->atoms[other].number == number && (other < start || other >= end))
            return other;
    }
    return -1;
}

ChainPosition find_joints(const Structure *structure, const Graph *bonds, int start,
                          int joints[N_JOINTS]) {
    static const char *const names[] = {"N", "CA", "C", "O", "OXT", "H"};
    int end = structure_residue_end(structure, start);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        joints[i] = structure_find(structure, start, end, names[i]);
    int previous = neighbour_outside(structure, bonds, joints[JOINT_N], CARBON, start, end);
    joints[JOINT_NEXT_N] =
        neighbour_outside(structure, bonds, joints[JOINT_C], NITROGEN, start, end);
    joints[JOINT_PREVIOUS_C] = previous;
    joints[JOINT_PREVIOUS_O] = neighbour_outside(structure, bonds, previous, OXYGEN, start, end);
    joints[JOINT_PREVIOUS_CA] = neighbour_outside(structure, bonds, previous, CARBON, start, end);
    if (joints[JOINT_OXT] >= 0)
        return POSITION_LAST;
    return structure_find(structure, start, end, "H3") < 0 ? POSITION_INNER : POSITION_FIRST;
}

static void template_free(void *pointer) {
    ResidueTemplate *template = pointer;
    g_string_free((GString *)template->source.text, TRUE);
    topology_free((Topology *)template->source.topology);
    structure_free(template->structure);
    g_free(template);
}

void templates_clear(ResidueTemplates *templates) {
    g_clear_pointer(&templates->by_name, g_hash_table_unref);
}

const ResidueTemplate *templates_find(const ResidueTemplates *templates, const char *name,
                                      ChainPosition position) {
    g_autofree char *key = g_strconcat(prefixes[position], name, NULL);
    return g_hash_table_lookup(templates->by_name, key);
}

/* Appends the commands that save each peptide under its residue's name. */
static GPtrArray *ask_for_peptides(GString *script, bool ends) {
    g_auto(GStrv) names = g_strsplit(BUILDABLE_RESIDUES, " ", -1);
    GPtrArray *keys = strings_new();
    for (char **name = names; *name; name++)
        for (int i = 0;
             i <= (ends && !words_contain(ONLY_INNER_RESIDUES, *name) ? POSITION_LAST : 0); i++) {
            char *key = g_strconcat(prefixes[i], *name, NULL);
            g_ptr_array_add(keys, key);
            g_string_append_printf(script,
                                   "peptide = sequence {%s %s %s}\nsavePdb peptide %s.pdb\n"
                                   "saveAmberParm peptide %s.parm7 peptide.rst7\n",
                                   i == POSITION_FIRST ? "" : "NGLY", key,
                                   i == POSITION_LAST ? "" : "CGLY", key, key);
        }
    return keys;
}

static bool read_template(ResidueTemplates *templates, const ScratchDirectory *scratch,
                          const char *key, Error *error) {
    g_autofree char *stem = scratch_path(scratch, key);
    g_autofree char *parm7 = g_strconcat(stem, ".parm7", NULL);
    g_autofree char *pdb = g_strconcat(stem, ".pdb", NULL);
    g_autoptr(GString) atoms = file_read_text(pdb, error);
    GString *text = atoms ? file_read_text(parm7, error) : NULL;
    if (!text)
        return false;
    ResidueTemplate *template = g_new0(ResidueTemplate, 1);
    g_hash_table_insert(templates->by_name, g_strdup(key), template);
    template->source = (Parm7Source){text, "tleap's peptide", parm7_parse(text, parm7, error)};
    template->structure = template->source.topology ? pdb_parse(atoms, pdb, error) : NULL;
    if (!template->structure)
        return false;
    const Structure *names = template->source.topology->names;
    memcpy(template->structure->atoms, names->atoms, (size_t)names->n_atoms * sizeof(Atom));
    template->start = strlen(key) == 4 && key[0] == 'N' ? 0 : structure_residue_end(names, 0);
    template->end = structure_residue_end(names, template->start);
    return true;
}

static bool build_peptides(ResidueTemplates *templates, const char *file, bool ends, Error *error) {
    g_auto(ScratchDirectory) scratch = {0};
    g_auto(SubprocessResult) result = {0};
    g_autoptr(GString) script = g_string_new("");
    g_string_printf(script, "source %s\n", file);
    g_autoptr(GPtrArray) keys = ask_for_peptides(script, ends);
    g_string_append(script, "quit\n");
    templates->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, template_free);
    bool ok = scratch_open(&scratch, false, error) &&
              scratch_write(&scratch, "leap.in", script, error) &&
              amber_tools_run(&scratch, (const char *[]){"tleap", "-s", "-f", "leap.in", NULL},
                              &result, error);
    for (guint i = 0; ok && i < keys->len; i++)
        ok = read_template(templates, &scratch, keys->pdata[i], error);
    return ok;
}

/* Sums that tell force fields apart, and that do not depend on the order of terms or on a
 * residue's neighbours. */
typedef struct {
    double charges, torsions; /* e; hartree */
} Fingerprint;

/* By the first atom of each residue. The torsions are those with an atom of its side chain. */
static Fingerprint *take_fingerprints(const Topology *topology) {
    const Structure *names = topology->names;
    g_autoptr(Graph) bonds = topology_bonds(topology);
    g_autofree int *owner = g_new(int, topology->n_atoms);
    Fingerprint *prints = g_new0(Fingerprint, topology->n_atoms);
    for (int start = 0, atom = 0; start < names->n_atoms; start = atom)
        for (int end = structure_residue_end(names, start); atom < end; atom++) {
            owner[atom] = atom_is_backbone(names, bonds, atom) ? -1 : start;
            prints[start].charges += fabs(topology->charge[atom]);
        }
    for (guint i = 0; i < topology->terms[TERM_TORSION]->len; i++) {
        const Term *term = &g_array_index(topology->terms[TERM_TORSION], Term, i);
        int start = MAX(owner[term->atoms[0]], owner[term->atoms[3]]);
        if (start >= 0 && !term->torsion.improper)
            prints[start].torsions +=
                term->torsion.k * term->torsion.n * (2 + term->torsion.cos_phase);
    }
    return prints;
}

static bool agrees(const ResidueTemplate *template, Fingerprint own) {
    g_autofree Fingerprint *prints = take_fingerprints(template->source.topology);
    return fabs(prints[template->start].charges - own.charges) < 1e-3 &&
           fabs(prints[template->start].torsions - own.torsions) * KCAL_PER_HARTREE < 1e-3;
}

/* Among the topology's residues that have a template and lie within a chain. */
static bool most_agree(const ResidueTemplates *templates, const Topology *topology) {
    const Structure *names = topology->names;
    g_autoptr(Graph) bonds = topology_bonds(topology);
    g_autofree Fingerprint *prints = take_fingerprints(topology);
    int n_compared = 0;
    int n_agreeing = 0;
    for (int start = 0; start < names->n_atoms; start = structure_residue_end(names, start)) {
        const ResidueTemplate *template =
            templates_find(templates, names->atoms[start].residue_name, POSITION_INNER);
        int joints[N_JOINTS];
        if (!template || find_joints(names, bonds, start, joints) != POSITION_INNER)
            continue;
        n_compared++;
        n_agreeing += agrees(template, prints[start]);
    }
    return n_agreeing && n_compared - n_agreeing <= MAX(1, n_compared / RESIDUES_PER_MISFIT);
}

bool templates_load(ResidueTemplates *templates, const Parm7Source *source, bool ends, Log *log,
                    Error *error) {
    Examples tried = {0};
    if (!amber_tools_present(log, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(force_fields); i++) {
        if (force_fields[i].has_cmap != (source->topology->n_maps > 0))
            continue;
        templates->force_field = force_fields[i].name;
        examples_add(&tried, "%s", force_fields[i].name);
        if (!build_peptides(templates, force_fields[i].file, ends, error))
            return false;
        if (most_agree(templates, source->topology))
            return true;
        templates_clear(templates);
    }
    return fail(error, ERROR_INPUT,
                "build the topology with `mlmm mm-parm`, and run `mlmm all` on that",
                "the amino acids of %s are those of no force field that a new side chain could be "
                "taken from (tried: %s)",
                source->path, tried.text);
}
