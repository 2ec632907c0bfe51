#include "support.h"

#include "math/random.h"
#include "workflow/pmf/placement.h"

/* In units of kT, and of the width of a window on flat ground. */
#define GAP 4.0

enum { BLOCK = 50, SETTLING = 4, MOST_ROUNDS = 50 };

static void sample_around(Window *window, double mean) {
    Random random = random_stream(1, (guint64)window->id);
    g_array_set_size(window->values, (guint)(window->n_settling * BLOCK));
    double *values = (double *)window->values->data;
    random_normals(&random, window->values->len, values);
    for (guint i = 0; i < window->values->len; i++)
        values[i] = mean + values[i] / sqrt(window->k);
}

/* Two windows have a gap between them. A new one runs off beyond them unless it is that stiff, as
 * when solvent that is polarised for one side draws it there. Returns how many were tried. */
static guint windows_tried(double stiffness_that_holds) {
    double x[6] = {0, 0, 0, 1, 0, 0};
    double masses[2] = {1, 1};
    bool all[2] = {true, true};
    g_autoptr(AtomSet) movable = atom_set_new(2, all, all);
    g_autoptr(GArray) hidden = g_array_new(FALSE, FALSE, sizeof(Edge));
    g_autoptr(GPtrArray) windows = g_ptr_array_new_with_free_func((GDestroyNotify)window_free);
    Dynamics dynamics = {.n_atoms = 2, .movable = movable, .masses = masses, .steps.step = 1e-3};
    Umbrella umbrella = {.coordinate = {variable_distance(0, 1), 1, 1, GAP - 1, .width = 1},
                         .reactant = x,
                         .dynamics = &dynamics,
                         .hidden = hidden,
                         .kt = 1,
                         .block = BLOCK};
    for (int i = 0; i < 2; i++) {
        MdState state = md_state_branch(&(MdState){.x = x, .v = x}, &dynamics, 0);
        g_ptr_array_add(windows, window_new(&umbrella, i, i * GAP, 1, state, SETTLING));
        sample_around(windows->pdata[i], i * GAP);
    }
    for (guint round = 0, old = 2; round < MOST_ROUNDS && placement_extend(&umbrella, windows);
         round++)
        for (; old < windows->len; old++) {
            Window *window = windows->pdata[old];
            sample_around(window, window->k >= stiffness_that_holds ? window->centre : GAP + 0.5);
        }
    return windows->len - 2;
}

static void a_window_that_runs_off_is_tried_again_only_stiffer(void **state) {
    (void)state;
    assert_int_equal(windows_tried(1), 1);
    assert_int_equal(windows_tried(2), 2);
    assert_int_equal(windows_tried(INFINITY), 5); /* with k = 1, 2, 4, 8 and 16 */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_that_runs_off_is_tried_again_only_stiffer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
