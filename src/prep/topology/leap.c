/* What is said to tleap, and what its answers mean. */
#include "prep/topology/steps.h"

#include "base/file.h"
#include "base/text.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "io/pdb.h"
#include "prep/structures.h"

#include <stdlib.h>
#include <string.h>

#define OWN_FILES "give its own parameters with --template and --frcmod"
#define NO_TEMPLATE "Creating new UNIT for residue: \\S+ sequence: (\\d+)"
#define STRAY_ATOM "Created a new atom named: (\\S+) within residue: \\.R<(\\S+) (\\d+)>"
#define MISSING_ATOM "Added missing heavy atom: \\.R<\\S+ (\\d+)>"
#define DIGITS G_CSET_DIGITS G_CSET_a_2_z

enum { PDB_NUMBERS = 10000 };

/* A residue's own name, such as 017, need not be a valid variable. */
bool build_load_mol2(Build *build, const char *file, char alias[4], Error *error) {
    size_t number = (size_t)++build->n_variables;
    size_t base = strlen(DIGITS);
    if (number >= base * base)
        return fail(error, ERROR_INPUT, "give the copies of a molecule the same atoms in one order",
                    "the structure needs more than %zu templates", number - 1);
    g_snprintf(alias, 4, "x%c%c", DIGITS[number / base], DIGITS[number % base]);
    g_string_append_printf(build->additions, "%s = loadMol2 %s\n", alias, file);
    return true;
}

static const char *alias_of(const Build *build, const char *residue) {
    g_autofree char *name = g_ascii_strup(residue, -1);
    return g_hash_table_lookup(build->aliases, name);
}

static bool load_users_mol2(Build *build, const char *path, const char *file, Error *error) {
    g_autofree char *copy = scratch_path(&build->scratch, file);
    g_autoptr(GString) text = file_read(copy, error);
    if (!text)
        return false;
    const char *atoms = strstr(text->str, "@<TRIPOS>ATOM");
    Span rest = span_of(atoms ? atoms : "");
    Span name = span_next_word(&rest);
    for (int column = 0; column < 8; column++)
        name = span_next_word(&rest);
    g_autofree char *residue = g_strndup(name.data, name.length);
    if (!name.length || alias_of(build, residue))
        return fail(error, ERROR_INPUT, "give one mol2 file a residue, as antechamber writes it",
                    "%s names no residue in its ATOM section, or that of another template", path);
    char *alias = g_malloc0(4);
    g_hash_table_insert(build->aliases, g_ascii_strup(residue, -1), alias);
    return build_load_mol2(build, file, alias, error);
}

static bool load_template(Build *build, const char *path, size_t number, Error *error) {
    const char *suffix = path_suffix(path);
    g_autofree char *file = g_strdup_printf("template%zu", number);
    if (!scratch_copy_in(&build->scratch, path, file, error))
        return false;
    if (words_contain(".mol2", suffix))
        return load_users_mol2(build, path, file, error);
    bool library = words_contain(".lib .off", suffix);
    g_string_append_printf(build->additions, "%s %s\n", library ? "loadOff" : "loadAmberPrep",
                           file);
    return library || words_contain(".prep .prepi .prepc .prepin .in", suffix) ||
           fail(error, ERROR_USAGE, "give a .mol2, .lib, .off, .prepi or .prepc file",
                "%s: the suffix names no kind of residue template", path);
}

static bool has_residue(const Structure *structure, const char *names) {
    for (int i = 0; i < structure->n_atoms; i = structure_residue_end(structure, i))
        if (words_contain(names, structure->atoms[i].residue_name))
            return true;
    return false;
}

/* The files share atom types, and later ones win. In this order each kind of molecule gets the
 * parameters that its own file alone would give it: OL3 would undo ff19SB's sulfur, ff19SB would
 * undo OL21's glycosidic torsions, and ff19SB_modAA changes the well depth of every alpha carbon. A
 * water's file loads its ions. */
static void load_force_field(Build *build) {
    bool older = build->options->ff14sb;
    const char *year = older ? "14" : "19";
    g_string_printf(build->force_field,
                    "source leaprc.lipid21\nsource leaprc.GLYCAM_06j-1\nsource leaprc.RNA.OL3\n"
                    "source leaprc.protein.ff%sSB\nsource leaprc.phosaa%sSB\n",
                    year, year);
    if (has_residue(build->structure, "ALY AZF CYF CNX MSE 4II 4CF MTN"))
        g_string_append_printf(build->force_field, "source leaprc.protein.ff%sSB_modAA\n", year);
    g_string_append_printf(build->force_field,
                           "source leaprc.DNA.OL21\nsource leaprc.gaff2\n"
                           "source leaprc.water.%s\nset default reorder_residues off\n",
                           older ? "tip3p" : "opc3");
}

