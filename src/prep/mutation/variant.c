#include "prep/mutation/variant.h"

#include "base/text.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "prep/mutation/templates.h"

#define LETTERS                                                                                    \
    "ARNDCQEGHILKMFPSTWYV"                                                                         \
    "HHDEKC" /* of BUILDABLE_RESIDUES */
#define SYNTAX "^(?:([^:]+):)?([A-Z]|[A-Z]{3})(-?[0-9]+)([A-Z]?)([A-Z]{3}|[A-Z])$"
#define SYNTAX_HINT "write them as R90A, A:R90A with a chain, or E78Q+R90K for a double mutant"

enum { LONGEST_FOLDER = 80 /* bytes of the name */ };
enum { GROUP_CHAIN = 1, GROUP_OLD, GROUP_NUMBER, GROUP_INSERTION, GROUP_NEW };

/* The place in BUILDABLE_RESIDUES of a letter or a name in any case; or -1. */
static int place_of(const char *word) {
    g_autofree char *upper = g_ascii_strup(word, -1);
    const char *name = g_str_equal(upper, "HIS") ? "HIE" : upper;
    for (size_t i = 0; i < strlen(LETTERS); i++)
        if (strlen(name) == 1 ? LETTERS[i] == name[0]
                              : strlen(name) == 3 && !strncmp(&BUILDABLE_RESIDUES[4 * i], name, 3))
            return (int)i;
    return -1;
}

/* 0 for what is none of the twenty. */
static char letter_of(const Atom *atom) {
    int place = words_contain("CYX", atom->residue_name) ? place_of("C")
                : strlen(atom->residue_name) == 3        ? place_of(atom->residue_name)
                                                         : -1;
    return (char)(place < 0 ? 0 : LETTERS[place]);
}

static void variant_clear(void *variant) {
    g_free(((Variant *)variant)->name);
    g_clear_pointer(&((Variant *)variant)->mutations, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Variant, variant_clear)

static Variant variant_new(char *name) {
    return (Variant){name, g_array_new(FALSE, FALSE, sizeof(Mutation))};
}

GArray *variants_new(void) {
    GArray *variants = g_array_new(FALSE, FALSE, sizeof(Variant));
    Variant wild_type = variant_new(g_strdup("wild type"));
    g_array_set_clear_func(variants, variant_clear);
    return g_array_append_val(variants, wild_type);
}

char *variant_folder(const Variant *variant) {
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA1, variant->name, -1);
    char *name = strlen(variant->name) > LONGEST_FOLDER
                     ? g_strdup_printf("%.*s_%.8s", LONGEST_FOLDER, variant->name, sum)
                     : g_strdup(variant->name);
    return g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-", '_');
}

/* Why the residue at `start` cannot become that one, or NULL. */
static const char *obstacle(const WildType *wild, int start, const char *name) {
    const Structure *structure = wild->structure;
    int end = structure_residue_end(structure, start);
    bool has_qm_atom = false;
    bool is_all_qm = true;
    for (int atom = start; atom < end; atom++) {
        bool is_backbone = atom_is_backbone(structure, wild->bonds, atom);
        has_qm_atom |= wild->in_qm[atom];
        is_all_qm &= wild->in_qm[atom];
        if (wild->reacting[atom] && (!is_backbone || structure->atoms[atom].number == HYDROGEN))
            return "it takes part in the reaction, so the mutant has another mechanism";
        for (int i = 0; !is_backbone && i < graph_degree(wild->bonds, atom); i++)
            if (graph_neighbours(wild->bonds, atom)[i] < start ||
                graph_neighbours(wild->bonds, atom)[i] >= end)
                return "its side chain is bonded to another residue";
    }
    if (words_contain(ONLY_INNER_RESIDUES, name) &&
        find_joints(structure, wild->bonds, start, (int[N_JOINTS]){0}) != POSITION_INNER)
        return "Amber has no such protonation state for the end of a chain";
    if (has_qm_atom && !is_all_qm && g_str_equal(name, "PRO"))
        return "the boundary of the QM region would cut the proline's ring";
    return NULL;
}

static bool has_number(const Atom *atom, char *const *groups) {
    return g_str_equal(atom->residue_number, groups[GROUP_NUMBER]) &&
           !g_ascii_strcasecmp(atom->insertion, groups[GROUP_INSERTION]) &&
           (!groups[GROUP_CHAIN][0] || g_str_equal(atom->chain, groups[GROUP_CHAIN]));
}

static bool find_residue(const Structure *structure, char *const *groups, Mutation *mutation,
                         int *first_atom, Error *error) {
    Examples found = {0};
    for (int start = 0, residue = 0; start < structure->n_atoms;
         start = structure_residue_end(structure, start), residue++)
        if (has_number(&structure->atoms[start], groups) &&
            residue_has_backbone(structure, start)) {
            examples_add(&found, "%s", residue_label(&structure->atoms[start]).text);
            mutation->residue = residue;
            *first_atom = start;
        }
    if (found.count > 1)
        return fail(error, ERROR_USAGE,
                    "put the chain before it, as in A:R90A, or mutate several with A:R90A+B:R90A",
                    "that number fits %s", found.text);
    return found.count || fail(error, ERROR_USAGE,
                               "take the chain and the number from the run's model.pdb, or from "
                               "the table of `mlmm residues`",
                               "the structure has no amino acid of that chain and number");
}

