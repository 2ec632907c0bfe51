/* The shared library, as a program that links it meets it. */
#include "support.h"

#include "base/file.h"
#include "base/subprocess.h"

#include <omp.h>
#include <pthread.h>
#include <retort/retort.h>
#include <unistd.h>

static const char water[] = "3\n\nO 0 0 0\nH 0.99 0 0\nH -0.2 0.9 0\n";

typedef struct {
    const char *charge;
    char *out_dir;
    GString *printed;
    volatile sig_atomic_t interrupt;
    char *summary;
    RetortError error;
    RetortStatus status;
} Run;

static void collect(RetortChannel channel, const char *text, void *context) {
    g_string_append_printf(((Run *)context)->printed, "%d %s\n", channel, text);
}

static void interrupt_at_once(void *context) {
    ((Run *)context)->interrupt = 1;
}

static Run run_new(const char *charge, const char *out_dir) {
    return (Run){charge, g_strdup(out_dir), .printed = g_string_new("")};
}

static void run_clear(Run *run) {
    g_free(run->out_dir);
    g_string_free(run->printed, TRUE);
    retort_free(run->summary);
}

static void minimise(Run *run, void (*on_interruptible)(void *)) {
    const char *words[] = {"opt", "-i", "water.xyz", "-q", run->charge, "-o", run->out_dir, NULL};
    RetortCaller caller = {collect, &run->interrupt, on_interruptible, run};
    run->status = retort_run(words, &caller, &run->summary, &run->error);
}

static void *minimise_to_the_end(void *run) {
    minimise(run, NULL);
    return NULL;
}

static void test_an_interrupt_stops_one_run_and_not_its_neighbour(void **state) {
    (void)state;
    Run whole = run_new("0", "whole");
    Run stopped = run_new("2", "stopped");
    GThread *thread = g_thread_new(NULL, minimise_to_the_end, &whole);
    minimise(&stopped, interrupt_at_once);
    g_thread_join(thread);
    assert_int_equal(whole.status, RETORT_OK);
    assert_int_equal(stopped.status, RETORT_INTERRUPTED);
    assert_non_null(strstr(whole.summary, "\"status\":\"converged\""));
    assert_non_null(strstr(stopped.summary, "KeyboardInterrupt"));
    assert_non_null(strstr(stopped.printed->str, "charge 2"));
    assert_null(strstr(whole.printed->str, "charge 2"));
    assert_false(directory_is_locked("whole") || directory_is_locked("stopped"));
    run_clear(&whole);
    run_clear(&stopped);
}

static double surface(const double *x, double *gradient, void *calculator) {
    double energy = 0;
    RetortError error;
    assert_int_equal(retort_calculator_evaluate(calculator, x, &energy, gradient, &error),
                     RETORT_OK);
    return energy;
}

static void test_a_calculator_has_the_gradient_of_its_energy(void **state) {
    (void)state;
    RetortError error;
    omp_set_num_threads(2);
    RetortCalculator *calculator = retort_calculator_new(
        (const char *[]){"-i", "water.xyz", "-q", "0", "-v", "0", "--deterministic", NULL}, NULL,
        &error);
    const RetortSystem *system = retort_calculator_system(calculator);
    assert_int_equal(system->numbers[0], 8);
    assert_true(fabs(system->positions[3] * RETORT_ANGSTROM_PER_BOHR - 0.99) < 1e-14);
    assert_true(gradient_error(surface, calculator, system->n_atoms, system->positions, 1e-4) <
                1e-5);
    assert_int_equal(omp_get_max_threads(), 2);
    char *summary = retort_calculator_summary(calculator);
    assert_non_null(strstr(summary, "GFN2-xTB"));
    retort_free(summary);
    retort_calculator_free(calculator);
}

static void test_a_failure_has_a_status_and_a_hint(void **state) {
    (void)state;
    RetortError error;
    assert_null(retort_calculator_new((const char *[]){"-i", "absent\xff.xyz", "-q", "0", NULL},
                                      NULL, &error));
    assert_int_equal(error.status, RETORT_FAILED);
    assert_non_null(strstr(error.message, "absent\uFFFD.xyz"));
    assert_non_null(strstr(error.hint, "check the path"));
    char *summary = NULL;
    assert_int_equal(retort_run((const char *[]){"absent", NULL}, NULL, &summary, &error),
                     RETORT_BAD_OPTION);
    assert_null(summary);
}

static int n_forks;

static void count_fork(void) {
    n_forks++;
}

static void test_a_program_starts_without_the_handlers_of_fork(void **state) {
    (void)state;
    Error error;
    g_auto(SubprocessResult) result = {0};
    pthread_atfork(count_fork, NULL, NULL);
    SubprocessOptions options = {.argv = (const char *[]){"/bin/sh", "-c", "kill -9 $$", NULL}};
    assert_true(subprocess_run(&options, &result, &error));
    assert_int_equal(result.code, 128 + SIGKILL);
    assert_int_equal(n_forks, 0);
}

int main(void) {
    Error error;
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    if (chdir(directory) != 0 || !file_write("water.xyz", water, strlen(water), &error))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_interrupt_stops_one_run_and_not_its_neighbour),
        cmocka_unit_test(test_a_calculator_has_the_gradient_of_its_energy),
        cmocka_unit_test(test_a_failure_has_a_status_and_a_hint),
        cmocka_unit_test(test_a_program_starts_without_the_handlers_of_fork),
    };
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    directory_remove(directory);
    return n_failed;
}
