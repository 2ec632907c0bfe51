/* The sanitizers find these only in a program itself, and not in its shared libraries. */
#include <stdlib.h>

/* Fontconfig keeps offsets in place of pointers, so what it holds looks lost. */
const char *__lsan_default_suppressions(void) { // NOLINT
    return "leak:libfontconfig";
}

const char *__lsan_default_options(void) { // NOLINT
    return "print_suppressions=0";
}

/* To match a suppression they would read all the debugging information, which takes longer than
 * most tests do. ASAN_OPTIONS=symbolize=1 gives a report its function names. */
const char *__asan_default_options(void) { // NOLINT
    return "symbolize=0";
}

#ifdef __SANITIZE_ADDRESS__
/* LLVM's OpenMP loses a part of its map of some Intel processors, unless that map is flat. */
__attribute__((constructor)) static void flatten_processor_map(void) {
    setenv("KMP_TOPOLOGY_METHOD", "flat", 0);
}
#endif