bool build_load_libraries(Build *build, Error *error) {
    const char *const *templates = build->options->templates;
    const char *const *frcmods = build->options->frcmods;
    load_force_field(build);
    for (size_t i = 0; frcmods[i]; i++) {
        g_autofree char *file = g_strdup_printf("frcmod%zu", i + 1);
        g_string_append_printf(build->additions, "loadAmberParams %s\n", file);
        if (!scratch_copy_in(&build->scratch, frcmods[i], file, error))
            return false;
    }
    for (size_t i = 0; templates[i]; i++)
        if (!load_template(build, templates[i], i + 1, error))
            return false;
    return true;
}

bool build_withholds(const Build *build, int atom) {
    return build->parent[atom] >= 0 &&
           strcmp(build->structure->atoms[atom].residue_name, "HOH") != 0;
}

Structure *build_atoms_for_leap(const Build *build, int residue) {
    const BuildResidue *own = &build->residues[residue];
    if (own->whole)
        return structure_slice(own->whole, 0, own->whole->n_atoms);
    Structure *atoms = structure_with_room(own->end - own->start);
    for (int i = own->start; i < own->end; i++)
        if (!build_withholds(build, i))
            structure_append_range(atoms, build->structure, i, i + 1);
    return atoms;
}

/* Residues are numbered from 1, under their templates' variables and without chain names. */
static Structure *numbered_copy(const Build *build) {
    int room = build->structure->n_atoms;
    for (int r = 0; r < build->n_residues; r++)
        room += build->residues[r].whole ? build->residues[r].whole->n_atoms : 0;
    Structure *copy = structure_with_room(room);
    for (int r = 0; r < build->n_residues; r++) {
        g_autoptr(Structure) part = build_atoms_for_leap(build, r);
        const char *alias = build->residues[r].alias[0]
                                ? build->residues[r].alias
                                : alias_of(build, part->atoms->residue_name);
        for (int i = 0; i < part->n_atoms; i++) {
            Atom *atom = structure_append(copy, &part->atoms[i], vec_at(part->x, i));
            g_snprintf(atom->residue_number, sizeof atom->residue_number, "%d",
                       (r + 1) % PDB_NUMBERS);
            atom->chain[0] = atom->insertion[0] = atom->segment[0] = '\0';
            atom->ends_chain = i == part->n_atoms - 1 && build_ends_chain(build, r);
            if (alias)
                g_strlcpy(atom->residue_name, alias, sizeof atom->residue_name);
        }
    }
    return copy;
}

GString *pdb_text(const Structure *structure, Error *error) {
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);
    bool ok = pdb_write_model(stream, structure, structure->x, 0, NULL, error);
    pdb_write_end(stream);
    fclose(stream);
    GString *text = ok ? g_string_new_len(bytes, (gssize)length) : NULL;
    free(bytes);
    return text;
}

static bool run_leap(Build *build, const char *commands, SubprocessResult *result, Error *error) {
    g_autoptr(Structure) copy = numbered_copy(build);
    g_autoptr(GString) pdb = pdb_text(copy, error);
    g_autoptr(GString) script = g_string_new(build->force_field->str);
    g_string_append_printf(script, "%ssystem = loadPdb system.pdb\n%squit\n", build->additions->str,
                           commands);
    return pdb && scratch_write(&build->scratch, "system.pdb", pdb, error) &&
           scratch_write(&build->scratch, "leap.in", script, error) &&
           amber_tools_run(&build->scratch, (const char *[]){"tleap", "-s", "-f", "leap.in", NULL},
                           result, error);
}

/* A search of tleap's output, in which a residue has its number in the numbered copy. */
typedef struct {
    const Structure *structure;
    int n_residues;
    int *starts;
    GRegex *regex;
    GMatchInfo *match;
} LeapMatches;

static LeapMatches search_start(const Build *build, const char *pattern, const char *text) {
    LeapMatches search = {build->structure, .regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL)};
    search.starts = structure_residue_starts(build->structure, &search.n_residues);
    g_regex_match(search.regex, text, 0, &search.match);
    return search;
}

static void search_clear(LeapMatches *search) {
    g_free(search->starts);
    g_match_info_free(search->match);
    g_regex_unref(search->regex);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LeapMatches, search_clear)

static double search_number(const LeapMatches *search, int group) {
    g_autofree char *text = g_match_info_fetch(search->match, group);
    return g_ascii_strtod(text, NULL);
}

/* The residue whose number the group holds. */
static int search_index(const LeapMatches *search, int group) {
    return (int)CLAMP(search_number(search, group), 1, search->n_residues) - 1;
}

static const Atom *search_residue(const LeapMatches *search, int group) {
    return &search->structure->atoms[search->starts[search_index(search, group)]];
}

#define EACH_MATCH(search)                                                                         \
    for (; g_match_info_matches((search).match); g_match_info_next((search).match, NULL))

/* Prep and library files have the residue's name at the start of a line, in quotes in the second.
 */
