#include "prep/assembly.h"

#include "base/file.h"
#include "base/json.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "chem/units.h"
#include "io/structure_file.h"

#include <string.h>

#define CONTACT (5.0 * BOHR_PER_ANGSTROM)
#define OVERLAP (1.8 * BOHR_PER_ANGSTROM) /* less than a disulfide between two copies */
#define MOST_OVERLAPPING 0.05 /* of a copy's polymer atoms; with more, that place is taken */
#define CHAIN_NAMES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS
#define WITHOUT "give --no-assembly to build the file's own chains alone"

static bool is_polymer(const Atom *atom) {
    return residue_classify(atom->residue_name, &(int){0}) == RESIDUE_AMINO_ACID ||
           residue_is_nucleotide(atom->residue_name);
}

static bool is_of_site(const Atom *atom) {
    return atom->number > HYDROGEN && !is_polymer(atom) && !atom_is_in_water(atom) &&
           !words_contain("ACE NME NHE NH2 NA K CL BR IOD", atom->residue_name);
}

static bool lists(const json_t *chains, const char *chain) {
    for (size_t i = 0; i < json_array_size(chains); i++)
        if (g_strcmp0(json_string_value(json_array_get(chains, i)), chain) == 0)
            return true;
    return false;
}

/* An atom among the `sites` of `structure` that the polymer of `other` touches, or -1. */
static int touched_site(const Structure *structure, const bool *sites, const Structure *other) {
    g_autofree bool *polymer = g_new(bool, other->n_atoms);
    for (int i = 0; i < other->n_atoms; i++)
        polymer[i] = other->atoms[i].number > HYDROGEN && is_polymer(&other->atoms[i]);
    for (int site = 0; site < structure->n_atoms; site++)
        for (int i = 0; sites[site] && i < other->n_atoms; i++)
            if (polymer[i] &&
                vec_norm(vec_sub(vec_at(other->x, i), vec_at(structure->x, site))) < CONTACT)
                return site;
    return -1;
}

static Structure *chain_of(const Structure *structure, const char *chain) {
    g_autofree bool *mask = g_new(bool, structure->n_atoms);
    for (int i = 0; i < structure->n_atoms; i++)
        mask[i] = g_str_equal(structure->atoms[i].chain, chain);
    return structure_subset(structure, mask);
}

static void transform(Structure *structure, const json_t *matrix) {
    double rows[3][4];
    for (size_t i = 0; i < 12; i++)
        rows[i / 4][i % 4] = json_number_value(json_array_get(matrix, i));
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        Vec before = vec_at(structure->x, atom);
        for (int k = 0; k < 3; k++)
            structure->x[3 * atom + k] =
                vec_dot(vec_at(rows[k], 0), before) + rows[k][3] * BOHR_PER_ANGSTROM;
    }
}

static bool name_chain(Structure *copy, const Structure *whole, Error *error) {
    for (const char *letter = CHAIN_NAMES; *letter; letter++) {
        char name[] = {*letter, '\0'};
        int user = 0;
        while (user < whole->n_atoms && !g_str_equal(whole->atoms[user].chain, name))
            user++;
        if (user < whole->n_atoms)
            continue;
        for (int i = 0; i < copy->n_atoms; i++)
            g_strlcpy(copy->atoms[i].chain, name, sizeof copy->atoms->chain);
        return true;
    }
    return fail(error, ERROR_INPUT, "keep fewer with --chains, or " WITHOUT,
                "no letter is left to name a symmetry copy of a chain");
}

/* The two together, without what a symmetry axis lays on itself, as it may a ligand or a water.
 * NULL if the file has that copy already, or its coordinates no longer fit its header. */
static Structure *joined(const Structure *whole, const Structure *copy) {
    g_autoptr(Structure) both = structure_with_room(whole->n_atoms + copy->n_atoms);
    structure_append_range(both, whole, 0, whole->n_atoms);
    both->atoms[both->n_atoms - 1].ends_chain = true;
    structure_append_range(both, copy, 0, copy->n_atoms);
    both->from_cif = whole->from_cif;
    g_autofree bool *overlaps = g_new0(bool, both->n_atoms);
    g_autofree bool *kept = memset(g_new(bool, both->n_atoms), true, (size_t)both->n_atoms);
    g_autoptr(GArray) pairs = structure_close_pairs(both, OVERLAP);
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        overlaps[pair.b] |= pair.a < whole->n_atoms &&
                            MIN(both->atoms[pair.a].number, both->atoms[pair.b].number) > HYDROGEN;
    }
    double excess = 0;
    for (int start = whole->n_atoms, end = 0; start < both->n_atoms; start = end) {
        end = structure_residue_end(both, start);
        bool stays = is_polymer(&both->atoms[start]);
        for (int i = start; stays && i < end; i++)
            excess += overlaps[i] - MOST_OVERLAPPING;
        if (!stays && memchr(overlaps + start, true, (size_t)(end - start)))
            memset(kept + start, false, (size_t)(end - start));
    }
    return excess > 0 ? NULL : structure_subset(both, kept);
}

