/* From the user's file to the atoms that are to be built. */
#include "prep/topology/steps.h"

#include "base/text.h"
#include "chem/amber_names.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "prep/assembly.h"
#include "prep/foreign_names.h"
#include "prep/fragments.h"
#include "prep/snapshot.h"
#include "prep/structures.h"

#include <string.h>

#define WATER_OVERLAP (2.2 * BOHR_PER_ANGSTROM)
#define SOLUTE_OVERLAP (1.9 * BOHR_PER_ANGSTROM)

static bool select_chains(const Structure *structure, const char *list, bool *mask, Error *error) {
    g_autofree char *spaced = g_strdelimit(g_strdup(list), ",", ' ');
    Span rest = span_of(spaced);
    for (Span chain = span_next_word(&rest); chain.length; chain = span_next_word(&rest)) {
        bool found = false;
        for (int i = 0; i < structure->n_atoms; i++)
            if (span_equal(chain, span_of(structure->atoms[i].chain)))
                mask[i] = found = true;
        if (!found)
            return fail(error, ERROR_USAGE, "list chains as the file spells them: A,B,C",
                        "--chains: there is no chain '%.*s'", SPAN_ARG(chain));
    }
    return true;
}

static bool is_in_chain(const Structure *structure, int previous, int start, int end) {
    return (previous >= 0 && residues_linked(structure, previous, start)) ||
           (end < structure->n_atoms && residues_linked(structure, start, end));
}

/* An amino acid's name means its free copies, which an entry may have as ligands or additives. */
static bool select_dropped(const Structure *given, const char *word, bool *dropped, Error *error) {
    g_autofree bool *mask = g_new0(bool, given->n_atoms);
    g_autoptr(GString) ambiguous = g_string_new("");
    if (!select_residues(given, word, mask, ambiguous, error))
        return false;
    bool spares_chains =
        residue_is_plain_amino_acid(strchr(word, ':') ? strchr(word, ':') + 1 : word);
    bool found = false;
    for (int previous = -1, start = 0, end = 0; start < given->n_atoms;
         previous = start, start = end) {
        end = structure_residue_end(given, start);
        if (!mask[start] || (spares_chains && is_in_chain(given, previous, start, end)))
            continue;
        memset(dropped + start, true, (size_t)(end - start));
        found = true;
    }
    return found || fail(error, ERROR_USAGE, "give a residue of a chain by its number, as in A:123",
                         "every %.20s is part of a chain", word);
}

/* Extra points go too, as both force-field sets have three-point water. */
static Structure *choose_atoms(const Structure *given, const TopologyOptions *options, Log *log,
                               Error *error) {
    g_autofree bool *kept = g_new0(bool, given->n_atoms);
    g_autofree bool *dropped = g_new0(bool, given->n_atoms);
    g_auto(GStrv) words = g_strsplit_set(options->drop ? options->drop : "", ", \t\r\n", -1);
    if (options->chains && !select_chains(given, options->chains, kept, error))
        return NULL;
    for (char **word = words; *word; word++)
        if (**word && !select_dropped(given, *word, dropped, error)) {
            error_prefix(error, "--drop: ");
            return NULL;
        }
    if (options->chains)
        assembly_warn_of_cut_sites(given, kept, dropped, log);
    for (int i = 0; i < given->n_atoms; i++)
        kept[i] = (kept[i] || !options->chains) && !dropped[i] && given->atoms[i].number;
    if (memchr(kept, true, (size_t)given->n_atoms))
        return structure_subset(given, kept);
    error_set(error, ERROR_USAGE, "change --chains or --drop", "no atom is left");
    return NULL;
}

static bool is_bare_water(const Structure *structure, const int *parents, int atom) {
    return strcmp(structure->atoms[atom].residue_name, "HOH") == 0 &&
           (atom + 1 == structure->n_atoms || parents[atom + 1] != atom);
}

