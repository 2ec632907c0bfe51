#include "prep/foreign_names.h"

#include "chem/amber_names.h"
#include "chem/element.h"
#include "chem/residue.h"
#include "chem/units.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_BOND (1.7 * BOHR_PER_ANGSTROM) /* to a hydrogen, or to an atom that strays */

static int *residues_by_atom(const Structure *structure) {
    int *first = g_new0(int, structure->n_atoms + 1);
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        for (int i = start; i < end; i++)
            first[i] = start;
    }
    return first;
}

int *hydrogen_parents(const Structure *structure) {
    g_autoptr(GArray) pairs = structure_close_pairs(structure, LONGEST_BOND);
    g_autofree int *residue = residues_by_atom(structure);
    int *parents = g_new(int, structure->n_atoms + 1);
    for (int i = 0; i < structure->n_atoms; i++)
        parents[i] = -1;
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        int light = structure->atoms[pair.a].number == HYDROGEN ? pair.a : pair.b;
        int heavy = pair.a + pair.b - light;
        if (structure->atoms[light].number == HYDROGEN && residue[light] == residue[heavy] &&
            structure->atoms[heavy].number > HYDROGEN &&
            (parents[light] < 0 || atom_distance(structure->x, light, heavy) <
                                       atom_distance(structure->x, light, parents[light])))
            parents[light] = heavy;
    }
    return parents;
}

typedef struct {
    int residue, part, atom;
} Place;

static int by_place(const void *first, const void *second) {
    const Place *a = first;
    const Place *b = second;
    return a->residue != b->residue ? a->residue - b->residue
           : a->part != b->part     ? a->part - b->part
                                    : a->atom - b->atom;
}

/* A residue ends its chain if the first run of its atoms did. */
static Structure *sorted(const Structure *given, Place *places) {
    int n = given->n_atoms;
    Structure *out = structure_with_room(n);
    out->from_cif = given->from_cif;
    qsort(places, (size_t)n, sizeof *places, by_place);
    for (int i = 0; i < n; i++) {
        Place place = places[i];
        Atom *atom = structure_append(out, &given->atoms[place.atom], vec_at(given->x, place.atom));
        atom->starts_residue = (i == 0 || places[i - 1].residue != place.residue) &&
                               given->atoms[place.residue].starts_residue;
        atom->ends_chain = (i == n - 1 || places[i + 1].residue != place.residue) &&
                           given->atoms[structure_residue_end(given, place.residue) - 1].ends_chain;
    }
    return out;
}

/* Numbers repeat in a large file, so atoms rejoin only a residue that they are bonded to. */
static Structure *regroup(const Structure *given) {
    g_autoptr(GArray) pairs = structure_close_pairs(given, LONGEST_BOND);
    g_autofree int *run = residues_by_atom(given);
    g_autofree int *home = g_memdup2(run, sizeof *run * ((size_t)given->n_atoms + 1));
    g_autofree Place *places = g_new(Place, given->n_atoms + 1);
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        if (run[pair.a] != run[pair.b] && !given->atoms[run[pair.b]].starts_residue &&
            strcmp(given->atoms[pair.a].segment, given->atoms[pair.b].segment) == 0 &&
            span_equal(span_of(residue_label(&given->atoms[pair.a]).text),
                       span_of(residue_label(&given->atoms[pair.b]).text)))
            home[run[pair.b]] = MIN(home[run[pair.b]], run[pair.a]);
    }
    for (int i = 0; i < given->n_atoms; i++) {
        home[i] = home[home[run[i]]];
        places[i] = (Place){home[i], 0, i};
    }
    return sorted(given, places);
}

static bool has_atom(const Structure *structure, int start, const char *name) {
    return structure_find(structure, start, structure_residue_end(structure, start), name) >= 0;
}

/* The second of the first pair in "OLD NEW OLD NEW" that starts with `name`; else empty. */
static Span translate(const char *pairs, const char *name) {
    Span rest = span_of(pairs);
    for (Span old = span_next_word(&rest); old.length; old = span_next_word(&rest)) {
        Span new_name = span_next_word(&rest);
        if (span_is(old, name))
            return new_name;
    }
    return (Span){"", 0};
}

static void rename_atoms(Structure *structure, int start, const char *pairs) {
    for (int i = start, end = structure_residue_end(structure, start); i < end; i++) {
        char name[sizeof structure->atoms->name];
        span_copy(translate(pairs, structure->atoms[i].name), name, sizeof name);
        if (name[0] && structure_find(structure, start, end, name) < 0)
            memcpy(structure->atoms[i].name, name, sizeof name);
    }
}

