/* PDBFixer gets every residue but the plain ones as UNK. It then downloads no definitions, and a
 * name that already fixes a state, such as HIP or ASH, is left to tleap's template. */
#include "prep/topology_steps.h"

#include "chem/element.h"

#include <string.h>

#define PLAIN "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL HOH"

static bool is_plain(const Structure *structure, int start, int end) {
    const char *name = structure->atoms[start].residue_name;
    bool ringless = structure_find(structure, start, end, "ND1") < 0 ||
                    structure_find(structure, start, end, "NE2") < 0;
    return words_contain(PLAIN, name) && !(ringless && strcmp(name, "HIS") == 0);
}

static GString *ask_pdbfixer(const Build *build, Error *error) {
    g_autoptr(Structure) copy = build_numbered_copy(build);
    for (int start = 0, end = 0; start < copy->n_atoms; start = end) {
        end = structure_residue_end(copy, start);
        if (!is_plain(copy, start, end))
            for (int i = start; i < end; i++)
                g_strlcpy(copy->atoms[i].residue_name, "UNK", sizeof copy->atoms->residue_name);
    }
    g_autoptr(GString) pdb = pdb_text(copy, error);
    g_autofree char *ph = g_strdup_printf("%g", build->options->ph);
    GString *rows =
        pdb ? subprocess_run_worker("hydrogens.py", (const char *[]){ph, NULL}, pdb,
                                    "fix the structure, or add hydrogens elsewhere", error)
            : NULL;
    if (pdb && !rows)
        error_prefix(error, "PDBFixer failed: ");
    return rows;
}

/* Takes the rows of one residue off the front. */
static void append_hydrogens(Structure *out, Atom atom, int residue, Lines *rows) {
    Span line;
    int owner = 0;
    for (Lines ahead = *rows; lines_next(&ahead, &line) &&
                              span_to_int(span_next_word(&line), &owner) && owner == residue;
         *rows = ahead) {
        double x[3] = {0};
        atom.number = HYDROGEN;
        span_copy(span_next_word(&line), atom.name, sizeof atom.name);
        for (int axis = 0; axis < 3; axis++)
            span_to_double(span_next_word(&line), &x[axis]);
        structure_append(out, &atom, vec_scale(BOHR_PER_ANGSTROM, vec_at(x, 0)));
    }
}

bool build_add_hydrogens(Build *build, Error *error) {
    const Structure *given = build->structure;
    g_autoptr(GString) text = ask_pdbfixer(build, error);
    if (!text)
        return false;
    int room = given->n_atoms;
    for (size_t i = 0; i < text->len; i++)
        room += text->str[i] == '\n';
    Structure *out = structure_with_room(room + 1);
    Lines rows = lines_of(text);
    for (int start = 0, end = 0, residue = 0; start < given->n_atoms; start = end, residue++) {
        end = structure_residue_end(given, start);
        bool plain = is_plain(given, start, end);
        int first = out->n_atoms;
        for (int i = start; i < end; i++)
            if (!plain || given->atoms[i].number != HYDROGEN)
                structure_append_range(out, given, i, i + 1);
        append_hydrogens(out, given->atoms[start], residue, &rows);
        for (int i = first; i < out->n_atoms; i++)
            out->atoms[i].ends_chain = i == out->n_atoms - 1 && given->atoms[end - 1].ends_chain;
    }
    build_replace_structure(build, out);
    return true;
}