/* A bare letter for the residue's own kind keeps its protonation state. */
static bool read_mutation(const WildType *wild, char *const *groups, Mutation *mutation,
                          Error *error) {
    int old = place_of(groups[GROUP_OLD]);
    int new = place_of(groups[GROUP_NEW]);
    int start = 0;
    if (old < 0 || new < 0)
        return fail(error, ERROR_USAGE, "give a one-letter code, or one of " BUILDABLE_RESIDUES,
                    "%s is no amino acid", groups[old < 0 ? GROUP_OLD : GROUP_NEW]);
    if (!find_residue(wild->structure, groups, mutation, &start, error))
        return false;
    const Atom *atom = &wild->structure->atoms[start];
    if (letter_of(atom) != LETTERS[old])
        return fail(error, ERROR_USAGE,
                    "check the numbering: tleap numbers all chains through from 1, and the run's "
                    "model.pdb has the numbers that count",
                    "that residue is %s, which %s does not stand for", residue_label(atom).text,
                    groups[GROUP_OLD]);
    const char *state = residue_variant(wild->structure, start);
    int own = place_of(state ? state : atom->residue_name);
    if (strlen(groups[GROUP_NEW]) == 1 && LETTERS[new] == LETTERS[old] && own >= 0)
        new = own;
    g_strlcpy(mutation->name, &BUILDABLE_RESIDUES[4 * (size_t)new], sizeof mutation->name);
    const char *reason = obstacle(wild, start, mutation->name);
    return !reason ||
           fail(error, ERROR_USAGE, "leave it out, or prepare that mutant and run `mlmm all` on it",
                "%s cannot be mutated here, for %s", residue_label(atom).text, reason);
}

static int by_residue(const void *a, const void *b) {
    return ((const Mutation *)a)->residue - ((const Mutation *)b)->residue;
}

static bool add_mutation(Variant *variant, const WildType *wild, const char *text, Error *error) {
    g_autoptr(GRegex) syntax = g_regex_new(SYNTAX, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(syntax, text, 0, &match))
        return fail(error, ERROR_USAGE, SYNTAX_HINT, "that is no mutation");
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    Mutation mutation = {0};
    if (!read_mutation(wild, groups, &mutation, error))
        return false;
    for (guint i = 0; i < variant->mutations->len; i++)
        if (!by_residue(&g_array_index(variant->mutations, Mutation, i), &mutation))
            return fail(error, ERROR_USAGE, "separate the variants of one residue by commas",
                        "that residue is mutated twice in one variant");
    g_array_append_val(variant->mutations, mutation);
    g_array_sort(variant->mutations, by_residue);
    return true;
}

/* Takes the variant, unless it is there already. */
static void add_if_new(GArray *variants, Variant *variant) {
    const GArray *own = variant->mutations;
    for (guint i = 0; i < variants->len; i++) {
        const GArray *other = g_array_index(variants, Variant, i).mutations;
        if (other->len == own->len && !memcmp(other->data, own->data, own->len * sizeof(Mutation)))
            return;
    }
    g_array_append_vals(variants, variant, 1);
    *variant = (Variant){0};
}

static bool add_variant(GArray *variants, const WildType *wild, const char *text, Error *error) {
    g_auto(Variant) variant = variant_new(g_strdup(text));
    g_auto(GStrv) parts = g_strsplit(text, "+", -1);
    if (g_strv_length(parts) > MOST_MUTATIONS)
        return fail(error, ERROR_USAGE, "prepare such a protein from a structure of its own",
                    "a variant has more than %d mutations", MOST_MUTATIONS);
    if (variants->len > MOST_VARIANTS)
        return fail(error, ERROR_USAGE, "divide them among several screens",
                    "there are more than %d variants", MOST_VARIANTS);
    for (char **part = parts; *part; part++)
        if (!add_mutation(&variant, wild, *part, error)) {
            error_prefix(error, "'%.40s': ", *part);
            return false;
        }
    add_if_new(variants, &variant);
    return true;
}

bool variants_add_listed(GArray *variants, const WildType *wild, const char *list, Error *error) {
    g_autoptr(GRegex) padded = g_regex_new("\\s*([+:])\\s*", G_REGEX_RAW, 0, NULL);
    g_autofree char *tight = g_regex_replace(padded, list, -1, 0, "\\1", 0, NULL);
    g_auto(GStrv) items = g_strsplit_set(tight, ",; \t\r\n", -1);
    for (char **item = items; *item; item++)
        if (**item && !add_variant(variants, wild, *item, error))
            return false;
    return true;
}

static bool has_side_chain_in(const WildType *wild, int start, const bool *near) {
    for (int atom = start; atom < structure_residue_end(wild->structure, start); atom++)
        if (near[atom] && !atom_is_backbone(wild->structure, wild->bonds, atom))
            return true;
    return false;
}

void variants_add_alanine_scan(GArray *variants, const WildType *wild, double radius,
                               GPtrArray *passed_over) {
    const Structure *structure = wild->structure;
    g_autofree bool *near = g_new0(bool, structure->n_atoms);
    select_near(structure, wild->in_qm, radius, near);
    for (int start = 0; start < structure->n_atoms;
         start = structure_residue_end(structure, start)) {
        const Atom *atom = &structure->atoms[start];
        if (!letter_of(atom) || strchr("AGP", letter_of(atom)) ||
            !has_side_chain_in(wild, start, near))
            continue;
        g_autofree char *name =
            g_strdup_printf("%s%s%c%s%sA", atom->chain, atom->chain[0] ? ":" : "", letter_of(atom),
                            atom->residue_number, atom->insertion);
        Error reason;
        if (!add_variant(variants, wild, name, &reason))
            g_ptr_array_add(passed_over, g_strdup(reason.message));
    }
}
