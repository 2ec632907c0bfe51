/* libFuzzer's way in. RETORT_FUZZ names the target. */
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const FuzzTarget *target = fuzz_targets;
    while (target->name && g_strcmp0(target->name, g_getenv("RETORT_FUZZ")) != 0)
        target++;
    if (!target->name)
        g_error("RETORT_FUZZ names no target of tests/fuzz/targets.c");
    g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);
    target->run(input);
    return 0;
}