/* Entries list waters of partial occupancy that exclude each other without alternate locations. */
static void drop_overlapping_waters(Build *build) {
    const Structure *structure = build->structure;
    const Atom *atoms = structure->atoms;
    size_t n_atoms = (size_t)structure->n_atoms;
    g_autofree int *parents = hydrogen_parents(structure);
    g_autofree bool *kept = memset(g_new(bool, n_atoms), true, n_atoms);
    g_autoptr(GArray) pairs = structure_close_pairs(structure, WATER_OVERLAP);
    Examples dropped = {0};
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        bool first = is_bare_water(structure, parents, pair.a);
        bool second = is_bare_water(structure, parents, pair.b);
        int water = first && (!second || atoms[pair.a].occupancy < atoms[pair.b].occupancy)
                        ? pair.a
                        : pair.b;
        int other = atoms[pair.a + pair.b - water].number;
        if (!(first || second) || !kept[pair.a] || !kept[pair.b] || other == HYDROGEN ||
            atoms[water].number == HYDROGEN || element_is_metal(other) ||
            (first != second && atom_distance(structure->x, pair.a, pair.b) > SOLUTE_OVERLAP))
            continue;
        kept[water] = false;
        examples_add(&dropped, "%s", residue_label(&atoms[water]).text);
    }
    if (dropped.count)
        log_warning(build->log, "waters that overlap other atoms are left out: %s", dropped.text);
    build_replace_structure(build, structure_subset(structure, kept));
}

static void review_cystines(Build *build) {
    g_autofree bool *paired = g_new0(bool, build->n_residues);
    for (guint i = 0; i < build->disulfides->len; i++) {
        Edge pair = g_array_index(build->disulfides, Edge, i);
        paired[pair.a] = paired[pair.b] = true;
    }
    Examples lone = {0};
    for (int r = 0; r < build->n_residues; r++)
        if (paired[r])
            build_drop_hydrogens(build, build_find(build, r, "SG"));
        else if (strcmp(build_first_atom(build, r)->residue_name, "CYX") == 0 &&
                 !build_side_chain_is_linked(build, r))
            examples_add(&lone, "%s", residue_label(build_first_atom(build, r)).text);
    if (lone.count)
        log_warning(build->log,
                    "the sulfur of %s has no partner within 2.3 Å, and is left with one bond: name "
                    "a thiol CYS and a thiolate CYM",
                    lone.text);
}

static bool keep_fragments(Build *build, Error *error) {
    Structure *kept = fragments_cut_out(build->structure, build->options->keep, build->log, error);
    if (!kept) {
        error_prefix(error, "--keep: ");
        return false;
    }
    build_replace_structure(build, kept);
    build->box = (PeriodicBox){0};
    return true;
}

static bool complete_assembly(Build *build, Error *error) {
    Structure *whole =
        assembly_complete_sites(build->structure, build->options->input, build->log, error);
    if (whole)
        build_replace_structure(build, whole);
    return whole != NULL;
}

bool build_read_input(Build *build, Error *error) {
    const TopologyOptions *options = build->options;
    StructureSource source = {options->input, options->reference, options->topology,
                              .frame = options->frame, .altlocs = options->altlocs};
    g_autoptr(Structure) given = source_read_conformer(&source, build->log, error);
    if (!given)
        return false;
    snapshot_make_whole(given, &(SnapshotOptions){.path = build->options->input},
                        build->options->images_quietly ? &(Log){0} : build->log);
    build->box = given->box;
    build->structure = choose_atoms(given, build->options, build->log, error);
    if (!build->structure || !structure_check_overlap(build->structure, error))
        return false;
    build_replace_structure(build, foreign_names_translate(build->structure));
    if (options->completes_assembly && !complete_assembly(build, error))
        return false;
    if (options->keep && !keep_fragments(build, error))
        return false;
    drop_overlapping_waters(build);
    if (build->options->end_chains_at_gaps)
        amber_end_chains(build->structure);
    g_autofree bool *fills_gap = build_cap_gaps(build);
    build_index(build, fills_gap);
    build->disulfides = amber_find_disulfides(build->structure);
    review_cystines(build);
    return true;
}