bool build_is_users_template(const Build *build, const char *name) {
    const char *const *templates = build->options->templates;
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("^ *\"?%s[\"\\s]", escaped);
    bool found = alias_of(build, name);
    for (size_t i = 0; !found && templates[i]; i++) {
        g_autoptr(GString) text = file_read_tail(templates[i], FILE_MAX_BYTES);
        found = g_regex_match_simple(pattern, text->str, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
    }
    return found;
}

/* The name of a ligand may be that of something else in a library: PGA is a sugar there. A
 * nucleotide has stray atoms if its chain starts with a phosphate. */
static void take_namesakes(Build *build, const char *output) {
    g_auto(LeapMatches) stray = search_start(build, STRAY_ATOM, output);
    g_auto(LeapMatches) missing = search_start(build, MISSING_ATOM, output);
    EACH_MATCH(stray) {
        const char *name = search_residue(&stray, 3)->residue_name;
        build->residues[search_index(&stray, 3)].lacks_template |=
            !residue_is_plain_amino_acid(name) && !words_contain("HOH ACE NME NHE", name) &&
            !build_is_users_template(build, name);
    }
    EACH_MATCH(missing) {
        const char *name = search_residue(&missing, 1)->residue_name;
        int charge = 0;
        build->residues[search_index(&missing, 1)].lacks_template |=
            residue_classify(name, &charge) == RESIDUE_UNKNOWN && !residue_is_nucleotide(name) &&
            !build_is_users_template(build, name);
    }
}

static bool refuse_stray_atoms(const Build *build, const char *output, Error *error) {
    g_auto(LeapMatches) search = search_start(build, STRAY_ATOM, output);
    Examples strays = {0};
    EACH_MATCH(search) {
        g_autofree char *atom = g_match_info_fetch(search.match, 1);
        g_autofree char *template = g_match_info_fetch(search.match, 2);
        examples_add(&strays, "%s of %s (template %s)", atom,
                     residue_label(search_residue(&search, 3)).text, template);
    }
    return !strays.count || fail(error, ERROR_INPUT,
                                 "rename or remove the atom, give a modified residue a name of its "
                                 "own, or " OWN_FILES,
                                 "an atom is not in its residue's template: %s", strays.text);
}

/* tleap names an atom by our residue number, or only by its position. */
static char *name_culprit(const Build *build, const char *complaint) {
    const Structure *structure = build->structure;
    g_auto(LeapMatches) named = search_start(build, "\\.R<\\S+ (\\d+)>", complaint);
    g_auto(LeapMatches) placed = search_start(build, "position (\\S+), (\\S+), (\\S+)", complaint);
    if (g_match_info_matches(named.match))
        return g_strdup_printf(" at %s", residue_label(search_residue(&named, 1)).text);
    if (!g_match_info_matches(placed.match))
        return g_strdup("");
    Vec place =
        vec_scale(BOHR_PER_ANGSTROM, (Vec){search_number(&placed, 1), search_number(&placed, 2),
                                           search_number(&placed, 3)});
    int nearest = 0;
    for (int i = 0; i < structure->n_atoms; i++)
        if (vec_norm(vec_sub(vec_at(structure->x, i), place)) <
            vec_norm(vec_sub(vec_at(structure->x, nearest), place)))
            nearest = i;
    return g_strdup_printf(" at %s", residue_label(&structure->atoms[nearest]).text);
}

static bool check_status(const Build *build, const SubprocessResult *result, Error *error) {
    if (result->code == 0 && !strstr(result->output->str, "Error!\n"))
        return true;
    g_autofree char *complaint = amber_tools_complaint(result);
    g_autofree char *culprit = name_culprit(build, complaint);
    return fail(error, ERROR_INPUT, "fix the structure there, or " OWN_FILES,
                "tleap failed%s: %.500s", culprit, complaint);
}

bool build_find_unknown(Build *build, Error *error) {
    g_auto(SubprocessResult) result = {0};
    if (!run_leap(build, "", &result, error) || !check_status(build, &result, error))
        return false;
    g_auto(LeapMatches) search = search_start(build, NO_TEMPLATE, result.output->str);
    EACH_MATCH(search) {
        build->residues[search_index(&search, 1)].lacks_template = true;
    }
    take_namesakes(build, result.output->str);
    return true;
}

bool build_run_leap(Build *build, Error *error) {
    g_autoptr(GString) commands = g_string_new(build->links->str);
    for (guint i = 0; i < build->disulfides->len; i++) {
        Edge pair = g_array_index(build->disulfides, Edge, i);
        if (!build->residues[pair.a].lacks_template)
            g_string_append_printf(commands, "bond system.%d.SG system.%d.SG\n", pair.a + 1,
                                   pair.b + 1);
    }
    g_string_append(commands, "saveAmberParm system system.parm7 system.rst7\n");
    g_auto(SubprocessResult) result = {0};
    return run_leap(build, commands->str, &result, error) &&
           refuse_stray_atoms(build, result.output->str, error) &&
           check_status(build, &result, error);
}
