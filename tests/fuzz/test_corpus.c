/* Replays the fuzzers' corpus. A file named good* must be accepted, and any other refused. */
#include "support.h"

#include "../fuzz/targets.h"
#include "base/file.h"

static void replay(const FuzzTarget *target) {
    g_autofree char *directory = g_build_filename(RETORT_CORPUS, target->name, NULL);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    assert_non_null(listing);
    for (const char *name = NULL; (name = g_dir_read_name(listing));) {
        Error error;
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_autoptr(GString) input = file_read(path, &error);
        if (target->run(input) != g_str_has_prefix(name, "good"))
            fail_msg("%s", path);
        for (size_t step = input->len / 100 + 1; input->len >= step;) /* and cut short anywhere */
            target->run(g_string_truncate(input, input->len - step));
    }
}

static void every_input_is_accepted_or_refused(void **state) {
    (void)state;
    for (const FuzzTarget *target = fuzz_targets; target->name; target++)
        replay(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_input_is_accepted_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
