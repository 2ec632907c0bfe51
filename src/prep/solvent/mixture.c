#include "prep/solvent/mixture.h"

#include "chem/element.h"
#include "chem/extra_points.h"
#include "io/parm7.h"

enum { PDB_NUMBERS = 10000 };

void solvated_clear(Solvated *solvated) {
    if (solvated->text)
        g_string_free(solvated->text, TRUE);
    topology_free(solvated->topology);
    structure_free(solvated->structure);
}

static bool *residue_mask(const Structure *structure, int start) {
    bool *mask = g_new0(bool, structure->n_atoms);
    memset(mask + start, true, (size_t)(structure_residue_end(structure, start) - start));
    return mask;
}

/* New water is the topology's own, if it has any: its pairs may have parameters of their own. */
static GString *assemble(const Mixture *mixture, const bool *kept, Error *error) {
    Parm7Source library = {mixture->library.text, "tleap's solvent", mixture->library.topology};
    const Parm7Source *water =
        first_water(mixture->source.topology->names) < 0 ? &library : &mixture->source;
    Parm7Part parts[3] = {{&mixture->source, kept, .copies = 1}};
    g_autofree bool *one_ion = NULL;
    g_autofree bool *one_water = NULL;
    int n_parts = 1;
    if (mixture->ions->len) {
        one_ion = residue_mask(library.topology->names,
                               library.topology->n_atoms - (mixture->ions_are_chloride ? 1 : 2));
        parts[n_parts++] = (Parm7Part){&library, one_ion, .copies = (int)mixture->ions->len};
    }
    if (mixture->waters->len) {
        one_water = residue_mask(water->topology->names, first_water(water->topology->names));
        parts[n_parts++] = (Parm7Part){water, one_water, .copies = (int)mixture->waters->len};
    }
    return parm7_assemble(parts, n_parts, error);
}

Vec *water_place(Water *water, const Atom *atom, int *n_hydrogens) {
    if (atom->number == HYDROGEN)
        return &water->hydrogens[(*n_hydrogens)++ % 2];
    return atom->number ? &water->oxygen : NULL;
}

static int highest_residue_number(const Structure *structure) {
    gint64 highest = 0;
    for (int atom = 0; atom < structure->n_atoms; atom++)
        highest = MAX(highest, g_ascii_strtoll(structure->atoms[atom].residue_number, NULL, 10));
    return (int)highest;
}

static void append_solvent(const Mixture *mixture, Solvated *solvated) {
    const Structure *names = solvated->topology->names;
    Structure *structure = solvated->structure;
    int number = highest_residue_number(structure);
    int n_hydrogens = 0;
    for (int residue = 0; structure->n_atoms < names->n_atoms; residue++) {
        int water = residue - (int)mixture->ions->len;
        structure->atoms[structure->n_atoms - 1].ends_chain = true;
        number++;
        for (int i = structure->n_atoms, end = structure_residue_end(names, i); i < end; i++) {
            const Vec *place = water < 0
                                   ? &g_array_index(mixture->ions, Vec, residue)
                                   : water_place(&g_array_index(mixture->waters, Water, water),
                                                 &names->atoms[i], &n_hydrogens);
            Atom *atom =
                structure_append(structure, &names->atoms[i], place ? *place : (Vec){0, 0, 0});
            g_snprintf(atom->residue_number, sizeof atom->residue_number, "%d",
                       number % PDB_NUMBERS);
            atom->hetero = true;
        }
    }
    structure->extra_points = g_array_ref(names->extra_points);
    extra_points_place(structure->extra_points, structure->x);
}

bool mixture_build(const Mixture *mixture, const bool *kept, Solvated *solvated, Error *error) {
    solvated->text = assemble(mixture, kept, error);
    solvated->topology =
        solvated->text ? parm7_parse(solvated->text, mixture->source.path, error) : NULL;
    if (!solvated->topology)
        return false;
    g_autoptr(Structure) own = structure_subset(mixture->structure, kept);
    solvated->structure = structure_with_room(solvated->topology->n_atoms);
    solvated->structure->from_cif = mixture->structure->from_cif;
    structure_append_range(solvated->structure, own, 0, own->n_atoms);
    solvated->first_ion = own->n_atoms;
    solvated->first_water = own->n_atoms + (int)mixture->ions->len;
    append_solvent(mixture, solvated);
    return true;
}

void mixture_update(Mixture *mixture, const Solvated *solvated, const double *x) {
    const Structure *structure = solvated->structure;
    int n_hydrogens = 0;
    for (int i = solvated->first_water, water = 0; i < structure->n_atoms; water++)
        for (int end = structure_residue_end(structure, i); i < end; i++) {
            Vec *place = water_place(&g_array_index(mixture->waters, Water, water),
                                     &structure->atoms[i], &n_hydrogens);
            if (place)
                *place = vec_at(x, i);
        }
}