/* The PDB gives many of these names to other molecules, so a residue must have a telling atom. */
static void rename_residue(Structure *structure, int start) {
    static const struct {
        const char *atom, *pairs;
    } aliases[] = {
        {"ND1", "HSD HID HSE HIE HSP HIP HISD HID HISE HIE HISH HIP HISA HID HISB HIE HISP HIP"},
        {"CB", "ASPP ASH ASPH ASH GLUP GLH GLUH GLH ARGN ARN"},
        {"NZ", "LSN LYN LYSN LYN LYSH LYS LYP LYS"},
        {"SG", "CYS2 CYX CYSH CYS CYN CYS CYSD CYM"},
        {"O2'", "ADE A CYT C GUA G URA U RA A RC C RG G RU U RA5 A RC5 C RG5 G RU5 U RA3 A RC3 C "
                "RG3 G RU3 U"},
        {"C1'", "ADE DA CYT DC GUA DG THY DT"},
    };
    int end = structure_residue_end(structure, start);
    int n_heavy = 0;
    for (int i = start; i < end; i++)
        n_heavy += structure->atoms[i].number > HYDROGEN;
    const char *old = structure->atoms[start].residue_name;
    Span alias = n_heavy <= 2 && has_atom(structure, start, "N")
                     ? translate("NMA NME NAC NME CT3 NME NH2 NHE CT2 NHE", old)
                     : (Span){"", 0};
    for (size_t i = 0; !alias.length && i < G_N_ELEMENTS(aliases); i++)
        if (has_atom(structure, start, aliases[i].atom))
            alias = translate(aliases[i].pairs, old);
    char name[sizeof structure->atoms->residue_name];
    span_copy(alias, name, sizeof name);
    if (name[0])
        residue_rename(structure, start, name);
}

static void rename_heavy_atoms(Structure *structure, int start) {
    const char *name = structure->atoms[start].residue_name;
    int charge = 0;
    if (words_contain("ACE", name))
        rename_atoms(structure, start, "CA CH3 CAY CH3 CY C OY O");
    else if (words_contain("NME NHE", name))
        rename_atoms(structure, start, "CH3 C CA C CAT C NT N");
    else if (residue_classify(name, &charge) == RESIDUE_AMINO_ACID)
        rename_atoms(structure, start, "OC1 O OC2 OXT OC1 OXT OT1 O OT2 OXT OT OXT");
    else if (residue_is_nucleotide(name))
        rename_atoms(structure, start, "O1P OP1 O2P OP2 O3P OP3 C5M C7");
    if (residue_is_plain_amino_acid(name))
        rename_atoms(structure, start, "O1 O O2 OXT");
    if (words_contain("ILE", name))
        rename_atoms(structure, start, "CD CD1");
}

/* CHARMM's caps are patches, whose atoms belong to the residue that they cap. */
static Structure *split_patches(Structure *given) {
    g_autofree int *parents = hydrogen_parents(given);
    g_autofree Place *places = g_new(Place, given->n_atoms + 1);
    g_autofree const char **names = g_new0(const char *, given->n_atoms + 1);
    for (int start = 0, end = 0; start < given->n_atoms; start = end) {
        end = structure_residue_end(given, start);
        bool plain = residue_is_plain_amino_acid(given->atoms[start].residue_name);
        for (int i = start; i < end; i++) {
            const char *name = given->atoms[parents[i] < 0 ? i : parents[i]].name;
            int part = plain * (words_contain("NT CAT", name) - words_contain("CAY CY OY", name));
            places[i] = (Place){start, part, i};
            if (part)
                names[i] = part < 0 ? "ACE" : has_atom(given, start, "CAT") ? "NME" : "NHE";
        }
    }
    Structure *out = sorted(given, places);
    for (int i = 0; i < out->n_atoms; i++)
        if (names[places[i].atom])
            g_strlcpy(out->atoms[i].residue_name, names[places[i].atom],
                      sizeof out->atoms->residue_name);
    return out;
}

Structure *foreign_names_translate(const Structure *given) {
    g_autoptr(Structure) grouped = regroup(given);
    amber_spell_names(grouped);
    for (int start = 0; start < grouped->n_atoms; start = structure_residue_end(grouped, start))
        rename_residue(grouped, start);
    Structure *out = split_patches(grouped);
    for (int start = 0; start < out->n_atoms; start = structure_residue_end(out, start))
        rename_heavy_atoms(out, start);
    return out;
}
