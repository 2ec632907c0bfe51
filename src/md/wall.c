#include "md/wall.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/units.h"

#define MARGIN (0.5 * BOHR_PER_ANGSTROM)
#define STIFFNESS (10 / KCAL_PER_HARTREE * ANGSTROM_PER_BOHR * ANGSTROM_PER_BOHR)

Wall wall_new(const Structure *names, const bool *movable, const bool *may_react, const double *x) {
    Wall wall = {g_array_new(FALSE, FALSE, sizeof(int)), {0, 0, 0}, 0};
    int n_movable = 0;
    for (int atom = 0; names && atom < names->n_atoms; atom++) {
        if (!movable[atom])
            continue;
        int charge = 0;
        ResidueClass class = residue_classify(names->atoms[atom].residue_name, &charge);
        wall.centre = vec_add(wall.centre, vec_at(x, atom));
        n_movable++;
        if ((class == RESIDUE_WATER || class == RESIDUE_ION) && !may_react[atom] &&
            names->atoms[atom].number > HYDROGEN)
            g_array_append_val(wall.atoms, atom);
    }
    wall.centre = vec_scale(1.0 / MAX(n_movable, 1), wall.centre);
    for (guint i = 0; i < wall.atoms->len; i++)
        wall.radius = fmax(
            wall.radius,
            MARGIN + vec_norm(vec_sub(vec_at(x, g_array_index(wall.atoms, int, i)), wall.centre)));
    return wall;
}

void wall_clear(Wall *wall) {
    g_array_unref(wall->atoms);
}

double wall_add(const Wall *wall, const double *x, double *gradient) {
    double energy = 0;
    for (guint i = 0; i < wall->atoms->len; i++) {
        int atom = g_array_index(wall->atoms, int, i);
        Vec outwards = vec_sub(vec_at(x, atom), wall->centre);
        double depth = vec_norm(outwards) - wall->radius;
        if (depth <= 0)
            continue;
        energy += STIFFNESS * depth * depth / 2;
        vec_accumulate(gradient, atom, STIFFNESS * depth, vec_unit(outwards));
    }
    return energy;
}