static bool add_copies(Structure **whole, const Structure *given, const json_t *symmetry, Log *log,
                       Error *error) {
    const json_t *chains = json_object_get(symmetry, "chains");
    g_autofree bool *sites = g_new(bool, given->n_atoms);
    for (int i = 0; i < given->n_atoms; i++)
        sites[i] = is_of_site(&given->atoms[i]) &&
                   lists(json_object_get(symmetry, "assembly"), given->atoms[i].chain);
    for (size_t i = 0; i < json_array_size(chains); i++) {
        const char *chain = json_string_value(json_array_get(chains, i));
        g_autoptr(Structure) copy = chain_of(given, chain);
        transform(copy, json_object_get(symmetry, "matrix"));
        int site = touched_site(given, sites, copy);
        if (site >= 0 && !name_chain(copy, *whole, error))
            return false;
        Structure *larger = site < 0 ? NULL : joined(*whole, copy);
        if (!larger)
            continue;
        structure_free(*whole);
        *whole = larger;
        log_warning(log,
                    "chain %s was added, a symmetry copy of chain %s in the entry's assembly, "
                    "because it touches %s; name the chain in selections",
                    copy->atoms->chain, chain, residue_label(&given->atoms[site]).text);
    }
    return true;
}

/* What the file says of assemblies; empty if it has no second operator. */
static GString *header_of(const char *path, Error *error) {
    g_autoptr(GString) text = file_read_text(path, error);
    if (!text || (path_is_cif(path) && strstr(text->str, "_pdbx_struct_assembly_gen")))
        return g_steal_pointer(&text);
    GString *records = g_string_new("");
    Lines lines = lines_of(text);
    for (Span line; lines_next(&lines, &line);)
        if (span_starts_with(line, "REMARK 350"))
            g_string_append_printf(records, "%.*s\n", SPAN_ARG(line));
    return strstr(records->str, "BIOMT1   2") ? records : g_string_truncate(records, 0);
}

static json_t *read_operators(const char *path, Error *error) {
    g_autoptr(GString) header = header_of(path, error);
    if (!header || !header->len)
        return header ? json_array() : NULL;
    const char *words[] = {path_is_cif(path) ? "cif" : "pdb", NULL};
    g_autoptr(GString) output = subprocess_run_worker("assembly.py", words, header, WITHOUT, error);
    json_t *operators = output ? json_loadb(output->str, output->len, 0, NULL) : NULL;
    if (output && !operators)
        error_set(error, ERROR_INPUT, WITHOUT, "an operator is no matrix of numbers");
    if (!operators)
        error_prefix(error, "%s: its assembly: ", path);
    return operators;
}

Structure *assembly_complete_sites(const Structure *structure, const char *path, Log *log,
                                   Error *error) {
    json_auto_t *operators = read_operators(path, error);
    g_autoptr(Structure) whole = structure_slice(structure, 0, structure->n_atoms);
    whole->from_cif = structure->from_cif;
    for (size_t i = 0; i < json_array_size(operators); i++)
        if (!add_copies(&whole, structure, json_array_get(operators, i), log, error))
            return NULL;
    if (json_array_size(operators) && whole->n_atoms == structure->n_atoms)
        log_line(log, LOG_MILESTONE,
                 "The entry's assembly has more chains, but none touches a ligand or a metal");
    return operators ? g_steal_pointer(&whole) : NULL;
}

void assembly_warn_of_cut_sites(const Structure *structure, const bool *kept, const bool *dropped,
                                Log *log) {
    g_autofree bool *sites = g_new(bool, structure->n_atoms);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < structure->n_atoms; i++)
        sites[i] = kept[i] && !dropped[i] && is_of_site(&structure->atoms[i]);
    for (int i = 0; i < structure->n_atoms; i++) {
        const char *chain = structure->atoms[i].chain;
        if (kept[i] || !g_hash_table_add(seen, (void *)chain))
            continue;
        g_autoptr(Structure) lost = chain_of(structure, chain);
        int site = touched_site(structure, sites, lost);
        if (site >= 0)
            log_warning(
                log, "--chains leaves out chain %s, which touches %s and may be part of its site",
                chain, residue_label(&structure->atoms[site]).text);
    }
}
