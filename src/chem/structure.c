#include "chem/structure.h"

#include "chem/element.h"
#include "chem/units.h"

#include <stdlib.h>
#include <string.h>

#define OVERLAP (0.1 * BOHR_PER_ANGSTROM)
#define CELL_ROW ((gint64)1 << 20)

enum { MOST_NEIGHBOURS = 100 };

Structure *structure_new(int n_atoms) {
    Structure *structure = g_new(Structure, 1);
    *structure = (Structure){.n_atoms = n_atoms,
                             .atoms = g_new(Atom, n_atoms),
                             .x = g_new0(double, 3 * (size_t)n_atoms),
                             .n_frames = 1};
    for (int i = 0; i < n_atoms; i++)
        structure->atoms[i] = (Atom){.occupancy = 1, .b_factor = NAN};
    return structure;
}

void structure_free(Structure *structure) {
    if (!structure)
        return;
    g_free(structure->atoms);
    g_free(structure->x);
    g_free(structure->held);
    g_clear_pointer(&structure->extra_points, g_array_unref);
    g_free(structure);
}

Structure *structure_with_room(int room) {
    Structure *structure = structure_new(room);
    structure->n_atoms = 0;
    return structure;
}

Atom *structure_append(Structure *structure, const Atom *atom, Vec position) {
    vec_put(structure->x, structure->n_atoms, position);
    structure->atoms[structure->n_atoms] = *atom;
    return &structure->atoms[structure->n_atoms++];
}

void structure_append_range(Structure *structure, const Structure *from, int start, int end) {
    structure->from_cif |= from->from_cif;
    for (int i = start; i < end; i++)
        structure_append(structure, &from->atoms[i], vec_at(from->x, i));
}

Structure *structure_slice(const Structure *structure, int start, int end) {
    Structure *slice = structure_with_room(end - start);
    structure_append_range(slice, structure, start, end);
    return slice;
}

Structure *structure_subset(const Structure *structure, const bool *mask) {
    int count = 0;
    for (int i = 0; i < structure->n_atoms; i++)
        count += mask[i];
    Structure *subset = structure_new(count);
    subset->from_cif = structure->from_cif;
    subset->box = structure->box;
    for (int i = 0, n = 0; i < structure->n_atoms; i++) {
        if (mask[i]) {
            subset->atoms[n] = structure->atoms[i];
            vec_put(subset->x, n++, vec_at(structure->x, i));
        }
        if (n > 0)
            subset->atoms[n - 1].ends_chain |= structure->atoms[i].ends_chain;
    }
    return subset;
}

bool structure_has_names(const Structure *structure) {
    return structure->atoms[0].name[0] != '\0';
}

static bool continues_residue(const Atom *a, const Atom *b) {
    return !a->ends_chain && !b->starts_residue &&
           strcmp(a->residue_number, b->residue_number) == 0 &&
           a->insertion[0] == b->insertion[0] && strcmp(a->chain, b->chain) == 0 &&
           a->model == b->model && g_ascii_strcasecmp(a->residue_name, b->residue_name) == 0 &&
           strcmp(a->segment, b->segment) == 0;
}

int structure_residue_end(const Structure *structure, int atom) {
    int end = atom + 1;
    while (end < structure->n_atoms &&
           continues_residue(&structure->atoms[end - 1], &structure->atoms[end]))
        end++;
    return end;
}

int structure_model_end(const Structure *structure, int atom) {
    int end = atom + 1;
    while (end < structure->n_atoms && structure->atoms[end].model == structure->atoms[atom].model)
        end++;
    return end;
}

int *structure_residue_starts(const Structure *structure, int *n_residues) {
    int *starts = g_new0(int, structure->n_atoms + 1);
    for (*n_residues = 0; starts[*n_residues] < structure->n_atoms; ++*n_residues)
        starts[*n_residues + 1] = structure_residue_end(structure, starts[*n_residues]);
    return starts;
}

