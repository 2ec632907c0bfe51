#include "chem/amber_names.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/units.h"
#include "chem/valence.h"

#include <string.h>

#define LONGEST_DISULFIDE (2.3 * BOHR_PER_ANGSTROM)

/* Mixed case is deliberate, as in GLYCAM's 0gA or in Ag, which is not AG. */
static void capitalise(char *name) {
    for (const char *c = name; *c; c++)
        if (g_ascii_isupper(*c))
            return;
    for (char *c = name; *c; c++)
        *c = g_ascii_toupper(*c);
}

static void spell_water(Structure *structure, int start, int end) {
    int n_hydrogens = 0;
    for (Atom *atom = structure->atoms + start; atom < structure->atoms + end; atom++)
        if (atom->number == OXYGEN)
            g_strlcpy(atom->name, "O", sizeof atom->name);
        else if (atom->number == HYDROGEN)
            g_snprintf(atom->name, sizeof atom->name, "H%d", ++n_hydrogens);
    residue_rename(structure, start, "HOH");
}

void amber_spell_names(Structure *structure) {
    for (int i = 0; i < structure->n_atoms; i++) {
        capitalise(structure->atoms[i].name);
        capitalise(structure->atoms[i].residue_name);
    }
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        const char *name = structure->atoms[start].residue_name;
        int charge = 0;
        ResidueClass class = residue_classify(name, &charge);
        if (class == RESIDUE_WATER)
            spell_water(structure, start, end);
        else if (class == RESIDUE_AMINO_ACID && strlen(name) == 4) /* tleap makes NALA itself */
            residue_rename(structure, start, name + 1);
    }
}

static bool is_amino_acid(const Atom *atom) {
    int charge = 0;
    return residue_classify(atom->residue_name, &charge) == RESIDUE_AMINO_ACID;
}

/* Between the residue that runs up to `end`, and the next. A clash of hydrogens is no bond. */
static bool is_bonded_on(const Structure *structure, const Graph *bonds, int start, int end) {
    int next_end = structure_residue_end(structure, end);
    for (int atom = start; atom < end; atom++)
        for (int i = 0; i < graph_degree(bonds, atom); i++) {
            int other = graph_neighbours(bonds, atom)[i];
            if (other >= end && other < next_end &&
                MIN(structure->atoms[atom].number, structure->atoms[other].number) > HYDROGEN)
                return true;
        }
    return false;
}

void amber_end_chains(Structure *structure) {
    g_autoptr(Graph) bonds = valence_bonds(structure);
    for (int start = 0, end = 0;
         (end = structure_residue_end(structure, start)) < structure->n_atoms; start = end) {
        Atom *last = &structure->atoms[end - 1];
        bool peptide = is_amino_acid(last) && is_amino_acid(last + 1);
        last->ends_chain |= peptide ? !residues_linked(structure, start, end)
                                    : !is_bonded_on(structure, bonds, start, end);
    }
}

typedef struct {
    int residue, start, end, sulfur;
} Cysteine;

static GArray *find_cysteines(const Structure *structure) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Cysteine));
    for (Cysteine c = {0}; c.start < structure->n_atoms; c.start = c.end, c.residue++) {
        c.end = structure_residue_end(structure, c.start);
        c.sulfur = structure_find(structure, c.start, c.end, "SG");
        if (c.sulfur >= 0 && words_contain("CYS CYM CYX", structure->atoms[c.start].residue_name))
            g_array_append_val(found, c);
    }
    return found;
}

GArray *amber_find_disulfides(Structure *structure) {
    g_autoptr(GArray) cysteines = find_cysteines(structure);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (guint i = 0; i < cysteines->len; i++)
        for (guint j = 0; j < i; j++) {
            const Cysteine *a = &g_array_index(cysteines, Cysteine, j);
            const Cysteine *b = &g_array_index(cysteines, Cysteine, i);
            if (atom_distance(structure->x, a->sulfur, b->sulfur) > LONGEST_DISULFIDE)
                continue;
            residue_rename(structure, a->start, "CYX");
            residue_rename(structure, b->start, "CYX");
            g_array_append_vals(pairs, &(Edge){a->residue, b->residue}, 1);
        }
    return pairs;
}

static bool is_plain(const char *name) {
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "'*+-_");
    return length && length <= 4 && !name[length];
}

int amber_make_names_unique(Structure *structure, int start, int end) {
    int count = 0;
    for (int i = start; i < end; i++) {
        Atom *atom = &structure->atoms[i];
        if (is_plain(atom->name) && structure_find(structure, start, i, atom->name) < 0)
            continue;
        char name[sizeof atom->name];
        int serial = 0;
        do
            g_snprintf(name, sizeof name, "%s%d", element_capitals(atom->number).text, ++serial);
        while (structure_find(structure, start, end, name) >= 0);
        memcpy(atom->name, name, sizeof name);
        count++;
    }
    return count;
}
