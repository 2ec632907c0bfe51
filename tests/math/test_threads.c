#include "support.h"

#include "math/threads.h"

#include <omp.h>
#include <stdatomic.h>

enum { MOST_THREADS = 8, PATIENCE = 60 * G_USEC_PER_SEC };

typedef struct {
    int expected; /* items at once */
    atomic_int started, threads;
} Meeting;

/* Returns only when the expected number of items have started, so they must run at once. */
static bool wait_for_the_others(int index, void *context, Error *error) {
    Meeting *meeting = context;
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    if (index < meeting->expected)
        meeting->threads += threads_available();
    meeting->started++;
    while (meeting->started < meeting->expected && g_get_monotonic_time() < deadline)
        g_usleep(100);
    error_set(error, ERROR_SYSTEM, NULL, "item %d ran alone", index);
    return meeting->started >= meeting->expected;
}

static void items_run_at_once_on_any_number_of_threads(void **state) {
    (void)state;
    for (int n_threads = 1; n_threads <= MOST_THREADS; n_threads++)
        for (int n_items = 1; n_items <= 5; n_items++) {
            Meeting meeting = {.expected = MIN(n_threads, n_items)};
            Error error;
            omp_set_num_threads(n_threads);
            assert_true(
                threads_side_by_side(n_items, n_items, wait_for_the_others, &meeting, &error));
            assert_int_equal(meeting.started, n_items);
            assert_int_in_range(meeting.threads, meeting.expected, n_threads);
        }
}

static bool fail_from_the_third(int index, void *context, Error *error) {
    (void)context;
    error_set(error, ERROR_SEARCH, NULL, "item %d", index);
    return index < 2;
}

static void the_first_failure_is_reported(void **state) {
    (void)state;
    Error error;
    omp_set_num_threads(2);
    assert_false(threads_side_by_side(3, 3, fail_from_the_third, NULL, &error));
    assert_string_equal(error.message, "item 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(items_run_at_once_on_any_number_of_threads),
                                       cmocka_unit_test(the_first_failure_is_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
