#include "prep/mutation/hydration.h"

#include "chem/element.h"
#include "chem/layers.h"
#include "prep/solvent/ions.h"
#include "prep/solvent/occupancy.h"
#include "prep/solvent/packing.h"

/* A side chain's heavy atom takes up about 18 cubic angstrom, and a water 30. */
#define WATERS_PER_HEAVY_ATOM 0.6
#define SHELL_WIDTH (4 * BOHR_PER_ANGSTROM)
#define NEAREST_ION (10 * BOHR_PER_ANGSTROM) /* from the QM region's centre */

static bool is_water_oxygen(const Atom *atom) {
    return atom->number == OXYGEN && atom_is_in_water(atom) &&
           atom->b_factor != layer_b_factor(LAYER_ML);
}

/* Centres the mixture's sphere on the QM region, and lets it take in all atoms of `mask`. */
static void enclose(Mixture *mixture, const bool *mask) {
    const Structure *structure = mixture->structure;
    g_autofree bool *in_qm = g_new(bool, structure->n_atoms);
    for (int atom = 0; atom < structure->n_atoms; atom++)
        in_qm[atom] = structure->atoms[atom].b_factor == layer_b_factor(LAYER_ML);
    mixture->centre = centroid_of(structure, in_qm);
    mixture->radius = extent_from(structure, mask, mixture->centre) + SHELL_WIDTH / 2;
}

/* They go as far out as there is room. */
static void add_ions(Mixture *mixture, const Protein *protein, const double *costs, int charge) {
    const Structure *structure = mixture->structure;
    g_autofree double *own = g_new(double, structure->n_atoms);
    g_autofree bool *water = g_new(bool, structure->n_atoms);
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        water[atom] = is_water_oxygen(&structure->atoms[atom]);
        own[atom] = water[atom] ? costs[protein->origin[atom]] : INFINITY;
    }
    enclose(mixture, water);
    for (int shells = 2; mixture->radius - (shells - 1) * SHELL_WIDTH > NEAREST_ION; shells++) {
        mixture->rim = fmax(mixture->radius - shells * SHELL_WIDTH, NEAREST_ION);
        if (ions_place(mixture, charge, own))
            return;
    }
}

static int clear_water(Mixture *mixture, Protein *protein, const bool *built) {
    const Structure *structure = mixture->structure;
    g_autoptr(Occupancy) occupancy = occupancy_new(mixture->centre, mixture->radius);
    occupancy_add_atoms(occupancy, structure, structure->x, built);
    int count = 0;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        for (int atom = start; atom < end; atom++) {
            Vec position = vec_at(structure->x, atom);
            if (!is_water_oxygen(&structure->atoms[atom]) || !mixture->kept[atom] ||
                occupancy_clearance(occupancy, position) > -MOST_SHIFT)
                continue;
            memset(mixture->kept + start, false, (size_t)(end - start));
            g_array_append_val(protein->vacated, position);
            count++;
        }
    }
    return count;
}

static void exchange_water(Mixture *mixture, Protein *protein, MutantChanges *changes) {
    const Structure *structure = mixture->structure;
    g_autofree bool *built = g_new(bool, structure->n_atoms);
    int shrinkage = (int)protein->vacated->len;
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        built[atom] = protein->origin[atom] < 0;
        shrinkage -= built[atom] && structure->atoms[atom].number > HYDROGEN;
    }
    enclose(mixture, built);
    mixture->radius += 2 * SHELL_WIDTH; /* which holds the longest side chain that is gone */
    changes->n_waters_removed = clear_water(mixture, protein, built);
    packing_refill(mixture, protein->vacated,
                   changes->n_waters_removed + (int)lround(WATERS_PER_HEAVY_ATOM * shrinkage));
    changes->n_waters_added = (int)mixture->waters->len;
}

/* That of the nearest new atom of the protein, but never QM. */
static double layer_of_water(const Protein *protein, Vec position) {
    const Structure *structure = protein->structure;
    double least = INFINITY;
    double b_factor = 0;
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        double distance = vec_norm(vec_sub(vec_at(structure->x, atom), position));
        if (protein->origin[atom] < 0 && distance < least) {
            least = distance;
            b_factor = structure->atoms[atom].b_factor;
        }
    }
    return fmax(b_factor, layer_b_factor(LAYER_MOVABLE));
}

static void take_over(Protein *protein, const Mixture *mixture, Solvated *solvated) {
    Structure *structure = solvated->structure;
    Protein wet = {g_steal_pointer(&solvated->text), g_steal_pointer(&solvated->topology),
                   g_steal_pointer(&solvated->structure), g_new(int, structure->n_atoms), NULL};
    for (int from = 0, to = 0; from < protein->structure->n_atoms; from++)
        if (mixture->kept[from])
            wet.origin[to++] = protein->origin[from];
    for (int atom = solvated->first_ion; atom < structure->n_atoms;) {
        double b_factor = atom < solvated->first_water
                              ? layer_b_factor(LAYER_FROZEN)
                              : layer_of_water(protein, vec_at(structure->x, atom));
        for (int end = structure_residue_end(structure, atom); atom < end; atom++) {
            wet.origin[atom] = -1;
            structure->atoms[atom].b_factor = b_factor;
        }
    }
    protein_clear(protein);
    *protein = wet;
}

bool hydration_adjust(Protein *protein, const SolventLibrary *library, const double *ion_costs,
                      MutantChanges *changes, Error *error) {
    size_t n = (size_t)protein->structure->n_atoms;
    g_autofree bool *kept = memset(g_new(bool, n), true, n);
    g_autoptr(GArray) waters = g_array_new(FALSE, FALSE, sizeof(Water));
    g_autoptr(GArray) ions = g_array_new(FALSE, FALSE, sizeof(Vec));
    g_auto(Solvated) solvated = {0};
    Mixture mixture = {{protein->text, "the mutant's topology", protein->topology},
                       protein->structure,
                       .kept = kept,
                       .library = *library,
                       waters,
                       ions};
    if (changes->charge_change)
        add_ions(&mixture, protein, ion_costs, changes->charge_change);
    changes->n_ions_added = (int)ions->len;
    exchange_water(&mixture, protein, changes);
    if (!mixture_build(&mixture, kept, &solvated, error))
        return false;
    take_over(protein, &mixture, &solvated);
    return true;
}