int structure_find(const Structure *structure, int start, int end, const char *name) {
    for (int i = start; i < end; i++)
        if (g_ascii_strcasecmp(structure->atoms[i].name, name) == 0)
            return i;
    return -1;
}

AtomLabel residue_label(const Atom *atom) {
    AtomLabel label;
    g_snprintf(label.text, sizeof label.text, "%s %s%s%s%s", atom->residue_name, atom->chain,
               atom->chain[0] ? ":" : "", atom->residue_number, atom->insertion);
    return label;
}

AtomLabel atom_label(const Structure *structure, int atom) {
    const Atom *a = &structure->atoms[atom];
    AtomLabel label;
    if (a->name[0])
        g_snprintf(label.text, sizeof label.text, "atom %d (%s of %s)", atom + 1, a->name,
                   residue_label(a).text);
    else
        g_snprintf(label.text, sizeof label.text, "atom %d (%s)", atom + 1,
                   element_symbol(a->number));
    return label;
}

typedef struct {
    gint64 cell;
    int atom;
} Rank;

static int by_cell(const void *first, const void *second) {
    const Rank *a = first;
    const Rank *b = second;
    return a->cell != b->cell ? (a->cell > b->cell) - (a->cell < b->cell) : a->atom - b->atom;
}

static gint64 cell_along(double coordinate, double width) {
    return (gint64)CLAMP(floor(coordinate / width), -CELL_ROW / 4.0, CELL_ROW / 4.0);
}

/* Atoms are sorted by cubic cell. Those of three cells in a row are then adjacent, and five such
 * rows hold the half of an atom's neighbours that come after it. */
static GArray *close_pairs(const Structure *structure, double reach, guint limit) {
    static const gint64 rows[] = {0, CELL_ROW, CELL_ROW * (CELL_ROW - 1), CELL_ROW * CELL_ROW,
                                  CELL_ROW * (CELL_ROW + 1)};
    int n = 0;
    g_autofree Rank *ranks = g_new(Rank, structure->n_atoms + 1);
    for (int i = 0; i < structure->n_atoms; i++) {
        if (structure->atoms[i].mm_only)
            continue;
        Vec p = vec_at(structure->x, i);
        gint64 plane = cell_along(p.x, reach) * CELL_ROW + cell_along(p.y, reach);
        ranks[n++] = (Rank){plane * CELL_ROW + cell_along(p.z, reach), i};
    }
    qsort(ranks, (size_t)n, sizeof *ranks, by_cell);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Edge));
    int starts[G_N_ELEMENTS(rows)] = {0};
    for (int i = 0; i < n && pairs->len < limit; i++)
        for (size_t row = 0; row < G_N_ELEMENTS(rows); row++) {
            gint64 middle = ranks[i].cell + rows[row];
            while (starts[row] < n && (starts[row] <= i || ranks[starts[row]].cell < middle - 1))
                starts[row]++;
            for (int j = starts[row]; j < n && ranks[j].cell <= middle + 1; j++) {
                Edge pair = {MIN(ranks[i].atom, ranks[j].atom), MAX(ranks[i].atom, ranks[j].atom)};
                if (atom_distance(structure->x, pair.a, pair.b) <= reach)
                    g_array_append_val(pairs, pair);
            }
        }
    return pairs;
}

GArray *structure_close_pairs(const Structure *structure, double reach) {
    return close_pairs(structure, reach, MOST_NEIGHBOURS * (guint)structure->n_atoms);
}

bool structure_check_overlap(const Structure *structure, Error *error) {
    g_autoptr(GArray) pairs = close_pairs(structure, OVERLAP, 1);
    return pairs->len == 0 ||
           fail(error, ERROR_INPUT, "move or remove one of them", "%s and %s are on the same spot",
                atom_label(structure, g_array_index(pairs, Edge, 0).a).text,
                atom_label(structure, g_array_index(pairs, Edge, 0).b).text);
}
