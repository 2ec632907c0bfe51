#include "support.h"

#include "chem/element.h"
#include "prep/solvent/occupancy.h"
#include "workflow/dry_site.h"

#define SPACING 2.8 /* angstrom, which leaves no cavity */

enum { EDGE = 15, N_POINTS = EDGE * EDGE * EDGE };

/* For a ball of carbon in a ball of water, with its middle atom as the site. Radii in angstrom. */
static bool ball_needs_water(double solute_radius, double water_radius) {
    g_autoptr(Structure) lattice = structure_new(N_POINTS);
    g_autofree bool *site = g_new0(bool, N_POINTS);
    int count = 0;
    for (int i = 0; i < N_POINTS; i++) {
        Vec point = vec_scale(SPACING, grid_point(i, EDGE));
        bool is_solute = vec_norm(point) <= solute_radius;
        if (vec_norm(point) > water_radius)
            continue;
        lattice->atoms[count] = is_solute ? (Atom){.number = CARBON, .residue_name = "LIG"}
                                          : (Atom){.number = OXYGEN, .residue_name = "HOH"};
        site[count] = i == N_POINTS / 2;
        vec_put(lattice->x, count++, vec_scale(BOHR_PER_ANGSTROM, point));
    }
    g_autoptr(Structure) ball = structure_slice(lattice, 0, count);
    return structure_needs_water(ball, site);
}

static void a_crystal_needs_water_even_if_its_site_is_buried(void **unused) {
    (void)unused;
    assert_true(ball_needs_water(3, 3));
    assert_true(ball_needs_water(14, 14.5));
}

static void a_solvated_structure_needs_none(void **unused) {
    (void)unused;
    assert_false(ball_needs_water(3, 12));
    assert_false(ball_needs_water(12, 16));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crystal_needs_water_even_if_its_site_is_buried),
        cmocka_unit_test(a_solvated_structure_needs_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
