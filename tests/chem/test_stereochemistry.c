#include "support.h"

#include "chem/element.h"
#include "chem/stereochemistry.h"
#include "math/vector.h"

enum { N = 5, MAGNESIUM = 12, IODINE = 53 };

/* A carbon with three different neighbours in a plane, and a fourth atom at 2.4 angstrom that
 * passes from one side of that plane to the other. */
static int difference_with(int fourth) {
    const int numbers[N] = {CARBON, CARBON, OXYGEN, NITROGEN, fourth};
    double a[3 * N] = {0, 0, 0, -1.5, 0, 0, 0.6, 1.1, 0, 0.6, -1.1, 0, 0.5, 0, 2.35};
    vector_scale(G_N_ELEMENTS(a), a, BOHR_PER_ANGSTROM);
    g_autofree double *b = vector_copy(G_N_ELEMENTS(a), a);
    b[3 * N - 1] *= -1;
    return stereo_difference(N, numbers, (const int[]){0, 1, 2, 3, 4}, N, a, b);
}

static void a_metal_beside_a_flat_carbon_makes_no_stereocentre(void **unused) {
    (void)unused;
    assert_int_equal(difference_with(IODINE), 0);
    assert_int_equal(difference_with(MAGNESIUM), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_metal_beside_a_flat_carbon_makes_no_stereocentre)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
